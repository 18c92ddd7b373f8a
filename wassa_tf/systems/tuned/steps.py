"""One optimiser step of fine-tuning, spread over devices and over passes that fit in memory."""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
import tensorflow as tf

from wassa_tf.encoder.cache import CachedEncoders, Rows, batches_by_length
from wassa_tf.encoder.roberta import States
from wassa_tf.systems.tuned.head import TunedHead
from wassa_tf.systems.tuned.optimizer import FusedAdamW

# Padded tokens in one pass. With these, whole-model roberta-large trains within 16 GB.
TOKENS_IN_A_PASS = 3072


def all_gpus() -> tf.distribute.Strategy:
    """A strategy that the caller has entered, else one over every GPU."""
    if tf.distribute.has_strategy() or len(tf.config.list_logical_devices("GPU")) < 2:
        return tf.distribute.get_strategy()
    return tf.distribute.MirroredStrategy()


class Stepper:
    """Batches stay random, as in the papers. Only a batch's own passes are sorted by length."""

    def __init__(
        self,
        head: TunedHead,
        optimizer: FusedAdamW,
        strategy: tf.distribute.Strategy,
        encoders: CachedEncoders,
    ) -> None:
        self.head, self.optimizer = head, optimizer
        self.strategy, self.encoders = strategy, encoders

        def on_each_replica(function: object) -> tf.types.experimental.PolymorphicFunction:
            return tf.function(lambda *args: strategy.run(function, args), autograph=False)

        signature = [[self._signature()] * strategy.num_replicas_in_sync]
        self._gradients = tf.function(self._deal, input_signature=signature, autograph=False)
        self._add = on_each_replica(lambda a, b: tf.nest.map_structure(tf.add, a, b))
        self._apply = on_each_replica(optimizer.apply)

    def step(self, rows: Rows, targets: np.ndarray) -> float:
        """Train on one batch, and return its mean loss."""
        replicas = self.strategy.num_replicas_in_sync
        fair_share = -(-len(rows) // replicas) * max(map(len, rows))
        passes = iter(batches_by_length(rows, min(TOKENS_IN_A_PASS, fair_share)))
        total = None
        for round_ in zip_longest(*[passes] * replicas):
            shares = [self._share(rows, targets, chosen) for chosen in round_]
            found = self._gradients(shares)
            total = found if total is None else self._add(total, found)
        assert total is not None
        self._apply(total[1])
        return float(self.strategy.reduce("SUM", total[0], axis=None))

    def _share(
        self, rows: Rows, targets: np.ndarray, chosen: list[int] | None
    ) -> tuple[object, ...]:
        # Every replica must take part. One that is left over repeats an essay, with no weight.
        weight, chosen = (1 / len(rows), chosen) if chosen else (0.0, [0])
        mine = [rows[index] for index in chosen]
        batch = self.encoders.batch(self.head.checkpoint, self.head.pool, mine)
        return *batch, targets[chosen], np.float32(weight)

    def _deal(self, shares: Sequence[tuple[tf.Tensor, ...]]) -> object:
        """Each replica's loss and gradients, on its own share."""
        dealt = self.strategy.experimental_distribute_values_from_function(
            lambda context: shares[context.replica_id_in_sync_group]
        )
        return self.strategy.run(self._loss_and_gradients, dealt)

    def _signature(self) -> tuple[tf.TensorSpec, ...]:
        ids = tf.TensorSpec([None], tf.int32)
        states = tf.TensorSpec([None, self.head.pool.size], self.encoders.precision)
        return ids, ids, states, tf.TensorSpec([None, self.head.linear.units]), tf.TensorSpec([])

    def _loss_and_gradients(
        self,
        ids: tf.Tensor,
        lengths: tf.Tensor,
        states: tf.Tensor,
        targets: tf.Tensor,
        weight: tf.Tensor,
    ) -> tuple[tf.Tensor, list[tf.Tensor]]:
        with tf.GradientTape() as tape:
            batch = States.resumed(ids, lengths, self.head.pool.depth, states, training=True)
            raw = self.head.linear(self.head.pool.pool(batch))
            loss = weight * tf.reduce_sum(self.head.spec.tasks[0].loss(targets, raw))
        gradients = tape.gradient(loss, self.head.trainable_weights)
        return loss, [tf.convert_to_tensor(gradient) for gradient in gradients]
