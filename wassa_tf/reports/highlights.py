"""An essay as HTML, with each sentence shaded by how far it moves a score."""

import json

from markupsafe import Markup, escape

_RAISES, _LOWERS = "245 158 11", "59 130 246"
_STRONG_MOVE = 0.25  # so that an essay of tiny moves stays pale
_SENTENCE = Markup(
    '<mark style="background: rgb({} / {:.2f}); color: inherit; border-radius: 3px" '
    'title="{:+.2f} {}">{}</mark>'
)


def highlighted_essay(
    essay: str, explanation: str | None, task: str, limit: int | None = None
) -> Markup:
    """Escaped, self-styled HTML. Amber sentences raise the score, and blue ones lower it.

    `explanation` is a pred_explanation cell, and may be empty. `limit` cuts a long essay short.
    """
    entries = json.loads(explanation) if isinstance(explanation, str) and explanation else []
    entries = [entry for entry in entries if entry.get(task) is not None]
    sentences = sorted((e["start"], e["end"], e[task]) for e in entries if "start" in e)
    strongest = max([_STRONG_MOVE, *(abs(move) for *_, move in sentences)])
    text, parts, done = essay[:limit], [], 0
    for start, end, move in sentences:
        start = max(start, done)
        if sentence := text[start:end]:
            shade = _RAISES if move > 0 else _LOWERS, 0.5 * abs(move) / strongest
            parts += [escape(text[done:start]), _SENTENCE.format(*shade, move, task, sentence)]
            done = end
    parts.append(escape(text[done:] + ("…" if len(text) < len(essay) else "")))
    if others := [f"{e['input']} inputs {e[task]:+.2f}" for e in entries if "input" in e]:
        parts.append(Markup("<br><small>Besides the text: {}</small>").format(", ".join(others)))
    return Markup('<p dir="auto" style="white-space: pre-wrap">{}</p>').format(Markup().join(parts))
