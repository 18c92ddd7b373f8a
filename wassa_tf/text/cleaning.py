"""PVG's cleaning: lower-case words and single spaces, and nothing else."""

import json
import string
from collections.abc import Iterator

import keras
import tensorflow as tf

from wassa_tf.text.tables import lookup_table, package_file, split_words
from wassa_tf.text.unicode import Fold

# No entry is also an ordinary word or a common abbreviation ("bc", "rn", "u").
CHAT_ACRONYMS = {
    "afaik": "as far as i know",
    "asap": "as soon as possible",
    "b4": "before",
    "brb": "be right back",
    "btw": "by the way",
    "cuz": "because",
    "dunno": "do not know",
    "fwiw": "for what it is worth",
    "fyi": "for your information",
    "idc": "i do not care",
    "idk": "i do not know",
    "iirc": "if i remember correctly",
    "ikr": "i know right",
    "imho": "in my humble opinion",
    "imo": "in my opinion",
    "irl": "in real life",
    "jk": "just kidding",
    "lmao": "laughing my ass off",
    "lol": "laughing out loud",
    "ngl": "not going to lie",
    "nvm": "never mind",
    "omg": "oh my god",
    "pls": "please",
    "plz": "please",
    "ppl": "people",
    "smh": "shaking my head",
    "tbh": "to be honest",
    "tho": "though",
    "thx": "thanks",
    "ttyl": "talk to you later",
    "wtf": "what the fuck",
}

# Safe without their apostrophe, unlike "shell", "were", "well" and "its".
_BARE_CONTRACTIONS = ("i'm", "i've", "that's", "there's", "they're", "they've", "what's", "you're")
_SUBJECTS = "he|she|it|that|there|who|what|everyone|someone|something"


def squeezing_rules(keep: int) -> Iterator[tuple[str, str]]:
    """Patterns and rewrites that cut a run of three or more of one letter down to `keep`."""
    # RE2 has no back-references, and a rewrite can name only nine groups.
    for start in (0, 9, 18):
        letters = string.ascii_lowercase[start : start + 9]
        pattern = "|".join(f"({letter * keep}){letter}{{{3 - keep},}}" for letter in letters)
        yield pattern, "".join(f"\\{group + 1}" for group in range(len(letters)))


_BEFORE_EXPANSION = (
    (r"\b([a-z])\.([a-z])\b\.?", r"\1\2"),  # "u.s." is one word
    (rf"\b({_SUBJECTS})'s\s+(been|got|gotten|had|become)\b", r"\1 has \2"),
    (r"'d\s+(been|better|had)\b", r" had \1"),
    *squeezing_rules(keep=2),
    (r"[^\pL\pN']+", " "),
)
_AFTER_EXPANSION = (
    (r"'s\b", ""),  # what the table left is a possessive
    (r"'ll\b", " will"),
    (r"'ve\b", " have"),
    (r"'", ""),
    (r"\PL+", "  "),  # two spaces, so that neighbouring single letters each have their own
    (r"(^| )\pL( |$)", " "),
    (r" +", " "),
)


def expansions() -> dict[str, str]:
    listed = json.loads(package_file("contractions", "contractions_dict.json").read_bytes())
    table = {short.lower(): full.lower() for short, full in listed.items() if " " not in short}
    bare = [short for short in table if short.endswith("n't") or short in _BARE_CONTRACTIONS]
    return table | {short.replace("'", ""): table[short] for short in bare} | CHAT_ACRONYMS


def rewrite(texts: tf.Tensor, rules: tuple[tuple[str, str], ...]) -> tf.Tensor:
    for pattern, replacement in rules:
        texts = tf.strings.regex_replace(texts, pattern, replacement)
    return texts


@keras.saving.register_keras_serializable("wassa_tf")
class Cleaner(keras.layers.Layer):
    """Strings of shape [batch] to cleaned strings."""

    def __init__(self, **kwargs: object) -> None:
        super().__init__(**kwargs)
        self.fold = Fold()
        self.expansions = lookup_table(expansions(), "")

    def call(self, texts: tf.Tensor) -> tf.Tensor:
        words, segment_ids = split_words(rewrite(self.fold(texts), _BEFORE_EXPANSION))
        expanded = self.expansions.lookup(words)
        unquoted = self.expansions.lookup(tf.strings.regex_replace(words, "^'+|'+$", ""))
        words = tf.where(expanded != "", expanded, tf.where(unquoted != "", unquoted, words))
        joined = tf.strings.unsorted_segment_join(words, segment_ids, tf.size(texts), separator=" ")
        return tf.reshape(tf.strings.strip(rewrite(joined, _AFTER_EXPANSION)), [-1])
