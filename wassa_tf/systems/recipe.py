"""A system's settings. Importing a recipe does not import TensorFlow."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import pandas as pd

from wassa_tf.encoder.configs import PreprocessorConfig
from wassa_tf.errors import InputError
from wassa_tf.tasks import Task


@dataclass(frozen=True)
class Recipe(ABC):
    """One head's settings.

    Model folders store the fields by name, so a new one needs a default that keeps old behaviour.
    """

    reading: PreprocessorConfig

    kind: ClassVar[str]  # its name in a model folder
    # True if a head learns one task, epoch by epoch, and needs held-out essays to stop and to set
    # its intervals. If not, one head learns every task, and can be measured in folds.
    needs_held_out: ClassVar[bool] = True

    @property
    @abstractmethod
    def writer_columns(self) -> tuple[str, ...]:
        """The writers' details that it reads."""

    @property
    def reads_context(self) -> bool:
        """Whether it reads the messages before each text."""
        return False

    @property
    def side_tasks(self) -> tuple[Task, ...]:
        """Tasks that it learns on the way, if the data labels them, and does not predict."""
        return ()

    def text_only(self) -> Self | None:
        """The recipe of a second head, for rows that lack the details, if one is needed."""
        return None

    def adapting(self, start: Recipe) -> Self:
        """This recipe, changed so that its head can start from one made with `start`."""
        raise InputError("--start-from takes one of our own models, such as base, large or fast.")

    def for_data(self, train: pd.DataFrame) -> tuple[Self, list[str]]:
        """This recipe without the branches whose inputs `train` lacks, and their names."""
        if lacking := [name for name in self.writer_columns if not mostly_has(train, [name])]:
            raise InputError(f"This system reads {', '.join(lacking)}, which the data lacks.")
        return self, []


def mostly_has(train: pd.DataFrame, columns: Sequence[str]) -> bool:
    """A head trained on a small share of the essays would be worse than the text alone."""
    return len(train.dropna(subset=list(columns))) >= len(train) / 2
