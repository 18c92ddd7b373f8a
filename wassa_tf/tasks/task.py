"""What every kind of task can do."""

from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    import tensorflow as tf

Draws = dict[str, np.ndarray]  # each figure, in each resample of the essays
Metrics = dict[str, Any]  # an undefined figure is None, so that all of it is JSON
Calibration = dict[str, float]


@dataclass(frozen=True)
class Task(ABC):
    """One thing to predict.

    A label takes three forms. *Labels* are as people read them: 4.5, or "fear". *Targets* are the
    same as numbers, of shape [essays, units]. A head's *raw* outputs have that shape too.

    Args:
        name: What the outputs are called: "gratitude" gives `pred_gratitude`.
        column: The column that held the training labels, if that had another name.
    """

    name: str
    column: str | None = field(default=None, kw_only=True)

    kind: ClassVar[str]  # as in `--task NAME:KIND`
    no_label: ClassVar[float | str]  # what a corpus holds where there is none
    metric_names: ClassVar[tuple[str, ...]]  # the first is the headline

    @property
    def true(self) -> str:
        """The column of its labels in a corpus. The prefix lets a task be called "age" or "id"."""
        return f"true_{self.name}"

    @property
    def taught(self) -> str:
        """The column of the labels to learn from, which may be an LLM's or a related study's."""
        return f"taught_{self.name}"

    @property
    def predicted(self) -> str:
        """The main column of its predictions."""
        return f"pred_{self.name}"

    def to_json(self) -> dict[str, Any]:
        """The form that `task_from_json` reads."""
        return {"kind": self.kind, **asdict(self)}

    @property
    @abstractmethod
    def outputs(self) -> tuple[str, ...]:
        """The graph's outputs, which are its columns without `pred_`. The first is `name`."""

    @property
    @abstractmethod
    def units(self) -> int:
        """How many numbers a head gives for each essay."""

    @abstractmethod
    def parse(self, cells: pd.Series, source: str) -> pd.Series:
        """The labels in `cells`, as typed in the file `source`, which a refusal names."""

    @abstractmethod
    def values(self, frame: pd.DataFrame, column: str) -> tuple[np.ndarray, np.ndarray]:
        """The parsed labels or predictions in `column` of `frame`, and which rows have one."""

    @abstractmethod
    def fitted_to(self, labels: pd.Series) -> Self:
        """This task, with the scale or the classes that its training `labels` show."""

    @abstractmethod
    def targets(self, labels: pd.Series) -> np.ndarray:
        """`labels` as float32 [essays, units]. A row with no usable label is NaN."""

    @abstractmethod
    def loss(self, targets: "tf.Tensor", raw: "tf.Tensor") -> "tf.Tensor":
        """Each essay's loss, [essays], from its `targets` and a head's `raw` outputs."""

    @abstractmethod
    def calibrate(self, raw: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> Calibration:
        """What `finish` needs, from the `raw` outputs, `targets` and `weights` of unseen essays."""

    @abstractmethod
    def finish(self, raw: "tf.Tensor", calibration: Calibration) -> dict[str, "tf.Tensor"]:
        """Each of `outputs`, [essays], from a head's `raw` outputs and its `calibration`."""

    @abstractmethod
    def metrics(self, true: np.ndarray, predicted: np.ndarray) -> Metrics:
        """Each of `metric_names`, and "n", over the rows with both `true` and `predicted`."""

    @abstractmethod
    def weighted_metrics(
        self, true: np.ndarray, predicted: np.ndarray, weights: np.ndarray
    ) -> dict[str, np.ndarray]:
        """`metrics` of `true` and `predicted` for each row of `weights`, [resamples, essays]."""
