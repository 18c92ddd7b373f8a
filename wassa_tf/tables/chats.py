"""Chat logs: a record with a list of messages becomes one row for each turn."""

from collections.abc import Iterable, Iterator
from typing import Any

from wassa_tf.errors import InputError
from wassa_tf.tables.columns import is_text_name

CONVERSATION = "conversation"

# The first of each is the usual name. The others are ShareGPT's and those of public chat corpora.
_LISTS = ("messages", "conversations", "conversation")
_ROLES = ("role", "from")
_CONTENTS = ("content", "value", "text", "parts")
_COLUMNS = (CONVERSATION, "turn", "role", "text")


def is_chat(record: dict[str, Any]) -> bool:
    """Whether a record holds a list of messages with roles."""
    messages = record.get(_key_in(record, _LISTS))
    return isinstance(messages, list) and any(
        isinstance(it, dict) and ("role" in it or {"from", "value"} <= it.keys()) for it in messages
    )


def turns(records: Iterable[dict[str, Any]], source: str) -> Iterator[dict[str, Any]]:
    """Each message as a record of its own, with its conversation's other fields."""
    for number, record in enumerate(records, 1):
        key = _key_in(record, _LISTS)
        messages = record.get(key) or [{}]  # with no messages, a record still keeps one row
        if not isinstance(messages, list) or not all(isinstance(it, dict) for it in messages):
            raise InputError(
                f"{source}, record {number}: {key!r} is not a list of messages. Each must be an "
                'object such as {"role": "user", "content": "..."}.'
            )
        shared = {
            f"record.{name}" if name in _COLUMNS or is_text_name(name) else name: cell
            for name, cell in record.items()
            if name != key
        }
        for turn, message in enumerate(messages, 1):
            role, content = _key_in(message, _ROLES), _key_in(message, _CONTENTS)
            cells = (number, turn, message.get(role), _text_in(message.get(content)))
            own = {f"message.{it}": message[it] for it in message if it not in (role, content)}
            yield dict(zip(_COLUMNS, cells, strict=True)) | shared | own


def _key_in(fields: dict[str, Any], names: tuple[str, ...]) -> str:
    return next((name for name in names if name in fields), names[0])


def _text_in(content: object) -> str:
    """What was said, without images, tool calls, their results or a model's reasoning."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(_text_in, content)))
    if isinstance(content, dict):
        spoken = str(content.get("type", "text")) in ("text", "input_text", "output_text")
        return _text_in(content.get(_key_in(content, _CONTENTS))) if spoken else ""
    return "" if content is None else str(content)
