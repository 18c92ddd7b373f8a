"""The corpus's codes and scales for writers' details, and the words that people use for them."""

import math
import re

from wassa_tf.schema import WRITER_RANGES
from wassa_tf.tables.cells import MISSING, number_in

# Each code's name, then other words for it.
CODES = {
    "gender": {
        1: "male|m|man",
        2: "female|f|woman",
        5: "other|non-binary|non-binary / third gender|diverse|genderqueer|agender",
    },
    "race": {
        1: "White|Caucasian|White or Caucasian|European American",
        2: "Hispanic|Latino|Latina|Latinx|Hispanic or Latino",
        3: "Black|African American|Black or African American",
        4: "Native American|American Indian|American Indian or Alaska Native"
        "|Native American or American Indian",
        5: "Asian or Pacific Islander|Asian|Asian American|Pacific Islander"
        "|Native Hawaiian or Pacific Islander|Native Hawaiian or other Pacific Islander",
        6: "other|mixed|multiracial|two or more races",
    },
    "education": {
        1: "less than high school|some high school|no high school",
        2: "high school|high school graduate|GED|high school or GED",
        3: "technical school|vocational school|trade school|technical or vocational school",
        4: "some college|some college but no degree|some college, no degree",
        5: "associate|associate's|2-year|two-year",
        6: "bachelor|bachelor's|4-year|four-year|BA|BS|BSc",
        7: "postgraduate|master|master's|doctorate|doctoral|PhD|professional|MA|MSc",
    },
}
SCALES = {name: scale for name, scale in WRITER_RANGES.items() if name not in CODES}
# Survey tools mark an unanswered question with these, and no detail can be negative.
MISSING_DETAIL = MISSING | {f"-{code}{end}" for code in (9, 99, 999, 9999) for end in ("", ".0")}


def _word_key(text: str) -> str:
    return re.sub(r"\b(or|degree|diploma)\b|[\W_]", "", text.casefold())


_WORDS = {
    name: {_word_key(word): code for code, words in codes.items() for word in words.split("|")}
    for name, codes in CODES.items()
}


def detail_in(name: str, text: str) -> float:
    """The value that folded text gives for the detail `name`, or else NaN."""
    if name == "income":
        # No income has three decimals, so a mark before three digits groups thousands.
        text = re.sub(r"^\$ ?|[,. '](?=\d{3}(\D|$))", "", text)
    if name == "age":
        text = re.sub(r" ?(years?|yrs?)( old)?$", "", text)
    return _WORDS.get(name, {}).get(_word_key(text), number_in(text))


def coding_of(name: str) -> str:
    """How the corpus codes a detail, in words."""
    if name in CODES:
        return ", ".join(f"{code} {words.split('|')[0]}" for code, words in CODES[name].items())
    low, high = SCALES[name]
    return f"{low:g} to {high:g}" if math.isfinite(high) else f"{low:g} or more"
