"""What training and loading ask of a system. Importing a recipe does not import TensorFlow."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
import pandas as pd

from wassa_tf.encoder.reading import Reading
from wassa_tf.errors import InputError
from wassa_tf.tasks import Task

if TYPE_CHECKING:
    from wassa_tf.systems.head import Head
    from wassa_tf.systems.job import Job
    from wassa_tf.systems.spec import HeadSpec


@dataclass(frozen=True)
class Recipe(ABC):
    """One head's settings.

    Model folders store the fields by name, so a new one needs a default that keeps old behaviour.
    """

    reading: Reading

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

    def adapting(self, start: "Recipe") -> Self:
        """It, changed so that a head can start from the weights of one made with `start`."""
        raise InputError("--start-from takes one of our own models, such as base, large or fast.")

    def for_data(self, train: pd.DataFrame) -> tuple[Self, list[str]]:
        """It without the branches that the corpus `train` cannot feed, and their names."""
        if lacking := [name for name in self.writer_columns if not mostly_has(train, [name])]:
            raise InputError(f"This system reads {', '.join(lacking)}, which the data lacks.")
        return self, []

    @abstractmethod
    def fit(self, job: "Job") -> "Head":
        """A trained and calibrated head for `job`."""

    @abstractmethod
    def build(self, spec: "HeadSpec", arrays: Mapping[str, np.ndarray], precision: str) -> "Head":
        """The head of a saved `spec`, in `precision`, ready to be given its `arrays`."""


def mostly_has(train: pd.DataFrame, columns: Sequence[str]) -> bool:
    """A head trained on a small share of the essays would be worse than the text alone."""
    return len(train.dropna(subset=list(columns))) >= len(train) / 2
