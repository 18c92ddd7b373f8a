"""What a user can set about training. Each option is declared here alone.

The library's signature and its help, and the options of `wassa train` and `wassa crossval`, are
made from these fields. So that `--help` stays quick, this file imports nothing slow at its top.
"""

# ruff: noqa: RUF009 (each of these calls gives a dataclass field)

from __future__ import annotations  # or `inspect.signature` would need the names left unimported

import math
from dataclasses import KW_ONLY, dataclass, field, fields
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wassa_tf.errors import InputError
from wassa_tf.runtime import check_precision

if TYPE_CHECKING:
    from collections.abc import Sequence

    from wassa_tf.corpora.companions import Source
    from wassa_tf.corpora.locating import Data
    from wassa_tf.tasks import Task

_FEWEST_TOKENS = 80  # room for the longest appended sentences, and for some text


def _option(typed_as: Any, help: str, default: Any = None, **metadata: Any) -> Any:
    """An option, which has the type `typed_as` on the command line.

    `metadata` may hold its `metavar` and `panel` there, whether it must be `positive`, and whether
    it `sets` the field of the same name in the system's "recipe" or in its "preprocessor" config.
    """
    return field(default=default, metadata={"type": typed_as, "help": help, **metadata})


_column = partial(_option, panel="Your own columns")
_llm = partial(_option, panel="Labels from an LLM")
_system = partial(_option, panel="Changing the system's recipe")
_recipe, _preprocessor = partial(_system, sets="recipe"), partial(_system, sets="preprocessor")


@dataclass(frozen=True)
class Options:
    """How to train. None keeps the system's own setting."""

    task: str | Task | Sequence[str | Task] = _option(
        list[str],
        "A column of labels, or several. Its kind is read from the labels unless it ends in "
        '":score", ":class" or ":labels". "all" is the three usual tasks, or those of the model to '
        "adapt. In Python, a `wassa_tf.tasks.Task` sets its own scale or classes.",
        default="all",
        metavar="NAME[:KIND]",
    )
    _: KW_ONLY
    system: str | None = _option(str, "What to train, as `wassa models` lists them. Default: pvg.")
    seed: int = _option(int, "The same seed repeats a run.", default=0)
    precision: str | None = _option(str, "float32 or bfloat16. By default, the quicker here.")

    text_column: str | None = _column(str, "The column of essays.")
    label_column: str | None = _column(str, "The only task's labels, if not under its name.")
    writer_column: str | None = _column(str, "The column of writers' ids.")
    conversation_column: str | None = _column(str, "replies: the column of conversations' ids.")
    context_column: str | None = _column(str, "replies: the column of the message answered.")
    scale: tuple[float, float] | None = _column(
        tuple[float, float], "The lowest and highest label of every score.", metavar="LOW HIGH"
    )
    ratings: Source | Sequence[Source] | None = _column(
        list[Path], "Filled sheets that `wassa sample` drew from the data. They become its labels."
    )

    llm_labels: str | Path | Sequence[str | Path] | None = _llm(
        list[Path], "Files that `wassa label` wrote."
    )
    alpha: float | None = _llm(float, "Take the LLM's label where it differs by more than this.")
    extra: str | Path | None = _llm(Path, "A file of essays to add, with the LLM's labels.")

    start_from: str | Path | None = _system(
        str, "A model of ours to adapt, such as base, by its name or folder.", metavar="MODEL"
    )
    teacher: str | None = _recipe(
        str, "Our systems: learn the scores that this one fits, such as large.", metavar="SYSTEM"
    )
    with_traits: bool | None = _recipe(bool, "Our systems: also read the writers' nine traits.")
    behaviour: bool | None = _recipe(
        bool,
        "Our systems: ignore typing and people's identity, and use the shipped tuned encoder. "
        "Turn it off for a task that is about those things.",
        negatable=True,
    )
    encoder: str | Path | None = _preprocessor(str, "An encoder's folder, or its name on the hub.")
    max_tokens: int | None = _preprocessor(int, "The length of the encoder's window.")
    long_text: str | None = _preprocessor(
        str, "What is read of a longer text: head, tail, middle, sliding or parts."
    )
    epochs: int | None = _recipe(int, "The published systems: at most this many.", positive=True)
    learning_rate: float | None = _recipe(float, "Their optimiser's highest rate.", positive=True)
    batch_size: int | None = _recipe(int, "The essays in each of their steps.", positive=True)
    train_layers: int | None = _recipe(
        int, "IUCL and LLMPathy: tune only this many top layers.", metavar="K", positive=True
    )
    nrc: str | Path | None = _system(Path, "PVG: the folder of the official NRC files.")
    select_features: bool | None = _recipe(
        bool, "PVG: choose lexical features on the training set."
    )
    loss_weights: tuple[float, float, float] | None = _recipe(
        tuple[float, float, float],
        "PVG: the weights of its task's loss, and of its two side tasks'.",
        metavar="SCORE HIGH EMOTION",
    )

    def __post_init__(self) -> None:
        for option in fields(Options):
            value = _plain(getattr(self, option.name))
            if option.metadata["type"] is int and isinstance(value, float):  # R's 3 is a float
                if not value.is_integer():
                    raise InputError(f"{flag(option.name)} must be a whole number, not {value}.")
                value = int(value)
            if option.metadata.get("positive") and not (value is None or 0 < value < math.inf):
                raise InputError(f"{flag(option.name)} must be above 0, not {value}.")
            object.__setattr__(self, option.name, value)
        self._check()

    def _check(self) -> None:
        from wassa_tf.encoder.configs import LONG_TEXT
        from wassa_tf.systems.cloze.recipe import SYSTEMS as TEACHERS

        if not 0 <= self.seed < 2**31:
            raise InputError(f"--seed must be from 0 to {2**31 - 1}, not {self.seed}.")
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
            for name in (*self.settings("preprocessor"), "teacher"):
                if getattr(self, name) is not None:
                    raise InputError(f"Give {flag(name)} or --start-from, not both.")
        check_precision(self.precision, float_for="training")

    def settings(self, of: str) -> dict[str, Any]:
        """The options that were given and that set a field `of` "recipe" or "preprocessor"."""
        names = (option.name for option in fields(self) if option.metadata.get("sets") == of)
        return {name: value for name in names if (value := getattr(self, name)) is not None}


@dataclass(frozen=True)
class DataOption:
    data: Data = _option(
        list[Path],
        "A file or folder for each study, or in Python a DataFrame or `Corpus`. By default "
        "WASSA_DATA, else ./data, else the open corpus, which is downloaded.",
    )


@dataclass(frozen=True, kw_only=True)
class TrainArguments(Options, DataOption):
    """All that `wassa_tf.train` takes: `data`, then the `Options`, then these."""

    dev: Source | None = _option(Path, "A development set. Else some writers are held out.")
    gold: Source | None = _option(Path, "Labels that follow the development set row by row.")
    out: str | Path | None = _option(
        Path, "A new folder for the model. By default, one under saved_models/trained/."
    )


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _plain(value: Any) -> Any:
    """Tuples and Python's own numbers, since recipes are hashed, and saved as JSON."""
    value = value.tolist() if type(value).__module__ == "numpy" else value
    return tuple(map(_plain, value)) if isinstance(value, list) else value
