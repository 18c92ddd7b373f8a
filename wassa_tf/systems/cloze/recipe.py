"""The settings of our own systems."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

from wassa_tf.encoder.checkpoint import MINILM, MULTILINGUAL, ROBERTA_BASE, ROBERTA_LARGE
from wassa_tf.encoder.configs import Pooling, PreprocessorConfig
from wassa_tf.errors import InputError
from wassa_tf.schema import TRAITS
from wassa_tf.systems.recipe import Recipe
from wassa_tf.tasks import Task

SYSTEMS = {
    "base": "every task from one pass through roberta-base, read at a cloze",
    "large": "the same on roberta-large: more accurate, and over three times slower",
    "fast": "a small student of base, whose encoder comes with it and needs no download",
    "replies": "the turns of a conversation, each read together with the message that it answers",
    "multilingual": "every task from one pass through an encoder whose languages are aligned",
}


@dataclass(frozen=True)
class ClozeRecipe(Recipe):
    """Ridge regression on a frozen encoder's mean state and its states at a cloze's blanks.

    The defaults are those of the first release that had this system. `recipe_for` has today's.
    """

    pooling: Pooling
    teacher: str | None = None  # a cloze system, whose fitted scores stand in for the labels
    with_traits: bool = False
    trait_weight: float = 0.1  # of all the traits together, to the text's 1
    penalty: float = 4.0
    taught_penalty: float = 0.5  # a teacher's scores hold far less noise than labels do
    class_penalty: float = 1.5
    class_balance: float = 0.5  # 1 would give each class the same total weight
    most_essays_a_writer: int = 5  # a writer with more counts as this many

    attention_layer: int | None = None  # where the attention for classes reads the tokens
    attention_heads: int = 4  # in each member
    attention_weight: float = 2.0  # of its logits, to the ridge regression's 1
    attention_share: float = 0.0  # of a score that comes from attention, and not from the ridge
    attention_only: tuple[str, ...] = ()  # the tasks that have attention, if not all of them do

    gated: bool = False  # has a second linear layer for answers, and a gate: see head.py
    expert_penalty: float = 1.5  # of that layer, whose labels hold little noise

    behaviour: bool = False  # learn to ignore typos and padding, from edited copies of the essays
    invariance_weight: float = 1.5  # of a text that must score as another does, to an essay's 1
    reliable_tokens: int = 0  # a text with fewer gets the note `short`
    stances: tuple[str, ...] = ()  # those that a model of format 3 recognises: see stance.py
    with_context: bool = False  # also read what came before each text

    kind: ClassVar[str] = "cloze"
    needs_held_out: ClassVar[bool] = False

    @property
    def writer_columns(self) -> tuple[str, ...]:
        return TRAITS * self.with_traits

    @property
    def reads_context(self) -> bool:
        return self.with_context

    def text_only(self) -> Self | None:
        return replace(self, with_traits=False) if self.with_traits else None

    def adapting(self, start: Recipe) -> Self:
        assert isinstance(start, ClozeRecipe)
        if start.reading.blind and not self.reading.blind:
            raise InputError("That model cannot see identity or typing. Leave out --start-from.")
        kept = (
            "reading",
            "pooling",
            "attention_layer",
            "attention_heads",
            "attention_weight",
            "attention_only",
            "reliable_tokens",
            "stances",
            "gated",
        )
        return replace(self, **{name: getattr(start, name) for name in kept})


_ESSAYS = PreprocessorConfig(
    ROBERTA_BASE,
    blind=True,
    plain_punctuation=True,
    max_tokens=256,
    long_text="parts",
    cloze=" Overall, this story makes me feel very<mask>. My emotion is<mask>.",
)
_BASE = ClozeRecipe(
    _ESSAYS,
    Pooling(means=((-3,), (-5,)), masks=((-1,),)),
    attention_layer=-7,
    behaviour=True,
    reliable_tokens=10,
)
_RECIPES = {
    "base": _BASE,
    "large": replace(
        _BASE,
        reading=replace(_ESSAYS, encoder=ROBERTA_LARGE),
        pooling=Pooling(means=((-7,), (-1,)), masks=((-7,), (-1,))),
        penalty=7.0,
        invariance_weight=7.0,  # with more features, there are more ways for a score to drift
    ),
    "fast": replace(
        _BASE,
        reading=replace(_ESSAYS, encoder=MINILM, cloze=""),
        pooling=Pooling(means=((-1,), (-3,))),
        attention_layer=-2,
    ),
    "replies": replace(
        _BASE,
        reading=replace(
            _ESSAYS,
            max_tokens=384,
            cloze="",
            non_answers=False,  # "ok" and "idk" are real turns
            strip_markdown=True,
            with_message=True,
        ),
        pooling=Pooling(means=((-3,), (-5,))),
        attention_layer=-3,
        attention_share=0.5,
        most_essays_a_writer=1000,  # raters label a turn, so no writer's use of a scale sways them
        reliable_tokens=0,  # a brief reply is as real as a long one
        with_context=True,
    ),
    "multilingual": replace(
        _BASE,
        reading=replace(_ESSAYS, encoder=MULTILINGUAL, cloze="", english_only=False),
        pooling=Pooling(means=((-3,), (-5,))),
        attention_layer=-3,
        taught_penalty=1.5,
        invariance_weight=10.0,
    ),
}


def recipe_for(system: str, task: Task | None = None) -> ClozeRecipe:
    """The same for every task, so that one head serves them all."""
    return _RECIPES[system]
