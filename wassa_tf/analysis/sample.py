"""Which rows a comparison uses, and the regression that it runs on them."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wassa_tf.analysis.regression import Regression
from wassa_tf.analysis.variables import Variable
from wassa_tf.errors import InputError
from wassa_tf.tables.cells import listed, quoted

MOST_GROUPS = 20
MOST_CONTROL_GROUPS = 100


@dataclass(frozen=True)
class Contrast:
    groups: tuple[int, ...]  # two of the design's columns, or none for a slope
    weights: np.ndarray


def check_variables(by: Variable, controls: Sequence[Variable], source: str) -> None:
    """Refuse what no scores could put right, before any are computed."""
    if len(np.unique(by.values[by.present])) < 2:
        found = f"only {listed(by.groups)}" if by.groups else "no two different values"
        raise InputError(
            f"{source}, column {quoted(by.name)} has {found}. Choose a column with two groups "
            "or more."
        )
    for variable, most in [(by, MOST_GROUPS), *((it, MOST_CONTROL_GROUPS) for it in controls)]:
        if len(variable.groups) > most:
            raise InputError(
                f"{source}, column {quoted(variable.name)} has {len(variable.groups):,} different "
                f"values, over the limit of {most}: {listed(variable.groups, 4)}. Choose another "
                "column, or merge some of its values."
            )
        if not variable.present.any():
            raise InputError(f"{source}, column {quoted(variable.name)} is empty. Choose another.")


class Sample:
    """The usable rows among those `scored`, with a design of `by` and then the `controls`.

    Each group has a column of its own and the controls are centred, so a group's coefficient is
    its mean at the controls' averages.
    """

    def __init__(
        self,
        by: Variable,
        controls: Sequence[Variable],
        writers: np.ndarray,
        scored: np.ndarray,
        source: str,
    ) -> None:
        self.by, self.controls = by, controls
        self.used = np.ones(len(writers), bool)
        self.left_out: dict[str, int] = {}  # by reason, each row under its first
        self._keep(by.present, f"no value for {by.name}")
        self._keep(scored, "not scored")
        for control in controls:
            self._keep(control.present, f"no value for {control.name}")
        self.paired = False
        if by.groups:
            self._choose_groups(writers)

        values = by.values[self.used]
        self.writers = pd.factorize(writers[self.used])[0]
        places, columns = np.unique(values, return_inverse=True)
        if len(places) < 2 or self.writers.max() < 1:
            reasons = "; ".join(f"{count:,}: {why}" for why, count in self.left_out.items())
            raise InputError(
                f"{source} has too few rows to compare by {quoted(by.name)}, which needs scored "
                f"answers from two writers or more in each of two groups. Of its {len(writers):,} "
                f"rows, {self.used.sum():,} can be used{f' ({reasons})' if reasons else ''}."
            )
        self.groups = [by.groups[int(place)] for place in places] if by.groups else []
        self.group_of_row = columns if by.groups else np.zeros(len(values), int)
        first = np.eye(len(self.groups) or 1)[self.group_of_row]
        rest = [*([] if by.groups else [by]), *controls]
        self.design = np.column_stack([first, *(_terms(it, self.used) for it in rest)])
        self.regression = Regression(self.design, self.group_of_row, self.writers)

        terms = np.eye(self.design.shape[1])
        pairs = itertools.combinations(range(len(self.groups)), 2)
        self.contrasts = [Contrast((a, b), terms[b] - terms[a]) for a, b in pairs]
        if not by.groups:
            self.contrasts = [Contrast((), terms[1] / values.std())]
        if not all(self.regression.can_estimate(it.weights) for it in self.contrasts):
            others = listed(it.name for it in controls)
            raise InputError(
                f"In {source}, the effect of {quoted(by.name)} cannot be told from that of "
                + (
                    f"{others}: they go together, or leave too few writers. Drop a control."
                    if controls
                    else "single writers. It needs more of them."
                )
            )

    def count_writers(self, rows: np.ndarray) -> int:
        """How many people wrote `rows`, a mask over the used rows."""
        return len(np.unique(self.writers[rows]))

    def _keep(self, rows: np.ndarray, reason: str) -> None:
        if lost := int((self.used & ~rows).sum()):
            self.left_out[reason] = lost
            self.used &= rows

    def _choose_groups(self, writers: np.ndarray) -> None:
        places = np.nan_to_num(self.by.values).astype(int)

        def essays(rows: np.ndarray) -> np.ndarray:  # [writers, groups]
            counts = np.zeros((writers.max() + 1, len(self.by.groups)), int)
            np.add.at(counts, (writers[rows], places[rows]), 1)
            return counts

        # One writer shows nothing of how a group varies.
        kept = (essays(self.used) > 0).sum(axis=0) > 1
        lone = listed(it for it, keep in zip(self.by.groups, kept, strict=True) if not keep)
        self._keep(kept[places], f"in a group with one writer ({lone})")
        if kept.sum() < 2:
            return

        # Before and after: most people who are in the smallest group are in all of them, and
        # were asked as often in each. Whoever dropped out must then leave every group, or else
        # the kind of person who drops out would pass for a change.
        asked = essays(self.by.present)[:, kept]
        everywhere = asked.all(axis=1)
        evenly = everywhere & (np.ptp(asked, axis=1) == 0)
        self.paired = bool(evenly.sum() > (asked > 0).sum(axis=0).min() / 2)
        if self.paired:
            complete = essays(self.used)[:, kept].min(axis=1) > 0
            self._keep(complete[writers], "the writer has no usable answer in another group")


def _terms(variable: Variable, used: np.ndarray) -> np.ndarray:
    """A number as one standardised column, or groups as centred columns for all but the first."""
    values = variable.values[used]
    if variable.groups:
        terms = (values[:, None] == np.unique(values)[1:]).astype(float)
    else:
        terms = values[:, None] / (values.std() if np.ptp(values) else np.inf)
    return terms - terms.mean(axis=0)
