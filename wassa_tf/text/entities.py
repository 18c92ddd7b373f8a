"""Undoing the escapes and markup that web forms, scrapers, Excel and R leave in text."""

import html
import html.entities

import keras
import numpy as np
import tensorflow as tf

from wassa_tf.text.splitting import rewrite_pieces
from wassa_tf.text.tables import lookup_table
from wassa_tf.text.unicode import REPLACEMENT

_MOST_DIGITS = 7
# The semicolon is required, though browsers do without it: "cut&copy" is ordinary text.
_NUMERIC = rf"&#0*(?:[0-9]{{1,{_MOST_DIGITS}}}|[xX]0*[0-9a-fA-F]{{1,{_MOST_DIGITS}}});"
_NAMED = r"&[A-Za-z][A-Za-z0-9]{1,31};"
# Each further round of escaping adds one "amp;", as in "&amp;amp;quot;".
_AMPERSAND = r"(?i)&(?:amp;|#0*38;|#x0*26;)+"
# Excel writes a control character as _x000D_, and R one that its locale lacks as <U+2019>.
_OTHER_ESCAPES = r"_x(00[0-9A-Fa-f]{2})_|<U\+([0-9A-Fa-f]{4,8})>"
# Only the tags that editors write, with well-formed attributes: "a <b and c> d" is ordinary text.
_TAG = r"""(?i:</?({})(\s+[\w-]+=("[^"<>]*"|'[^'<>]*'|[^\s<>]+))*\s*/?>)"""
_LINE_BREAK = _TAG.format("br|p|div|li|ul|ol|h[1-6]|hr|blockquote|table|thead|tbody|t[rdh]")
_STYLE = _TAG.format("a|b|i|u|em|strong|span|font|img|sub|sup")


class EntityDecoder(keras.layers.Layer):
    """Strings of shape [batch] to the same, with escapes decoded and HTML tags removed."""

    def __init__(self, **kwargs: object) -> None:
        super().__init__(**kwargs)
        names = {f"&{name}": text for name, text in html.entities.html5.items() if ";" in name}
        self.named = lookup_table(names, "")
        self.built = True

    def call(self, texts: tf.Tensor) -> tf.Tensor:
        texts = tf.strings.regex_replace(texts, _AMPERSAND, "&")
        texts = tf.strings.regex_replace(texts, "_x000[BC]_", "\n")  # HTML has no such characters
        texts = tf.strings.regex_replace(texts, _OTHER_ESCAPES, r"&#x\1\2;")
        texts = rewrite_pieces(texts, f"{_NUMERIC}|{_NAMED}", self._decode)
        texts = tf.strings.regex_replace(texts, rf"{_LINE_BREAK}(\r?\n)?", "\n")
        return tf.strings.regex_replace(texts, _STYLE, "")

    def _decode(self, pieces: tf.Tensor) -> tf.Tensor:
        named = self.named.lookup(pieces)
        numeric = tf.strings.regex_full_match(pieces, _NUMERIC)
        characters = _utf8(_code_points(tf.where(numeric, pieces, "")))
        return tf.where(numeric, characters, tf.where(named == "", pieces, named))


def _code_points(entities: tf.Tensor) -> tf.Tensor:
    base = tf.where(tf.strings.regex_full_match(entities, "&#[xX].*"), 16, 10)
    digits = tf.strings.regex_replace(tf.strings.lower(entities), "&#x?0*|;", "")
    codes = tf.cast(tf.io.decode_raw(digits, tf.uint8, fixed_length=_MOST_DIGITS), tf.int32)
    values = tf.where(codes >= ord("a"), codes - (ord("a") - 10), tf.maximum(codes - ord("0"), 0))
    places = tf.strings.length(digits)[:, None] - np.arange(1, _MOST_DIGITS + 1, dtype=np.int32)
    return tf.reduce_sum(values * base[:, None] ** tf.maximum(places, 0), axis=1)


def _utf8(code_points: tf.Tensor) -> tf.Tensor:
    """As `tf.strings.unicode_encode`, which is built on ICU."""
    # UTF-8 holds six bits in each byte, under a prefix that depends on the character's length.
    prefixes = [[0, 0, 0xC0, 0x80], [0, 0xE0, 0x80, 0x80], [0xF0, 0x80, 0x80, 0x80]]
    prefix = tf.gather(prefixes, tf.searchsorted([0x800, 0x10000], code_points, side="right"))
    six_bits = tf.minimum(code_points, 0x10FFFF)[:, None] // [64**3, 64**2, 64, 1] % 64
    byte_strings = [b"", *(bytes([byte]) for byte in range(1, 256))]
    encoded = tf.strings.reduce_join(tf.gather(byte_strings, prefix + six_bits, axis=0), axis=1)

    # HTML reads 128 to 159 as Windows-1252 does, so that "&#146;" is an apostrophe.
    lowest = [html.unescape(f"&#{code};") for code in range(160)]
    encoded = tf.where(code_points < 160, tf.gather(lowest, code_points % 160), encoded)
    no_character = (code_points > 0x10FFFF) | (code_points // 0x800 == 0xD800 // 0x800)
    return tf.where(no_character, REPLACEMENT, encoded)
