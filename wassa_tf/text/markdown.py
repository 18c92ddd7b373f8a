"""Removing the marks of Markdown, so that a chatbot's layout does not move its scores.

Saved models rely on these rules, so a change needs a new setting in `PreprocessorConfig`.
"""

import tensorflow as tf

from wassa_tf.text.cleaning import rewrite

_RULES = (
    (r"!?\[([^\]\n]*)\]\([^)\n]*\)", r"\1"),  # a link keeps its words
    (r"(?m)^[ \t]*(?:[-*_=|:][ \t]*){3,}\r?$", ""),  # a rule, or the line under a table's header
    (r"(?m)^[ \t]*(?:(?:#{1,6}|[-*+•>]|\d{1,2}[.)])[ \t]+)+", ""),  # headings, lists and quotes
    (r"\*+|`+|~~|\b_+|_+\b", ""),  # emphasis and code
    (r"[ \t]*\|[ \t]*", " "),
    (r"^\s+|\s+$", ""),
)


def without_markdown(texts: tf.Tensor) -> tf.Tensor:
    """`texts`, strings of shape [batch], as a reader sees their words."""
    return rewrite(texts, _RULES)
