"""WhatsApp's export, a text file in which a time and a name open each message."""

import logging
import re
from collections.abc import Iterable
from typing import Any

log = logging.getLogger(__name__)

# Android writes "3/14/24, 9:00 PM - " and an iPhone "[14.03.24, 21:00:05] ", in the local style.
_TIME = r"\d{1,4}(?:[./-] ?\d{1,4}){2}\.?,?\s[^\d\n]{0,12}\d{1,2}(?:[:.]\d\d){1,2}[^\d\n\]]{0,6}?"
_OPENING = re.compile(rf"\u200e?(?:\[({_TIME})\]|({_TIME}) [-–]) (?:([^:\n]{{1,80}}):(?: |$))?")
_EDITED = re.compile(r" ?\u200e?<This message was edited>$")


def is_whatsapp(start: str) -> bool:
    """Whether `start`, the beginning of a text file, is that of an exported chat."""
    openings = [_OPENING.match(line) for line in start.splitlines()]
    return bool(openings and openings[0]) and any(found and found[3] for found in openings)


def conversation_in(lines: Iterable[str], source: str) -> dict[str, Any]:
    """The `lines` of the export `source` as a record with a list of messages."""
    entries: list[tuple[re.Match[str], list[str]]] = []
    for line in lines:
        if opening := _OPENING.match(line := line.rstrip("\r\n")):
            entries.append((opening, [line[opening.end() :]]))
        else:
            entries[-1][1].append(line)
    messages = [
        {"role": opening[3], "text": _typed("\n".join(text)), "time": opening[1] or opening[2]}
        for opening, text in entries
        if opening[3]
    ]
    if notices := len(entries) - len(messages):
        log.info("Skipping %d notice(s) from WhatsApp itself in %s.", notices, source)
    return {"messages": messages}


def _typed(text: str) -> str:
    # An iPhone puts a left-to-right mark before the app's own words, such as "image omitted".
    return "" if text.startswith("\u200e") else _EDITED.sub("", text.rstrip())
