"""The whole model as one graph: raw strings and writers' details in, named outputs out."""

import functools
import math
from collections.abc import Mapping, Sequence

import keras
import numpy as np
import tensorflow as tf

from wassa_tf.encoder.live import Encoders, LiveEncoders
from wassa_tf.schema import WITHOUT_LEXICONS, WRITER_COLUMNS, WRITER_RANGES
from wassa_tf.systems import notes
from wassa_tf.systems.head import UNFAMILIAR, Head, writer_columns
from wassa_tf.systems.reader import reader_for
from wassa_tf.systems.spec import HeadSpec
from wassa_tf.text.screening import SCORED, Screen

Outputs = dict[str, tf.Tensor]
shared_screen = functools.cache(Screen)


def restore_head(spec: HeadSpec, arrays: Mapping[str, np.ndarray], precision: str) -> Head:
    head = spec.recipe.build(spec, arrays, precision)
    head.restore(arrays)
    return head


class Scorer(keras.layers.Layer):
    """`routes` lists each task's heads. A row goes to the first whose inputs it has in full."""

    def __init__(self, routes: Mapping[str, Sequence[Head]], encoders: Encoders | str) -> None:
        """`encoders` is a precision, or in training the feature cache."""
        super().__init__(name="scorer")
        self.heads = list(dict.fromkeys(head for heads in routes.values() for head in heads))
        self.routes = [(task, [self.heads.index(h) for h in hs]) for task, hs in routes.items()]
        readings = dict.fromkeys(head.spec.recipe.reading for head in self.heads)
        self.readers = [reader_for(reading) for reading in readings]
        self.screen = shared_screen()
        if isinstance(encoders, str):
            needs = [(head.checkpoint, pool.depth) for head in self.heads for pool in head.pools]
            encoders = LiveEncoders(needs, encoders)
        self.encoders = encoders
        self.built = True

    def traced(self) -> tf.types.experimental.PolymorphicFunction:
        """`score` as one graph, for any batch size."""
        signature = [tf.TensorSpec([None], tf.string), tf.TensorSpec([None, len(WRITER_COLUMNS)])]
        return tf.function(self.score, input_signature=signature, autograph=False)

    def score(self, essays: tf.Tensor, writer: tf.Tensor) -> Outputs:
        """`essays` is [batch] and `writer` [batch, WRITER_COLUMNS], with NaN for unknown."""
        texts, status = self.screen(essays)
        scored = status == SCORED
        rows = tf.where(scored)[:, 0]
        outputs = self._score_screened(tf.gather(texts, rows), tf.gather(writer, rows))

        # Row 0 of each padded output is the blank that unscored essays get.
        places = tf.cumsum(tf.cast(scored, tf.int32)) * tf.cast(scored, tf.int32)
        for name, values in outputs.items():
            blank = "" if values.dtype == tf.string else math.nan
            outputs[name] = tf.gather(tf.concat([[blank], values], axis=0), places)
        unscored = notes.status_outputs(status)
        return (
            outputs
            | {name: unscored[name] + outputs[name] for name in unscored}
            | {"status": status}
        )

    def embed(self, essays: tf.Tensor) -> tf.Tensor:
        """[batch, features]: what the last head reads of each text, or NaN if it gets no score."""
        texts, status = self.screen(essays)
        head, unknown = self.heads[-1], tf.fill([tf.size(texts), len(WRITER_COLUMNS)], math.nan)
        reader = reader_for(head.spec.recipe.reading)
        (features,) = reader.read(texts, unknown, self.encoders, [head.pool]).features
        return tf.where((status == SCORED)[:, None], features, math.nan)

    def _score_screened(self, texts: tf.Tensor, writer: tf.Tensor) -> Outputs:
        missing = tf.math.is_nan(writer)
        low, high = np.array([WRITER_RANGES[name] for name in WRITER_COLUMNS], np.float32).T
        writer = tf.where((writer >= low) & (writer <= high), writer, math.nan)
        unusable = {head: _unusable(head.spec, writer) for head in self.heads}
        raw, cut_notes = {}, {}
        for reader in self.readers:
            heads = [head for head in self.heads if head.spec.recipe.reading == reader.reading]
            pools = [pool for head in heads for pool in head.pools]
            read = reader.read(texts, writer, self.encoders, pools)
            cut_notes[reader] = notes.cut_note(reader.reading, read.was_cut)
            pooled = dict(zip(pools, read.features, strict=True))
            for head in heads:
                raw[head] = head.outputs([pooled[pool] for pool in head.pools], read.text, writer)

        outputs: Outputs = {}
        for task, indices in self.routes:
            *preferred, last = (self.heads[index] for index in indices)
            results = _finish(last.spec, task, raw[last])
            for head in reversed(preferred):
                incomplete = tf.reduce_any(unusable[head], axis=1)
                for name, values in _finish(head.spec, task, raw[head]).items():
                    results[name] = tf.where(incomplete, results[name], values)
            outputs |= results

        remarks = list(cut_notes.values())
        if flags := [it[UNFAMILIAR] for it in raw.values() if UNFAMILIAR in it]:
            remarks.append(notes.unfamiliar_note(flags))
        if columns := [name for head in self.heads for name in head.spec.recipe.writer_columns]:
            to_any_head = tf.reduce_any(list(unusable.values()), axis=0)
            remarks += notes.writer_notes(columns, missing, to_any_head & ~missing)
        return outputs | notes.as_outputs(remarks)


def _unusable(spec: HeadSpec, writer: tf.Tensor) -> tf.Tensor:
    """Of the details that a head reads, which are NaN or are codes that it never saw."""
    flags = tf.math.is_nan(writer) & [name in spec.recipe.writer_columns for name in WRITER_COLUMNS]
    for name, codes in spec.codes.items():
        seen = writer_columns(writer, [name]) == tf.constant(codes, tf.float32)
        flags |= ~tf.reduce_any(seen, axis=1, keepdims=True) & [name == it for it in WRITER_COLUMNS]
    return flags


def _finish(spec: HeadSpec, name: str, raw: Outputs) -> Outputs:
    (task,) = (task for task in spec.tasks if task.name == name)
    outputs = task.finish(raw[name], spec.calibration[name])
    if (variant := name + WITHOUT_LEXICONS) in raw:
        outputs[variant] = task.finish(raw[variant], spec.calibration[name])[name]
    return outputs
