"""What one cell means: as text, as a number, or as a way of saying "missing"."""

import math
import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable
from numbers import Integral

import numpy as np
import pandas as pd

MISSING = frozenset(
    {
        *("", ".", "-", "--", "–", "—", "?", "na", "n/a", "n.a.", "nan", "<na>", "null", "none"),
        *("nil", "\\n", "#n/a", "#null!", "#div/0!", "#value!", "missing", "unknown", "refused"),
        *("no answer", "not applicable", "prefer not to say", "prefer not to answer"),
    }
)
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_FORMULA = re.compile(r"\s*(=|[-+@]\s*\S)")


def is_null(cell: object) -> bool:
    if isinstance(cell, float | np.floating):
        return math.isnan(cell)
    return cell is None or cell is pd.NA or cell is pd.NaT


def text_of(cell: object) -> str:
    """The cell as text that UTF-8 can hold. A null is empty, and 7.0 is 7."""
    if isinstance(cell, str):
        if cell.isascii():
            return cell
        # This joins surrogate pairs, and replaces lone halves.
        return cell.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if is_null(cell):
        return ""
    return str(cell).removesuffix(".0") if isinstance(cell, float | np.floating) else str(cell)


def folded(cell: object) -> str:
    """The cell's text without differences of case, width or spacing."""
    return " ".join(unicodedata.normalize("NFKC", text_of(cell)).casefold().split())


def number_in(text: str) -> float:
    """The number in folded text, with a decimal point or comma, or else NaN."""
    text = text.replace("−", "-").removeprefix("'")
    number = float(text.replace(",", ".")) if NUMBER.fullmatch(text) else math.nan
    return number if math.isfinite(number) else math.nan


def colliding_decimals(cells: Iterable[object]) -> list[str]:
    """Two cells that differ as text but not as numbers, such as 4.1 and 4.10, or an empty list.

    Such a column holds versions or item numbers, and must stay text. Whole numbers, such as 1 and
    1.0, never collide, and nor do a decimal point and a decimal comma.

    Args:
        cells: A whole column.
    """
    spellings: dict[float, str] = {}
    for text in map(folded, dict.fromkeys(map(text_of, cells))):
        number = number_in(text)
        if not math.isnan(number) and not number.is_integer():
            first = spellings.setdefault(number, text)
            if re.sub(r"\D", "", first) != re.sub(r"\D", "", text):
                return [first, text]
    return []


def needs_guard(text: str) -> bool:
    """Whether `text` gets a leading apostrophe in a CSV, so that no spreadsheet runs it.

    Numbers such as -3 are safe. Text that looks guarded already gets one too, so that `unguarded`
    gives back exactly what was written.
    """
    text = text.lstrip("'")
    return bool(_FORMULA.match(text)) and not NUMBER.fullmatch(text.strip().removesuffix("%"))


def unguarded(text: str) -> str:
    """A cell of a CSV that we wrote, as it was before the guard."""
    return text[1:] if text.startswith("'") and needs_guard(text) else text


def parse_numbers(
    cells: pd.Series, parse: Callable[[str], float] = number_in, missing: frozenset[str] = MISSING
) -> tuple[pd.Series, pd.Series]:
    """The cells as floats, and a mask of those that are neither a number nor missing."""
    positions, distinct = pd.factorize(np.array([text_of(cell) for cell in cells.tolist()], object))
    texts = [folded(text) for text in distinct]
    absent = np.array([text in missing for text in texts], bool)[positions]
    numbers = np.array([parse(text) for text in texts], float)[positions]
    numbers[absent] = math.nan
    return pd.Series(numbers, cells.index), pd.Series(np.isnan(numbers) & ~absent, cells.index)


def first_marked(cells: pd.Series, marked: pd.Series, source: str) -> str:
    """Where the first marked cell is and what it holds, to open a message with."""
    position = int(marked.to_numpy().argmax())
    label: Hashable = cells.index[position]
    row = int(label) + 1 if isinstance(label, Integral) else label
    return f"{source}, row {row}, column {quoted(cells.name)}: {quoted(cells.iloc[position])}"


def quoted(cell: object) -> str:
    """A cell or a name, short and free of control characters, for a message."""
    text = text_of(cell)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(names: Iterable[object], most: int = 20) -> str:
    shown = [quoted(name) for name in names]
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more
