"""A small naive Bayes model of words in Latin letters: English, other languages, and mashed keys.

A word that a language lists has its frequency there. Any other word has the chance of its
spelling, letter by letter. `recipes/word_lists/` writes the numbers.
"""

from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

from wassa_tf.text.cleaning import squeezing_rules
from wassa_tf.text.tables import split_words

MODEL_FILE = Path(__file__).parent / "data" / "languages.npz"
ENGLISH, MASHING, FIRST_FOREIGN = range(3)  # columns of the model
COST_STEP = 0.1  # a cost is minus a log probability, stored in a byte in these units
MOST_LANGUAGES = 64
SYMBOLS = 28  # the edge of a word, a to z, and any other letter
LONGEST_WORD = 20  # later letters go unread
_UNSTRETCH = tuple(squeezing_rules(keep=1))  # "saaaad" is "sad"


def word_keys(words: tf.Tensor) -> tf.Tensor:
    """A word's key in one language is this hash of it, plus the language's column."""
    buckets = tf.strings.to_hash_bucket_fast(words, 2**32)
    return buckets * MOST_LANGUAGES


def trigrams(words: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Each letter and word's end with the two symbols before it, as a number; and its word."""
    spelt = tf.strings.regex_replace(words, "[^a-z]", "{")  # the character after z
    codes = tf.cast(tf.io.decode_raw(spelt, tf.uint8, fixed_length=LONGEST_WORD), tf.int32)
    symbols = tf.pad(tf.maximum(codes - (ord("a") - 1), 0), [[0, 0], [2, 1]])
    numbers = (symbols[:, :-2] * SYMBOLS + symbols[:, 1:-1]) * SYMBOLS + symbols[:, 2:]
    places = tf.where(numbers % SYMBOLS**2 > 0)
    return tf.gather_nd(numbers, places), places[:, 0]


def distinct_words(folded: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Each folded text's words as the model lists them, once each, and the index of their text."""
    folded = tf.strings.regex_replace(folded, "'", "")
    words, segment_ids = split_words(tf.strings.regex_replace(folded, r"\PL+", " "))
    distinct, which = tf.unique(words, tf.int64)
    count = tf.size(distinct, tf.int64)
    pairs, _ = tf.unique(tf.cast(segment_ids, tf.int64) * count + which)
    return tf.gather(distinct, pairs % count), pairs // count


class WordCosts(keras.layers.Layer):
    """Folded words of shape [words] to minus their log probabilities, [words, languages]."""

    def __init__(self, **kwargs: object) -> None:
        super().__init__(**kwargs)
        with np.load(MODEL_FILE) as model:
            self.keys = tf.constant(np.cumsum(model["key_steps"], dtype=np.int64))
            self.listed_costs = tf.constant(model["listed_costs"])
            self.letter_costs = tf.constant(model["letter_costs"])  # [trigrams, languages]
            self.unlisted_costs = tf.constant(model["unlisted_costs"])  # [languages]
        self.built = True

    def call(self, words: tf.Tensor) -> tf.Tensor:
        for pattern, replacement in _UNSTRETCH:
            words = tf.strings.regex_replace(words, pattern, replacement)
        numbers, segment_ids = trigrams(words)
        letters = tf.cast(tf.gather(self.letter_costs, numbers), tf.float32)
        spelling = tf.math.unsorted_segment_sum(letters, segment_ids, tf.size(words))

        keys = word_keys(words)[:, None] + np.arange(self.unlisted_costs.shape[0])
        places = tf.searchsorted(self.keys[:-1], tf.reshape(keys, [-1]))
        places = tf.reshape(places, tf.shape(keys))
        listed = tf.cast(tf.gather(self.listed_costs, places), tf.float32)
        is_listed = tf.gather(self.keys, places) == keys
        return COST_STEP * tf.where(is_listed, listed, spelling + self.unlisted_costs)
