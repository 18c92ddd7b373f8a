"""Finding the row of column names below titles, and the first row of data below that."""

import logging
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from wassa_tf.errors import InputError
from wassa_tf.tables.cells import folded, number_in, quoted
from wassa_tf.tables.columns import is_known_name, is_text_name
from wassa_tf.tables.rows import Row

log = logging.getLogger(__name__)

HEAD_ROWS = 60
Texts = Sequence[str]

_QUESTION = re.compile(r"[?:]\W*$|\b(your?|please|describe|write|explain)\b", re.IGNORECASE)
_QUALTRICS_LABELS = {"response id", "responseid", "start date", "end date", "recorded date"}


@dataclass(frozen=True)
class Header:
    position: int
    first_data: int


def filled(row: Texts) -> int:
    return sum(bool(cell.strip()) for cell in row)


def is_statement(cell: str) -> bool:
    """Whether a cell reads like an answer, and not like a name or a survey's question."""
    return len(cell.split()) >= 6 and not _QUESTION.search(cell)


def _is_number(cell: str) -> bool:
    return not math.isnan(number_in(cell.strip()))


def could_be_names(row: Texts) -> bool:
    return filled(row) > 0 and not any(_is_number(cell) or is_statement(cell) for cell in row)


def find_header(head: Sequence[Texts]) -> Header:
    """Where the names are among a table's first rows, of which at least one holds something."""
    used = [position for position, row in enumerate(head) if filled(row)]
    # Qualtrics puts the questions below the names and, except in workbooks, ids below those.
    for names, ids in zip(used, used[2:], strict=False):
        if any(cell.lstrip().startswith('{"ImportId"') for cell in head[ids]):
            return Header(names, ids + 1)
    position = _first_full_row(head, used)
    below = next((index for index in used if index > position), None)
    if below is not None and _QUALTRICS_LABELS.intersection(map(folded, head[below])):
        return Header(position, below + 1)
    position = _better_named_row(head, used, position)
    return Header(position, position + 1)


def _first_full_row(head: Sequence[Texts], used: list[int]) -> int:
    widest = max(filled(head[position]) for position in used)
    full = [position for position in used if filled(head[position]) > widest / 2]
    first = full[0]
    # An export's details are narrower than the table, and a gap parts them from it.
    fuller = next(position for position in full if filled(head[position]) == widest)
    if fuller > first and not filled(head[fuller - 1]) and could_be_names(head[fuller]):
        return first if any(map(is_text_name, head[first])) else fuller
    # A header that leaves columns unnamed is narrower than its data.
    is_data = not could_be_names(head[first]) and not any(map(is_known_name, head[first]))
    return first - 1 if is_data and first and could_be_names(head[first - 1]) else first


def _better_named_row(head: Sequence[Texts], used: list[int], guess: int) -> int:
    """A row that names the essays' column outranks the guess, unless answers come before it."""
    if any(map(is_text_name, head[guess])):
        return guess
    for position in used[:20]:
        row = head[position]
        wide_enough = position == guess - 1 or filled(row) >= filled(head[guess])
        # A lone word in a single column is as likely an answer.
        placed = filled(row) > 1 or position <= guess + 2 or not filled(head[position - 1])
        if wide_enough and placed and could_be_names(row) and any(map(is_text_name, row)):
            return position
        if position > guess and any(map(is_statement, row)):
            break
    return guess


def accept_header(head: Sequence[Texts], header: Header, source: str) -> None:
    """Refuse a header that is really the first answer, and say which rows are left out."""
    names = head[header.position]
    below = next((row for row in head[header.first_data :] if filled(row)), [])
    answer = next(filter(is_statement, names), None)
    if answer and not any(map(is_known_name, names)):
        alike = any(map(_same_shape, names, below))
        if filled(names) == 1 or alike or any(map(_is_number, names)):
            raise InputError(
                f"{source} seems to have no header: its first row holds {quoted(answer)}. "
                "Add a first row that names the columns, with 'essay' above the text."
            )
    if titles := [row for row in head[: header.position] if filled(row)]:
        first = quoted(next(cell for cell in titles[0] if cell.strip()))
        log.info("Skipping %d row(s) above the header of %s, from %s.", len(titles), source, first)
    if header.first_data > header.position + 1:
        log.info("Skipping the Qualtrics question rows below the header of %s.", source)


def labels_of(head: Sequence[Texts], header: Header, kept: list[int]) -> list[str]:
    """The wording of the question in each kept column, from the row below the names."""
    below = next(filter(filled, head[header.position + 1 : header.first_data]), [])
    return [below[column] if column < len(below) else "" for column in kept]


def _same_shape(name: str, cell: str) -> bool:
    shape = re.sub(r"\d+", "0", name)
    return "0" in shape and shape == re.sub(r"\d+", "0", cell)


def without_empty_columns(names: Texts, rows: Iterable[Row]) -> tuple[list[int], int]:
    """The positions of columns that have a name or a value, and the number of rows."""
    empty = [position for position, name in enumerate(names) if not name.strip()]
    count = 0
    for row in rows:
        count += 1
        if empty:
            empty = [position for position in empty if row[position] in ("", None)]
    return sorted(set(range(len(names))) - set(empty)), count


def only(positions: list[int], rows: Iterable[Row]) -> Iterator[Row]:
    return (row if len(row) == len(positions) else [row[i] for i in positions] for row in rows)
