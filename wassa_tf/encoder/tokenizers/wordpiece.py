"""BERT's WordPiece: normalised and split with core ops, and looked up by tensorflow-text."""

import unicodedata
from typing import Any

import keras
import tensorflow as tf
import tensorflow_text as tf_text

from wassa_tf.encoder.tokenizers.subwords import SubwordTokenizer
from wassa_tf.text.splitting import SPACE, split_around
from wassa_tf.text.tables import lookup_table
from wassa_tf.text.unicode import character_table, replace_characters

_CONTROL = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x{9F}\p{Cf}\p{Co}\x{FFFD}]"
_PUNCTUATION = r"[:punct:]\pP"  # the first is ASCII's, which takes in symbols such as $ and +
_IDEOGRAPHS = (
    r"\x{3400}-\x{4DBF}\x{4E00}-\x{9FFF}\x{F900}-\x{FAFF}\x{20000}-\x{2A6DF}\x{2A700}-\x{2B81F}"
    r"\x{2B920}-\x{2CEAF}\x{2F800}-\x{2FA1F}"
)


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

        self.unknown = model.get("unk_token", "[UNK]")
        self.longest_word = model.get("max_input_chars_per_word", 100)
        self.vocabulary = lookup_table(model["vocab"], -1, value_type=tf.int64)
        self.pieces = tf_text.WordpieceTokenizer(
            self.vocabulary,
            suffix_indicator=model.get("continuing_subword_prefix", "##"),
            max_bytes_per_word=4 * self.longest_word,
            unknown_token=self.unknown,
        )
        return model["vocab"]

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
        too_long = tf.strings.length(chunks, unit="UTF8_CHAR") > self.longest_word
        ids = self.pieces.tokenize(tf.where(too_long, self.unknown, chunks))
        return ids.values, ids.row_splits
