"""Reading scores and emotions that serve as labels."""

import math
import re

import pandas as pd

from wassa_tf.errors import InputError
from wassa_tf.schema import EMOTIONS
from wassa_tf.tables.cells import MISSING, first_marked, folded, parse_numbers

Scale = tuple[float, float]

# The mean of a questionnaire's items can miss the end of its scale by a rounding error.
_ROUNDING = 1e-6


def score_labels(cells: pd.Series, scale: Scale | None, source: str) -> pd.Series:
    """Scores as floats, with NaN for missing. Without a scale, any number passes."""
    scores, unreadable = parse_numbers(cells)
    if unreadable.any():
        raise InputError(
            f"{first_marked(cells, unreadable, source)} is not a number. Correct or empty the cell."
        )
    low, high = scale or (-math.inf, math.inf)
    if scale is None:
        _refuse_total(cells, scores, source)
    if high >= 1000:
        _refuse_unclear_commas(cells, source)
    off = (scores < low - _ROUNDING) | (scores > high + _ROUNDING)
    if off.any():
        raise InputError(
            f"{first_marked(cells, off, source)} is off the scale {low:g} to {high:g}. "
            "Correct or empty the cell, or train on your own scale with --scale LOW HIGH."
        )
    return scores


def _refuse_total(cells: pd.Series, scores: pd.Series, source: str) -> None:
    """With no scale to break, a row of totals would pass for the highest score."""
    others = scores.iloc[:-1]
    if (others > 0).sum() > 3 and others.min() >= 0 and math.isclose(scores.iloc[-1], others.sum()):
        where = first_marked(cells.tail(1), pd.Series([True]), source)
        raise InputError(f"{where} is the sum of the scores above it. Remove the row of totals.")


def _refuse_unclear_commas(cells: pd.Series, source: str) -> None:
    texts = cells.map(folded).astype(str)
    unclear = texts.str.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}")
    if unclear.any() and unclear.sum() == texts.str.contains(",").sum():
        raise InputError(
            f"{first_marked(cells, unclear, source)} could hold a decimal comma or a thousands "
            "separator. For decimals, give the scale with --scale LOW HIGH. Otherwise remove "
            "the commas."
        )


def emotion_labels(cells: pd.Series, own_words: bool) -> list[str]:
    """Lower-case labels, with "" for missing."""
    # "None" is a fair name for the absence of emotion.
    labels = [
        label if label not in MISSING or label == "none" else "" for label in map(folded, cells)
    ]
    named = [set(re.split(r" ?/ ?", label)) - {""} for label in labels]
    joined = any(len(names) > 1 for names in named)
    if own_words or not joined or not set().union(*named) <= {*EMOTIONS, "hope"}:
        return labels
    # The 2023 corpus joins labels, and has an eighth.
    ours = [names.intersection(EMOTIONS) for names in named]
    return [names.pop() if len(names) == 1 else "" for names in ours]
