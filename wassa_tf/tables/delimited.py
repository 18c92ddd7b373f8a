"""CSV, TSV and plain text: every row fits the header, or the file is refused."""

import csv
import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from wassa_tf.errors import InputError
from wassa_tf.tables import headers
from wassa_tf.tables.cells import quoted, unguarded
from wassa_tf.tables.columns import is_added_name, is_text_name
from wassa_tf.tables.content import Content
from wassa_tf.tables.dialects import ONE_COLUMN, SEPARATORS, find_dialect
from wassa_tf.tables.limits import MAX_LINE_CHARACTERS
from wassa_tf.tables.records import MalformedLine, Records
from wassa_tf.tables.rows import Row, Rows, check_width, count_and_sample

log = logging.getLogger(__name__)

# A pipe has no suffix to say that it is a table, so a first line such as "Q4" says it.
_CODE_NAME = re.compile(r"\s*(\w*[\d_]\w*|responses?|answers?|comments?)\s*", re.IGNORECASE)


def read_delimited(content: Content, *, header: bool, may_be_plain: bool) -> Rows:
    """With `may_be_plain`, a file that shows no sign of a table has one essay to a line."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    dialect = find_dialect(content, header=header, may_be_plain=may_be_plain)
    if header and may_be_plain and dialect.separator == ONE_COLUMN:
        name = headers.find_header(_head(Records(content, dialect, lenient=True))).names[0]
        if not is_text_name(name) and not (content.path is None and _CODE_NAME.fullmatch(name)):
            return _read_plain(content)
    # The first quote may come long after the lines that the dialect was found from.
    reached = {}
    for tried in (dialect, replace(dialect, backslashed=not dialect.backslashed)):
        try:
            return _read_table(Records(content, tried, lenient=False), header)
        except MalformedLine as failure:
            reached[tried.backslashed] = failure.line
    # The way of quoting that got further is the file's own. Its fault may be a stray quote.
    own = replace(dialect, backslashed=reached[True] > reached[False])
    return _read_table(Records(content, own, lenient=True), header)


def _head(records: Records) -> list[list[str]]:
    head = [record for _, record in islice(records, headers.HEAD_ROWS)]
    if not any(map(headers.filled, head)):
        raise InputError(
            f"{records.content.name} is empty, or begins with a long run of empty rows."
        )
    return head


def _read_table(records: Records, header: bool) -> Rows:
    source, head = records.content.name, _head(records)
    found = headers.find_header(head) if header else headers.no_header(head)
    check_width(len(found.names), source)
    if header and _has_row_names(records.content, head, found):
        found = replace(found, names=["", *found.names], labels=[])
    rows = _checked(records, found)
    if header:
        headers.accept_header(head, found, source)
    if len(found.names) == 1 and any(mark in "".join(row) for row in head for mark in SEPARATORS):
        log.info("Reading %s as one column, headed %s.", source, quoted(found.names[0]))
    return rows


def _has_row_names(content: Content, head: list[list[str]], header: headers.Header) -> bool:
    """R's write.table starts each row with its name, in quotes, and gives that column no header."""
    data = [row for row in head[header.first_data :] if row]
    return (
        all(len(row) == len(header.names) + 1 for row in data)
        and any(row[-1] for row in data)
        and all(line.startswith('"') for line in islice(content.lines(), 2))
    )


def _read_plain(content: Content) -> Rows:
    def read() -> Iterator[Row]:
        return ([line.rstrip("\r\n")] for line in content.lines() if line.strip())

    log.info("Reading %s as plain text, with one essay to a line.", content.name)
    return Rows(["essay"], *count_and_sample(read()), read)


def _checked(records: Records, header: headers.Header) -> Rows:
    source, width = records.content.name, len(header.names)
    separator = records.dialect.separator
    short: list[int] = []
    # In anyone else's table, a leading apostrophe is as its writer typed it.
    is_ours = any(map(is_added_name, header.names))
    names = list(map(unguarded, header.names)) if is_ours else header.names
    empty = [column for column, name in enumerate(header.names) if not name.strip()]

    def read() -> Iterator[Row]:
        data = islice(records, header.first_data, None)
        if width == 1:
            return _answers(data, source)
        rows = _fitted(data, width, separator, source, short)
        return (list(map(unguarded, row)) for row in rows) if is_ours else rows

    def noting_values(row: Row) -> Row:
        empty[:] = [column for column in empty if not row[column]]
        return row

    count, sample = count_and_sample(map(noting_values, read()) if empty else read())
    if short:
        log.info(
            "Reading short rows of %s, from line %d, as ending in empty cells.", source, *short
        )
    if line := records.stray_line:
        log.info("Reading stray quotes in %s, from line %d, as part of the text.", source, line)
    return Rows(names, count, sample, read, labels=header.labels).without(empty)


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
    records: Iterable[tuple[int, list[str]]],
    width: int,
    separator: str,
    source: str,
    short: list[int],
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
            # Stray quotes in two cells make one cell of them. Prose has a space after a comma.
            joined = sum(cell.count(separator) - cell.count(f"{separator} ") for cell in record)
            broken = completes_previous and not re.search(r"\d", record[0])
            if not starts_with_id or broken or length + joined == width:
                raise _misfit(source, number, record, width)
            short[:] = short or [number]
            record = record + [""] * (width - length)
        elif first_length > width:
            raise MalformedLine(
                source,
                number,
                "has as many cells as the header, but the first row has more. Put text that holds "
                "the separator in double quotes.",
            )
        previous_length = length
        yield record


def _misfit(source: str, number: int, record: list[str], width: int) -> MalformedLine:
    row_names = len(record) == width + 1 and record[0] == "1"
    return MalformedLine(
        source,
        number,
        f"has {len(record)} cell(s) where the header has {width}, starting with "
        f"{quoted(record[0])}. Text that holds a separator or a line break needs a double quote at "
        "each end. Correct or remove the line, or save the file again from a spreadsheet."
        + (" If the first cells are R's row names, use write.csv there." if row_names else ""),
    )
