"""The answers in a cell that holds JSON, as jsPsych writes: {"Q0": "I felt sad."}."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from wassa_tf.tables.cells import text_of

_OPENING = re.compile(r"""\s*(\[\s*)*(\{\s*(["'][^"'\n]*["']\s*:|\}\s*$)|\[\s*["'])""")
_PARSE_ERRORS = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)


def strings_in(cell: object) -> list[str] | None:
    """The strings in a cell that holds an object or a list, parsed or as text. Else None."""
    value = _parsed(cell) if isinstance(cell, str) else cell
    return list(_strings(value)) if isinstance(value, dict | list | tuple | np.ndarray) else None


def _parsed(text: str) -> object:
    if not _OPENING.match(text):
        return None
    # A cell that was cut short, at a spreadsheet's limit for one, lacks its ending.
    for ending in ("", '"}', "}", '"}]', '"}}'):
        with suppress(*_PARSE_ERRORS):
            return json.loads(text + ending, strict=False)
    with suppress(*_PARSE_ERRORS):
        return ast.literal_eval(text.strip())  # pandas saves a dict as Python prints it
    return None


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        inner = strings_in(value)
        yield from [text_of(value)] if inner is None else inner
    elif isinstance(value, dict | list | tuple | np.ndarray):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
