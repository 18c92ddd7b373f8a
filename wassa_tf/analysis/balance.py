"""Whether groups differ in ways that could pass for a difference in their scores."""

import itertools

import numpy as np
import pandas as pd

from wassa_tf.analysis.figures import LEVEL, adjust_p_values, cell_name
from wassa_tf.analysis.questions import Question
from wassa_tf.analysis.sample import Sample
from wassa_tf.analysis.study import Study
from wassa_tf.tasks import Figures


def count_answers(question: Question, study: Study) -> list[Figures]:
    """Each group's rows, scored or not. A slope has one group, "all"."""
    scored = question.scored
    present = np.all([factor.present for factor in study.by], axis=0)
    grouped = [factor for factor in study.by if factor.groups]
    counts = []
    for cell in itertools.product(*(factor.groups for factor in grouped)):
        rows = present.copy()
        for factor, group in zip(grouped, cell, strict=True):
            rows &= factor.values == factor.groups.index(group)
        words = np.empty(0) if question.words is None else question.words[rows & scored]
        counts.append(
            {
                "group": cell_name(cell),
                "rows": int(rows.sum()),
                "unscored": int((rows & ~scored).sum()),
                **{code: int((rows & marked).sum()) for code, marked in question.flagged.items()},
                "mean_words": float(words.mean()) if len(words) else None,
            }
        )
    return counts


def count_shared(question: Question, sample: Sample) -> int:
    """How many of the used answers another writer gave too, word for word."""
    if question.essays is None:
        return 0
    essays = itertools.compress(question.essays, sample.used)
    texts = np.array([" ".join(essay.casefold().split()) for essay in essays], object)
    writers = pd.Series(sample.writers).groupby(pd.factorize(texts)[0]).transform("nunique")
    return int(((writers > 1) & (texts != "")).sum())


def imbalances(question: Question, everyone: Sample, scored: Sample) -> list[str]:
    """Which of "unscored", the flags and "length" go with the groups. No sample has controls."""
    measures = {
        "unscored": (everyone, ~question.scored),
        **{code: (scored, marked) for code, marked in question.flagged.items()},
        "length": (scored, question.words),
    }
    return [name for name, (sample, values) in measures.items() if _differs(sample, values)]


def labels_look_chosen(sample: Sample, labelled: np.ndarray, scores: np.ndarray) -> bool:
    """Whether labelled rows score unlike the rest of their group, as a random sample would not.

    False is no evidence of a random sample: volunteers can differ in ways that no score shows.
    """
    fit = sample.design.regression.unweighted.fit
    products = fit(scores).residuals * fit(labelled.astype(float)).residuals
    by_writer = np.bincount(sample.writers, products)
    # Three standard errors, because a false alarm would put a sound analysis in doubt.
    return bool(abs(by_writer.sum()) > 3 * np.linalg.norm(by_writer) + 1e-9)


def _differs(sample: Sample, values: np.ndarray | None) -> bool:
    if values is None or not np.ptp(used := values[sample.used].astype(float)):
        return False
    fit = sample.design.regression.unweighted.fit(used)
    estimates = [fit.estimate(contrast.weights) for contrast in sample.design.contrasts]
    if any(not estimate.error and abs(estimate.value) > 1e-9 for estimate in estimates):
        return True  # all of one group, and none of another
    tests: list[Figures] = [{"p": estimate.p} for estimate in estimates]
    adjust_p_values(tests)
    return any(test.get("p_holm", 1) < LEVEL for test in tests)
