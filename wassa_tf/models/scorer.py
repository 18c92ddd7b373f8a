"""The whole model as one graph: raw strings and writers' details in, named outputs out."""

import functools
import math
from collections.abc import Mapping, Sequence

import keras
import numpy as np
import tensorflow as tf

from wassa_tf.encoder.configs import PreprocessorConfig
from wassa_tf.encoder.live import Encoders
from wassa_tf.models import notes
from wassa_tf.schema import CONTEXT_TURNS, NOTES, WITHOUT_LEXICONS, WRITER_COLUMNS, WRITER_RANGES
from wassa_tf.systems.cloze.head import ClozeHead
from wassa_tf.systems.details import writer_columns
from wassa_tf.systems.head import NO_CONTEXT, SHORT, UNFAMILIAR, Head
from wassa_tf.systems.preprocessor import ends_of, preprocessor_for
from wassa_tf.systems.pvg.head import PvgHead
from wassa_tf.systems.recipe import Recipe
from wassa_tf.systems.spec import HeadSpec
from wassa_tf.systems.tuned.head import TunedHead
from wassa_tf.text.screening import SCORED, Screen

Outputs = dict[str, tf.Tensor]
_NOTED = {"short": SHORT, "no_context": NO_CONTEXT, "unfamiliar": UNFAMILIAR}
_shared_screen = functools.cache(Screen)


def screen_for(recipes: Sequence[Recipe]) -> Screen:
    """The screen that lets through only what all of `recipes` can score."""
    readings = [recipe.reading for recipe in recipes]
    english_only = any(reading.english_only for reading in readings)
    return _shared_screen(english_only, any(reading.non_answers for reading in readings))


def screened_context(screen: Screen, context: tf.Tensor, reading: PreprocessorConfig) -> tf.Tensor:
    """What `reading` takes of `context`. A turn that `screen` would not pass counts as none."""
    # Cut before the screen, as a file's earlier turns are, so that a server gives the same score.
    texts, status = screen(ends_of(tf.reshape(context, [-1]), reading.context_characters))
    return tf.reshape(tf.where(status == SCORED, texts, ""), [-1, CONTEXT_TURNS])


def restore_head(spec: HeadSpec, arrays: Mapping[str, np.ndarray], precision: str) -> Head:
    """The head that a model folder holds as `spec` and `arrays`."""
    head: Head
    if spec.recipe.kind == "cloze":
        head = ClozeHead(spec)
    elif spec.recipe.kind == "pvg":
        head = PvgHead.from_arrays(spec, arrays)
    else:
        head = TunedHead(spec, precision)
    head.restore(arrays)
    return head


class Scorer(keras.layers.Layer):
    """`routes` lists each task's heads. A row goes to the first whose inputs it has in full."""

    def __init__(self, routes: Mapping[str, Sequence[Head]], encoders: Encoders) -> None:
        """`encoders` is a `LiveEncoders`, or in training the feature cache."""
        super().__init__(name="scorer")
        self.heads = list(dict.fromkeys(head for heads in routes.values() for head in heads))
        self.routes = [(task, [self.heads.index(h) for h in hs]) for task, hs in routes.items()]
        readings = dict.fromkeys(head.spec.recipe.reading for head in self.heads)
        self.preprocessors = [preprocessor_for(reading) for reading in readings]
        self.screen = screen_for([head.spec.recipe for head in self.heads])
        self.encoders = encoders
        self.built = True

    def traced(self) -> tf.types.experimental.PolymorphicFunction:
        """`score` as one graph, for any batch size."""
        signature = [
            tf.TensorSpec([None], tf.string),
            tf.TensorSpec([None, len(WRITER_COLUMNS)]),
            tf.TensorSpec([None, CONTEXT_TURNS], tf.string),
        ]
        return tf.function(self.score, input_signature=signature, autograph=False)

    def score(self, essays: tf.Tensor, writer: tf.Tensor, context: tf.Tensor) -> Outputs:
        """Each output, of shape [batch].

        Args:
            essays: Raw strings, [batch].
            writer: [batch, WRITER_COLUMNS], with NaN for unknown.
            context: The messages before each essay, [batch, CONTEXT_TURNS]: the latest first, and
                "" for none.
        """
        texts, status = self.screen(essays)
        scored = status == SCORED
        rows = tf.where(scored)[:, 0]
        outputs = self._score_screened(*(tf.gather(x, rows) for x in (texts, writer, context)))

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
        preprocessor = preprocessor_for(head.spec.recipe.reading)
        (features,) = preprocessor.read(texts, unknown, self.encoders, [head.pool]).features
        return tf.where((status == SCORED)[:, None], features, math.nan)

    def _score_screened(self, texts: tf.Tensor, writer: tf.Tensor, context: tf.Tensor) -> Outputs:
        missing = tf.math.is_nan(writer)
        low, high = np.array([WRITER_RANGES[name] for name in WRITER_COLUMNS], np.float32).T
        writer = tf.where((writer >= low) & (writer <= high), writer, math.nan)
        unusable = {head: _unusable(head.spec, writer) for head in self.heads}
        raw, cut_notes = {}, {}
        for preprocessor in self.preprocessors:
            heads = [
                head for head in self.heads if head.spec.recipe.reading == preprocessor.reading
            ]
            pools = [pool for head in heads for pool in head.pools]
            if any(head.spec.recipe.reads_context for head in heads):
                earlier = screened_context(self.screen, context, preprocessor.reading)
                read = preprocessor.read_with_context(texts, writer, earlier, self.encoders, pools)
            else:
                read = preprocessor.read(texts, writer, self.encoders, pools)
            cut_notes[preprocessor] = notes.cut_note(preprocessor.reading, read.was_cut)
            pooled = dict(zip(pools, read.features, strict=True))
            for head in heads:
                own = read._replace(features=[pooled[pool] for pool in head.pools])
                raw[head] = head.outputs(own, writer)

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
        for code, output in _NOTED.items():
            if flags := [of_head[output] for of_head in raw.values() if output in of_head]:
                remarks.append(notes.Note(code, tf.reduce_any(flags, axis=0), NOTES[code]))
        if columns := [name for head in self.heads for name in head.spec.recipe.writer_columns]:
            to_any_head = tf.reduce_any(list(unusable.values()), axis=0)
            remarks += notes.writer_notes(columns, missing, to_any_head & ~missing)
        return outputs | notes.as_outputs(remarks)


def _unusable(spec: HeadSpec, writer: tf.Tensor) -> tf.Tensor:
    """Of the details that a head reads, which are NaN or are codes that it never saw."""
    flags = tf.math.is_nan(writer) & [name in spec.recipe.writer_columns for name in WRITER_COLUMNS]
    for name, codes in spec.codes.items():
        seen = writer_columns(writer, [name]) == tf.constant(codes, tf.float32)
        flags |= ~tf.reduce_any(seen, axis=1, keepdims=True) & [
            name == column for column in WRITER_COLUMNS
        ]
    return flags


def _finish(spec: HeadSpec, name: str, raw: Outputs) -> Outputs:
    (task,) = (task for task in spec.tasks if task.name == name)
    outputs = task.finish(raw[name], spec.calibration[name])
    if (variant := name + WITHOUT_LEXICONS) in raw:
        outputs[variant] = task.finish(raw[variant], spec.calibration[name])[name]
    return outputs
