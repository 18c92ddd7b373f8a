"""RoBERTa's byte-level BPE, from TensorFlow's core ops alone."""

from typing import Any

import keras
import tensorflow as tf

from wassa_tf.encoder.tokenizers.subwords import SubwordTokenizer, row_splits
from wassa_tf.text.splitting import SPACE, split_around
from wassa_tf.text.tables import lookup_table

# RE2 has no look-ahead. Splitting first at each run's last blank does the reference's `\s+(?!\S)`.
_CHUNK = rf"[{SPACE}]?[^{SPACE}]+"
_WORD = rf"'s|'t|'re|'ve|'m|'ll|'d| ?\pL+| ?\pN+| ?[^{SPACE}\pL\pN]+|[{SPACE}]+"

# Merging takes time quadratic in a word's length, so longer runs are merged piece by piece.
LONGEST_WORD_BYTES = 512
_NO_MERGE = 2**30


def byte_symbols() -> list[str]:
    """The printable character that stands for each byte in the vocabulary."""
    printable = {*range(33, 127), *range(161, 173), *range(174, 256)}
    substitutes = iter(range(256, 512))
    return [chr(byte if byte in printable else next(substitutes)) for byte in range(256)]


def _row_of_each(splits: tf.Tensor) -> tf.Tensor:
    return tf.searchsorted(splits[1:], tf.range(splits[-1]), side="right")


def _splits(lengths: tf.Tensor) -> tf.Tensor:
    return tf.concat([[0], tf.cumsum(lengths)], axis=0)


@keras.saving.register_keras_serializable("wassa_tf")
class Tokenizer(SubwordTokenizer):
    """Byte-level BPE, from `vocab.json` and `merges.txt` or from `tokenizer.json`."""

    required_steps = frozenset({"ByteLevel"})

    def _load(self, model: dict[str, Any], steps: dict[str, dict[str, Any]]) -> dict[str, int]:
        self.add_prefix_space = steps["ByteLevel"].get("add_prefix_space", False)
        vocabulary = model["vocab"]
        merges = [pair.split(" ") if isinstance(pair, str) else pair for pair in model["merges"]]
        self.size = size = max(vocabulary.values()) + 1
        pairs = (vocabulary[left] * size + vocabulary[right] for left, right in merges)
        self.ranks = lookup_table({p: rank for rank, p in enumerate(pairs)}, _NO_MERGE, tf.int64)
        self.merged_ids = tf.constant([vocabulary[left + right] for left, right in merges])
        self.byte_ids = tf.constant([vocabulary[symbol] for symbol in byte_symbols()])
        return vocabulary

    def _split(self, texts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        if self.add_prefix_space:
            texts = tf.strings.regex_replace(texts, "^[^ ]", r" \0")
        return split_around(texts, _CHUNK)

    def _encode(self, chunks: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        words, segment_ids = split_around(chunks, _WORD)
        ids, word_splits = self._encode_words(words)
        return ids, tf.gather(word_splits, row_splits(segment_ids, tf.size(chunks)))

    def _encode_words(self, words: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        splits = _splits(tf.strings.length(words))
        raw = tf.cast(tf.io.decode_raw(tf.strings.reduce_join(words), tf.uint8), tf.int32)
        word = _row_of_each(splits)
        offset = tf.range(tf.size(raw)) - tf.gather(splits, word)
        piece = tf.cumsum(tf.cast(offset % LONGEST_WORD_BYTES == 0, tf.int32))

        ids, piece, word, _ = tf.while_loop(
            lambda ids, piece, word, merged_any: merged_any,
            lambda ids, piece, word, _: self._merge_once(ids, piece, word),
            (tf.gather(self.byte_ids, raw), piece, word, tf.size(raw) > 0),
            shape_invariants=(*[tf.TensorShape([None])] * 3, tf.TensorShape([])),
        )
        return ids, row_splits(word, tf.size(words))

    def _merge_once(
        self, ids: tf.Tensor, piece: tf.Tensor, word: tf.Tensor
    ) -> tuple[tf.Tensor, ...]:
        """Merge the best-ranked pair of every piece at once, wherever it occurs there."""
        wide = tf.cast(ids, tf.int64)
        rank = self.ranks.lookup(wide[:-1] * self.size + wide[1:])
        rank = tf.concat([tf.where(piece[:-1] == piece[1:], rank, _NO_MERGE), [_NO_MERGE]], 0)
        best = (rank == tf.gather(tf.math.segment_min(rank, piece), piece)) & (rank < _NO_MERGE)

        # In "aaa" the two best pairs overlap. The left one wins, then every second one.
        place = tf.range(tf.size(ids))
        run = tf.cumsum(tf.cast(~best, tf.int32), exclusive=True)
        merge = best & ((place - tf.gather(tf.math.segment_min(place, run), run)) % 2 == 0)

        ids = tf.where(merge, tf.gather(self.merged_ids, tf.where(merge, rank, 0)), ids)
        kept = tf.where(tf.concat([[True], ~merge[:-1]], 0))[:, 0]
        return *(tf.gather(column, kept) for column in (ids, piece, word)), tf.reduce_any(merge)
