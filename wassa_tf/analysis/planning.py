"""`wassa plan`: how many writers a comparison of two groups needs.

A score is taken to be r times the writer's answer to the questionnaire, plus an error that is the
same in both groups. So an effect of d on the questionnaire is r * d in the scores.
"""

import math
from pathlib import Path

from scipy import special

from wassa_tf.analysis.figures import FEWEST_LABELLED_WRITERS, LEVEL
from wassa_tf.errors import InputError
from wassa_tf.models.catalogue import choose_models
from wassa_tf.tables.cells import listed
from wassa_tf.tasks import Figures, Score

_ANSWERS = (1, 2, 5, 10)
_SHARES = (0.0, 0.25, 0.5)


def plan(
    effect: float, r: float, answers_each: int, rated: float, icc: float, power: float
) -> Figures:
    """The writers that this study needs, and that others like it would.

    Args:
        effect: Cohen's d between two groups of different people, for one answer's questionnaire.
        r: The correlation of the score with the questionnaire, within a group.
        answers_each: How many answers each writer gives.
        rated: The share of writers, drawn at random, who also answer the questionnaire each time.
        icc: The correlation between one writer's answers, in scores and questionnaire alike.
        power: The chance of finding the effect, in a two-sided test at 5%.
    """
    for option, value, allowed, fits in (
        ("--effect", effect, "Cohen's d, from 0.001 to 10 in size", 0.001 <= abs(effect) <= 10),
        ("--r", r, "a correlation from 0.01 to 1", 0.01 <= r <= 1),
        ("--answers-each", answers_each, "1 or more", answers_each >= 1),
        ("--rated", rated, "a share from 0 to 1, such as 0.25", rated == 0 or 0.001 <= rated <= 1),
        ("--icc", icc, "a correlation from 0 to 1", 0 <= icc <= 1),
        ("--power", power, "a share from 0.5 to 0.999", 0.5 <= power <= 0.999),
    ):
        if not fits:
            raise InputError(f"{option} is {value:g}. Give {allowed}.")

    def design(answers: int, share: float) -> Figures:
        of_mean = abs(effect) / math.sqrt(icc + (1 - icc) / answers)
        writers = _writers_per_group(of_mean, r, share, power)
        return {
            "answers_each": answers,
            "rated": share,
            "writers_per_group": writers,
            "writers": 2 * writers,
            "rated_writers": 2 * math.ceil(round(writers * share, 6)),
        }

    return {
        "effect": effect,
        "r": r,
        "icc": icc,
        "power": power,
        "alpha": LEVEL,
        **design(answers_each, rated),
        "alternatives": [
            design(answers, share)
            for answers in sorted({*_ANSWERS, answers_each})
            for share in sorted({*_SHARES, rated, 1.0})
        ],
    }


def model_r(name: str | Path | None, task: str | None) -> tuple[float, str]:
    """A model's r for `task`, by default its first score, and what that was measured on."""
    models = choose_models(name)
    scores = [one for one, model in models.items() if isinstance(model.tasks[one], Score)]
    task = task or next(iter(scores), "")
    if task not in scores:
        held = f"only for {listed(scores)}" if scores else "for none of its tasks"
        raise InputError(f"The model has an r {held}. Name one with --task, or give --r.")
    model = models[task]
    # The user's study is a new one, so a figure from a study that was left out comes first.
    metrics = model.metrics.get("left_out", model.metrics)
    r = (metrics.get("text_only") or metrics).get(task, {}).get("pearson")
    if r is None or r < 0.01:
        raise InputError(f"{model.identity} has no positive r for {task}. Give your own with --r.")
    return r, f"{model.identity}, for {task}, on {metrics['measured_on']}"


def _writers_per_group(effect: float, r: float, rated: float, power: float) -> int:
    """The fewest that give `power`, for an `effect` in deviations of a writer's mean."""
    # With ratings, what the scores explain is known from everyone, and the rest from the rated.
    variance = r**2 + (1 - r**2) / rated if rated else 1 / r**2

    def is_enough(writers: int) -> bool:
        tested = writers * (rated or 1)
        if tested < (FEWEST_LABELLED_WRITERS if rated else 2):
            return False
        df = 2 * tested - 2 - (0 < rated < 1)
        shift = effect * math.sqrt(writers / 2 / variance)
        critical = special.stdtrit(df, 1 - LEVEL / 2)
        return shift > 30 or 1 - special.nctdtr(df, shift, critical) >= power

    needed = special.ndtri(1 - LEVEL / 2) + special.ndtri(power)
    writers = max(2, int(2 * variance * needed**2 / effect**2))
    while not is_enough(writers):  # the normal approximation is a few short
        writers += 1
    return writers
