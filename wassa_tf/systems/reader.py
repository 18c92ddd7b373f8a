"""From screened essays to features, the same way for training, prediction and export."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import keras
import tensorflow as tf

from wassa_tf.encoder.checkpoint import Checkpoint, find_checkpoint
from wassa_tf.encoder.live import Encoders
from wassa_tf.encoder.pooling import Pool
from wassa_tf.encoder.reading import Reading
from wassa_tf.encoder.roberta import shared_tokenizer
from wassa_tf.systems.tuned.iucl import writer_sentences
from wassa_tf.text.cleaning import Cleaner
from wassa_tf.text.windows import Windows, make_windows


class Read(NamedTuple):
    text: tf.Tensor  # as the encoder saw it: cleaned, if the system cleans
    features: list[tf.Tensor]  # for each pool, [essays, size]
    was_cut: tf.Tensor


class Reader(keras.layers.Layer):
    def __init__(self, reading: Reading, checkpoint: Checkpoint) -> None:
        super().__init__()
        self.reading, self.checkpoint = reading, checkpoint
        self.tokenizer = shared_tokenizer(checkpoint.folder, checkpoint.revision)
        self.cleaner = Cleaner() if reading.clean else None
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
    ) -> Read:
        """Identical essays are encoded once. An essay's windows are averaged."""
        keys = texts + writer_sentences(writer) if self.reading.writer_sentences else texts
        distinct, which = tf.unique(keys)
        first = tf.math.unsorted_segment_min(tf.range(tf.size(keys)), which, tf.size(distinct))
        text, windows = self.windows(tf.gather(texts, first), tf.gather(writer, first))
        features = [
            tf.gather(tf.math.segment_mean(encoded, windows.owners), which)
            for encoded in encoders.encode(self.checkpoint, pools, windows)
        ]
        return Read(tf.gather(text, which), features, tf.gather(windows.was_cut, which))


def reader_for(reading: Reading) -> Reader:
    return _shared_reader(reading, find_checkpoint(reading.encoder, reading.revision))


_shared_reader = functools.cache(Reader)
