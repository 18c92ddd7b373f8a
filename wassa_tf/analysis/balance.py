"""Whether groups differ in ways that could pass for a difference in their scores."""

import numpy as np

from wassa_tf.analysis.figures import adjust_p_values
from wassa_tf.analysis.questions import Question
from wassa_tf.analysis.sample import Sample
from wassa_tf.tasks import Figures

LEVEL = 0.05


def count_answers(question: Question, everyone: Sample) -> list[Figures]:
    """Each group's rows, scored or not. A slope has one group, "all"."""
    by, scored, unfamiliar = everyone.by, question.scored, question.unfamiliar
    members = {name: by.values == place for place, name in enumerate(by.groups)}
    counts = []
    for name, rows in (members or {"all": by.present}).items():
        has_words = question.words is not None and (rows & scored).any()
        counts.append(
            {
                "group": name,
                "rows": int(rows.sum()),
                "unscored": int((rows & ~scored).sum()),
                "unfamiliar": int((rows & scored & unfamiliar).sum()),
                "mean_words": float(question.words[rows & scored].mean()) if has_words else None,  # type: ignore[index]
            }
        )
    return counts


def imbalances(question: Question, everyone: Sample, scored: Sample) -> list[str]:
    """Which of "unscored", "unfamiliar" and "length" go with the groups. No sample has controls."""
    measures = {
        "unscored": (everyone, ~question.scored),
        "unfamiliar": (scored, question.unfamiliar),
        "length": (scored, question.words),
    }
    return [name for name, (sample, values) in measures.items() if _differs(sample, values)]


def labels_look_chosen(sample: Sample, labelled: np.ndarray, scores: np.ndarray) -> bool:
    """Whether labelled rows score unlike the rest of their group, as a random sample would not."""
    residuals = scores - sample.design @ sample.regression.fit(scores).coefficients
    flags = labelled - sample.design @ sample.regression.fit(labelled.astype(float)).coefficients
    by_writer = np.bincount(sample.writers, residuals * flags)
    # Three standard errors, because a false alarm would put a sound analysis in doubt.
    return bool(abs(by_writer.sum()) > 3 * np.linalg.norm(by_writer) + 1e-9)


def _differs(sample: Sample, values: np.ndarray | None) -> bool:
    if values is None or not np.ptp(used := values[sample.used].astype(float)):
        return False
    fit = sample.regression.fit(used)
    estimates = [fit.estimate(contrast.weights) for contrast in sample.contrasts]
    if any(not it.error and abs(it.value) > 1e-9 for it in estimates):
        return True  # all of one group, and none of another
    tests: list[Figures] = [{"p": it.p} for it in estimates]
    adjust_p_values(tests)
    return any(test.get("p_holm", 1) < LEVEL for test in tests)
