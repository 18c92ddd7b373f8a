"""How a text table separates and quotes its cells.

A survey's one column of essays is full of commas, so a separator counts only if it also splits
the header. Where several do, CleverCSV ranks them.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, product

from wassa_tf.tables import headers
from wassa_tf.tables.columns import is_known_name, is_text_name

SEPARATORS = "\t,;|"
# No decoded text holds half a surrogate pair, so this splits nothing.
ONE_COLUMN = "\ud800"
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


def find_dialect(lines: Iterator[str], *, header: bool, may_be_plain: bool) -> Dialect:
    """The dialect of a file's first lines. The reader then checks it against every row."""
    first_lines = list(islice(lines, headers.HEAD_ROWS))
    text = "".join(first_lines)[:_SAMPLE_CHARACTERS].replace("\0", "")
    if declared := _EXCEL_LINE.match(text):
        return Dialect(declared[1], skipped_lines=1)
    if _R_HEADER.match(text):
        return Dialect(" ", backslashed=True)
    separators = [it for it in SEPARATORS if it in text]
    escapes = ["", "\\"] if '\\"' in text else [""]
    fitting = {}
    for separator, escape in product(separators, escapes):
        head = list(csv.reader(first_lines, delimiter=separator, escapechar=escape or None))
        if any(map(headers.filled, head)) and (not header or _splits_header(head, may_be_plain)):
            names = head[headers.find_header(head).position]
            spaced = len(names) > 1 and all(name.startswith(" ") for name in names[1:])
            fitting[separator, escape] = Dialect(separator, backslashed=bool(escape), spaced=spaced)
    if len(fitting) > 1:
        return fitting[_most_consistent(text, fitting)]
    return next(iter(fitting.values()), Dialect(ONE_COLUMN))


def _most_consistent(text: str, choices: Iterable[tuple[str, str]]) -> tuple[str, str]:
    """Of several pairs of a separator and an escape character, the one that best suits `text`."""
    # Imported here: it takes a tenth of a second, and most files leave only one choice.
    from clevercsv.consistency import ConsistencyDetector
    from clevercsv.dialect import SimpleDialect

    candidates = {
        SimpleDialect(separator, quote, escape): (separator, escape)
        for separator, escape in choices
        for quote in (['"'] if escape else ['"', ""])
    }
    scores = ConsistencyDetector(skip=False).compute_consistency_scores(text, list(candidates))
    return candidates[max(candidates, key=lambda it: scores[it].Q or 0)]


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
