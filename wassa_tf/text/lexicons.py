"""Word lists with scores (Empath, EmoLex, the official NRC files), and the layer that sums them."""

import functools
import hashlib
import json
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import keras
import tensorflow as tf

from wassa_tf.errors import InputError
from wassa_tf.text.tables import lookup_table, package_file, split_words

Lexicon = dict[str, dict[str, float]]  # feature, then word, then score

INTENSITY_FILE = "NRC-Emotion-Intensity-Lexicon-v1.txt"
VAD_FILES = "NRC-VAD-Lexicon*.txt"


@functools.cache
def empath_categories() -> Lexicon:
    lines = package_file("empath", "categories.tsv").read_text("utf-8").splitlines()
    rows = (line.strip().split("\t") for line in lines)
    return {name: dict.fromkeys(words, 1.0) for name, *words in rows}


@functools.cache
def emolex() -> Lexicon:
    lexicon: Lexicon = defaultdict(dict)
    for word, emotions in json.loads(package_file("nrclex", "nrc_en.json").read_bytes()).items():
        for emotion in emotions:
            lexicon[emotion][word] = 1.0
    return dict(lexicon)


def official_nrc(folder: Path) -> Lexicon:
    """The intensity and the valence, arousal and dominance lexicons, all from 0 to 1."""
    lexicon: Lexicon = defaultdict(dict)
    for (word, emotion), (score,) in _rows(_find(folder, INTENSITY_FILE), names=2, scores=1):
        lexicon[emotion][word] = score
    rows = list(_rows(_find(folder, VAD_FILES), names=1, scores=3))
    signed = any(min(scores) < 0 for _, scores in rows)  # version 2 runs from -1 to 1
    for (term,), scores in rows:
        if " " not in term:  # features are sums over single words
            for feature, score in zip(("valence", "arousal", "dominance"), scores, strict=True):
                lexicon[feature][term] = (score + 1) / 2 if signed else score
    return dict(lexicon)


def _find(folder: Path, pattern: str) -> Path:
    # The downloads also hold translations, under longer names and in deeper folders.
    found = min(folder.rglob(pattern), key=lambda path: len(str(path)), default=None)
    if found is None:
        raise InputError(f"--nrc: there is no {pattern} in {folder} or the folders below it.")
    return found


def _rows(path: Path, names: int, scores: int) -> Iterator[tuple[list[str], list[float]]]:
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), start=1):
        cells = line.strip().split("\t")
        try:
            values = [float(cell) for cell in cells[names:]]
        except ValueError:
            values = []
        if len(values) == scores and all(map(math.isfinite, values)):
            yield cells[:names], values
        elif number > 1 and line.strip():  # the first line may be a header
            raise InputError(
                f"{path}, line {number}: expected {names + scores} fields between tabs, the last "
                f"{scores} of them numeric. Use the lexicon's file as it was downloaded."
            )


def digest(*lexicons: Lexicon) -> str:
    return hashlib.sha256(json.dumps(lexicons, sort_keys=True).encode()).hexdigest()


def select(lexicon: Lexicon, features: Sequence[str]) -> Lexicon:
    if absent := [feature for feature in features if feature not in lexicon]:
        raise InputError(f"The lexicon has no words for {', '.join(absent)}. Is it complete?")
    return {feature: lexicon[feature] for feature in features}


@keras.saving.register_keras_serializable("wassa_tf")
class LexiconScorer(keras.layers.Layer):
    """Cleaned strings to [batch, features]: sums of word scores, or percentages of the words."""

    def __init__(self, lexicon: Lexicon, percentage: bool = False, **kwargs: object) -> None:
        super().__init__(**kwargs)
        self.percentage = percentage
        self._lexicon = lambda: lexicon  # Keras would copy and track a dict, entry by entry
        rows = {word: row for row, word in enumerate(sorted(set().union(*lexicon.values())), 1)}
        self.rows = lookup_table(rows, 0)
        cells = [
            ((rows[word], column), score)
            for column, scores in enumerate(lexicon.values())
            for word, score in scores.items()
        ]
        indices, values = zip(*cells, strict=True)
        self.scores = tf.scatter_nd(indices, values, (len(rows) + 1, len(lexicon)))

    def call(self, cleaned: tf.Tensor) -> tf.Tensor:
        words, segment_ids = split_words(cleaned)
        scores = tf.gather(self.scores, self.rows.lookup(words))
        if self.percentage:
            return 100 * tf.math.unsorted_segment_mean(scores, segment_ids, tf.size(cleaned))
        return tf.math.unsorted_segment_sum(scores, segment_ids, tf.size(cleaned))

    def get_config(self) -> dict[str, object]:
        return super().get_config() | {"lexicon": self._lexicon(), "percentage": self.percentage}
