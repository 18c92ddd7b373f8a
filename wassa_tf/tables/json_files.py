"""JSON Lines and arrays of records, bare or wrapped. Nested fields get dotted names."""

import io
import json
import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from wassa_tf.errors import InputError
from wassa_tf.tables import chats
from wassa_tf.tables.cells import listed, quoted, text_of
from wassa_tf.tables.columns import is_prose, is_text_name
from wassa_tf.tables.content import Content, undecodable
from wassa_tf.tables.limits import MAX_JSON_CHARACTERS
from wassa_tf.tables.nested import strings_in
from wassa_tf.tables.rows import (
    Row,
    Rows,
    check_width,
    count_and_sample,
    dtype_for,
    kind_of,
    unique_names,
)

log = logging.getLogger(__name__)

Record = dict[str, Any]

_BLOCK = 1 << 16
_GAP = re.compile(r"[\s,]*")
_RECORDS_TRIED = 100
# The keys under which services send their records, and those of what went wrong.
_WRAPPER = re.compile(r"(data|records|results?|items|rows|responses|entries|values?)\b", re.I)
_FAULTS = re.compile(r"(\b|_)(errors?|warnings?|failures?|failed)(\b|_)", re.IGNORECASE)


def read_json(content: Content) -> Rows:
    records = _records_of(content)
    return read_turns(records, content.name) or _tabulated(records, content.name)


def read_turns(records: Callable[[], Iterator[Record]], source: str) -> Rows | None:
    """A row for each turn of `records`, from `source`, or None if they are not conversations."""
    first = list(filter(chats.is_chat, islice(records(), _RECORDS_TRIED)))
    if not first or any(map(chats.has_other_answers, first)):
        return None
    log.info("Reading %s as a chat log, with one row for each turn.", source)
    rows = _tabulated(lambda: chats.turns(records(), source), source)
    return replace(rows, conversation_column=chats.CONVERSATION)


def _records_of(content: Content) -> Callable[[], Iterator[Record]]:
    """A way to read the records afresh. A lone object may be a wrapper around them."""
    first = list(islice(_values(content), 2))
    wrapped = (
        _unwrapped(_record(first[0]), content.name)
        if len(first) == 1 and isinstance(first[0], dict)
        else None
    )

    def read() -> Iterator[Record]:
        for number, value in enumerate(_values(content) if wrapped is None else wrapped, 1):
            if not isinstance(value, dict | str):
                raise InputError(
                    f"{content.name}, record {number} is {quoted(json.dumps(value))}. Each must "
                    'be an object, such as {"essay": "..."}.'
                )
            yield _record(value) if isinstance(value, dict) else {"essay": text_of(value)}

    return read


def _unwrapped(fields: Record, source: str) -> list[Any] | None:
    """The records in {"data": [...]}, or None if the object is itself a record."""
    if chats.is_chat(fields):
        return None
    lists = {name: cell for name, cell in fields.items() if isinstance(cell, list)}
    texts = [name for name, cell in fields.items() if isinstance(cell, str) and is_text_name(name)]
    ranks = {name: _rank(name, cell) for name, cell in lists.items() if not _FAULTS.search(name)}
    if not ranks:
        return [] if lists and not texts else None
    best = [name for name, rank in ranks.items() if rank == max(ranks.values())]
    records = lists[best[0]]
    has_prose, is_wrapper, are_objects, _ = ranks[best[0]]
    if (texts or not (records or is_wrapper)) and not (has_prose and (is_wrapper or are_objects)):
        return None  # an essay with its tags, say
    if not is_wrapper:
        # A text of the object's own may be a title, or a post above its comments.
        best += [name for name in texts if is_prose(fields[name])]
    if not are_objects:  # lists of one length are a table's columns
        best = [
            name for name in fields if name in best or len(lists.get(name, ())) == len(records) > 0
        ]
    if len(best) > 1:
        raise InputError(
            f"{source} holds more than one list or text: {listed(best)}. Save it as one list of "
            'records, such as [{"id": 1, "essay": "..."}].'
        )
    log.info("Reading the records under %s in %s.", quoted(best[0]), source)
    return list(records)


def _rank(name: str, items: list[Any]) -> tuple[bool, bool, bool, int]:
    """How likely a list is to be the records. Lists of other things lie further in."""
    are_objects = bool(items) and isinstance(items[0], dict)
    has_prose = any(map(is_prose, strings_in(items[:_RECORDS_TRIED]) or ()))
    is_wrapper = bool(_WRAPPER.match(name))
    names_text = is_wrapper and are_objects and any(map(is_text_name, items[0]))
    return has_prose or names_text, is_wrapper, are_objects, -name.count(".")


def _tabulated(records: Callable[[], Iterator[Record]], source: str) -> Rows:
    kinds: dict[str, set[type]] = defaultdict(set)

    def row_of(record: Record) -> Row:
        return [record.get(name) for name in kinds]

    def noting_kinds(record: Record) -> Row:
        for name, cell in record.items():
            kinds[name].add(kind_of(cell))
        check_width(len(kinds), source)
        return row_of(record)

    count, sample = count_and_sample(map(noting_kinds, records()))
    # Early rows lack the columns that were first seen later.
    sample = {at: [*row, *[None] * (len(kinds) - len(row))] for at, row in sample.items()}
    dtypes = [dtype_for(seen) for seen in kinds.values()]
    rows = Rows(list(kinds), count, sample, lambda: map(row_of, records()), dtypes)
    # "user": null in one record says no more than its empty "user.name" does.
    parents = {name[: dot.start()] for name in kinds for dot in re.finditer(r"\.", name)}
    return rows.without(
        at for at, name in enumerate(kinds) if name in parents and kinds[name] == {type(None)}
    )


def _record(value: Record) -> Record:
    return _flattened(chats.with_branch_shown(value))


def _flattened(record: Record) -> Record:
    if dict not in map(type, record.values()):
        return record
    pairs: list[tuple[str, Any]] = []
    for name, cell in record.items():
        if isinstance(cell, dict):
            nested = [(f"{name}.{key}", value) for key, value in _flattened(cell).items()]
            pairs += nested or [(name, None)]
        else:
            pairs.append((name, cell))
    return _json_object(pairs)


def _json_object(pairs: list[tuple[str, Any]]) -> Record:
    names = [text_of(name) for name, _ in pairs]
    cells = [text_of(cell) if isinstance(cell, str) else cell for _, cell in pairs]
    return dict(
        zip(unique_names(names) if len(set(names)) < len(names) else names, cells, strict=True)
    )


def _values(content: Content) -> Iterator[Any]:
    """The values of a file one by one, whether they follow each other or are in an array.

    json.load would hold the whole file, and streaming parsers refuse the NaN that Python writes.
    """
    decoder = json.JSONDecoder(object_pairs_hook=_json_object, strict=False)
    stream = io.TextIOWrapper(content.open(), content.encoding)
    text, at, lines_before = "", 0, 0

    def read_more() -> bool:
        nonlocal text, at, lines_before
        if len(text) - at > MAX_JSON_CHARACTERS:
            raise fault(
                f"begins a value that is over the limit of {MAX_JSON_CHARACTERS:,} characters"
            )
        try:
            more = stream.read(max(_BLOCK, len(text) - at))
        except UnicodeError:
            raise undecodable(content.name, content.encoding) from None
        text, at, lines_before = text[at:] + more, 0, lines_before + text.count("\n", 0, at)
        return bool(more)

    def next_character() -> str:
        nonlocal at
        while (at := _GAP.match(text, at).end()) == len(text) and read_more():  # type: ignore[union-attr]
            pass
        return text[at : at + 1]

    def fault(problem: str) -> InputError:
        line = lines_before + text.count("\n", 0, at) + 1
        return InputError(
            f"{content.name}, line {line} {problem}: {quoted(text[at : at + 100])}. Save it as "
            'JSON Lines, with one object such as {"essay": "..."} on each line.'
        )

    in_array = next_character() == "["
    at += in_array
    while next_character() != ("]" if in_array else ""):
        try:
            value, at = decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            # A fault at the end of what was read may only mean that the value goes on.
            goes_on = error.msg.startswith("Unterminated") or error.pos > len(text) - 20
            if not (goes_on and read_more()):
                raise fault("does not begin a whole JSON value") from None
        else:
            yield value
    at += in_array
    if next_character():
        raise fault("follows the end of the array")
