"""Writes wassa_tf/text/data/names.txt, the personal names that `Blinder` hides.

    pip install faker names
    python -m recipes.word_lists.build_names /usr/share/dict/words

A name that could be something else is written with a capital, and is hidden only where it has one.
Saved models rely on this list, so a new one needs a new file name.
"""

import calendar
import importlib
import pkgutil
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

_FIRST, _LAST = ("first_names", "first_romanized_names"), ("last_names", "last_romanized_names")
_COMMON_SURNAMES = 2000
_MOST_IN_A_LOCALE = 1500  # a few list thousands of rare names, which would mostly catch slips
# Names that the two sources lack, and that studies of bias often use.
_MORE = """
aaliyah abdullah ahmad ahmed aisha amir ayesha chaim darnell deandre deshawn fatima hakim hassan
hussein imani jamal jamar jaquan jermaine kareem keisha khadija lakisha latonya latoya malik mohamed
mohammad mohammed moshe muhammad mustafa omar precious rasheed rivka shanice tanisha tremayne tyrone
yusuf zainab jin jun li mei ming wei xin yan nguyen kim chen wang singh patel khan ali ananya
deepika harpreet kavita nasreen sunita tariq shlomo eitan mordechai rajesh sanjay nikhil kenji
pierre lucia oksana
"""
# Words of the dictionary that, with a capital, are nearly always names. "Hope" and "Will" are not.
_ALSO_WORDS = """
Amber Amir Bill Billy Bob Bobby Brad Carol Crystal Daisy Dean Ebony Frank Grace Grant Harry Heather
Hector Holly Jack Jade Jasmine Jay Jimmy John Josh Ken Khan Lee Lily Maria Mark Mason Matt Max Meg
Mike Miller Nick Peter Randy Rick Rob Robin Roger Rose Ruby Sally Smith Sue Terry Tom Tony Victor
"""


def _from_faker(lists: tuple[str, ...], most: int) -> Iterator[str]:
    from faker.providers import person

    for locale in pkgutil.iter_modules(person.__path__):
        provider = importlib.import_module(f"{person.__name__}.{locale.name}").Provider
        for name in lists:
            if isinstance(found := getattr(provider, name, ()), tuple | list | dict):
                yield from found if len(found) <= most else ()


def _from_census(kind: str) -> list[str]:
    import names

    return [line.split()[0] for line in Path(names.FILES[kind]).read_text("ascii").splitlines()]


def _not_people() -> set[str]:
    from faker.providers.address.en_US import Provider

    others = [
        "Africa",
        "America",
        "Asia",
        "England",
        "London",
        "Paris",
        "God",
        "Allah",
        "Christmas",
    ]
    others += ["Easter", "Corona", "Edit", "Isis", "arent", "theres", "fella", "indie", "lotta"]
    named = [*Provider.countries, *Provider.states, *calendar.month_name, *calendar.day_name]
    return {word.lower() for name in (*named, *others) for word in name.split()}


def main(dictionary: Path) -> None:
    def usable(*sources: Iterable[str]) -> set[str]:
        found = (name for names in sources for name in names)
        return {it.lower() for it in found if re.fullmatch(r"[A-Za-zÀ-ÿ]{3,}", it)} - _not_people()

    words = {word for word in dictionary.read_text("utf-8").split() if word.islower()}
    census = _from_census("first:male") + _from_census("first:female")
    first = usable(_from_faker(_FIRST, _MOST_IN_A_LOCALE), census, _MORE.split())
    last = usable(_from_faker(_LAST, _MOST_IN_A_LOCALE), _from_census("last")[:_COMMON_SURNAMES])
    # A short name is too often a slip or slang, as "ima" and "tho" are.
    plain = {name for name in (first | last) - words if len(name) >= 4}
    rare = first | usable(_from_faker(_FIRST, sys.maxsize))
    doubtful = {*map(str.capitalize, rare - words - plain), *_ALSO_WORDS.split()}
    lines = sorted(plain) + sorted(doubtful)
    (Path(__file__).parents[2] / "wassa_tf/text/data/names.txt").write_text(
        "\n".join(lines) + "\n", "utf-8"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
