"""Writing CSV, TSV and JSON Lines."""

import csv
import json
import math
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace

from wassa_tf.tables.cells import needs_guard, text_of
from wassa_tf.tables.writing.values import Chunks, as_text, rows_of


def _inert(cell: object) -> str:
    if type(cell) is float:
        return repr(cell).removesuffix(".0")
    text = as_text(cell)
    return f"'{text}" if needs_guard(text) else text


def write_delimited(chunks: Chunks, path: Path, separator: str) -> None:
    # Excel reads UTF-8 only after a byte-order mark.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        write_rows(chunks, file.write, separator)


def write_rows(chunks: Chunks, write: Callable[[str], object], separator: str) -> None:
    # csv quotes only the line breaks in its own terminator, so it keeps "\r\n" and we trim it.
    lines = SimpleNamespace(write=lambda line: write(line[:-2] + "\n"))
    writer = csv.writer(lines, delimiter=separator)
    for number, chunk in enumerate(chunks):
        if number == 0:
            writer.writerow(map(_inert, chunk.columns))
        writer.writerows(rows_of(chunk, _inert))


def write_json_lines(chunks: Chunks, path: Path) -> None:
    def finite(cell: object) -> object:
        return str(cell) if isinstance(cell, float) and math.isinf(cell) else cell

    encode = json.JSONEncoder(ensure_ascii=False, default=text_of).encode
    # A lone surrogate becomes the escape that JSON has for it.
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        for chunk in chunks:
            names = list(map(text_of, chunk.columns))
            for row in rows_of(chunk, finite):
                file.write(encode(dict(zip(names, row, strict=True))) + "\n")
