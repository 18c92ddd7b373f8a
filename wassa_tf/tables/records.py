"""From the lines of a text table to its records.

The csv module does the parsing. pandas would pad short rows, shift long ones and swallow the
rows after an open quote, all without a word.
"""

import csv
import re
from collections import deque
from collections.abc import Iterator
from itertools import islice

from wassa_tf.errors import InputError
from wassa_tf.tables.content import Content
from wassa_tf.tables.dialects import Dialect

_BACKSLASHED = re.compile(r'\\(["\\])')
_TOKEN = re.compile(r"[\w.:/@-]+")
# Punctuation that only looks like a separator, as in "3, it is far" and "1,000 people".
_PUNCTUATION = re.compile(r"[,;|](?= )|(?<=\d),(?=\d{3}\b(?!,\S))")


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
        lines: Iterator[str] = islice(self.content.lines(), self.dialect.skipped_lines, None)
        if self.dialect.backslashed:
            lines = (_BACKSLASHED.sub(lambda it: it[1].replace('"', '""'), line) for line in lines)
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
                    if len(taken) > 1 and _are_rows(record, taken, separator):
                        break
                    if self.lenient and not quoted_properly:
                        quoted_properly = _needed_quotes(record, taken, separator)
                    yield number, record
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
            yield number, [re.sub(r'^"([^"]*)"$', r"\1", cell) for cell in cells]
            number += 1
            returned.extendleft(reversed(taken[1:]))
            taken.clear()
        if self.stray_line and quoted_properly and not broken:
            raise InputError(
                f"{self.content.name}, line {self.stray_line} opens a quote around lines that look "
                "like rows, so they may be one answer or several. If they are several, delete the "
                "quote. If they are one, save the file as an Excel workbook."
            )


def _needed_quotes(record: list[str], lines: list[str], separator: str) -> bool:
    """Whether a record shows that the program which wrote it puts quotes around text."""
    return len(lines) > 1 or separator in "".join(record) or '"""' in lines[0]


def _are_rows(record: list[str], lines: list[str], separator: str) -> bool:
    """Whether the lines of one record are really rows, joined by two stray quotes."""
    # A quote in the text was escaped, so whatever wrote this record knew the rules.
    if len(record) == 1 or '""' in "".join(lines):
        return False
    rows = [_PUNCTUATION.sub("", it.rstrip("\r\n")).split(separator) for it in lines if it.strip()]
    if len(rows[0]) < 2 or any(len(row) != len(rows[0]) for row in rows):
        return False
    signs = (separator == "\t", len(rows) > 2)  # that this is no answer with line breaks
    if all(signs):
        return True
    # Else the lines may be as wide by chance, so a column must hold the same sort of id on each.
    for column in zip(*rows, strict=True):
        numbered = {bool(re.search(r"\d", cell)) for cell in column}
        alike = numbered == {True} or (numbered == {False} and any(signs))
        if alike and all(map(_TOKEN.fullmatch, column)):
            return True
    return False
