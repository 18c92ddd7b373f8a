"""Joining essays to the files that come with them: gold labels, and tables of writers."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from wassa_tf.corpora.releases import GOLD_LAYOUTS, gold_layout, gold_task_of
from wassa_tf.errors import InputError
from wassa_tf.schema import WRITER_COLUMNS
from wassa_tf.tables.cells import folded, number_in, quoted
from wassa_tf.tables.columns import cells_of, essays_of, find_column, matching_columns
from wassa_tf.tables.reading import open_table
from wassa_tf.tables.reticulate import from_r

Source: TypeAlias = str | Path | pd.DataFrame  # noqa: UP040 (`isinstance` takes no `type` alias)

ID_NAMES = ("message_id", "essay_id", "id")


def name_of(source: Source) -> str:
    return "the table" if isinstance(source, pd.DataFrame) else Path(source).name


def frame_of(source: Source) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        return from_r(source).reset_index(drop=True).rename(columns=str)
    with open_table(source) as table:
        return table.frame()


def with_gold(
    frame: pd.DataFrame, source: str, gold: Source, wanted: Sequence[str]
) -> pd.DataFrame:
    """`frame` with the gold file's columns. The `wanted` ones tell what a headerless file holds."""
    labels = _read_gold(gold, wanted)
    if len(labels) != len(frame):
        raise InputError(
            f"{name_of(gold)} has {len(labels):,} rows of labels, but {source} has {len(frame):,} "
            "rows. A gold file follows its essays row by row: check that the two belong together."
        )
    labels = _in_order_of(frame, labels, source, name_of(gold))
    replaced = [column for name in labels for column in matching_columns(frame.columns, name)]
    joined = pd.concat([frame.drop(columns=replaced), labels], axis=1)
    meanings = frame.attrs.get("value_labels", {})
    kept = {column: codes for column, codes in meanings.items() if column not in replaced}
    joined.attrs["value_labels"] = kept | labels.attrs.get("value_labels", {})
    return joined


def _read_gold(gold: Source, wanted: Sequence[str]) -> pd.DataFrame:
    if isinstance(gold, pd.DataFrame):
        return frame_of(gold)
    rows = open_table(gold, header=False).frame()
    first = [folded(cell) for cell in rows.iloc[0]]
    task = gold_task_of(first[0])
    # A name does not come again below itself, as a class does.
    recurs = len(first) == 1 and first[0] in map(folded, rows.iloc[1:, 0])
    if not task and not recurs and all(math.isnan(number_in(cell)) for cell in first):
        return frame_of(gold)
    lone = wanted[0] if len(wanted) == 1 else task
    names = (lone,) if len(first) == 1 and lone else gold_layout(first, wanted)
    if names is None:
        raise InputError(
            f"{name_of(gold)} has no header, and its {len(first)} column(s) are not the official "
            f"layout ({', '.join(GOLD_LAYOUTS[3])}, nine traits). Add a first row that names them."
        )
    return rows.set_axis(list(names), axis=1)


def _in_order_of(frame: pd.DataFrame, labels: pd.DataFrame, source: str, gold: str) -> pd.DataFrame:
    """Labels that carry ids are matched by them, in case either file was sorted."""
    for name in ID_NAMES:
        ours, theirs = find_column(frame.columns, name), find_column(labels.columns, name)
        if ours is None or theirs is None:
            continue
        wanted, given = essays_of(frame, ours), pd.Index(essays_of(labels, theirs))
        if wanted == list(given):
            break
        if not given.is_unique or set(wanted) != set(given):
            raise InputError(
                f"Column {quoted(ours)} does not hold the same ids in {source} and in {gold}. "
                "Check that the two belong together."
            )
        return labels.iloc[given.get_indexer(wanted)].reset_index(drop=True)
    return labels


def with_writers(frame: pd.DataFrame, files: Sequence[Path]) -> pd.DataFrame:
    """`frame` with the details that the 2024 release keeps in tables of writers."""
    person = find_column(frame.columns, "person_id")
    tables = [table for table in map(_writers_in, files) if table is not None]
    if person is None or not tables:
        return frame
    writers = pd.concat(tables).groupby(level=0).first()
    new = [name for name in writers if find_column(frame.columns, name) is None]
    return frame.join(writers[new].reindex(essays_of(frame, person)).set_axis(frame.index))


def _writers_in(path: Path) -> pd.DataFrame | None:
    table = frame_of(path)
    person = find_column(table.columns, "person_id")
    if person is None:
        return None
    found = {name: find_column(table.columns, name) for name in WRITER_COLUMNS}
    details = {name: cells_of(table, column) for name, column in found.items() if column}
    return pd.DataFrame(details, index=table.index).set_axis(essays_of(table, person))
