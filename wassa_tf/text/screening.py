"""Which essays can be scored: real answers, in the model's language, within the size limit."""

import keras
import tensorflow as tf

from wassa_tf.schema import MAX_ESSAY_CHARACTERS, REASONING
from wassa_tf.text.entities import EntityDecoder
from wassa_tf.text.languages import ENGLISH, FIRST_FOREIGN, MASHING, WordCosts, distinct_words
from wassa_tf.text.non_answers import Declines, is_outcry, is_placeholder
from wassa_tf.text.splitting import rewrite_pieces
from wassa_tf.text.unicode import Fold, repair

SCORED, NO_WORDS, NOT_ENGLISH, TOO_LONG, NON_ANSWER = range(5)  # the order of schema.STATUS_NOTES

# Evidence is a log likelihood ratio, summed over a text's distinct words.
_MOST_FROM_A_WORD = 8.0  # one word may be a loan or a slip
_FOREIGN_EVIDENCE = 7.0
_MASHING_EVIDENCE = 2.0
# Links, addresses and handles are in no language.
_ADDRESS = r"(https?://|www\.)\S+|[\w.+-]+@[\w-]+\.\w[\w.]*|\B@\w+"
# Capitalised words within a sentence are mostly names, which say little about its language.
_NAMES = (
    r"[\pL,] +(?:\p{Lu}[\p{Ll}\pM']+(?:[ ,-]+(?:(?:de|la|del|da|van|von|der|al|bin) +)*|$|\PL))+"
)
_WEIGHT_OF_NAMES = 0.25


def count_letters(texts: tf.Tensor, drop: str) -> tf.Tensor:
    """How many characters each of `texts` has, once what matches the pattern `drop` is gone."""
    return tf.strings.length(tf.strings.regex_replace(texts, drop, ""), unit="UTF8_CHAR")


def _scripts(folded: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Each text's number of letters, of Latin ones, and whether most are in another script."""
    letters = count_letters(folded, drop=r"\PL+")
    latin = count_letters(folded, drop=r"\P{Latin}+")
    return letters, latin, 2 * latin < letters


def _names_only(pieces: tf.Tensor) -> tf.Tensor:
    names = tf.where(tf.strings.regex_full_match(pieces, _NAMES), pieces, "")
    return tf.strings.regex_replace(names, "^.", "")  # a match starts in the word before


@keras.saving.register_keras_serializable("wassa_tf")
class Screen(keras.layers.Layer):
    """Any bytes of shape [batch] to valid, trimmed UTF-8 and a status code for each.

    Args:
        english_only: Turn away text in other languages.
        non_answers: Turn away "no comment", "idk", mashed keys and their kin. A program's
            placeholders, such as "[deleted]", are turned away in any case.
    """

    def __init__(
        self, english_only: bool = True, non_answers: bool = True, **kwargs: object
    ) -> None:
        super().__init__(**kwargs)
        self.english_only, self.non_answers = english_only, non_answers
        self.decode_entities, self.fold = EntityDecoder(), Fold()
        self.declines, self.word_costs = Declines(), WordCosts()
        # Traced once, for every graph and every eager call that uses it.
        self._traced = tf.function(
            self._screen, [tf.TensorSpec([None], tf.string)], autograph=False
        )
        self.built = True

    def call(self, essays: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        return self._traced(essays)

    def is_likeliest_english(self, texts: tf.Tensor) -> tf.Tensor:
        """Whether English is each text's likeliest language, with no benefit of the doubt.

        Args:
            texts: Valid UTF-8, of shape [batch].
        """
        folded = self.fold(texts)
        foreign, _ = self._evidence(texts, folded)
        _, _, other_script = _scripts(folded)
        return ~other_script & (foreign <= 0)

    def _screen(self, essays: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        # A character has four bytes at most, so this bounds the work and keeps the verdict.
        texts = repair(tf.strings.substr(essays, 0, 4 * MAX_ESSAY_CHARACTERS + 4))
        too_long = tf.strings.length(texts, unit="UTF8_CHAR") > MAX_ESSAY_CHARACTERS
        texts = self.decode_entities(tf.where(too_long, "", texts))
        for pattern in REASONING:
            texts = tf.strings.regex_replace(texts, pattern, "")
        # How a program saved line ends and blanks must not move a score.
        texts = tf.strings.regex_replace(texts, r"\r\n?", "\n")
        texts = tf.strings.strip(tf.strings.regex_replace(texts, r"[\p{Zs}\x{FEFF}\x00]", " "))
        return texts, tf.where(too_long, TOO_LONG, self._status(texts))

    def _status(self, texts: tf.Tensor) -> tf.Tensor:
        prose = tf.strings.regex_replace(texts, _ADDRESS, " ")
        folded = self.fold(prose)
        letters, latin, other_script = _scripts(folded)
        foreign, mashing = self._evidence(prose, folded)

        status = tf.fill(tf.shape(texts), SCORED)
        if self.english_only:
            status = tf.where(other_script | (foreign > _FOREIGN_EVIDENCE), NOT_ENGLISH, status)
        non_answer = is_placeholder(texts, folded)
        if self.non_answers:
            mashed = mashing > _MASHING_EVIDENCE
            non_answer |= self.declines(folded) | (mashed & (latin == letters))
        status = tf.where(is_outcry(folded), SCORED, tf.where(non_answer, NON_ANSWER, status))
        return tf.where(letters == 0, NO_WORDS, status)

    def _evidence(self, prose: tf.Tensor, folded: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """For each text: its likeliest other language against English, and mashing against all."""
        names = self.fold(rewrite_pieces(prose, _NAMES, _names_only))
        words, segment_ids = distinct_words(tf.concat([folded, names], axis=0))
        vocabulary, which = tf.unique(words)
        costs = self.word_costs(vocabulary)
        english, foreign = costs[:, ENGLISH, None], costs[:, FIRST_FOREIGN:]
        any_language = tf.reduce_min(tf.concat([english, foreign], axis=1), axis=1, keepdims=True)
        ratios = tf.concat([any_language - costs[:, MASHING, None], english - foreign], axis=1)
        ratios = tf.clip_by_value(ratios, -_MOST_FROM_A_WORD, _MOST_FROM_A_WORD)
        sums = tf.math.unsorted_segment_sum(
            tf.gather(ratios, which), segment_ids, 2 * tf.size(folded)
        )
        of_all, of_names = tf.split(sums, 2)
        discounted = of_all - (1 - _WEIGHT_OF_NAMES) * of_names
        return tf.reduce_max(discounted[:, 1:], axis=1), of_all[:, 0]

    def get_config(self) -> dict[str, object]:
        options = {"english_only": self.english_only, "non_answers": self.non_answers}
        return super().get_config() | options
