"""From screened essays to features, the same way for training, prediction and export."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import keras
import tensorflow as tf

from wassa_tf.encoder.checkpoint import Checkpoint
from wassa_tf.encoder.configs import PreprocessorConfig
from wassa_tf.encoder.live import Encoders
from wassa_tf.encoder.pooling import Pool
from wassa_tf.encoder.roberta import shared_tokenizer
from wassa_tf.encoder.windows import Windows, make_pair_windows, make_windows
from wassa_tf.schema import CONTEXT_TURNS
from wassa_tf.systems.writer_sentences import writer_sentences
from wassa_tf.text.blinding import Blinder
from wassa_tf.text.cleaning import Cleaner
from wassa_tf.text.markdown import without_markdown
from wassa_tf.text.typography import with_plain_punctuation

shared_blinder = functools.cache(Blinder)


class EarlierTurns(NamedTuple):
    features: tf.Tensor  # of the first pool: [essays, CONTEXT_TURNS, size]
    given: tf.Tensor  # [essays, CONTEXT_TURNS], False where there is no such turn


class Encoded(NamedTuple):
    text: tf.Tensor  # as the encoder saw it: cleaned, if the system cleans
    features: list[tf.Tensor]  # for each pool, [essays, size]
    was_cut: tf.Tensor
    lengths: tf.Tensor  # of the texts, in tokens
    has_message: tf.Tensor  # whether each was read together with the message that it answers
    context: EarlierTurns | None = None


class Preprocessor(keras.layers.Layer):
    def __init__(self, reading: PreprocessorConfig, checkpoint: Checkpoint) -> None:
        super().__init__()
        self.reading, self.checkpoint = reading, checkpoint
        self.tokenizer = shared_tokenizer(checkpoint.folder, checkpoint.revision)
        self.cleaner = Cleaner() if reading.clean else None
        if reading.blind:
            self.cleaner = shared_blinder(reading.english_only)
        self.cloze_ids = None
        if reading.cloze:
            pieces = self.tokenizer(tf.constant(reading.cloze.split("<mask>"))).to_list()
            ids = [id for piece in pieces for id in (*piece, self.tokenizer.mask_id)]
            self.cloze_ids = tf.constant(ids[:-1])
        self.built = True

    def windows(
        self, texts: tf.Tensor, writer: tf.Tensor, messages: tf.Tensor | None = None
    ) -> tuple[tf.Tensor, Windows]:
        """The cleaned `texts`, and their token ids. `messages` holds the one that each answers."""
        texts, suffixes = self._cleaned(texts), None
        tokens, layout = self.tokenizer(texts), (self.reading.max_tokens, self.reading.long_text)
        if self.reading.with_message:
            before = self.tokenizer(self._cleaned(_or_blank(messages, texts)))
            return texts, make_pair_windows(self.tokenizer, before, tokens, *layout)
        if self.reading.writer_sentences:
            suffixes = self.tokenizer(writer_sentences(writer))
        elif self.cloze_ids is not None:
            count, length = tf.size(texts), tf.size(self.cloze_ids)
            suffixes = tf.RaggedTensor.from_row_splits(
                tf.tile(self.cloze_ids, [count]), tf.range(count + 1) * length, validate=False
            )
        return texts, make_windows(self.tokenizer, tokens, *layout, suffixes)

    def _cleaned(self, texts: tf.Tensor) -> tf.Tensor:
        texts = without_markdown(texts) if self.reading.strip_markdown else texts
        texts = with_plain_punctuation(texts) if self.reading.plain_punctuation else texts
        return texts if self.cleaner is None else self.cleaner(texts)

    def read(
        self,
        texts: tf.Tensor,
        writer: tf.Tensor,
        encoders: Encoders,
        pools: Sequence[Pool],
        messages: tf.Tensor | None = None,
    ) -> Encoded:
        """Identical essays are encoded once. An essay's windows are averaged."""
        messages = _or_blank(messages, texts)
        keys = texts + writer_sentences(writer) if self.reading.writer_sentences else texts
        if self.reading.with_message:
            keys = messages + "\x00" + keys  # the screen leaves no NUL in a text
        distinct, which = tf.unique(keys)
        first = tf.math.unsorted_segment_min(tf.range(tf.size(keys)), which, tf.size(distinct))
        text, windows = self.windows(*(tf.gather(x, first) for x in (texts, writer, messages)))
        features = [
            tf.gather(tf.math.segment_mean(encoded, windows.segment_ids), which)
            for encoded in encoders.encode(self.checkpoint, pools, windows)
        ]
        text, was_cut, lengths = (
            tf.gather(values, which) for values in (text, windows.was_cut, windows.text_lengths)
        )
        return Encoded(text, features, was_cut, lengths, messages != "")

    def read_with_context(
        self,
        texts: tf.Tensor,
        writer: tf.Tensor,
        context: tf.Tensor,
        encoders: Encoders,
        pools: Sequence[Pool],
    ) -> Encoded:
        """`read`, with the earlier turns in `context`, [essays, CONTEXT_TURNS].

        A reply and the turn before it share a window. A model of format 3 instead encodes each
        turn alone, so that one which is also among `texts` costs nothing more.
        """
        if self.reading.with_message:
            return self.read(texts, writer, encoders, pools, context[:, 0])
        count = tf.size(texts)
        earlier = ends_of(tf.reshape(context, [-1]), self.reading.context_characters)
        given = earlier != ""
        # The text itself stands in for a turn that is not there, and is then masked.
        earlier = tf.where(given, earlier, tf.repeat(texts, CONTEXT_TURNS))
        writers = tf.concat([writer, tf.repeat(writer, CONTEXT_TURNS, axis=0)], axis=0)
        both = self.read(tf.concat([texts, earlier], axis=0), writers, encoders, pools)
        turns = EarlierTurns(
            tf.reshape(both.features[0][count:], [-1, CONTEXT_TURNS, pools[0].size]),
            tf.reshape(given, [-1, CONTEXT_TURNS]),
        )
        own = [features[:count] for features in both.features]
        text, was_cut, lengths = both.text[:count], both.was_cut[:count], both.lengths[:count]
        return Encoded(text, own, was_cut, lengths, turns.given[:, 0], turns)


def ends_of(texts: tf.Tensor, characters: int) -> tf.Tensor:
    """The last so many `characters` of each of `texts`."""
    lengths = tf.strings.length(texts, unit="UTF8_CHAR")
    starts = tf.maximum(lengths - characters, 0)
    return tf.strings.substr(texts, starts, lengths - starts, unit="UTF8_CHAR")


def _or_blank(messages: tf.Tensor | None, texts: tf.Tensor) -> tf.Tensor:
    return tf.zeros_like(texts) if messages is None else messages


def preprocessor_for(reading: PreprocessorConfig) -> Preprocessor:
    return _shared_preprocessor(reading, reading.checkpoint())


_shared_preprocessor = functools.cache(Preprocessor)
