"""One task of a cloze head, as a weighted ridge regression."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

from wassa_tf.corpora.splits import Split
from wassa_tf.systems.recipes import ClozeRecipe

_LOGIT_SCALE = 8.0  # brings a least-squares fit of one-hot labels near to a temperature of 1


class Linear(NamedTuple):
    kernel: np.ndarray
    bias: np.ndarray

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return inputs @ self.kernel + self.bias


@dataclass(frozen=True)
class Problem:
    inputs: np.ndarray  # text features at unit length, then any traits
    targets: np.ndarray  # [essays, outputs]
    weights: np.ndarray
    penalty: float
    recipe: ClozeRecipe
    start: np.ndarray | None = None  # the first rows of a kernel to pull towards, in place of zero

    def of_classes(self, count: int) -> "Problem":
        """The targets are indices of classes, and rare classes weigh more."""
        classes = self.targets[:, 0].astype(int)
        rarity = np.bincount(classes)[classes].astype(float) ** -self.recipe.class_balance
        return replace(
            self,
            targets=_LOGIT_SCALE * np.eye(count, dtype=np.float32)[classes],
            weights=self.weights * rarity / rarity.mean(),
            penalty=self.recipe.emotion_penalty,
        )

    def taught_from(self, teacher_inputs: np.ndarray) -> "Problem":
        """The targets become what the same fit on a teacher's inputs makes of them."""
        scores = replace(self, inputs=teacher_inputs).solve()(teacher_inputs)
        return replace(self, targets=scores, penalty=self.recipe.taught_penalty)

    def solve(self, rows: np.ndarray | None = None) -> Linear:
        rows = np.arange(len(self.inputs)) if rows is None else rows
        inputs, targets = self.inputs[rows], self.targets[rows]
        start = np.zeros((inputs.shape[1], targets.shape[1]), np.float32)
        if self.start is not None:
            start[: len(self.start)] = self.start
        scale = np.ones(inputs.shape[1], np.float32)
        if traits := len(self.recipe.writer_columns):  # together, `trait_weight` to the text's 1
            deviations = StandardScaler().fit(inputs[:, -traits:]).scale_
            scale[-traits:] = np.sqrt(self.recipe.trait_weight / traits) / deviations
        ridge = Ridge(self.penalty, copy_X=False)
        ridge.fit(inputs * scale, targets - inputs @ start, self.weights[rows])
        return Linear(start + (ridge.coef_.reshape(-1, len(scale)) * scale).T, ridge.intercept_)

    def held_out(self, folds: Iterable[Split]) -> np.ndarray:
        predictions = np.zeros(self.targets.shape)
        for inside, outside in folds:
            predictions[outside] = self.solve(inside)(self.inputs[outside])
        return predictions
