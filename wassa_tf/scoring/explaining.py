"""`--explain`: how far each sentence, and each input other than text, moves each score."""

import json
import math
import re
from collections.abc import Iterator, Sequence

import numpy as np
from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

from wassa_tf.schema import WITHOUT_LEXICONS
from wassa_tf.scoring.engine import Engine, run_in_batches
from wassa_tf.tasks import Score

# Each one costs a pass over the whole essay, so a longer essay is explained by passages.
MOST_PASSAGES = 20
_ESSAYS_AT_A_TIME = 16

# Punkt's trained tables are a download. Untrained, it needs only to be told the abbreviations.
_parameters = PunktParameters()
_parameters.abbrev_types = {"dr", "e.g", "i.e", "mr", "mrs", "ms", "st", "u.k", "u.s", "vs"}
_splitter = PunktSentenceTokenizer(_parameters)
# Punkt looks for a space after a full stop, and Chinese and Japanese put none after theirs.
_STOPS = "。！？｡"
_STRETCH = re.compile(rf"\S[^\r\n{_STOPS}]*([{_STOPS}]+[」』”’）]*)?")

Part = dict[str, object]


def passages(essay: str) -> list[tuple[int, int]]:
    """The offsets of each sentence. A line break ends one too."""
    spans = [
        (line.start() + start, line.start() + end)
        for line in _STRETCH.finditer(essay)
        for start, end in _splitter.span_tokenize(line.group())
    ]
    size = max(math.ceil(len(spans) / MOST_PASSAGES), 1)
    groups = (spans[first : first + size] for first in range(0, len(spans), size))
    return [(group[0][0], group[-1][1]) for group in groups]


def explain(
    engine: Engine, essays: Sequence[str], writer: np.ndarray, context: np.ndarray
) -> Iterator[str]:
    """For each essay, JSON: a list of parts, each with the score minus the score without it.

    Every variant of an essay keeps its `context`, so that only the missing part moves a score.
    """
    scores = [name for name, task in engine.tasks.items() if isinstance(task, Score)]
    for first in range(0, len(essays), _ESSAYS_AT_A_TIME):
        rows = range(len(essays))[first : first + _ESSAYS_AT_A_TIME]
        variants = [list(_variants(essays[row], writer[row])) for row in rows]
        _, texts, details = zip(*(it for essay in variants for it in essay), strict=True)
        before = context[rows].repeat(list(map(len, variants)), axis=0)
        outputs = run_in_batches(engine, texts, np.array(details), before)
        whole = 0
        for essay in variants:
            others = [(part, "", whole + n) for n, (part, _, _) in enumerate(essay)][1:]
            others.append(({"input": "lexical"}, WITHOUT_LEXICONS, whole))
            parts = []
            for part, suffix, row in others:
                moves = {
                    task: outputs[task][whole] - outputs[task + suffix][row]
                    for task in scores
                    if task + suffix in outputs
                }
                # With its only sentence gone, an essay has no score to compare with.
                if moves := {k: round(float(v), 4) for k, v in moves.items() if np.isfinite(v)}:
                    parts.append(part | moves)
            yield json.dumps(parts)
            whole += len(essay)


def shifted(explanation: str, characters: int) -> str:
    """`explanation`, for its essay with `characters` more in front."""
    return json.dumps(
        [
            part | {end: part[end] + characters for end in ("start", "end") if end in part}
            for part in json.loads(explanation)
        ]
    )


def _variants(essay: str, details: np.ndarray) -> Iterator[tuple[Part, str, np.ndarray]]:
    yield {}, essay, details
    for start, end in passages(essay):
        yield {"start": start, "end": end}, essay[:start] + essay[end:].lstrip(), details
    if not np.isnan(details).all():
        yield {"input": "writer"}, essay, np.full_like(details, np.nan)
