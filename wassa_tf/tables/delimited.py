"""CSV, TSV and plain text.

The csv module does the parsing. pandas would pad short rows, shift long ones and swallow the
rows after an open quote, all without a word.
"""

import csv
import logging
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal

from wassa_tf.errors import InputError
from wassa_tf.tables import headers
from wassa_tf.tables.cells import quoted
from wassa_tf.tables.columns import is_known_name, is_text_name
from wassa_tf.tables.content import Content
from wassa_tf.tables.limits import MAX_LINE_CHARACTERS
from wassa_tf.tables.rows import Row, Rows, check_width

log = logging.getLogger(__name__)

SEPARATORS = "\t,;|"
# No decoded text holds half a surrogate pair, so this splits nothing.
ONE_COLUMN = "\ud800"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*[\r\n]*', re.IGNORECASE)
_BACKSLASHED = re.compile(r'\\(["\\])')


@dataclass(frozen=True)
class Dialect:
    separator: str
    # "loose" is "doubled", except that a quote which breaks the rules is part of the text.
    quotes: Literal["doubled", "backslashed", "loose"] = "loose"
    spaced: bool = False
    skipped_lines: int = 0


def read_delimited(content: Content, *, header: bool, may_be_plain: bool) -> Rows:
    """With `may_be_plain`, a file that shows no sign of a table has one essay to a line."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    dialect = _find_dialect(content, header, may_be_plain)
    head = _head(content, dialect)
    if not any(map(headers.filled, head)):
        raise InputError(f"{content.name} is empty, or begins with a long run of empty rows.")
    if may_be_plain and header and dialect.separator == ONE_COLUMN:
        name = head[headers.find_header(head).position][0]
        # A pipe has no suffix to say which it is, so a short name counts there.
        if not is_text_name(name) and not (content.path is None and _is_code_name(name)):
            return _read_plain(content)
    found = headers.find_header(head) if header else headers.Header(0, 0)
    names = head[found.position]
    check_width(len(names), content.name)
    if header:
        headers.accept_header(head, found, content.name)
    else:
        names = [str(number + 1) for number in range(len(next(filter(headers.filled, head))))]
    for quotes in ("doubled", "backslashed"):
        with suppress(_Malformed):
            return _checked(content, replace(dialect, quotes=quotes), names, head, found)
    return _checked(content, dialect, names, head, found)


class _Malformed(InputError):
    """A row that another way of quoting might explain."""


def _is_code_name(name: str) -> bool:
    return (
        re.fullmatch(r"\w*[\d_]\w*|responses?|answers?|comments?", name.strip().lower()) is not None
    )


def _read_plain(content: Content) -> Rows:
    def read() -> Iterator[Row]:
        return ([line.rstrip("\r\n")] for line in content.lines() if line.strip())

    log.info("Reading %s as plain text, with one essay to a line.", content.name)
    return Rows(["essay"], sum(1 for _ in read()), read)


def _checked(
    content: Content,
    dialect: Dialect,
    names: list[str],
    head: list[list[str]],
    found: headers.Header,
) -> Rows:
    def rows(short: list[int]) -> Iterator[Row]:
        records = islice(_records(content, dialect), found.first_data, None)
        if len(names) == 1:
            return _answers(records, content.name)
        return _fitted(records, len(names), content.name, short)

    short: list[int] = []
    kept, count = headers.without_empty_columns(names, rows(short))
    if short:
        log.info(
            "Reading short rows of %s, from line %d, as ending in empty cells.",
            content.name,
            *short,
        )
    return Rows(
        [names[i] for i in kept],
        count,
        lambda: headers.only(kept, rows([])),
        labels=headers.labels_of(head, found, kept),
    )


def _records(content: Content, dialect: Dialect) -> Iterator[tuple[int, list[str]]]:
    """Each record, with the number of the line that it starts on."""
    lines: Iterator[str] = islice(content.lines(), dialect.skipped_lines, None)
    if dialect.quotes == "backslashed":
        lines = (_BACKSLASHED.sub(lambda it: it[1].replace('"', '""'), line) for line in lines)
    taken: list[str] = []
    returned: deque[str] = deque()

    def feed() -> Iterator[str]:
        while line := returned.popleft() if returned else next(lines, ""):
            taken.append(line)
            yield line

    number = dialect.skipped_lines + 1
    while True:
        try:
            for record in csv.reader(
                feed(), delimiter=dialect.separator, skipinitialspace=dialect.spaced, strict=True
            ):
                yield number, record
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            if dialect.quotes != "loose":
                raise _Malformed(f"{content.name}, line {number} has a stray quote.") from None
            cells = taken[0].rstrip("\r\n").split(dialect.separator)
            yield number, [re.sub(r'^"([^"]*)"$', r"\1", cell) for cell in cells]
            number += 1
            returned.extendleft(reversed(taken[1:]))
            taken.clear()


def _answers(records: Iterable[tuple[int, list[str]]], source: str) -> Iterator[Row]:
    """In a single column an empty line is an empty answer, unless it merely ends the file."""
    empty_lines = 0
    for number, record in records:
        if len(record) > 1:
            raise _misfit(source, number, record, 1)
        if record:
            yield from [[""]] * empty_lines
            yield record
        empty_lines = 0 if record else empty_lines + 1


def _fitted(
    records: Iterable[tuple[int, list[str]]], width: int, source: str, short: list[int]
) -> Iterator[Row]:
    """Rows of `width` cells. The line of the first that had to be padded goes into `short`."""
    first_length = previous_length = 0
    for number, record in records:
        if not "".join(record).strip():
            continue
        length = len(record)
        first_length = first_length or length
        if length > width:
            # Only a separator that ends every row is harmless: a lone one means shifted cells.
            if length != first_length or headers.filled(record[width:]):
                raise _misfit(source, number, record, width)
            record = record[:width]
        elif length < width:
            # Some programs leave out a row's last empty cells. A broken essay looks different.
            starts_with_id = re.fullmatch(r"\S*\d\S*" if length == 1 else r"\S*", record[0])
            completes_previous = length > 1 and previous_length + length == width + 1
            if not starts_with_id or (completes_previous and not re.search(r"\d", record[0])):
                raise _misfit(source, number, record, width)
            short[:] = short or [number]
            record = record + [""] * (width - length)
        elif first_length > width:
            raise _Malformed(
                f"{source}: the first row has more cells than the header, but line {number} does "
                "not. Put text that holds the separator in double quotes."
            )
        previous_length = length
        yield record


def _misfit(source: str, number: int, record: list[str], width: int) -> _Malformed:
    return _Malformed(
        f"{source}, line {number} has {len(record)} cell(s) where the header has {width}, starting "
        f"with {quoted(record[0])}. Text that holds a separator or a line break needs a double "
        "quote at each end. Correct or remove the line, or save the file again from a spreadsheet."
    )


def _head(content: Content, dialect: Dialect) -> list[list[str]]:
    return [record for _, record in islice(_records(content, dialect), headers.HEAD_ROWS)]


def _find_dialect(content: Content, header: bool, may_be_plain: bool) -> Dialect:
    if declared := _SEPARATOR_LINE.fullmatch(next(content.lines(), "")):
        return Dialect(declared[1], skipped_lines=1)
    best, best_evidence = Dialect(ONE_COLUMN), (0, 0.0)
    for separator in SEPARATORS:
        dialect = Dialect(separator)
        head = _head(content, dialect)
        if not any(map(headers.filled, head)):
            continue
        found = headers.find_header(head) if header else headers.Header(0, 0)
        names = head[found.position]
        if len(names) > 1 and all(name.startswith(" ") for name in names[1:]):
            dialect = replace(dialect, spaced=True)
            head = _head(content, dialect)
            found = headers.find_header(head) if header else found
        evidence = _evidence(head, found, dialect, may_be_plain)
        if evidence > best_evidence:
            best, best_evidence = dialect, evidence
    return best


def _evidence(
    head: list[list[str]], header: headers.Header, dialect: Dialect, may_be_plain: bool
) -> tuple[int, float]:
    """How surely this separator makes a table: known names, then the share of rows that fit.

    Essays are full of commas, so a single column must not pass for several.
    """
    names = head[header.position]
    data = [row for row in head[header.first_data :] if headers.filled(row)]
    above = [row for row in head[: header.position] if headers.filled(row)]
    fitting = sum(len(row) == len(names) for row in data) / len(data) if data else 0.0
    clauses = dialect.spaced or any(name.startswith(" ") for name in names[1:])
    known = sum(map(is_known_name, names))
    named = headers.could_be_names(names)

    if len(names) < 2:
        is_table = False
    elif any(len(row) == 1 and is_text_name(row[0]) for row in above):
        is_table = any(map(is_text_name, names)) and not clauses
    elif known:
        is_table = known > 1 or not clauses or fitting > 0.9 or any(map(is_text_name, names))
    elif clauses:
        terse = named and all(len(name.split()) <= 2 for name in names)
        is_table = terse and fitting > 0.9 and not above and not may_be_plain
    elif above:
        is_table = named and fitting > 0.5
    elif may_be_plain:
        is_table = headers.filled(names) > 1 and (fitting > 0.9 or " " not in "".join(names))
    else:
        # Names above rows that do not fit are a damaged table, which must be refused as one.
        is_table = named or fitting > 0.5 or not data
    return (known, 1 + fitting) if is_table else (0, 0.0)
