"""Write the screen's model of languages: `python -m recipes.word_lists.build_languages`.

Only this script needs wordfreq. The file that it writes is part of the package.
"""

import gzip
import random
import string
from collections import Counter
from collections.abc import Iterator

import numpy as np
import tensorflow as tf

from recipes.word_lists import extra_words
from wassa_tf.text.languages import (
    COST_STEP,
    MODEL_FILE,
    SYMBOLS,
    distinct_words,
    trigrams,
    word_keys,
)
from wassa_tf.text.tables import package_file
from wassa_tf.text.unicode import Fold

Frequencies = dict[str, float]

_IN_LATIN_LETTERS = "ca cs da de es fi fil fr hu id is it lt lv ms nb nl pl pt ro sh sk sl sv tr vi"
_OFTEN_ROMANISED = "el ru"
# English is listed far deeper than the rest, so that jargon and names are known as English.
_RAREST_ENGLISH, _RAREST_FOREIGN = 4e-8, 6e-6
_DIALECT_FREQUENCY = 2e-4
_SHARE_OF_EXTRA_WORDS = 0.5  # of the running text of a language that has only a short list
_UNLISTED_ENGLISH = 0.03  # misspellings, mostly
_KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm")


def _listed(name: str, rarest: float, romanise: bool = False) -> Frequencies:
    import msgpack
    from anyascii import anyascii

    # After a header, bucket n of the file holds the words whose frequency is 10 ** (-n / 100).
    packed = gzip.decompress(package_file("wordfreq", f"{name}.msgpack.gz").read_bytes())
    entries = [
        (anyascii(word) if romanise else word, frequency)
        for number, bucket in enumerate(msgpack.unpackb(packed)[1:])
        if (frequency := 10 ** (-number / 100)) >= rarest
        for word in bucket
    ]
    words, segment_ids = distinct_words(Fold()(tf.constant([word for word, _ in entries])))
    found: Frequencies = {}
    for word, owner in zip(map(bytes.decode, words.numpy()), segment_ids.numpy(), strict=True):
        found[word] = found.get(word, 0) + entries[owner][1]
    return found


def _mashed_words(count: int) -> Iterator[str]:
    """Fingers that rest on the home row, wander between neighbouring keys, or land anywhere."""
    chance = random.Random(0)
    for _ in range(count):
        length, style = chance.randint(3, 14), chance.random()
        if style < 0.4:
            keys = (
                "asdfjkl" * 6 + "ghdfj" * 3 + "weriounvb" if style < 0.3 else string.ascii_lowercase
            )
            yield "".join(chance.choices(keys, k=length))
            continue
        hands, word = [[1, chance.randint(0, 4)], [1, chance.randint(4, 8)]], ""
        for _ in range(length):
            if chance.random() < 0.3:
                hands.reverse()
            row = min(max(hands[0][0] + chance.choice([-1, *[0] * 6, 1]), 0), 2)
            column = (hands[0][1] + chance.choice([-2, -1, -1, 1, 1, 1, 2])) % len(_KEYBOARD[row])
            hands[0] = [row, column]
            word += _KEYBOARD[row][column]
        yield word


def _spelling(words: list[str], prior: np.ndarray | None = None) -> np.ndarray:
    """The probability of each symbol after two others, smoothed towards shorter contexts."""
    counts = np.bincount(trigrams(tf.constant(words))[0], minlength=SYMBOLS**3)
    counts = counts.reshape([SYMBOLS] * 3)

    def smoothed(counts: np.ndarray, towards: np.ndarray) -> np.ndarray:
        return (counts + 8 * towards) / (counts.sum(axis=-1, keepdims=True) + 8)

    if prior is None:
        single = smoothed(counts.sum(axis=(0, 1)), np.full(SYMBOLS, 1 / SYMBOLS))
        prior = smoothed(counts.sum(axis=0), single)
    return smoothed(counts, prior)


def _languages() -> Iterator[tuple[Frequencies, np.ndarray, float]]:
    """Each column's listed words, its spelling, and the share of its words that are unlisted."""
    english = _listed("large_en", _RAREST_ENGLISH)
    for word in extra_words.DIALECTS.split():
        english[word] = max(english.get(word, 0), _DIALECT_FREQUENCY)
    commonest = [word for word, _ in Counter(english).most_common(50_000)]
    yield english, _spelling(commonest), _UNLISTED_ENGLISH
    yield {}, _spelling(list(_mashed_words(50_000))), 1.0

    foreign = [
        _listed(f"small_{code}", _RAREST_FOREIGN, romanise=code in _OFTEN_ROMANISED.split())
        for code in f"{_IN_LATIN_LETTERS} {_OFTEN_ROMANISED}".split()
    ]
    for listed in foreign:
        yield listed, _spelling(list(listed)), max(1 - sum(listed.values()), 0.05)
    any_language = _spelling([word for listed in foreign for word in listed])
    for words in map(str.split, extra_words.LANGUAGES.values()):
        listed = dict.fromkeys(words, _SHARE_OF_EXTRA_WORDS / max(len(words), 100))
        yield listed, _spelling(words, any_language), 1 - _SHARE_OF_EXTRA_WORDS
    yield {}, any_language, 1.0  # stands for every language that has no list


def _costs(probabilities: object) -> np.ndarray:
    return np.clip(np.round(-np.log(np.asarray(probabilities)) / COST_STEP), 0, 255).astype(
        np.uint8
    )


def main() -> None:
    lists, spellings, unlisted = zip(*_languages(), strict=True)
    by_key: dict[int, float] = {}
    for column, listed in enumerate(lists):
        keys = word_keys(tf.constant(list(listed), tf.string)).numpy() + column
        for key, frequency in zip(keys.tolist(), listed.values(), strict=True):
            by_key[key] = by_key.get(key, 0) + frequency
    keys, frequencies = zip(*sorted(by_key.items()), strict=True)
    np.savez_compressed(
        MODEL_FILE,
        key_steps=np.diff(keys, prepend=0).astype(np.int32),  # smaller than the keys, compressed
        listed_costs=_costs(frequencies),
        letter_costs=_costs(np.stack(spellings, axis=-1).reshape(SYMBOLS**3, -1)),
        unlisted_costs=_costs(unlisted).astype(np.float32),
    )


if __name__ == "__main__":
    main()
