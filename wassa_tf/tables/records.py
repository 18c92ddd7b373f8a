"""From the lines of a text table to its records.

The csv module does the parsing. pandas would pad short rows, shift long ones and swallow the
rows after an open quote, all without a word.
"""

import csv
import re
from collections import deque
from collections.abc import Iterator

from wassa_tf.errors import InputError
from wassa_tf.tables.content import Content
from wassa_tf.tables.dialects import TEXT_RETURN, Dialect

_TOKEN = re.compile(r"[\w.:/@-]+")


class MalformedLine(InputError):
    """A line that another way of quoting might explain."""

    def __init__(self, source: str, line: int, problem: str) -> None:
        super().__init__(f"{source}, line {line} {problem}")
        self.line = line


class Records:
    """Each record, with the number of the line that it starts on.

    A quote that breaks the rules is an error. With `lenient` it is part of the text, and
    `stray_line` is the first line with one.
    """

    def __init__(self, content: Content, dialect: Dialect, *, lenient: bool) -> None:
        self.content, self.dialect, self.lenient = content, dialect, lenient
        self.stray_line = 0

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        separator, spaced = self.dialect.separator, self.dialect.spaced
        lines = self.dialect.lines(self.content)
        # A CSV that follows the standard is what it says. A TSV has no standard for quotes.
        suspicious = self.lenient or separator == "\t"
        taken: list[str] = []  # the lines of the current record
        returned: deque[str] = deque()  # lines that a stray quote had swallowed

        def feed() -> Iterator[str]:
            while line := returned.popleft() if returned else next(lines, ""):
                taken.append(line)
                yield line

        number = self.dialect.skipped_lines + 1
        broken = quoted_properly = False
        while True:
            reader = csv.reader(feed(), delimiter=separator, skipinitialspace=spaced, strict=True)
            try:
                for record in reader:
                    if suspicious and len(taken) > 1 and _are_rows(record, taken, separator):
                        break
                    if self.lenient and not quoted_properly:
                        quoted_properly = _needed_quotes(record, taken, separator)
                    yield number, _restored(record) if TEXT_RETURN in "".join(taken) else record
                    number += len(taken)
                    taken.clear()
                else:
                    break
            except csv.Error:
                broken = True
            if not self.lenient:
                raise MalformedLine(self.content.name, number, "has a stray quote.")
            self.stray_line = self.stray_line or number
            cells = taken[0].rstrip("\r\n").split(separator)
            yield number, _restored([re.sub(r'^"([^"]*)"$', r"\1", cell) for cell in cells])
            number += 1
            returned.extendleft(reversed(taken[1:]))
            taken.clear()
        if self.stray_line and quoted_properly and not broken:
            raise InputError(
                f"{self.content.name}, line {self.stray_line} opens a quote around lines that look "
                "like rows, so they may be one answer or several. If they are several, delete the "
                "quote. If they are one, save the file as an Excel workbook."
            )


def _restored(record: list[str]) -> list[str]:
    return [cell.replace(TEXT_RETURN, "\r") for cell in record]


def _needed_quotes(record: list[str], lines: list[str], separator: str) -> bool:
    """Whether a record shows that the program which wrote it puts quotes around text."""
    return len(lines) > 1 or separator in "".join(record) or '"""' in lines[0]


def _are_rows(record: list[str], lines: list[str], separator: str) -> bool:
    """Whether the lines of one record are really rows, joined by two stray quotes."""
    # A quote in the text was escaped, so whatever wrote this record knew the rules.
    if len(record) == 1 or '""' in "".join(lines):
        return False
    # In prose, a space follows a comma or a semicolon.
    cut = re.compile("\t" if separator == "\t" else f"{re.escape(separator)}(?! )")
    rows = [cut.split(line.rstrip("\r\n")) for line in lines if line.strip()]
    if any(len(row) != len(rows[0]) or len(row) < len(record) for row in rows):
        return False
    # Two lines may be as wide by chance, so a column must hold the same sort of id on both.
    return len(rows) > 2 or any(
        all(map(_TOKEN.fullmatch, ids)) and len({bool(re.search(r"\d", id_)) for id_ in ids}) == 1
        for ids in zip(*rows, strict=True)
    )
