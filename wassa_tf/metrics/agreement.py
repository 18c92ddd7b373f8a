"""Krippendorff's alpha."""

import math

import pandas as pd


def krippendorff_alpha(ratings: pd.DataFrame) -> float:
    """Interval alpha for numbers, and nominal alpha for names. NaN if it is undefined.

    Args:
        ratings: [texts, raters], with a null where a rater gave none.
    """
    from nltk.metrics import AnnotationTask, binary_distance, interval_distance  # slow to import

    numeric = all(map(pd.api.types.is_numeric_dtype, ratings.dtypes))
    shared = ratings[ratings.count(axis=1) > 1]
    # nltk's time is quadratic in the distinct values. Two decimals leave few enough of them.
    given = (shared.round(2) if numeric else shared).stack().dropna()
    if given.nunique() < 2:
        return math.nan  # With no variation, chance agrees perfectly too.
    triples = [(rater, text, rating) for (text, rater), rating in given.items()]
    return float(AnnotationTask(triples, interval_distance if numeric else binary_distance).alpha())
