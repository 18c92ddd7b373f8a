"""What a user can set about training, checked before anything slow begins."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np

from wassa_tf.encoder.configs import LONG_TEXT
from wassa_tf.errors import InputError
from wassa_tf.labelling.ratings import Sheets
from wassa_tf.runtime import check_precision
from wassa_tf.systems.cloze.recipe import SYSTEMS as TEACHERS
from wassa_tf.systems.recipe import Recipe
from wassa_tf.tasks import Task

_READING_SETTINGS = ("encoder", "max_tokens", "long_text")
_WHOLE = ("seed", "max_tokens", "epochs", "batch_size", "train_layers")
_POSITIVE = ("epochs", "learning_rate", "batch_size", "train_layers")
_RECIPE_SETTINGS = (
    *_POSITIVE,
    "select_features",
    "loss_weights",
    "with_traits",
    "teacher",
    "behaviour",
)
_FEWEST_TOKENS = 80  # room for the longest appended sentences, and for some text


@dataclass(frozen=True)
class Options:
    """The arguments of `wassa_tf.train`, which documents them. None keeps the recipe's setting."""

    task: str | Task | Sequence[str | Task] = "all"
    system: str | None = None
    seed: int = 0
    precision: str | None = None

    text_column: str | None = None
    label_column: str | None = None
    writer_column: str | None = None
    conversation_column: str | None = None
    context_column: str | None = None
    scale: tuple[float, float] | None = None
    ratings: Sheets | None = None
    llm_labels: str | Path | Sequence[str | Path] | None = None
    alpha: float | None = None
    extra: str | Path | None = None
    nrc: str | Path | None = None
    start_from: str | Path | None = None

    encoder: str | Path | None = None
    max_tokens: int | None = None
    long_text: str | None = None
    epochs: int | None = None
    learning_rate: float | None = None
    batch_size: int | None = None
    train_layers: int | None = None
    select_features: bool | None = None
    loss_weights: tuple[float, float, float] | None = None
    with_traits: bool | None = None
    teacher: str | None = None
    behaviour: bool | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():  # recipes are hashed, and saved as JSON
            if isinstance(value, list | np.ndarray | np.generic) and name != "ratings":
                plain = np.asarray(value, object if isinstance(value, list) else None).tolist()
                object.__setattr__(self, name, tuple(plain) if isinstance(plain, list) else plain)
        for name in _WHOLE:  # R's 3 is a float
            if isinstance(value := getattr(self, name), float):
                if not value.is_integer():
                    raise InputError(f"{_flag(name)} must be a whole number, not {value}.")
                object.__setattr__(self, name, int(value))
        if not 0 <= self.seed < 2**31:
            raise InputError(f"--seed must be from 0 to {2**31 - 1}, not {self.seed}.")
        for name in _POSITIVE:
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise InputError(f"{_flag(name)} must be above 0, not {value}.")
        if self.max_tokens is not None and self.max_tokens < _FEWEST_TOKENS:
            raise InputError(f"--max-tokens must be at least {_FEWEST_TOKENS}.")
        if self.long_text not in (None, *LONG_TEXT):
            raise InputError(f"--long-text is one of {', '.join(LONG_TEXT)}.")
        if self.loss_weights and not (self.loss_weights[0] > 0 and min(self.loss_weights) >= 0):
            raise InputError("--loss-weights must not be negative, and the first must be above 0.")
        if self.alpha is not None and not (self.llm_labels and self.alpha >= 0):
            raise InputError("--alpha is a distance of 0 or more, and needs --llm-labels FILE.")
        if self.llm_labels and self.alpha is None and self.extra is None:
            raise InputError("--llm-labels needs --alpha, to correct labels, or --extra.")
        if self.nrc is not None and not Path(self.nrc).is_dir():
            raise InputError(f"--nrc: there is no folder {self.nrc}.")
        if self.teacher not in (None, *TEACHERS):
            raise InputError(f"--teacher is one of {', '.join(TEACHERS)}.")
        if self.start_from is not None:
            for name in (*_READING_SETTINGS, "teacher"):
                if getattr(self, name) is not None:
                    raise InputError(f"Give {_flag(name)} or --start-from, not both.")
        check_precision(self.precision, float_for="training")

    def applied_to(self, recipe: Recipe, system: str) -> Recipe:
        """`system`'s `recipe` with the user's changes. One that it has no use for is refused."""
        reading, settings = (
            {name: value for name in names if (value := getattr(self, name)) is not None}
            for names in (_READING_SETTINGS, _RECIPE_SETTINGS)
        )
        if foreign := settings.keys() - {field.name for field in fields(recipe)}:
            raise InputError(f"{_flag(min(foreign))} does not apply to {system}.")
        if "encoder" in reading:
            reading["encoder"] = str(reading["encoder"])
        if self.behaviour is False:
            reading["blind"] = False
        return replace(recipe, reading=replace(recipe.reading, **reading), **settings)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
