"""The name of each writer's demographic group, for the audit."""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence

import pandas as pd

from wassa_tf.corpora.codings import CODES, MISSING_DETAIL, detail_in
from wassa_tf.schema import AGE_BANDS
from wassa_tf.tables.cells import folded, number_in, parse_numbers, text_of
from wassa_tf.tables.columns import cells_of, find_column

_BANDS = {"age": AGE_BANDS, "income": (25_000, 50_000, 100_000)}
# A column that goes no higher holds the codes of a survey's own bands, and not years or dollars.
_HIGHEST_CODE = {"age": 9, "income": 20}
GROUP_COLUMNS = {detail: f"{detail}_group" for detail in (*CODES, *_BANDS)}


def group_names(table: pd.DataFrame, published: bool) -> pd.DataFrame:
    """`GROUP_COLUMNS`, in the file's own labels and words. An unknown group is "".

    Args:
        table: As it was read, with any value labels of an SPSS or Stata file.
        published: It is a published corpus. In any other file, we cannot know what a code means.
    """
    groups = pd.DataFrame("", table.index, list(GROUP_COLUMNS.values()), str)
    for detail, group_column in GROUP_COLUMNS.items():
        if (column := find_column(table.columns, detail)) is None:
            continue
        known = CODES.get(detail, {}) if published else {}
        labels = {str(code): words.split("|")[0] for code, words in known.items()}
        own = table.attrs.get("value_labels", {}).get(column, {})
        labels |= {folded(code): label for code, label in own.items()}
        cells = cells_of(table, column).astype(object).map(text_of)
        are_codes = detail not in _BANDS or parse_numbers(cells)[0].max() <= _HIGHEST_CODE[detail]
        names, spellings = {}, dict[str, str]()
        for cell in cells.unique():
            name = _name(detail, cell, labels, are_codes)
            names[cell] = spellings.setdefault(folded(name), name)
        groups[group_column] = cells.map(names).astype(str)
    return groups


def _name(detail: str, cell: str, labels: Mapping[str, str], are_codes: bool) -> str:
    text = folded(cell)
    number = detail_in(detail, text) if detail in _BANDS else number_in(text)
    text = text if math.isnan(number) else text_of(number)
    if text in MISSING_DETAIL:
        return ""
    if text in labels:
        return labels[text]
    if math.isnan(number):
        return " ".join(cell.split())
    return f"code {text}" if are_codes else _band(number, _BANDS[detail])


def _band(number: float, edges: Sequence[int]) -> str:
    band = bisect_left(edges, number)
    if band == len(edges):
        return f"over {edges[-1]:,}"
    return f"{edges[band - 1] + 1:,} to {edges[band]:,}" if band else f"up to {edges[0]:,}"
