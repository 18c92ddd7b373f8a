"""Which rows of a study a comparison can use, and the design that they make."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from wassa_tf.analysis.design import Design, Factor
from wassa_tf.analysis.study import Study
from wassa_tf.analysis.variables import Variable
from wassa_tf.errors import InputError
from wassa_tf.tables.cells import listed, quoted


class Sample:
    """The usable rows of `study` among those `scored`, for a design with these `controls`."""

    def __init__(self, study: Study, controls: Sequence[Variable], scored: np.ndarray) -> None:
        self.study = study
        self.used = np.ones(len(scored), bool)
        self.left_out: dict[str, int] = {}  # by reason, each row under its first
        for factor in study.by:
            self._keep(factor.present, f"no value for {factor.name}")
        self._keep(scored, "not scored")
        for control in controls:
            self._keep(control.present, f"no value for {control.name}")
        for factor in study.by:
            self._leave_out_lone_writers(factor)

        self.writers = pd.factorize(study.writers[self.used])[0]
        self.stimuli = None if study.stimuli is None else pd.factorize(study.stimuli[self.used])[0]
        for factor in study.by:
            if len(np.unique(factor.values[self.used])) < 2 or self.writers.max() < 1:
                reasons = "; ".join(f"{count:,}: {why}" for why, count in self.left_out.items())
                raise InputError(
                    f"{study.source} has too few rows to compare by {quoted(factor.name)}, which "
                    "needs scored answers from two writers or more in each of two groups. Of its "
                    f"{len(scored):,} rows, {self.used.sum():,} can be used"
                    f"{f' ({reasons})' if reasons else ''}."
                )
        by, held = ([Factor(one, self.used) for one in part] for part in (study.by, controls))
        self.design = Design(by, held, self.writers, self.stimuli, study.controls_writers)
        self._check_design(controls)

    def count_writers(self, rows: np.ndarray) -> list[int]:
        """How many people in each cell wrote `rows`, a mask over the used rows."""
        writers = pd.Series(self.writers[rows]).groupby(self.design.cell_of_row[rows]).nunique()
        return writers.reindex(range(len(self.design.cells)), fill_value=0).tolist()

    def _keep(self, rows: np.ndarray, reason: str) -> None:
        if lost := int((self.used & ~rows).sum()):
            self.left_out[reason] = lost
            self.used &= rows

    def _leave_out_lone_writers(self, factor: Variable) -> None:
        """One writer shows nothing of how a group varies."""
        if factor.groups:
            writers = pd.Series(self.study.writers[self.used]).groupby(factor.values[self.used])
            lone = writers.nunique().loc[lambda counts: counts == 1].index
            names = listed(factor.groups[int(place)] for place in lone)
            self._keep(~np.isin(factor.values, lone), f"in a group with one writer ({names})")

    def _check_design(self, controls: Sequence[Variable]) -> None:
        design, source = self.design, self.study.source
        names = " and ".join(quoted(factor.name) for factor in design.factors)
        counts = self.count_writers(np.ones(len(self.writers), bool))
        if thin := [cell for cell, count in zip(design.cells, counts, strict=True) if count < 2]:
            raise InputError(
                f"In {source}, every combination of {names} needs scored answers from two writers "
                f"or more, and these lack them: {listed(map(', '.join, thin), 5)}. Take the "
                "complete combinations with --where, or compare by one column."
            )
        confounded = f"In {source}, the effect of {names} cannot be told from that of"
        if self.study.controls_writers and not design.within:
            raise InputError(
                f"{confounded} the writers, because none of them is in two groups. Drop that "
                "control: the intervals allow for repeated writers without it."
            )
        if not all(design.regression.can_estimate(one.weights) for one in design.contrasts):
            rival = "single writers. It needs more of them."
            if others := listed(control.name for control in controls):
                rival = f"{others}: they go together, or leave too few writers. Drop a control."
            raise InputError(f"{confounded} {rival}")
