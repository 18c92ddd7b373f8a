"""Quoting an essay in a page, with each sentence shaded by how far it moves a score."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup, escape

from wassa_tf.tasks import Scale

ESSAYS_SHOWN = 5
CHARACTERS_SHOWN = 2000

_RAISES, _LOWERS = "245 158 11", "59 130 246"
# A move of this share of the scale gets the full shade, so a shade means the same in every essay.
_LARGEST_MOVE, _FULL_SHADE = 1 / 2, 0.6
# The style sheet prints data-move after the sentence, so copying the essay leaves it out.
_SENTENCE = Markup(
    '<mark style="background: rgb({colour} / {depth:.2f})" data-move="{move:+z.2f}" '
    'title="{move:+z.2f} {task}">{text}</mark>'
)

Sentence = tuple[int, int, float]  # its start, its end, and how far it moves the score


@dataclass(frozen=True)
class Quote:
    """An essay in a report, with what a reader needs to find it and to judge it."""

    row: int  # counted from 1
    id: str
    predicted: float
    essay: Markup
    true: float | None = None
    interval: tuple[float, float] | None = None
    note: str = ""


def highlighted_essay(
    essay: str,
    explanation: str | None,
    task: str,
    limit: int | None = None,
    scale: Scale | None = None,
) -> Markup:
    """Escaped HTML for the reports' frame. Amber sentences raise the score, and blue ones lower it.

    Args:
        essay: The text.
        explanation: Its pred_explanation cell, which may be empty.
        task: The name of the score.
        limit: The most characters to show. The part shown holds the largest move.
        scale: The score's range, which tells a large move from a small one. By default, 1 to 7.
    """
    entries = json.loads(explanation) if isinstance(explanation, str) and explanation else []
    entries = [entry for entry in entries if entry.get(task) is not None]
    sentences = sorted((e["start"], e["end"], e[task]) for e in entries if "start" in e)
    low, high = scale or (1, 7)
    done, last = _excerpt(len(essay), sentences, limit or len(essay))
    parts = [escape("… " if done else "")]
    for start, end, move in sentences:
        start, end = max(start, done), min(end, last)
        if start < end:
            share = min(abs(move) / (_LARGEST_MOVE * (high - low)), 1)
            # The root keeps small moves, which most are, from being invisible.
            colour, depth = _RAISES if move > 0 else _LOWERS, _FULL_SHADE * share**0.5
            text = essay[start:end]
            mark = _SENTENCE.format(colour=colour, depth=depth, move=move, task=task, text=text)
            parts += [escape(essay[done:start]), mark]
            done = end
    parts.append(escape(essay[done:last] + ("…" if last < len(essay) else "")))
    if others := [f"{e['input']} inputs {e[task]:+.2f}" for e in entries if "input" in e]:
        parts.append(Markup("<br><small>Besides the text: {}</small>").format(", ".join(others)))
    return Markup('<p dir="auto" style="white-space: pre-wrap">{}</p>').format(Markup().join(parts))


def _excerpt(length: int, sentences: Sequence[Sentence], limit: int) -> tuple[int, int]:
    """Where to start and stop: as early as will show all of the sentence with the largest move."""
    first = 0
    if sentences:
        start, end, _ = max(sentences, key=lambda sentence: abs(sentence[2]))
        if end > limit:
            first = next(begin for begin, *_ in sentences if begin >= min(start, end - limit))
    return first, min(first + limit, length)
