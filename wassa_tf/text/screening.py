"""Which essays can be scored: those that hold words, in English, within the size limit."""

import keras
import tensorflow as tf

from wassa_tf.schema import MAX_ESSAY_CHARACTERS
from wassa_tf.text.cleaning import CHAT_ACRONYMS, fold
from wassa_tf.text.common_words import ENGLISH, FOREIGN
from wassa_tf.text.lexicons import empath_categories
from wassa_tf.text.tables import lookup_table, split_words

SCORED, NO_WORDS, NOT_ENGLISH, TOO_LONG = range(4)  # the order of schema.STATUS_NOTES
_UNKNOWN_WORD, _ENGLISH_WORD, _FOREIGN_WORD = range(3)

# Badly misspelt English still gets its short words right, and stays well above this share.
_LEAST_ENGLISH_SHARE = 0.2
_WORDS_NEEDED_FOR_A_SHARE = 8
# One foreign word may be a name or a typing slip.
_LEAST_FOREIGN_WORDS = 2


def _characters(texts: tf.Tensor, drop: str) -> tf.Tensor:
    return tf.strings.length(tf.strings.regex_replace(texts, drop, ""), unit="UTF8_CHAR")


@keras.saving.register_keras_serializable("wassa_tf")
class Screen(keras.layers.Layer):
    """Any bytes of shape [batch] to valid, trimmed UTF-8 and a status code for each."""

    def __init__(self, **kwargs: object) -> None:
        super().__init__(**kwargs)
        english = ENGLISH.union(CHAT_ACRONYMS, *empath_categories().values()) - FOREIGN
        kinds = dict.fromkeys(sorted(english), _ENGLISH_WORD)
        kinds |= dict.fromkeys(sorted(FOREIGN), _FOREIGN_WORD)
        self.word_kinds = lookup_table(kinds, _UNKNOWN_WORD)

    def call(self, essays: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        # A character has four bytes at most, so this bounds the work and keeps the verdict.
        texts = tf.strings.substr(essays, 0, 4 * MAX_ESSAY_CHARACTERS + 4)
        texts = tf.strings.unicode_transcode(texts, "UTF-8", "UTF-8", errors="replace")
        too_long = tf.strings.length(texts, unit="UTF8_CHAR") > MAX_ESSAY_CHARACTERS
        texts = tf.where(too_long, "", texts)
        # How a program saved line ends and blanks must not move a score.
        texts = tf.strings.regex_replace(texts, r"\r\n?", "\n")
        texts = tf.strings.strip(tf.strings.regex_replace(texts, r"[\p{Zs}\x{FEFF}\x00]", " "))

        folded = tf.strings.regex_replace(fold(texts), "'", "")
        letters = _characters(folded, drop=r"\PL+")
        other_script = 2 * _characters(folded, drop=r"\P{Latin}+") < letters
        status = tf.where(other_script | self._other_language(folded), NOT_ENGLISH, SCORED)
        status = tf.where(too_long, TOO_LONG, tf.where(letters == 0, NO_WORDS, status))
        return texts, status

    def _other_language(self, folded: tf.Tensor) -> tf.Tensor:
        words, owners = split_words(tf.strings.regex_replace(folded, r"\PL+", " "))
        kinds = tf.one_hot(self.word_kinds.lookup(words), 3)
        counts = tf.math.unsorted_segment_sum(kinds, owners, tf.size(folded))
        english, foreign = counts[:, _ENGLISH_WORD], counts[:, _FOREIGN_WORD]
        total = tf.reduce_sum(counts, axis=1)
        few_english = english < _LEAST_ENGLISH_SHARE * total
        outnumbered = (foreign >= _LEAST_FOREIGN_WORDS) & (foreign > english)
        return outnumbered | (few_english & (total >= _WORDS_NEEDED_FOR_A_SHARE))
