"""The answer inside a cell: in JSON, as jsPsych writes it, or after a chatbot's reasoning."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from wassa_tf.schema import REASONING
from wassa_tf.tables.cells import text_of

_OPENING = re.compile(r"""\s*(\[\s*)*(\{\s*(["'][^"'\n]*["']\s*:|\}\s*$)|\[\s*["'])""")
_PARSE_ERRORS = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)


def strings_in(cell: object) -> list[str] | None:
    """The strings in a cell that holds an object or a list, parsed or as text. Else None."""
    value = parsed(cell)
    return list(_strings(value)) if isinstance(value, dict | list | tuple | np.ndarray) else None


def without_reasoning(text: str) -> str:
    """`text` as a chatbot's user saw it, without the reasoning in <think> tags or their kin."""
    if "<" in text or "[" in text or "◁" in text:  # most texts have none, and this is quicker
        for pattern in REASONING:
            text = re.sub(pattern, "", text)
    return text


def parsed(cell: object) -> object:
    """The object or list that `cell` spells out, or else `cell` itself."""
    if not isinstance(cell, str) or not _OPENING.match(cell):
        return cell
    # A cell that was cut short, at a spreadsheet's limit for one, lacks its ending.
    for ending in ("", '"}', "}", '"}]', '"}}'):
        with suppress(*_PARSE_ERRORS):
            return json.loads(cell + ending, strict=False)
    with suppress(*_PARSE_ERRORS):
        # pandas saves a dict as Python prints it, and an array of them with no commas.
        return ast.literal_eval(cell.strip().replace("}\n {", "}, {"))
    return cell


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        inner = strings_in(value)
        yield from [text_of(value)] if inner is None else inner
    elif isinstance(value, dict | list | tuple | np.ndarray):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
