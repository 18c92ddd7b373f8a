"""Chat logs: a record with a list of messages becomes one row for each turn."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

from wassa_tf.errors import InputError
from wassa_tf.tables.columns import is_prose, is_text_name
from wassa_tf.tables.nested import parsed, strings_in, without_reasoning

CONVERSATION = "conversation"

Fields = dict[str, Any]

# The first of each is the usual name. The others are those of services' exports and of corpora.
_USUAL_LISTS = ("messages", "conversations", "conversation", "chat_messages", "contents")
LISTS = (*_USUAL_LISTS, "turns", "utterances", "dialog", "dialogue", "chat", "history")
_ROLES = ("role", "from", "sender", "sender_name", "speaker", "author")
_CONTENTS = ("content", "value", "text", "parts", "utterance", "message")
_TIMES = ("timestamp_ms", "timestamp", "create_time", "created_at", "date")
_COLUMNS = (CONVERSATION, "turn", "role", "text")
_SPOKEN_TYPES = ("text", "input_text", "output_text", "multimodal_text", "audio_transcription")
_THOUGHT = re.compile(r"thoughts?|thinking|reasoning|analysis")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def is_chat(record: Fields) -> bool:
    """Whether `record` holds a list of messages with speakers."""
    messages = parsed(record.get(_list_in(record)))
    return isinstance(messages, list) and any(
        isinstance(message, dict) and message.keys() & _ROLES and message.keys() & _CONTENTS
        for message in messages
    )


def has_other_answers(record: Fields) -> bool:
    """Whether `record` is a survey's, which keeps a participant's chat beside their own answers."""
    key = _list_in(record)
    if key in _USUAL_LISTS and isinstance(record.get(key), list):
        return False  # a log's other texts are titles and prompts
    said = strings_in(record.get(key)) or ()
    others = (cell for name, cell in record.items() if name != key and isinstance(cell, str))
    return any(is_prose(cell) and cell not in said for cell in others)


def with_branch_shown(record: Fields) -> Fields:
    """`record` with a list of messages in place of ChatGPT's tree, if it has one.

    An edited prompt or a second try starts a branch. Only the one that the user last saw is read,
    without the empty messages that the service puts in for itself.
    """
    tree = record.get("mapping")
    if not isinstance(tree, dict) or "current_node" not in record:
        return record
    unseen, messages = dict(tree), []
    node = unseen.pop(record["current_node"] or next(reversed(tree), None), None)
    while node:
        message = node.get("message") or {}
        if _said_in(message) or _speaker_of(message) == "user":
            messages.append(message)
        node = unseen.pop(node.get("parent"), None)
    return {name: record[name] for name in record if name != "mapping"} | {
        "messages": messages[::-1]
    }


def turns(records: Iterable[Fields], source: str) -> Iterator[Fields]:
    """Each message of `records`, from `source`, with its conversation's other fields."""
    for number, record in enumerate(records, 1):
        key = _list_in(record)
        messages = parsed(record.get(key)) or [{}]  # with no messages, a record still keeps a row
        if not isinstance(messages, list) or not all(isinstance(one, dict) for one in messages):
            raise InputError(
                f"{source}, record {number}: {key!r} is not a list of messages. Each must be an "
                'object such as {"role": "user", "content": "..."}.'
            )
        shared = {
            f"record.{name}" if name in _COLUMNS or is_text_name(name) else name: cell
            for name, cell in record.items()
            if name != key
        }
        for turn, message in enumerate(_oldest_first(messages), 1):
            cells = (number, turn, _speaker_of(message), _said_in(message))
            taken = (_key_in(message, _ROLES), *_CONTENTS)
            own = {f"message.{name}": message[name] for name in message if name not in taken}
            row = dict(zip(_COLUMNS, cells, strict=True)) | shared | own
            is_from_meta = {"sender_name", "timestamp_ms"} <= message.keys()
            yield {name: _unmangled(cell) for name, cell in row.items()} if is_from_meta else row


def _list_in(record: Fields) -> str:
    return _key_in(record, LISTS, lambda cell: isinstance(cell, list))


def _key_in(fields: Fields, names: tuple[str, ...], fits: Callable[[Any], bool] = bool) -> str:
    """The first of `names` that is filled. Parquet gives each message the fields of all others."""
    present = [name for name in names if name in fields] or [names[0]]
    return next((name for name in present if fits(fields.get(name))), present[0])


def _oldest_first(messages: list[Fields]) -> list[Fields]:
    """Messenger and several APIs list the latest message first."""
    times: list[Any] = [message.get(_key_in(message, _TIMES)) for message in messages]
    are_numbers = all(isinstance(time, int | float) for time in times)
    are_dates = all(isinstance(time, str) and _ISO_DATE.match(time) for time in times)
    if (are_numbers or are_dates) and times[0] > times[-1] and times == sorted(times, reverse=True):
        return messages[::-1]
    return messages


def _speaker_of(message: Fields) -> object:
    speaker = message.get(_key_in(message, _ROLES))
    return speaker.get(_key_in(speaker, ("role", "name"))) if isinstance(speaker, dict) else speaker


def _said_in(message: Fields) -> str:
    """What the other side saw, without images, tool calls, their results or a model's reasoning."""
    marks = (str(message.get(name)) for name in ("type", "channel", "role"))
    if message.get("thought") is True or any(map(_THOUGHT.fullmatch, marks)):
        return ""
    key = _key_in(message, _CONTENTS)
    content = message.get(key)
    if key == "text" and isinstance(content, list):  # one text in styled pieces, as Telegram's is
        pieces = (piece.get("text") if isinstance(piece, dict) else piece for piece in content)
        return "".join(map(str, filter(None, pieces)))
    return without_reasoning(_text_in(content))


def _text_in(content: object) -> str:
    if isinstance(content, list):
        return "\n".join(filter(None, map(_text_in, content)))
    if isinstance(content, dict):
        kind = content.get("type") or content.get("content_type") or "text"
        return _said_in(content) if kind in _SPOKEN_TYPES else ""
    return "" if content is None else str(content)


def _unmangled(cell: object) -> object:
    """Messenger and Instagram write each byte of UTF-8 as if it were a character."""
    with suppress(UnicodeError):
        return cell.encode("latin-1").decode() if isinstance(cell, str) else cell
    return cell
