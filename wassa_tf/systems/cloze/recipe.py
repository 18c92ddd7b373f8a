"""The settings of `base`, `large` and `fast`, which are ours."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from wassa_tf.encoder.checkpoint import DISTILROBERTA, ROBERTA_BASE, ROBERTA_LARGE
from wassa_tf.encoder.reading import Pooling, Reading
from wassa_tf.schema import TRAITS
from wassa_tf.systems.recipe import Recipe
from wassa_tf.tasks import Task

if TYPE_CHECKING:
    from wassa_tf.systems.head import Head
    from wassa_tf.systems.job import Job
    from wassa_tf.systems.spec import HeadSpec

SYSTEMS = {
    "base": "every task from one pass through roberta-base, read at a cloze",
    "large": "the same on roberta-large: more accurate, and over three times slower",
    "fast": "the same on distilroberta, where only the blanks pass the top three of six layers",
}

_CLOZE = " Overall, this story makes me feel very<mask>. My emotion is<mask>."
_ENCODERS = {  # the encoder, what the ridge regression reads, and the attention's layer
    "base": (ROBERTA_BASE, Pooling(means=((-2,),), masks=((-1,),)), -7),
    "large": (ROBERTA_LARGE, Pooling(means=((-7,), (-1,)), masks=((-7,), (-1,))), -7),
    "fast": (DISTILROBERTA, Pooling(means=((-4,),), masks=((-1,),)), -4),
}


@dataclass(frozen=True)
class ClozeRecipe(Recipe):
    """Ridge regression on a frozen encoder's mean state and its states at a cloze's blanks."""

    pooling: Pooling
    teacher: str | None = None  # a cloze system, whose fitted scores stand in for the labels
    with_traits: bool = False
    trait_weight: float = 0.1
    penalty: float = 4.0
    taught_penalty: float = 0.5  # a teacher's scores hold far less noise than labels do
    class_penalty: float = 1.5
    class_balance: float = 0.5  # 1 would give each class the same total weight
    most_essays_a_writer: int = 5  # a writer with more counts as this many
    attention_layer: int | None = None  # where the attention for classes reads the tokens
    attention_heads: int = 4  # in each member
    attention_weight: float = 2.0  # of its logits, to the ridge regression's 1

    kind: ClassVar[str] = "cloze"
    needs_held_out: ClassVar[bool] = False

    @property
    def writer_columns(self) -> tuple[str, ...]:
        return TRAITS * self.with_traits

    def text_only(self) -> Self | None:
        return replace(self, with_traits=False) if self.with_traits else None

    def adapting(self, start: Recipe) -> Self:
        assert isinstance(start, ClozeRecipe)
        kept = ("reading", "pooling", "attention_layer", "attention_heads", "attention_weight")
        return replace(self, **{name: getattr(start, name) for name in kept})

    def fit(self, job: "Job") -> "Head":
        from wassa_tf.systems.cloze.fit import fit_cloze

        return fit_cloze(self, job)

    def build(self, spec: "HeadSpec", arrays: Mapping[str, np.ndarray], precision: str) -> "Head":
        from wassa_tf.systems.cloze.head import ClozeHead

        return ClozeHead(spec)


def recipe_for(system: str, task: Task | None = None) -> ClozeRecipe:
    """The same for every task, so that one head serves them all."""
    encoder, pooling, attention_layer = _ENCODERS[system]
    reading = Reading(encoder, max_tokens=256, long_text="parts", cloze=_CLOZE)
    return ClozeRecipe(reading, pooling, attention_layer=attention_layer)
