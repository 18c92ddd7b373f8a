"""Turning a batch's states into one vector for each window."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import tensorflow as tf

from wassa_tf.encoder.checkpoint import Checkpoint
from wassa_tf.encoder.configs import Pooling, PreprocessorConfig
from wassa_tf.encoder.roberta import States, shared_tokenizer


class Pool(Protocol):
    @property
    def depth(self) -> int | None:
        """How many frozen layers it needs, or None if it needs no frozen encoder."""

    @property
    def size(self) -> int: ...

    def pool(self, states: States) -> tf.Tensor: ...


class TokenStates(NamedTuple):
    """Every token's state after `depth` layers, which is what the cache keeps for a learnt pool."""

    depth: int


@dataclass(frozen=True)
class FrozenPool:
    """A `Pooling` fitted to one encoder. Its repr names all that decides its output."""

    means: tuple[tuple[int, ...], ...]
    masks: tuple[tuple[int, ...], ...]
    mask_id: int
    mask_count: int
    width: int

    @classmethod
    def of(
        cls, pooling: Pooling, reading: PreprocessorConfig, checkpoint: Checkpoint
    ) -> FrozenPool:
        means, masks = (
            tuple(tuple(map(checkpoint.layer, group)) for group in groups)
            for groups in (pooling.means, pooling.masks)
        )
        tokenizer = shared_tokenizer(checkpoint.folder, checkpoint.revision)
        settings = means, masks, tokenizer.mask_id, reading.cloze.count("<mask>"), checkpoint.width
        return ReplyPool(*settings, tokenizer.end_id) if reading.with_message else cls(*settings)

    @property
    def depth(self) -> int:
        return max(map(max, self.means + self.masks))

    @property
    def lowest(self) -> int:
        return min(map(min, self.means + self.masks))

    @property
    def whole(self) -> int:
        """How many layers every token passes. Above those, only the masks go on."""
        return max(map(max, self.means))

    @property
    def size(self) -> int:
        return self.width * (len(self.means) + self.mask_count * len(self.masks))

    def pool(self, states: States) -> tf.Tensor:
        means = {n: self._mean(states, n) for n in set().union(*self.means)}
        features = [tf.add_n([means[n] for n in group]) / len(group) for group in self.means]
        if self.masks:
            rows, whole = tf.where(states.ids == self.mask_id)[:, 0], self.whole
            found = states.onward(whole, self.depth, rows)
            found |= {n: states.after(n, rows) for n in set().union(*self.masks) if n <= whole}
            shape = [-1, self.mask_count * self.width]
            at_masks = {n: tf.reshape(tf.cast(x, tf.float32), shape) for n, x in found.items()}
            features += [tf.add_n([at_masks[n] for n in g]) / len(g) for g in self.masks]
        return tf.concat(features, axis=1)

    def _mean(self, states: States, layer: int) -> tf.Tensor:
        return states.packing.mean(states.after(layer))


@dataclass(frozen=True)
class ReplyPool(FrozenPool):
    """Its means leave out the message that starts each window, however long that is.

    The reply's own tokens have attended to the message, so they hold what matters of it.
    """

    end_id: int

    def _mean(self, states: States, layer: int) -> tf.Tensor:
        packing, values = states.packing, states.after(layer)
        is_end = tf.cast(tf.gather(states.ids, packing.rows) == self.end_id, tf.int32)
        in_reply = packing.pack(tf.cumsum(is_end, axis=1, exclusive=True))[:, None] > 0
        weights = tf.cast(in_reply, values.dtype)
        return packing.mean(values * weights) / packing.mean(weights)
