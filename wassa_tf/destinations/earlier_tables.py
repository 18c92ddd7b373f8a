"""Telling a table that we wrote, and that nobody has added to, from every other file.

A CSV has no room for a seal, so a table is known by its shape: an input's columns, then ours.
It is read back strictly as we write it, with none of the guessing that an input gets.
"""

import json
import re
import zipfile
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

import pandas as pd

from wassa_tf.tables.cells import listed
from wassa_tf.tables.columns import is_text_name, prose_columns
from wassa_tf.tables.reading import Table
from wassa_tf.tables.rows import Row
from wassa_tf.tables.writing.statistics import PROGRAMS
from wassa_tf.tables.writing.values import as_text

_NOT_OURS = "is not a table that wassa wrote, or has been added to since"
_NOTE = re.compile(r"(.*pred_|llm_)note", re.DOTALL)
# What follows the prefix in the last column that we write.
_LAST_COLUMNS = ("note", "note_codes", "explanation", "text_column", "model")
_CHUNK_ROWS = 2_000
_TELLING_CHARACTERS = 15  # unrelated studies share shorter answers, such as "No comment"
# A program that saves a workbook adds parts: shared strings, and any sheet, chart or comment.
_WORKBOOK_PART = re.compile(
    r"\[Content_Types]\.xml|.*\.rels|docProps/\w+\.xml"
    r"|xl/(workbook|styles|theme/theme1|worksheets/sheet1)\.xml"
)


def objection(path: Path, source: Table, same_essays: Sequence[str] = ()) -> str | None:
    """Why the file must be kept, or None if a run on `source` may replace it.

    With `same_essays`, those columns of the file must hold what they hold in `source`.
    """
    with closing(_rows_or_none(path)) as rows:
        names: Row | None = next(rows)
        header = list(map(_plain, names or ()))
        if naming := PROGRAMS.get(path.suffix.lower()):
            as_typed = dict(zip(naming.names_for(source.columns), source.columns, strict=True))
            header = [_plain(as_typed.get(name, name)) for name in header]
        carried = _carried_columns(header)
        if carried is None:
            return _NOT_OURS
        first = list(islice(rows, _CHUNK_ROWS))
        if None in first:
            return _NOT_OURS
        if added := _added_columns(carried, first, source):
            return f"has columns that {source.name} lacks, which would be lost ({listed(added)})"
        if same_essays and (others := _other_questions(header, first, source, same_essays)):
            return f"holds the scores of another column ({listed(others)})"
        every_row = chain(first, rows)
        if same_essays and not _same_cells(carried, every_row, source, same_essays):
            return f"holds the results for other essays than those of {source.name}"
        return _NOT_OURS if None in every_row else None


def _carried_columns(header: list[str]) -> list[str] | None:
    """The columns that came from the input, or None if the header does not end with ours."""
    notes = filter(None, map(_NOTE.fullmatch, header))
    prefixes = tuple(note[1] for note in notes if not note[1].startswith("previous_"))
    if not prefixes:
        return None
    prefixes += ("pred_",)  # with several text columns, pred_model has no note of its own
    if header[-1] not in (prefix + last for prefix in prefixes for last in _LAST_COLUMNS):
        return None
    carried = header.copy()
    while carried and carried[-1].startswith(prefixes):
        carried.pop()
    return carried or None


def _added_columns(carried: list[str], first: list[Any], source: Table) -> list[str]:
    """The columns that someone put in among the input's.

    A column that `source` lacks may simply be from another input. It counts as added if it parts
    our own columns, or if the file has an essay in common with `source`.
    """
    known = set(map(_plain, source.columns))
    unknown = [name for name in carried if not {name, re.sub("^(previous_)+", "", name)} & known]
    if any(re.match("pred_|llm_", name) for name in unknown):
        return [name for name in unknown if not re.match("pred_|llm_", name)] or unknown
    # Only essays are compared, because a spreadsheet rewrites ids and dates as it saves.
    texts = (
        [*filter(is_text_name, source.columns), *prose_columns(source.sample())] if unknown else []
    )
    for name in (name for name in texts if _plain(name) in carried):
        theirs = list(_cells_in_file(carried, iter(first), [name]))
        ours = list(islice(_cells_in_source(source, [name]), _CHUNK_ROWS))
        in_common = set(theirs) & set(ours)
        if theirs == ours or any(len(essay) >= _TELLING_CHARACTERS for (essay,) in in_common):
            return unknown
    return []


def _other_questions(
    header: list[str], first: list[Any], source: Table, columns: Sequence[str]
) -> list[str]:
    """The text columns that the file has scores for, and that are not among `columns`."""
    scored = [name for name in source.columns if f"{_plain(name)}_pred_note" in header]
    if header[-2:] == ["pred_text_column", "pred_model"] and first:
        scored = [first[0][-2]]
    elif header[-1] == "pred_model" and "pred_note" in header:
        # With no word of its column, it is the obvious one's.
        scored = list(filter(is_text_name, source.columns)) or prose_columns(source.sample())
        scored = scored if len(scored) == 1 else []
    return [name for name in scored if _plain(name) not in map(_plain, columns)]


def _same_cells(
    carried: list[str], rows: Iterator[Row | None], source: Table, columns: Sequence[str]
) -> bool:
    if not all(_plain(name) in carried for name in columns):
        return False
    pairs = zip_longest(_cells_in_file(carried, rows, columns), _cells_in_source(source, columns))
    return all(theirs == ours for theirs, ours in pairs)


def _cells_in_file(
    header: list[str], rows: Iterator[Row | None], columns: Sequence[str]
) -> Iterator[tuple[str, ...]]:
    places = [header.index(_plain(name)) for name in columns]
    return (tuple(_plain(row[place]) for place in places) if row else () for row in rows)


def _cells_in_source(source: Table, columns: Sequence[str]) -> Iterator[tuple[str, ...]]:
    for chunk in source.chunks(_CHUNK_ROWS):
        yield from zip(*(map(_plain, chunk[name].tolist()) for name in columns), strict=True)


def _plain(cell: object) -> str:
    """A cell without what writing and reading it may change, such as the formula guard."""
    return as_text(cell).partition("\0")[0].lstrip("'").strip()


def _rows_or_none(path: Path) -> Generator[Row | None, None, None]:
    """The header and then each row. None marks where the file stops being as we write it."""
    try:
        rows = _READERS[path.suffix.lower()](path)
        header = next(rows)
        yield header
        for row in rows:
            # Each row of ours names its model, and a row of means typed in below them does not.
            is_added = header[-1] == "pred_model" and not row[-1]
            yield None if is_added or len(row) != len(header) else row
    except Exception:  # each library has its own errors for a file that is not in its format
        yield None


def _delimited_rows(path: Path) -> Iterator[Row]:
    separator = "\t" if path.suffix.lower() == ".tsv" else ","
    options = {"header": None, "dtype": object, "na_filter": False, "encoding": "utf-8-sig"}
    with pd.read_csv(path, sep=separator, chunksize=_CHUNK_ROWS, **options) as chunks:
        for chunk in chunks:
            yield from chunk.to_numpy().tolist()


def _json_rows(path: Path) -> Iterator[Row]:
    with path.open(encoding="utf-8", newline="\n") as file:
        for number, record in enumerate(map(json.loads, file)):
            if number == 0:
                yield list(record)
            yield list(record.values())


def _parquet_rows(path: Path) -> Iterator[Row]:
    import pyarrow.parquet as pq

    with pq.ParquetFile(path) as file:
        yield file.schema_arrow.names
        for batch in file.iter_batches(_CHUNK_ROWS, use_threads=False):
            yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def _workbook_rows(path: Path) -> Iterator[Row]:
    from python_calamine import CalamineWorkbook

    with zipfile.ZipFile(path) as archive:
        if not all(map(_WORKBOOK_PART.fullmatch, archive.namelist())):
            raise ValueError("saved by another program")
    with CalamineWorkbook.from_path(path) as workbook:
        yield from workbook.get_sheet_by_index(0, load_merged_cells=False).iter_rows()


def _statistics_rows(path: Path) -> Iterator[Row]:
    """Only the first rows, since every row of such a file has every variable."""
    import pyreadstat

    read: Any = pyreadstat.read_sav if path.suffix.lower() == ".sav" else pyreadstat.read_dta
    columns, _ = read(path, row_limit=_CHUNK_ROWS, output_format="dict")
    yield list(columns)
    yield from zip(*columns.values(), strict=True)


_READERS = {
    ".csv": _delimited_rows,
    ".tsv": _delimited_rows,
    ".jsonl": _json_rows,
    ".parquet": _parquet_rows,
    ".xlsx": _workbook_rows,
    ".sav": _statistics_rows,
    ".dta": _statistics_rows,
}
