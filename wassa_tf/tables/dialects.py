"""How a text table separates and quotes its cells.

A survey's one column of essays is full of commas, so a separator counts only if it also splits
the header. One that gives a standard CSV comes first, and CleverCSV ranks what is left.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from wassa_tf.tables import headers
from wassa_tf.tables.columns import is_known_name, is_text_name
from wassa_tf.tables.content import Content

SEPARATORS = "\t,;|"
# No decoded text holds half a surrogate pair, so this splits nothing.
ONE_COLUMN = "\ud800"
# Stands for a carriage return in a cell, at which the csv module would end an unquoted row.
TEXT_RETURN = "\ud801"
_RETURN = re.compile(r"\r(?!\n)")
_BACKSLASHED = re.compile(r'\\(["\\])')
_SAMPLE_CHARACTERS = 60_000
_EXCEL_LINE = re.compile(r'"?sep=(.)"?[,;\t]*(\r|\n|$)', re.IGNORECASE)
# R's write.table puts spaces between quoted names. A lone name is followed by the row "1".
_R_HEADER = re.compile(r'"[^"\n]*"(( "[^"\n]*")+\r?\n|\r?\n"1" )')


@dataclass(frozen=True)
class Dialect:
    separator: str
    backslashed: bool = False  # a quote in the text is written \" and not ""
    spaced: bool = False  # a space follows each separator
    skipped_lines: int = 0
    newline: str = ""  # what ends a row, or "" for any line break

    def lines(self, content: Content) -> Iterator[str]:
        """The lines for the csv module, with `TEXT_RETURN` for a carriage return that ends none."""
        lines: Iterator[str] = islice(content.lines(self.newline), self.skipped_lines, None)
        if self.backslashed:
            lines = (
                _BACKSLASHED.sub(lambda mark: mark[1].replace('"', '""'), line) for line in lines
            )
        if self.newline:
            lines = (_RETURN.sub(TEXT_RETURN, line) if "\r" in line else line for line in lines)
        return lines


def find_dialect(content: Content, *, header: bool, may_be_plain: bool) -> Dialect:
    """The dialect of a file's first lines. The reader then checks it against every row."""
    text = "".join(islice(content.lines(), headers.HEAD_ROWS))[:_SAMPLE_CHARACTERS].replace(
        "\0", ""
    )
    if declared := _EXCEL_LINE.match(text):
        return Dialect(declared[1], skipped_lines=1)
    if _R_HEADER.match(text):
        return Dialect(" ", backslashed=True)
    # Where rows end in a line feed alone, pandas and the csv module quote no carriage return.
    plain = Dialect(ONE_COLUMN, newline="\n" if re.match(r"[^\r\n]*\n", text) else "")
    ranks: dict[Dialect, tuple[bool, bool]] = {}
    for separator in filter(text.__contains__, SEPARATORS):
        dialect, head, is_standard = _first_rows(content, replace(plain, separator=separator))
        if any(map(headers.filled, head)) and (not header or _splits_header(head, may_be_plain)):
            names = head[headers.find_header(head).position]
            spaced = len(names) > 1 and all(name.startswith(" ") for name in names[1:])
            # The comma in "id;Age, in years" is punctuation, however well it splits the rows.
            ranks[replace(dialect, spaced=spaced)] = is_standard, is_standard and not spaced
    best = [dialect for dialect, rank in ranks.items() if rank == max(ranks.values())]
    return _most_consistent(text, best) if len(best) > 1 else next(iter(best), plain)


def _first_rows(content: Content, dialect: Dialect) -> tuple[Dialect, list[list[str]], bool]:
    """`dialect` with the quoting that fits, its first rows, and whether those are standard CSV."""
    for tried in (dialect, replace(dialect, backslashed=True)):
        with suppress(csv.Error):
            rows = csv.reader(tried.lines(content), delimiter=dialect.separator, strict=True)
            head = list(islice(rows, headers.HEAD_ROWS))
            return tried, head, tried == dialect and len({len(row) for row in head if row}) == 1
    lines = islice(dialect.lines(content), headers.HEAD_ROWS)
    return dialect, list(csv.reader(lines, delimiter=dialect.separator)), False


def _most_consistent(text: str, choices: Iterable[Dialect]) -> Dialect:
    """The one of `choices` that best suits `text`."""
    # Imported here: it takes a tenth of a second, and most files leave only one choice.
    from clevercsv.consistency import ConsistencyDetector
    from clevercsv.dialect import SimpleDialect

    candidates = {
        SimpleDialect(dialect.separator, quote, "\\" * dialect.backslashed): dialect
        for dialect in choices
        for quote in (['"'] if dialect.backslashed else ['"', ""])
    }
    scores = ConsistencyDetector(skip=False).compute_consistency_scores(text, list(candidates))
    return candidates[max(candidates, key=lambda candidate: scores[candidate].Q or 0)]


def _splits_header(head: list[list[str]], may_be_plain: bool) -> bool:
    """Whether rows that were cut at some character are a table, and not cut-up sentences."""
    found = headers.find_header(head)
    names = head[found.position]
    titles = [row for row in head[: found.position] if headers.filled(row)]
    data = [row for row in head[found.first_data :] if headers.filled(row)]
    clauses = all(re.match(r" |\d{3} ", name) for name in names[1:])  # "sad, tired", "1,000 died"
    if len(names) < 2:
        return False
    if any(len(row) == 1 and is_text_name(row[0]) for row in titles):
        return any(map(is_text_name, names)) and not clauses
    if any(map(is_text_name if clauses else is_known_name, names)):
        return True
    if clauses:
        terse = not titles and all(len(name.split()) <= 2 for name in names)
        numbered = bool(data) and all(headers.is_code(row[0]) for row in data)
        return (numbered or terse) and not may_be_plain
    # Names above rows that do not fit are a damaged table, which must be refused as one.
    fitting = sum(len(row) == len(names) if may_be_plain else len(row) > 1 for row in data)
    return not (titles or may_be_plain) or (headers.filled(names) > 1 and fitting > len(data) / 2)
