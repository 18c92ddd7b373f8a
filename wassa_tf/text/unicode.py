"""Repairing and folding UTF-8 without the ops that need ICU's data, which a server may lack."""

import functools
import itertools
import unicodedata
from collections.abc import Callable

import keras
import tensorflow as tf

from wassa_tf.text.splitting import rewrite_pieces
from wassa_tf.text.tables import lookup_table

REPLACEMENT = "\ufffd"
_VALID = r"[\x00-\x{D7FF}\x{E000}-\x{10FFFF}]*"
# Unicode's Default_Ignorable_Code_Point: soft hyphens, joiners, direction marks and the like.
_INVISIBLE = (
    r"\x{AD}\x{34F}\x{61C}\x{115F}\x{1160}\x{17B4}\x{17B5}\x{180B}-\x{180F}\x{200B}-\x{200F}"
    r"\x{202A}-\x{202E}\x{2060}-\x{206F}\x{3164}\x{FE00}-\x{FE0F}\x{FEFF}\x{FFA0}\x{FFF0}-\x{FFF8}"
    r"\x{1BCA0}-\x{1BCA3}\x{1D173}-\x{1D17A}\x{E0000}-\x{E0FFF}"
)
# The blocks that have cases or decompositions. The rest are ideographs, or for private use.
_CHANGING_BLOCKS = (
    range(0x80, 0x3400),
    range(0xA640, 0xD7A4),
    range(0xF900, 0x11E00),
    range(0x16E40, 0x16E60),
    range(0x1D100, 0x1FC00),
    range(0x2F800, 0x2FA1E),
)


def repair(texts: tf.Tensor) -> tf.Tensor:
    """Valid UTF-8: each byte that belongs to no character becomes U+FFFD."""
    valid = tf.strings.regex_full_match(texts, _VALID)
    # RE2's \C is any one byte. With a bad byte added, every valid stretch ends in one.
    broken = tf.where(valid, "", texts) + b"\xff"
    mended = tf.strings.regex_replace(broken, rf"({_VALID})\C", rf"\1{REPLACEMENT}")
    return tf.where(valid, texts, tf.strings.regex_replace(mended, f"{REPLACEMENT}$", ""))


def character_table(change: Callable[[str], str]) -> tf.lookup.StaticHashTable:
    """What a change of case or of normal form does to each character past ASCII."""
    characters = list(map(chr, itertools.chain(*_CHANGING_BLOCKS)))
    changed = change("\n".join(characters)).split("\n")  # as one string, which is far quicker
    pairs = zip(characters, changed, strict=True)
    # A table cannot be empty, so it always holds one entry that changes nothing.
    return lookup_table({"a": "a"} | {old: new for old, new in pairs if old != new}, "")


def replace_characters(texts: tf.Tensor, table: tf.lookup.StaticHashTable) -> tf.Tensor:
    """Replace each character past ASCII as a `character_table` says."""

    def replace(pieces: tf.Tensor) -> tf.Tensor:
        found = table.lookup(pieces)
        return tf.where(found == "", pieces, found)

    return rewrite_pieces(texts, r"[^\x00-\x7f]", replace)


def _fold(text: str) -> str:
    for _ in range(2):  # a decomposition may hold capitals: "㎒" is "MHz"
        text = unicodedata.normalize("NFKD", text.casefold())
    return text.casefold()


@functools.cache
def _folding_table() -> tf.lookup.StaticHashTable:
    return character_table(_fold)


class Fold(keras.layers.Layer):
    """Strings of shape [batch] to lower case, with straight apostrophes and no accents."""

    def __init__(self, **kwargs: object) -> None:
        super().__init__(**kwargs)
        self.table = _folding_table()
        self.built = True

    def call(self, texts: tf.Tensor) -> tf.Tensor:
        texts = tf.strings.lower(tf.strings.regex_replace(texts, "[’‘ʼ´`]", "'"))  # ASCII only
        texts = replace_characters(texts, self.table)
        return tf.strings.regex_replace(texts, rf"[\p{{Mn}}{_INVISIBLE}]", "")
