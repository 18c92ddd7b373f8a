"""Changes to a text that say nothing new about how its writer feels.

Letter case and whole repeated sentences need none: `Blinder` removes those.
"""

import functools
import re
import string
from collections.abc import Callable
from importlib.resources import files
from random import Random

Edit = Callable[[str, Random], str]

_TEXTING = {"you": "u", "are": "r", "because": "bc", "people": "ppl", "and": "&", "really": "rly"}


def _slips(slip: Callable[[str, str, Random], str]) -> Edit:
    """An edit that cuts some of the longer words at a random place, and has `slip` rejoin them."""

    def edit(text: str, random: Random) -> str:
        share = random.uniform(0.1, 0.35)

        def mistyped(found: re.Match[str]) -> str:
            word = found[0]
            place = random.randrange(1, len(word) - 1)
            return slip(word[:place], word[place:], random) if random.random() < share else word

        return re.sub(r"[A-Za-z]{4,}", mistyped, text)

    return edit


def _texting(text: str, _: Random) -> str:
    return re.sub(r"[A-Za-z]+", lambda found: _TEXTING.get(found[0].lower(), found[0]), text)


def _unpunctuated(text: str, random: Random) -> str:
    return re.sub(random.choice([r"[^\w\s]", r"[^\w\s'’]"]), "", text)


@functools.cache
def _remarks() -> list[str]:
    """Model-written sentences that hold no feeling."""
    return (files(__package__) / "padding.txt").read_text("utf-8").splitlines()


def _padding(random: Random) -> str:
    return " ".join(random.sample(_remarks(), random.randint(1, 3)))


TYPING: dict[str, Edit] = {
    "swapped letters": _slips(lambda start, end, _: start + end[1] + end[0] + end[2:]),
    "dropped letters": _slips(lambda start, end, _: start + end[1:]),
    "doubled letters": _slips(lambda start, end, _: start + end[0] + end),
    "wrong letters": _slips(
        lambda start, end, random: start + random.choice(string.ascii_lowercase) + end[1:]
    ),
    "wrong vowels": _slips(
        lambda start, end, random: start + re.sub("[aeiou]", random.choice("aeiou"), end, count=1)
    ),
    "texting": _texting,
    "no punctuation": _unpunctuated,
    "no stops": lambda text, _: re.sub(r"[.,!?;:]", "", text),
    "other stops": lambda text, random: text.replace(".", random.choice(["...", "!", "..", " ."])),
    "no space after stops": lambda text, _: re.sub(r"(?<=[.!?])\s+", "", text),
    "pasted again": lambda text, _: f"{text.rstrip('.!?')} {text}",
}
PADDING: dict[str, Edit] = {
    "padding before": lambda text, random: f"{_padding(random)} {text}",
    "padding after": lambda text, random: f"{text} {_padding(random)}",
}


def edited(text: str, edits: dict[str, Edit]) -> tuple[str, str]:
    """The name of one of `edits`, and `text` as it changes it.

    The text is its own seed. So its copy is the same in every fold, and is encoded only once.
    """
    random = Random(text)
    for name in random.sample(list(edits), len(edits)):
        if (copy := edits[name](text, random)) != text:
            return name, copy
    return "unchanged", text
