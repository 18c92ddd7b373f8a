"""What is to be rated, as a TOML file defines it."""

import hashlib
import json
import re
import tomllib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any, NoReturn, Self

from wassa_tf.errors import InputError
from wassa_tf.tables.cells import folded, listed, quoted
from wassa_tf.tasks import SHIPPED
from wassa_tf.tasks.classes import MAX_CLASSES

_FOLDER = Path(__file__).with_name("batson")
SHIPPED_FILES = {name: path for name in SHIPPED if (path := _FOLDER / f"{name}.toml").is_file()}
# Every labelled file ends with these columns, so no construct may take one's name.
RECORD_COLUMNS = ("llm_construct", "llm_model", "llm_settings", "llm_note")
_MOST_STEPS = 100
_MOST_BYTES = 1_000_000

Rating = float | str


@dataclass(frozen=True)
class Construct:
    """The keys of a construct's file, which docs/labelling.md describes.

    Each of `examples` is a line of JSON, as the LLM is shown it.
    """

    name: str
    definition: str
    scale: tuple[int, ...] = ()
    classes: tuple[str, ...] = ()
    items: tuple[str, ...] = ()
    reversed: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()
    anchors: tuple[str, ...] = ("not at all", "extremely")
    setting: str = ""
    question: str = ""
    plain_question: str = ""

    @property
    def identity(self) -> str:
        """Its name, and a hash that changes with its content but not with its file's layout."""
        content = json.dumps(asdict(self), sort_keys=True)
        return f"{slug(self.name)}@{hashlib.sha256(content.encode()).hexdigest()[:8]}"

    @property
    def column(self) -> str:
        return f"llm_{slug(self.name)}"

    @property
    def allowed(self) -> str:
        """What a rating is, as raters and LLMs are told."""
        if self.classes:
            return f"one of {json.dumps(self.classes, ensure_ascii=False)[1:-1]}"
        (low, high), (least, most) = self.scale, self.anchors
        return f"a whole number from {low} ({least}) to {high} ({most})"

    def without_items(self) -> Self:
        """The same construct, asked for as one rating."""
        if not self.items:
            return self
        return replace(self, items=(), reversed=(), question=self.plain_question)


def slug(words: str) -> str:
    """`words` as part of a column's name. The class -1 keeps its sign, as minus_1."""
    signed = re.sub(r"^-(?=\d)", "minus ", folded(words))
    return re.sub(r"[\W_]+", "_", signed).strip("_")


def shipped_constructs(task: str | None) -> list[Construct]:
    """The shipped construct called `task`, or "all" of them. None gives the first."""
    names = list(SHIPPED_FILES) if task == "all" else [task or next(iter(SHIPPED_FILES))]
    if names[0] not in SHIPPED_FILES:
        raise InputError(
            f"--task is one of {', '.join(SHIPPED_FILES)} or all, not {quoted(task)}. For "
            "anything else, define it in a file and give that to --construct."
        )
    return [read_construct(SHIPPED_FILES[name]) for name in names]


def read_construct(path: Path) -> Construct:
    """The construct in the TOML file `path`. A refusal names the key at fault."""
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise ValueError(f"it is over {_MOST_BYTES:,} bytes")
        content = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(
            f"{path} cannot be read as TOML in UTF-8: {getattr(error, 'strerror', error)}. "
            'A construct has lines such as name = "envy", with straight quotes.'
        ) from None
    return _Checker(path, content).construct()


class _Checker:
    def __init__(self, path: Path, content: dict[str, Any]) -> None:
        self._path, self._content = path, content

    def construct(self) -> Construct:
        known = [field.name for field in fields(Construct)]
        for key in self._content.keys() - known:
            self._refuse(key, f"is not a construct's key. Those are {', '.join(known)}")
        texts = {key: self._text(key) for key in ("name", "definition")}
        optional = self._content.keys() & {"setting", "question", "plain_question"}
        texts |= {key: self._text(key) for key in optional}
        construct = Construct(
            **texts,  # type: ignore[arg-type]
            scale=self._scale(),
            classes=self._names("classes"),
            items=self._names("items"),
            reversed=self._names("reversed"),
            anchors=self._names("anchors") or Construct.anchors,
        )
        if not slug(construct.name) or construct.column in RECORD_COLUMNS:
            self._refuse("name", f"is {quoted(construct.name)}, which cannot name a column")
        if bool(construct.scale) == bool(construct.classes):
            self._refuse(
                "scale",
                'or \'classes\' is needed, but not both: [1, 5], or ["yes", "no"]. '
                "Put it above any [[examples]]",
            )
        if construct.classes and not 2 <= len(construct.classes) <= MAX_CLASSES:
            self._refuse("classes", f"needs 2 to {MAX_CLASSES} names")
        if construct.classes and construct.items:
            self._refuse("items", "are averaged, so they need 'scale' in place of 'classes'")
        if strays := [item for item in construct.reversed if item not in construct.items]:
            self._refuse("reversed", f"has {listed(strays)}, which 'items' must have too")
        if len(construct.anchors) != 2:
            self._refuse("anchors", "needs the words for the scale's two ends")
        examples = self._content.get("examples", [])
        if not isinstance(examples, list):
            self._refuse("examples", "must be a list of tables, each under [[examples]]")
        lines = (self._example(construct, *numbered) for numbered in enumerate(examples, start=1))
        return replace(construct, examples=tuple(lines))

    def _text(self, key: str) -> str:
        text = self._content.get(key)
        if not isinstance(text, str) or not text.strip():
            self._refuse(key, "is missing" if text is None else "must be some text in quotes")
        return text.strip()

    def _scale(self) -> tuple[int, ...]:
        scale = self._content.get("scale", [])
        ends = isinstance(scale, list) and len(scale) == 2 and all(map(_is_whole, scale))
        if scale != [] and not (ends and 0 < scale[1] - scale[0] <= _MOST_STEPS):
            self._refuse(
                "scale",
                "must be the lowest and the highest rating, as in [1, 5]: whole numbers, at most "
                f"{_MOST_STEPS} apart",
            )
        return tuple(map(int, scale))

    def _names(self, key: str) -> tuple[str, ...]:
        names = self._content.get(key, [])
        if not isinstance(names, list) or not all(type(name) in (str, int) for name in names):
            self._refuse(key, 'must be a list of words in quotes, as in ["this", "that"]')
        slugs = [slug(name) for name in names]
        if "" in slugs or len(set(slugs)) < len(slugs):
            self._refuse(key, f"has an empty name, or one name twice: {listed(names)}")
        return tuple(str(name).strip() for name in names)

    def _example(self, construct: Construct, number: int, example: object) -> str:
        where = f"has a fault in number {number}:"
        given = dict(example) if isinstance(example, dict) else {}
        text = given.pop("text", None)
        if not isinstance(text, str) or not given:
            self._refuse("examples", f"{where} it needs a 'text' and a 'rating'")
        if len(given) == 1 and not given.keys() & set(construct.items):
            (rating,) = given.values()
            given = rating if isinstance(rating, dict) else {construct.name: rating}
        if strays := given.keys() - {construct.name, *construct.items}:
            self._refuse("examples", f"{where} {listed(sorted(strays))} is not one of 'items'")
        for rating in given.values():
            if rating_in(rating, construct) is None:
                self._refuse("examples", f"{where} {quoted(rating)} is {not_a_rating(construct)}")
        return json.dumps({"essay": text, **given}, ensure_ascii=False)

    def _refuse(self, key: str, problem: str) -> NoReturn:
        raise InputError(f"In {self._path}, the key {quoted(key)} {problem}.")


def _is_whole(number: Any) -> bool:
    return type(number) in (int, float) and number % 1 == 0


def rating_in(value: Any, construct: Construct) -> Rating | None:
    """`value` as a rating of `construct`, or None if it is not one."""
    if construct.classes:
        return next((name for name in construct.classes if folded(name) == folded(value)), None)
    low, high = construct.scale
    return float(value) if type(value) in (int, float) and low <= value <= high else None


def not_a_rating(construct: Construct) -> str:
    """What `rating_in` finds wrong, to end a sentence with."""
    if construct.classes:
        return f"not one of {listed(construct.classes)}"
    return "not a number from {} to {}".format(*construct.scale)


def turned(rating: Any, scale: Sequence[float]) -> Any:
    """A reversed item's `rating`, counted from the other end of `scale`."""
    return sum(scale) - rating
