"""XLM-R's SentencePiece, run by tensorflow-text on a model built from `tokenizer.json`."""

import base64
import struct
from typing import Any

import keras
import tensorflow as tf
import tensorflow_text as tf_text

from wassa_tf.encoder.tokenizers.subwords import SubwordTokenizer, unsupported
from wassa_tf.text.splitting import split_around

# From sentencepiece_model.proto: the numbers of its fields, and two types of piece.
_PIECES, _NORMALIZER_SPEC, _TEXT, _CHARACTER_MAP = 1, 3, 1, 2
_SCORE_TAG, _UNKNOWN_TYPE, _CONTROL_TYPE = b"\x15", b"\x18\x02", b"\x18\x03"
_CONTROL_TOKENS = ("<s>", "</s>", "<pad>", "<mask>")
# SentencePiece adds scores in float32, and `transformers` in float64. On this grid both sums are
# exact, so two orders of the same pieces ("!!" "!" and "!" "!!") tie, and both take the same one.
_SCORE_STEP = 2**-16


def _field(number: int, content: bytes) -> bytes:
    """A string or a nested message in protobuf's wire format: a tag, a varint length, the bytes."""
    header, length = [number << 3 | 2], len(content)
    while length >= 0x80:
        header.append(length & 0x7F | 0x80)
        length >>= 7
    return bytes([*header, length]) + content


def _model_proto(model: dict[str, Any], character_map: bytes) -> bytes:
    """Built here, since `transformers` saves no SentencePiece file and renumbers the pieces."""
    types = dict.fromkeys(_CONTROL_TOKENS, _CONTROL_TYPE)  # which no text can match
    types[model["vocab"][model["unk_id"]][0]] = _UNKNOWN_TYPE
    fields = []
    for text, score in model["vocab"]:
        packed = struct.pack("<f", round(score / _SCORE_STEP) * _SCORE_STEP)
        piece = _field(_TEXT, text.encode()) + _SCORE_TAG + packed + types.get(text, b"")
        fields.append(_field(_PIECES, piece))
    return b"".join([*fields, _field(_NORMALIZER_SPEC, _field(_CHARACTER_MAP, character_map))])


@keras.saving.register_keras_serializable("wassa_tf")
class SentencePieceTokenizer(SubwordTokenizer):
    required_steps = frozenset({"Metaspace"})
    # But for the first, these trim and join spaces, as SentencePiece does by itself.
    optional_steps = frozenset({"Precompiled", "WhitespaceSplit", "Strip", "Replace"})

    def _load(self, model: dict[str, Any], steps: dict[str, dict[str, Any]]) -> dict[str, int]:
        if model.get("byte_fallback"):
            raise unsupported(self.folder, "byte_fallback")
        if steps["Metaspace"].get("prepend_scheme") == "never":
            raise unsupported(self.folder, "no mark before a word")
        if "Replace" in steps and steps["Replace"]["pattern"] != {"Regex": " {2,}"}:
            raise unsupported(self.folder, "a Replace step of its own")
        character_map = steps.get("Precompiled", {}).get("precompiled_charsmap") or ""
        proto = _model_proto(model, base64.b64decode(character_map))
        self.pieces = tf_text.SentencepieceTokenizer(proto)
        return {text: id for id, (text, _) in enumerate(model["vocab"])}

    def _split(self, texts: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        # The model's own character map turns the other blanks into spaces.
        return split_around(texts, drop=r"[ \t\n\r\x{85}]+")

    def _encode(self, chunks: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        ids = self.pieces.tokenize(chunks)
        return ids.values, ids.row_splits
