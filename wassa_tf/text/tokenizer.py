"""RoBERTa's byte-level BPE, from TensorFlow's core ops alone."""

import json
from pathlib import Path

import keras
import tensorflow as tf

from wassa_tf.text.splitting import split_around
from wassa_tf.text.tables import lookup_table

_SPACE = r"\t-\r\x{85}\p{Z}"  # RE2's \s is ASCII only
# RE2 has no look-ahead. Splitting first at each run's last blank does the reference's `\s+(?!\S)`.
_CHUNK = rf"[{_SPACE}]?[^{_SPACE}]+"
_WORD = rf"'s|'t|'re|'ve|'m|'ll|'d| ?\pL+| ?\pN+| ?[^{_SPACE}\pL\pN]+|[{_SPACE}]+"

# Merging takes time quadratic in a word's length, so longer runs are merged piece by piece.
LONGEST_WORD_BYTES = 512
_NO_MERGE = 2**30


def byte_symbols() -> list[str]:
    """The printable character that stands for each byte in the vocabulary."""
    printable = {*range(33, 127), *range(161, 173), *range(174, 256)}
    substitutes = iter(range(256, 512))
    return [chr(byte if byte in printable else next(substitutes)) for byte in range(256)]


def _split(texts: tf.Tensor, pattern: str) -> tuple[tf.Tensor, tf.Tensor]:
    pieces, owners = split_around(texts, pattern)
    return pieces, tf.searchsorted(owners, tf.range(tf.size(texts) + 1))


def _row_of_each(splits: tf.Tensor) -> tf.Tensor:
    return tf.searchsorted(splits[1:], tf.range(splits[-1]), side="right")


def _splits(lengths: tf.Tensor) -> tf.Tensor:
    return tf.concat([[0], tf.cumsum(lengths)], axis=0)


@keras.saving.register_keras_serializable("wassa_tf")
class Tokenizer(keras.layers.Layer):
    """Strings of shape [batch] to ragged token ids. A typed `<mask>` is ordinary text."""

    def __init__(self, folder: str | Path, **kwargs: object) -> None:
        super().__init__(**kwargs)
        self.folder = Path(folder)
        vocabulary = json.loads((self.folder / "vocab.json").read_bytes())
        lines = (self.folder / "merges.txt").read_text("utf-8").split("\n")
        merges = [line.split(" ") for line in lines if line and not line.startswith("#version")]
        self.start_id, self.end_id, self.pad_id, self.mask_id = (
            vocabulary[token] for token in ("<s>", "</s>", "<pad>", "<mask>")
        )
        self.size = size = max(vocabulary.values()) + 1
        pairs = (vocabulary[left] * size + vocabulary[right] for left, right in merges)
        self.ranks = lookup_table({p: rank for rank, p in enumerate(pairs)}, _NO_MERGE, tf.int64)
        self.merged_ids = tf.constant([vocabulary[left + right] for left, right in merges])
        self.byte_ids = tf.constant([vocabulary[symbol] for symbol in byte_symbols()])
        # Traced once, for every graph and every eager call that uses it.
        signature = [tf.TensorSpec([None], tf.string)]
        self._traced = tf.function(self._tokenize, signature, autograph=False)

    def call(self, texts: tf.Tensor) -> tf.RaggedTensor:
        return self._traced(texts)

    def _tokenize(self, texts: tf.Tensor) -> tf.RaggedTensor:
        chunks, chunk_splits = _split(texts, _CHUNK)
        distinct, which = tf.unique(chunks)
        words, word_splits = _split(distinct, _WORD)
        ids, id_splits = self._encode_words(words)
        id_splits = tf.gather(id_splits, word_splits)

        starts, ends = tf.gather(id_splits, which), tf.gather(id_splits, which + 1)
        places = tf.raw_ops.RaggedRange(starts=starts, limits=ends, deltas=1, Tsplits=tf.int32)
        text_splits = tf.gather(places.rt_nested_splits, chunk_splits)
        values = tf.gather(ids, places.rt_dense_values)
        return tf.RaggedTensor.from_row_splits(values, text_splits, validate=False)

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
        return ids, tf.searchsorted(word, tf.range(tf.size(words) + 1))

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

    def compute_output_spec(self, texts: keras.KerasTensor) -> keras.KerasTensor:
        return keras.KerasTensor((texts.shape[0], None), "int32", ragged=True)

    def get_config(self) -> dict[str, object]:
        return super().get_config() | {"folder": str(self.folder)}
