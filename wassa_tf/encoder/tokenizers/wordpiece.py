"""BERT's WordPiece, from TensorFlow's core ops alone."""

import unicodedata
from typing import Any

import keras
import tensorflow as tf

from wassa_tf.encoder.tokenizers.subwords import SubwordTokenizer, row_splits
from wassa_tf.text.splitting import SPACE, split_around
from wassa_tf.text.tables import lookup_table
from wassa_tf.text.unicode import character_table, replace_characters

_CONTROL = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x{9F}\p{Cf}\p{Co}\x{FFFD}]"
_PUNCTUATION = r"[:punct:]\pP"  # the first is ASCII's, which takes in symbols such as $ and +
_IDEOGRAPHS = (
    r"\x{3400}-\x{4DBF}\x{4E00}-\x{9FFF}\x{F900}-\x{FAFF}\x{20000}-\x{2A6DF}\x{2A700}-\x{2B81F}"
    r"\x{2B920}-\x{2CEAF}\x{2F800}-\x{2FA1F}"
)
# In place of an id: no piece starts at this byte, or one must and the vocabulary has none.
_NO_START, _NO_PIECE = -1, -2


@keras.saving.register_keras_serializable("wassa_tf")
class WordPieceTokenizer(SubwordTokenizer):
    required_steps = frozenset({"BertNormalizer", "BertPreTokenizer"})

    def _load(self, model: dict[str, Any], steps: dict[str, dict[str, Any]]) -> dict[str, int]:
        settings = steps["BertNormalizer"]
        self.clean, self.lowercase = settings.get("clean_text", True), settings["lowercase"]
        strip_accents = settings["strip_accents"]
        self.strip_accents = self.lowercase if strip_accents is None else strip_accents
        self.alone = _PUNCTUATION + _IDEOGRAPHS * settings["handle_chinese_chars"]
        self.characters = character_table(self._normalize)

        vocabulary = model["vocab"]
        self.ids = lookup_table(vocabulary, _NO_PIECE)
        self.unknown_id = vocabulary[model.get("unk_token", "[UNK]")]
        self.continuation = model.get("continuing_subword_prefix", "##")
        self.longest_word = model.get("max_input_chars_per_word", 100)
        self.longest_piece_bytes = max(len(piece.encode()) for piece in vocabulary)
        return vocabulary

    def _normalize(self, text: str) -> str:
        text = unicodedata.normalize("NFD", text) if self.strip_accents else text
        return text.lower() if self.lowercase else text

    def _split(self, texts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        if self.clean:
            texts = tf.strings.regex_replace(texts, _CONTROL, "")
        texts = replace_characters(texts, self.characters)
        if self.lowercase:
            texts = tf.strings.lower(texts)  # ASCII, which the table leaves alone
        if self.strip_accents:
            texts = tf.strings.regex_replace(texts, r"\p{Mn}", "")
        return split_around(texts, f"[{self.alone}]", drop=f"[{SPACE}]+")

    def _encode(self, chunks: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Each round takes the longest piece off the front of every word that has bytes left."""
        too_long = tf.strings.length(chunks, unit="UTF8_CHAR") > self.longest_word
        words = tf.where(too_long, b"\xff", chunks)  # a byte that no vocabulary has
        lengths = tf.strings.length(words)
        ends = tf.cumsum(lengths)  # of each word, if they were all written end to end

        def take_piece(
            ids: tf.Tensor, rests: tf.Tensor, ends: tf.Tensor, prefix: tf.Tensor
        ) -> tuple[tf.Tensor, ...]:
            left = tf.strings.length(rests)
            found, taken = self._longest_pieces(rests, prefix)
            ids = tf.tensor_scatter_nd_update(ids, (ends - left)[:, None], found)
            going_on = tf.where((found != _NO_PIECE) & (taken < left))[:, 0]
            rests = tf.gather(tf.strings.substr(rests, taken, left), going_on)
            return ids, rests, tf.gather(ends, going_on), tf.constant(self.continuation)

        ids, *_ = tf.while_loop(  # for each byte, the id of the piece that starts there
            lambda ids, rests, ends, prefix: tf.size(rests) > 0,
            take_piece,
            (tf.fill([tf.reduce_sum(lengths)], _NO_START), words, ends, tf.constant("")),
            shape_invariants=(*[tf.TensorShape([None])] * 3, tf.TensorShape([])),
        )

        # If any part of a word is unknown, the whole word is one unknown token.
        places = tf.range(tf.size(ids))
        word = tf.searchsorted(ends, places, side="right")
        unknown = tf.where(places == tf.gather(ends - lengths, word), self.unknown_id, _NO_START)
        ids = tf.where(tf.gather(tf.math.segment_min(ids, word), word) == _NO_PIECE, unknown, ids)
        starts = tf.where(ids != _NO_START)[:, 0]
        return tf.gather(ids, starts), row_splits(tf.gather(word, starts), tf.size(words))

    def _longest_pieces(self, words: tf.Tensor, prefix: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The id and the bytes of the longest piece that each word starts with."""
        most = tf.minimum(tf.strings.length(words), self.longest_piece_bytes)
        splits, sizes = tf.raw_ops.RaggedRange(
            starts=1, limits=most + 1, deltas=1, Tsplits=tf.int32
        )
        tries = tf.range(tf.size(sizes))
        word = tf.searchsorted(splits[1:], tries, side="right")
        # A try that ends inside a character is not UTF-8, so it matches nothing.
        pieces = tf.strings.substr(tf.gather(words, word), tf.zeros_like(sizes), sizes)
        ids = self.ids.lookup(prefix + pieces)
        best = tf.math.segment_max(tf.where((ids != _NO_PIECE) | (sizes == 1), tries, 0), word)
        return tf.gather(ids, best), tf.gather(sizes, best)
