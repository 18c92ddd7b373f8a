"""`--explain`: how far each sentence, and each input other than text, moves each score."""

import json
import math
import re
from collections.abc import Iterator, Sequence

import numpy as np
from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

from wassa_tf.schema import WITHOUT_LEXICONS
from wassa_tf.scoring.engine import Engine, Outputs, batches, run_in_batches
from wassa_tf.tasks import Score
from wassa_tf.text.stops import FULL_WIDTH_STOPS, SPACED_STOPS

# Each one costs a pass over the whole essay, so a longer essay is explained by passages.
MOST_PASSAGES = 20

# Punkt's trained tables are a download. Untrained, it needs only to be told the abbreviations.
_parameters = PunktParameters()
_parameters.abbrev_types = {"dr", "e.g", "i.e", "mr", "mrs", "ms", "st", "u.k", "u.s", "vs"}
_splitter = PunktSentenceTokenizer(_parameters)
_STOPS = FULL_WIDTH_STOPS + SPACED_STOPS  # which Punkt does not know
_STRETCH = re.compile(rf"\S[^\r\n{_STOPS}]*([{_STOPS}]+[」』”’»）]*)?")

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
    engine: Engine, essays: Sequence[str], writer: np.ndarray, context: np.ndarray, whole: Outputs
) -> Iterator[str]:
    """For each essay, JSON: a list of parts, each with the score minus the score without it.

    `whole` is the engine's outputs for `essays`. One that got no score gets "". Every variant of
    an essay keeps its `context`, so that only the missing part moves a score.
    """
    scores = [name for name, task in engine.tasks.items() if isinstance(task, Score)]
    without_lexicons = {
        name: whole[name + WITHOUT_LEXICONS] for name in scores if name + WITHOUT_LEXICONS in whole
    }

    def moves(row: int, without: Outputs, at: int) -> Part:
        found = {name: whole[name][row] - without[name][at] for name in scores if name in without}
        # With its only sentence gone, an essay has no score to compare with.
        return {name: round(float(move), 4) for name, move in found.items() if np.isfinite(move)}

    # These batches bound the variants in memory, at MOST_PASSAGES times what one run takes.
    for batch in batches(essays, context, *engine.most_at_once):
        rows = range(len(essays))[batch]
        parts: dict[int, list[Part]] = {row: [] for row in rows if whole["status"][row] == 0}
        variants = [
            (row, *variant) for row in parts for variant in _variants(essays[row], writer[row])
        ]
        if variants:
            row_ids, removed, texts, details = zip(*variants, strict=True)
            outputs = run_in_batches(engine, texts, np.array(details), context[list(row_ids)])
            for at, (row, part) in enumerate(zip(row_ids, removed, strict=True)):
                if moved := moves(row, outputs, at):
                    parts[row].append(part | moved)
        for row in parts:
            if moved := moves(row, without_lexicons, row):
                parts[row].append({"input": "lexical", **moved})
        yield from (json.dumps(parts[row]) if row in parts else "" for row in rows)


def shifted(explanation: str, characters: int) -> str:
    """`explanation`, for its essay with `characters` more in front."""
    return json.dumps(
        [
            part | {end: part[end] + characters for end in ("start", "end") if end in part}
            for part in json.loads(explanation)
        ]
    )


def _variants(essay: str, details: np.ndarray) -> Iterator[tuple[Part, str, np.ndarray]]:
    for start, end in passages(essay):
        yield {"start": start, "end": end}, essay[:start] + essay[end:].lstrip(), details
    if not np.isnan(details).all():
        yield {"input": "writer"}, essay, np.full_like(details, np.nan)
