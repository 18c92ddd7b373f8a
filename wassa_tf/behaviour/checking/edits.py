"""Changes to how an essay is typed, which leave its meaning alone."""

import itertools
import random
import re

from wassa_tf.behaviour.checking.kinds import read_wordings

_KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_LONGER_WORD = re.compile(r"[A-Za-z]{5,}")
_SHARE_WITH_A_SLIP = 0.15


def edited(essays: list[str]) -> dict[str, list[str]]:
    """`essays` after each edit, by the name of its group. Every call gives the same texts."""
    chance = random.Random(0)
    misspelt = {row["word"]: row["misspelt"] for row in read_wordings("misspellings")}
    paddings = itertools.cycle(read_wordings("padding"))
    return {
        "keyboard slips": [_with_slips(essay, chance) for essay in essays],
        "misspellings": [_with_misspellings(essay, misspelt) for essay in essays],
        "lower case": [essay.lower() for essay in essays],
        "capitals": [essay.upper() for essay in essays],
        "no punctuation": [_without_punctuation(essay) for essay in essays],
        "lower case, no punctuation": [_without_punctuation(essay).lower() for essay in essays],
        "pasted twice": [f"{essay} {essay}" for essay in essays],
        "padding": [_padded(essay, next(paddings)) for essay in essays],
    }


def _with_slips(essay: str, chance: random.Random) -> str:
    """In some longer words, a finger hits the next key in place of the right one, or as well."""
    # Only `random()` is promised to give the same numbers in every version of Python.
    words = sorted(_LONGER_WORD.finditer(essay), key=lambda _: chance.random())
    letters = list(essay)
    for word in words[: max(1, round(_SHARE_WITH_A_SLIP * len(words)))]:
        place = word.start() + 1 + int(chance.random() * (len(word[0]) - 1))
        keys = _keys_beside(essay[place].lower())
        slip = keys[int(chance.random() * len(keys))]
        letters[place] = slip if chance.random() < 2 / 3 else essay[place] + slip
    return "".join(letters)


def _keys_beside(letter: str) -> str:
    (row,) = (row for row in _KEYBOARD if letter in row)
    place = row.index(letter)
    return row[max(place - 1, 0) : place + 2].replace(letter, "")


def _with_misspellings(essay: str, misspelt: dict[str, str]) -> str:
    def respell(word: re.Match[str]) -> str:
        wrong = misspelt.get(word[0].lower(), word[0])
        return wrong[0].upper() + wrong[1:] if word[0].istitle() else wrong

    return re.sub(r"[A-Za-z]+", respell, essay)


def _without_punctuation(essay: str) -> str:
    return re.sub(r"[^\w\s]", "", essay.replace("-", " "))


def _padded(essay: str, padding: dict[str, str]) -> str:
    text = padding["text"]
    return f"{text} {essay}" if padding["position"] == "before" else f"{essay} {text}"
