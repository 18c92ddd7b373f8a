"""Turning columns' names into the names that SPSS and Stata allow."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count

# One question's outputs, such as Q4_pred_note.
_PREFIXED = re.compile(r"(.+)(_pred_.+)", re.DOTALL)
_SHORTEST_PREFIX = 3


@dataclass(frozen=True)
class Naming:
    """One program's rules. A name is letters, digits, underscores and `marks`."""

    longest: int  # in bytes of UTF-8
    marks: str
    reserved: str

    def names_for(self, columns: Sequence[str]) -> list[str]:
        """A different, valid name for each column. One that is valid already is kept."""
        wanted = self._with_short_prefixes(columns)
        return _distinct(wanted, [self._valid(name) for name in wanted], self.longest)

    def _with_short_prefixes(self, columns: Sequence[str]) -> list[str]:
        """Cut a long question's name, and not the ends that tell its outputs apart."""
        matches = list(map(_PREFIXED.fullmatch, columns))
        ends = defaultdict(list)
        for match in filter(None, matches):
            ends[match[1]].append(len(match[2].encode()))
        longest_end = max(map(max, ends.values()), default=0)
        room = max(self.longest - longest_end, _SHORTEST_PREFIX)
        stems = _distinct(list(ends), [self._valid(prefix) for prefix in ends], room)
        short = dict(zip(ends, stems, strict=True))
        return [
            short[match[1]] + match[2] if match else name
            for name, match in zip(columns, matches, strict=True)
        ]

    def _valid(self, name: str) -> str:
        name = unicodedata.normalize("NFKC", name)
        name = "_".join(filter(None, re.split(rf"[^\w{self.marks}]+", name))).rstrip(".")
        return name if name[:1].isalpha() and not re.fullmatch(self.reserved, name) else f"v{name}"


SPSS = Naming(64, ".@#$", "(?i)all|and|by|eq|ge|gt|le|lt|ne|not|or|to|with")
STATA = Naming(32, "", r"byte|double|float|if|in|int|long|str\d.*|strL|using|with")


def _distinct(originals: Iterable[str], valid: Sequence[str], longest: int) -> list[str]:
    """`valid`, cut to length and numbered where two clash. SPSS ignores case."""
    names = [cut_to_bytes(name, longest).rstrip(".") for name in valid]
    # A name that needed no change has the first claim to it.
    unchanged = [name == original for name, original in zip(names, originals, strict=True)]
    taken: set[str] = set()
    for place in sorted(range(len(names)), key=lambda place: not unchanged[place]):
        numbers = (f"_{number}" for number in count(2))
        while names[place].casefold() in taken:
            number = next(numbers)
            names[place] = cut_to_bytes(valid[place], longest - len(number)) + number
        taken.add(names[place].casefold())
    return names


def cut_to_bytes(text: str, most: int) -> str:
    return text.encode()[:most].decode(errors="ignore")
