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
from wassa_tf.encoder.windows import Windows, make_windows
from wassa_tf.schema import CONTEXT_CHARACTERS, CONTEXT_TURNS
from wassa_tf.systems.writer_sentences import writer_sentences
from wassa_tf.text.blinding import Blinder
from wassa_tf.text.cleaning import Cleaner

shared_blinder = functools.cache(Blinder)


class EarlierTurns(NamedTuple):
    features: tf.Tensor  # of the first pool: [essays, CONTEXT_TURNS, size]
    given: tf.Tensor  # [essays, CONTEXT_TURNS], False where there is no such turn


class Encoded(NamedTuple):
    text: tf.Tensor  # as the encoder saw it: cleaned, if the system cleans
    features: list[tf.Tensor]  # for each pool, [essays, size]
    was_cut: tf.Tensor
    lengths: tf.Tensor  # of the texts, in tokens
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

    def windows(self, texts: tf.Tensor, writer: tf.Tensor) -> tuple[tf.Tensor, Windows]:
        texts = texts if self.cleaner is None else self.cleaner(texts)
        suffixes = None
        if self.reading.writer_sentences:
            suffixes = self.tokenizer(writer_sentences(writer))
        elif self.cloze_ids is not None:
            count, length = tf.size(texts), tf.size(self.cloze_ids)
            suffixes = tf.RaggedTensor.from_row_splits(
                tf.tile(self.cloze_ids, [count]), tf.range(count + 1) * length, validate=False
            )
        tokens, long_text = self.tokenizer(texts), self.reading.long_text
        return texts, make_windows(
            self.tokenizer, tokens, self.reading.max_tokens, long_text, suffixes
        )

    def read(
        self, texts: tf.Tensor, writer: tf.Tensor, encoders: Encoders, pools: Sequence[Pool]
    ) -> Encoded:
        """Identical essays are encoded once. An essay's windows are averaged."""
        keys = texts + writer_sentences(writer) if self.reading.writer_sentences else texts
        distinct, which = tf.unique(keys)
        first = tf.math.unsorted_segment_min(tf.range(tf.size(keys)), which, tf.size(distinct))
        text, windows = self.windows(tf.gather(texts, first), tf.gather(writer, first))
        features = [
            tf.gather(tf.math.segment_mean(encoded, windows.segment_ids), which)
            for encoded in encoders.encode(self.checkpoint, pools, windows)
        ]
        text, was_cut, lengths = (
            tf.gather(values, which) for values in (text, windows.was_cut, windows.text_lengths)
        )
        return Encoded(text, features, was_cut, lengths)

    def read_with_context(
        self,
        texts: tf.Tensor,
        writer: tf.Tensor,
        context: tf.Tensor,
        encoders: Encoders,
        pools: Sequence[Pool],
    ) -> Encoded:
        """`read`, and the end of each earlier turn in `context`, [essays, CONTEXT_TURNS].

        Each turn is encoded alone, so one that is also among `texts` costs nothing more.
        """
        count, earlier = tf.size(texts), tf.reshape(context, [-1])
        excess = tf.strings.length(earlier, unit="UTF8_CHAR") - CONTEXT_CHARACTERS
        lengths = tf.fill(tf.shape(earlier), CONTEXT_CHARACTERS)
        earlier = tf.strings.substr(earlier, tf.maximum(excess, 0), lengths, unit="UTF8_CHAR")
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
        return Encoded(both.text[:count], own, both.was_cut[:count], both.lengths[:count], turns)


def preprocessor_for(reading: PreprocessorConfig) -> Preprocessor:
    return _shared_preprocessor(reading, reading.checkpoint())


_shared_preprocessor = functools.cache(Preprocessor)
