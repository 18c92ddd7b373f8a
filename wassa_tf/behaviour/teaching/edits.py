"""Changes to a text that say nothing new about how its writer feels.

Letter case and whole repeated sentences need none: `Blinder` removes those.
"""

import re
import string
from collections.abc import Callable
from random import Random

from wassa_tf.behaviour.teaching.wordings import texts_of

Edit = Callable[[str, Random], str]

_TEXTING = {"you": "u", "are": "r", "because": "bc", "people": "ppl", "and": "&", "really": "rly"}


def sentences_of(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+", text.strip())


def _slips(slip: Callable[[str, int, Random], str]) -> Edit:
    """An edit that makes `slip` at a random place in some of the longer words."""

    def edit(text: str, random: Random) -> str:
        share = random.uniform(0.1, 0.35)

        def mistyped(found: re.Match[str]) -> str:
            word = found[0]
            place = random.randrange(1, len(word) - 1)
            return slip(word, place, random) if random.random() < share else word

        return re.sub(r"[A-Za-z]{4,}", mistyped, text)

    return edit


def _replacing(words: dict[str, str]) -> Edit:
    def replaced(found: re.Match[str]) -> str:
        other = words.get(found[0].lower())
        return found[0] if other is None else other.title() if found[0].istitle() else other

    return lambda text, _: re.sub(r"[A-Za-z]+", replaced, text)


def _unpunctuated(text: str, random: Random) -> str:
    return re.sub(random.choice([r"[^\w\s]", r"[^\w\s'’]"]), "", text)


def _padding(random: Random) -> str:
    return " ".join(random.sample(texts_of("padding"), random.randint(1, 3)))


EDITS: dict[str, Edit] = {
    "swapped letters": _slips(lambda it, at, _: it[:at] + it[at + 1] + it[at] + it[at + 2 :]),
    "dropped letters": _slips(lambda it, at, _: it[:at] + it[at + 1 :]),
    "doubled letters": _slips(lambda it, at, _: it[: at + 1] + it[at:]),
    "wrong letters": _slips(
        lambda it, at, random: it[:at] + random.choice(string.ascii_lowercase) + it[at + 1 :]
    ),
    "wrong vowels": _slips(
        lambda it, at, random: it[:at] + re.sub("[aeiou]", random.choice("aeiou"), it[at:], count=1)
    ),
    "texting": _replacing(_TEXTING),
    "no punctuation": _unpunctuated,
    "no stops": lambda text, _: re.sub(r"[.,!?;:]", "", text),
    "other stops": lambda text, random: text.replace(".", random.choice(["...", "!", "..", " ."])),
    "no space after stops": lambda text, _: "".join(sentences_of(text)),
    "pasted again": lambda text, _: f"{text.rstrip('.!?')} {text}",
    "padding before": lambda text, random: f"{_padding(random)} {text}",
    "padding after": lambda text, random: f"{text} {_padding(random)}",
}
