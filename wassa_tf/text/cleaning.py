"""PVG's cleaning: lower-case words and single spaces, and nothing else."""

import json
import string

import keras
import tensorflow as tf
import tensorflow_text as tf_text

from wassa_tf.text.tables import lookup_table, package_file, split_words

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


def _squeeze(letters: str) -> tuple[str, str]:
    # RE2 has no back-references, and a rewrite can name only nine groups.
    pattern = "|".join(f"({letter}{letter}){letter}+" for letter in letters)
    return pattern, "".join(f"\\{group + 1}" for group in range(len(letters)))


_BEFORE_EXPANSION = (
    (r"\b([a-z])\.([a-z])\b\.?", r"\1\2"),  # "u.s." is one word
    (rf"\b({_SUBJECTS})'s\s+(been|got|gotten|had|become)\b", r"\1 has \2"),
    (r"'d\s+(been|better|had)\b", r" had \1"),
    *(_squeeze(string.ascii_lowercase[start : start + 9]) for start in (0, 9, 18)),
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


def fold(texts: tf.Tensor) -> tf.Tensor:
    """Lower case, straight apostrophes and no accents."""
    texts = tf.strings.regex_replace(texts, "[’‘ʼ´`]", "'")
    texts = tf_text.normalize_utf8(tf_text.case_fold_utf8(texts), "NFD")
    return tf.strings.regex_replace(texts, r"\p{Mn}", "")


def expansions() -> dict[str, str]:
    listed = json.loads(package_file("contractions", "contractions_dict.json").read_bytes())
    table = {short.lower(): full.lower() for short, full in listed.items() if " " not in short}
    bare = [short for short in table if short.endswith("n't") or short in _BARE_CONTRACTIONS]
    return table | {short.replace("'", ""): table[short] for short in bare} | CHAT_ACRONYMS


def _rewrite(texts: tf.Tensor, rules: tuple[tuple[str, str], ...]) -> tf.Tensor:
    for pattern, replacement in rules:
        texts = tf.strings.regex_replace(texts, pattern, replacement)
    return texts


@keras.saving.register_keras_serializable("wassa_tf")
class Cleaner(keras.layers.Layer):
    """Strings of shape [batch] to cleaned strings."""

    def __init__(self, **kwargs: object) -> None:
        super().__init__(**kwargs)
        self.expansions = lookup_table(expansions(), "")

    def call(self, texts: tf.Tensor) -> tf.Tensor:
        words, owners = split_words(_rewrite(fold(texts), _BEFORE_EXPANSION))
        expanded = self.expansions.lookup(words)
        unquoted = self.expansions.lookup(tf.strings.regex_replace(words, "^'+|'+$", ""))
        words = tf.where(expanded != "", expanded, tf.where(unquoted != "", unquoted, words))
        joined = tf.strings.unsorted_segment_join(words, owners, tf.size(texts), separator=" ")
        return tf.reshape(tf.strings.strip(_rewrite(joined, _AFTER_EXPANSION)), [-1])
