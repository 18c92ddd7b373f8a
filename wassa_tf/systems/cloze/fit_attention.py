"""Training a cloze head's attention, all its members at once, on cached states."""

import keras
import numpy as np
import pandas as pd
import tensorflow as tf

from wassa_tf.encoder.cache import Batch, rows_of
from wassa_tf.encoder.roberta import States
from wassa_tf.systems.cloze.attention import MEMBERS, Attention
from wassa_tf.systems.cloze.head import ClozeHead
from wassa_tf.systems.cloze.moments import moments
from wassa_tf.systems.job import Job, windows_of
from wassa_tf.tasks import Score, Task

_BATCH_SIZE = 32
_STEPS, _EPOCHS = 250, (4, 16)  # a small file takes more epochs to come near that many steps
_LEARNING_RATE = 3e-3
_ADAPTING_RATE = 1e-3  # at the full rate, a small file makes it forget the rare classes
# How far a step moves the tokens' weights, and their logits. The former need the larger steps.
_WEIGHT_GAIN, _LOGIT_GAIN = 1.2, 0.3
_AT_WIDTH = 768  # Adam moves every weight alike, so a step's effect grows with the encoder's width
_ROWS_STEP = 256  # oneDNN keeps a kernel for each shape that it meets
_WINDOWS_SCALED = 64  # thousands of tokens, which are enough for a mean and a deviation


def fit_attention(
    job: Job,
    head: ClozeHead,
    task: Task,
    essays: pd.DataFrame,
    weights: np.ndarray,
    folds: np.ndarray,
) -> np.ndarray:
    """Returns each essay's logits from the member that left its fold out. Fold -1 teaches all."""
    attention, random = head.attention[task.name], np.random.default_rng(job.seed)
    windows = windows_of(essays, head.recipe.reading)
    rows, segment_ids = rows_of(windows), windows.segment_ids.numpy()

    def read(batch: np.ndarray) -> Batch:
        return job.encoders.batch(head.checkpoint, attention, [rows[index] for index in batch])

    # Each window of a long essay has the essay's label, and a share of its weight.
    learns = folds[:, None] != np.arange(MEMBERS) % (folds.max() + 1)
    # An essay of a lightly weighted study is in only some epochs, and there it weighs fully.
    chances = np.minimum(essays["weight"].to_numpy(), 1)
    each = weights / chances / np.bincount(segment_ids)
    shares, chances = (learns * each[:, None]).astype(np.float32)[segment_ids], chances[segment_ids]
    targets = task.targets(essays[task.taught])[segment_ids]

    steps = int(np.ceil(chances.sum() / _BATCH_SIZE))
    epochs = int(np.clip(_STEPS // steps, *_EPOCHS))
    *_, sample = read(random.permutation(len(rows))[:_WINDOWS_SCALED])
    start = None
    if isinstance(job.start, ClozeHead) and job.start.has_learnt(task):
        start = job.start.attention.get(task.name)
    rate = _LEARNING_RATE if start is None else _ADAPTING_RATE
    learner = _Learner(attention, task, sample, rate, steps * epochs)
    if start is not None:
        attention.set_weights(start.get_weights())
    else:  # or a member's heads would all stay alike
        learner.change[..., 0].assign(random.normal(0, 0.01, learner.change.shape[:-1]))
        if isinstance(task, Score):  # or the first epochs would go on learning the mean
            learner.shift[..., 1].assign(np.full(learner.shift.shape[:-1], targets.mean()))
    for _ in range(epochs):
        drawn = np.flatnonzero(random.random(len(rows)) < chances)
        for batch in np.array_split(random.permutation(drawn), min(steps, len(drawn))):
            learner.step(*read(batch), targets[batch], shares[batch])
    attention.set_weights(learner.weights())

    held_out, tested = np.zeros((len(essays), task.units)), np.flatnonzero(folds[segment_ids] >= 0)
    for batch in np.array_split(tested, -(-len(tested) // (4 * _BATCH_SIZE))):
        states = _resumed(attention, *read(batch))
        logits = attention.of_members(states, attention.kernel, attention.bias).numpy()
        np.add.at(
            held_out, segment_ids[batch], logits[np.arange(len(batch)), folds[segment_ids[batch]]]
        )
    return held_out / np.bincount(segment_ids)[:, None]


def _resumed(attention: Attention, ids: tf.Tensor, lengths: tf.Tensor, states: tf.Tensor) -> States:
    states = tf.pad(states, [[0, -tf.shape(states)[0] % _ROWS_STEP], [0, 0]])
    return States.resumed(ids, lengths, attention.depth, states, training=True)


class _Learner:
    """A change to the attention's weights, in the units of standardised states.

    A few of RoBERTa's dimensions dwarf the rest, and would otherwise take every step.
    """

    def __init__(
        self, attention: Attention, task: Task, sample: np.ndarray, rate: float, steps: int
    ) -> None:
        self.attention, self.task = attention, task
        mean, deviation = moments(sample.astype(np.float32))
        width = sample.shape[1]
        gains = np.array([_WEIGHT_GAIN] + [_LOGIT_GAIN] * attention.size) * _AT_WIDTH / width
        self.scale = tf.constant(gains / deviation[:, None, None, None], tf.float32)
        self.mean = tf.constant(mean, tf.float32)
        self.change = tf.Variable(tf.zeros(attention.kernel.shape))
        self.shift = tf.Variable(tf.zeros(attention.bias.shape))

        falling = keras.optimizers.schedules.PolynomialDecay(rate, steps, 0.0)
        self.optimizer = keras.optimizers.Adam(falling)
        self.optimizer.build([self.change, self.shift])
        signature = [
            *[tf.TensorSpec([None], tf.int32)] * 2,
            tf.TensorSpec([None, width], sample.dtype),
            tf.TensorSpec([None, task.units]),
            tf.TensorSpec([None, MEMBERS]),
        ]
        self.step = tf.function(self._step, input_signature=signature, autograph=False)

    def weights(self) -> list[tf.Tensor]:
        change = self.change * self.scale
        shift = self.shift - tf.tensordot(self.mean, change, 1)
        return [self.attention.kernel + change, self.attention.bias + shift]

    def _step(
        self,
        ids: tf.Tensor,
        lengths: tf.Tensor,
        states: tf.Tensor,
        targets: tf.Tensor,
        shares: tf.Tensor,
    ) -> None:
        batch = _resumed(self.attention, ids, lengths, states)
        with tf.GradientTape() as tape:
            logits = self.attention.of_members(batch, *self.weights())
            logits = tf.reshape(logits, [-1, self.task.units])  # each window's members in turn
            losses = self.task.loss(tf.repeat(targets, MEMBERS, axis=0), logits)
            loss = tf.reduce_mean(tf.reshape(shares, [-1]) * losses)
        self.optimizer.apply(tape.gradient(loss, [self.change, self.shift]))
