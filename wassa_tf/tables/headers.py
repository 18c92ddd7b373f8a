"""Finding the row of column names below titles, and the first row of data below that."""

import logging
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from statistics import median_low

from wassa_tf.errors import InputError
from wassa_tf.tables.cells import MISSING, folded, listed, number_in, quoted
from wassa_tf.tables.columns import find_column, is_known_name, is_prose, is_text_name

log = logging.getLogger(__name__)

HEAD_ROWS = 60
Texts = Sequence[str]

_QUESTION = re.compile(r"[?:]\W*$|\b(your?|please|describe|write|explain|tell us)\b", re.IGNORECASE)
_FIRST_PERSON = re.compile(r"\b(I|[Mm]y|me|[Ww]e)\b")
# How the label of a column of numbers ends, as "Participant ID" and "Rating (1-7)" do.
_FIELD = re.compile(
    r"\b(id|number|participant|respondent|age|date|time|rating|score)( \(.*\))?$", re.IGNORECASE
)
# A number, a date, or an id such as P007.
_CODE = re.compile(r"[A-Za-z]{0,3}[\W_]*\d[\d\W]*(T[\d\W]*Z?|[AP]M)?")
_WORD = re.compile(r"[^\W\d_]{2}")
_QUALTRICS_LABELS = {"response id", "responseid", "start date", "end date", "recorded date"}
# A tag of the Humanitarian Exchange Language, as KoboToolbox writes below the names.
_HXL_TAG = re.compile(r"\s*(#[a-z]\w*(\s*\+\w+)*)?\s*")


@dataclass(frozen=True)
class Header:
    position: int
    first_data: int
    names: list[str]
    labels: list[str]  # the wording of each column's question, if a second row gives it


def filled(row: Texts) -> int:
    return sum(bool(cell.strip()) for cell in row)


def is_code(cell: str) -> bool:
    return _CODE.fullmatch(cell.strip()) is not None


def _is_statement(cell: str) -> bool:
    """Whether a cell reads like an answer, and not like a name or a survey's question."""
    return len(cell.split()) >= 6 and not _QUESTION.search(cell)


def _is_number(cell: str) -> bool:
    return not math.isnan(number_in(cell.strip()))


def _could_be_names(row: Texts) -> bool:
    return filled(row) > 0 and not any(_is_number(cell) or _is_statement(cell) for cell in row)


def no_header(head: Sequence[Texts]) -> Header:
    """Numbers for names, when every row is data."""
    return Header(0, 0, [str(n + 1) for n in range(len(next(filter(filled, head))))], [])


def find_header(head: Sequence[Texts]) -> Header:
    """Where the names are among a table's first rows, of which at least one holds something."""
    used = [position for position, row in enumerate(head) if filled(row)]

    def header(position: int, last: int, labels: Texts) -> Header:
        names = list(head[position])
        return Header(position, last + 1, names, [*labels, *[""] * len(names)][: len(names)])

    # Qualtrics puts the questions below the names and, except in workbooks, ids below those.
    for position, questions, ids in zip(used, used[1:], used[2:], strict=False):
        if any(cell.lstrip().startswith('{"ImportId"') for cell in head[ids]):
            return header(position, ids, head[questions])
    # SurveyMonkey leaves most of a grid's columns unnamed, so its header may be far from full.
    monkey = next((at for at in used[:5] if find_column(head[at], "collector_id")), None)
    position = _first_full_row(head, used) if monkey is None else monkey
    if below := [at for at in used if at > position]:
        names, second, data = head[position], head[below[0]], [head[at] for at in below[1:]]
        if all(map(_HXL_TAG.fullmatch, second)) and (filled(second) > 1 or "+" in "".join(second)):
            return header(position, below[0], [])
        if "Open-Ended Response" in second or (monkey is not None and not second[0].strip()):
            if not any("Open-Ended Response" in row for row in data):
                return header(position, below[0], _survey_monkey_labels(names, second))
        elif _holds_labels(second, data) and (
            any(map(is_text_name, names)) or not any(map(is_text_name, second))
        ):
            return header(position, below[0], second)
    position = _better_named_row(head, used, position)
    return header(position, position, [])


def _survey_monkey_labels(questions: Texts, parts: Texts) -> list[str]:
    """A question is written once, above the first of its parts."""
    labels, question = [], ""
    for name, part in zip_longest(questions, parts, fillvalue=""):
        question = name or question
        whole = part in ("", "Response", "Open-Ended Response")
        labels.append(name if whole else f"{question} - {part}")
    return labels


def _holds_labels(row: Texts, data: Sequence[Texts]) -> bool:
    """Whether a row labels the columns of `data`, as words above every column of numbers show."""
    if _QUALTRICS_LABELS.intersection(map(folded, row)):
        return True
    above_codes, above_ids, above_prose = [], [], []
    for cell, *column in zip(row, *data, strict=False):
        given = [value.strip() for value in column if folded(value) not in MISSING]
        if not given or filled(column) < min(2, len(data)):  # one stray cell says nothing
            continue
        if all(map(is_code, given)):
            above_codes.append(cell)
        elif all(re.fullmatch(r"\S*\d\S*", value) for value in given):
            above_ids.append(cell)
        elif len(set(filter(is_prose, given))) > len(given) / 2:
            above_prose.append(cell)
    if not all(map(_is_worded, above_codes)):
        return False
    labels = len(set(above_codes))
    if labels >= 5:  # nobody types so many different words in place of numbers
        return True
    if any(map(_is_answer, above_prose)):
        return False
    if any(_FIELD.search(cell.strip()) for cell in above_codes + above_ids):
        return True
    if len(data) < 2:
        return False
    if labels >= 3 or sum(len(cell.split()) > 1 for cell in set(above_codes)) >= 2:
        return True
    asks = any(cell.rstrip().endswith("?") for cell in row)
    worded = not re.search(r"\d", "".join(above_codes))
    return _could_be_names(row) and worded and labels >= (1 if asks else 2)


def _is_worded(cell: str) -> bool:
    return bool(_WORD.search(cell)) and not is_code(cell) and folded(cell) not in MISSING


def _is_answer(cell: str) -> bool:
    """Whether a cell is in the first person, or is a whole sentence that asks for nothing."""
    if _FIRST_PERSON.search(cell):
        return not cell.rstrip().endswith((":", "...", "…"))  # as a sentence to complete does
    return _is_statement(cell) and cell.rstrip().endswith((".", "!"))


def _first_full_row(head: Sequence[Texts], used: list[int]) -> int:
    # One broken row, cut at every comma, must not make the header look like a title.
    usual = median_low(len(head[position]) for position in used[len(used) // 2 :])
    widest = max(filled(head[position]) for position in used if len(head[position]) <= usual)
    full = [position for position in used if filled(head[position]) > widest / 2]
    first = full[0]
    # An export's details are narrower than the table, and a gap parts them from it.
    fuller = next(position for position in full if filled(head[position]) >= widest)
    if fuller > first and not filled(head[fuller - 1]) and _could_be_names(head[fuller]):
        return first if any(map(is_text_name, head[first])) else fuller
    # A header that leaves columns unnamed is narrower than its data.
    is_data = not _could_be_names(head[first]) and not any(map(is_known_name, head[first]))
    return first - 1 if is_data and first and _could_be_names(head[first - 1]) else first


def _better_named_row(head: Sequence[Texts], used: list[int], guess: int) -> int:
    """A row that names the essays' column outranks the guess, unless answers come before it."""
    if any(map(is_text_name, head[guess])):
        return guess
    for position in used[:20]:
        row = head[position]
        wide_enough = position == guess - 1 or filled(row) >= filled(head[guess])
        # A lone word in a single column is as likely an answer.
        placed = filled(row) > 1 or position <= guess + 2 or not filled(head[position - 1])
        if position > guess and 1 < filled(row) <= filled(head[guess]) + (not head[guess][0]):
            # The guess is as full as this row, whose "text" may then be a condition's name.
            below = [cells for cells in head[position + 1 :] if len(cells) == len(row)]
            columns = (
                cells for name, *cells in zip(row, *below, strict=True) if is_text_name(name)
            )
            placed = not filled(head[position - 1]) or any(map(is_prose, chain(*columns)))
        if wide_enough and placed and _could_be_names(row) and any(map(is_text_name, row)):
            return position
        if position > guess and any(map(_is_statement, row)):
            break
    return guess


def accept_header(head: Sequence[Texts], header: Header, source: str) -> None:
    """Refuse a header that is really the first answer, and say which rows are left out."""
    names = header.names
    below = next((row for row in head[header.first_data :] if filled(row)), [])
    answer = next(filter(_is_statement, names), None)
    if answer and not any(map(is_known_name, names)):
        alike = any(map(_same_shape, names, below, strict=False))
        if filled(names) == 1 or alike or any(map(_is_number, names)):
            raise InputError(
                f"{source} seems to have no header: its first row holds {quoted(answer)}. "
                "Add a first row that names the columns, with 'essay' above the text."
            )
    if titles := [row for row in head[: header.position] if filled(row)]:
        first = quoted(next(cell for cell in titles[0] if cell.strip()))
        log.info("Skipping %d row(s) above the header of %s, from %s.", len(titles), source, first)
    if header.first_data > header.position + 1:
        second = next(filter(filled, head[header.position + 1 :]))
        cells = listed([cell for cell in second if cell.strip()], 3)
        log.info("Skipping the further header row(s) of %s, from %s.", source, cells)


def _same_shape(name: str, cell: str) -> bool:
    shape = re.sub(r"\d+", "0", name)
    return "0" in shape and shape == re.sub(r"\d+", "0", cell)
