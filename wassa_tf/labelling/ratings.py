"""Reading filled sheets back, and joining their ratings to the rows that were drawn."""

import logging
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from wassa_tf.corpora.companions import Source, frame_of, name_of
from wassa_tf.corpora.model_labels import constructs_in
from wassa_tf.errors import InputError
from wassa_tf.labelling.constructs import slug, turned
from wassa_tf.labelling.sheets import ITEM_COLUMN, KEY, NON_ANSWERS, PLAIN_COLUMN, row_keys
from wassa_tf.metrics.agreement import krippendorff_alpha
from wassa_tf.tables.cells import first_marked, folded, listed, parse_numbers, quoted
from wassa_tf.tables.columns import essays_of, find_column, name_key, prose_columns
from wassa_tf.tables.workbooks import tabs_with_column
from wassa_tf.tasks import Scale, Score
from wassa_tf.tasks.metrics import finite

log = logging.getLogger(__name__)

# How people mark a second rater's column: envy_2, envy.1, envy_B, envy_rater2, rater2.
_RATER_MARK = re.compile(r"(^|_)(rater|coder).*|_r?\d+$|_[a-z]$|(?<=\D)\d$")
_RATER = re.compile(r"(rater|coder)(_?id|_?name)?")
_NO_CLASS = ("", "na", "n/a", "nan", "?", "-", ".")  # "none" and "unknown" can be classes

Sheets = Source | Sequence[Source]


def as_list(sheets: Sheets) -> list[Source]:
    return [sheets] if isinstance(sheets, Source) else list(sheets)


def paths_in(sheets: Sheets) -> list[Path]:
    return [Path(sheet) for sheet in as_list(sheets) if not isinstance(sheet, pd.DataFrame)]


@dataclass(frozen=True)
class Ratings:
    """What people made of one construct.

    Attributes:
        name: The construct, as the sheets call it.
        by_rater: [rows of the file, raters]. Numbers or classes, and null where there is none.
        drawn: How many rows were drawn, rated or not.
        scale: The scale that the sheets were drawn for, if any.
    """

    name: str
    by_rater: pd.DataFrame
    drawn: int
    scale: Scale | None

    @property
    def are_numbers(self) -> bool:
        return all(map(pd.api.types.is_numeric_dtype, self.by_rater.dtypes))

    def mean(self) -> pd.Series:
        """Each row's mean rating, or NaN."""
        return self.by_rater.mean(axis=1)

    def majority(self) -> pd.Series:
        """The rating that most raters gave each row. It is null where they tie."""
        modes = self.by_rater.dropna(how="all").mode(axis=1)
        if ties := int((modes.count(axis=1) > 1).sum()):
            log.warning("Leaving out %d texts on whose %s the raters tie.", ties, self.name)
        return modes[0].where(modes.count(axis=1) == 1).reindex(self.by_rater.index)

    def of_class(self, name: str, classes: Sequence[str]) -> Self:
        """These as a 1 for the class `name` and a 0 for the others of `classes`, all as slugs."""
        given = self.by_rater.map(slug, na_action="ignore")
        if strays := set(given.stack().dropna()) - set(classes):
            raise InputError(
                f"The sheets rate {self.name} as {listed(sorted(strays))}, but its classes are "
                f"{listed(classes)}. Correct or empty those cells."
            )
        return replace(self, by_rater=(given == name).astype(float).mask(given.isna()))

    def summary(self, scores: pd.Series | None = None) -> dict[str, Any]:
        """Counts, and how well the raters agree with each other and with any `scores`.

        "raters_r" and "score_r" are both mean correlations with one rater, so they compare fairly.
        """
        rated = int(self.by_rater.notna().any(axis=1).sum())
        summary = {
            "raters": self.by_rater.shape[1],
            "drawn": self.drawn,
            "rated": rated,
            "unrated": self.drawn - rated,
            "rated_by_several": int((self.by_rater.count(axis=1) > 1).sum()),
            "raters_alpha": finite(krippendorff_alpha(self.by_rater)),
        }
        if scores is not None:
            pairs = self.by_rater.assign(scores=scores).corr(min_periods=3).to_numpy()
            between = pairs[np.triu_indices(len(pairs) - 1, 1)]
            summary["raters_r"] = finite(pd.Series(between).mean())
            summary["score_r"] = finite(pd.Series(pairs[-1, :-1]).mean())
        return summary


class FilledSheets:
    """Sheets from `wassa sample`, checked against the file that they were drawn from.

    Args:
        sheets: Files or DataFrames. Each holds one rater's ratings, or a column for each rater.
        frame: That file, or a copy of it with more columns or in another order.
        source: Its name, for messages.

    Attributes:
        text_column: The column of `frame` whose texts were rated.
    """

    def __init__(self, sheets: Sheets, frame: pd.DataFrame, source: str) -> None:
        paths = pd.Index([path.resolve() for path in paths_in(sheets)])
        if paths.has_duplicates:
            raise InputError(f"--ratings names {paths[paths.duplicated()][0].name} twice.")
        self._sheets = [_Sheet(*part) for sheet in as_list(sheets) for part in _parts(sheet)]
        stems = {_without_item(column) for sheet in self._sheets for column in sheet.cells}
        rated = _what_each_rates(stems, set(constructs_in(frame)))
        for sheet in self._sheets:
            for column in sheet.cells:
                sheet.columns.setdefault(rated[_without_item(column)], []).append(column)
        self.text_column, self._keys = _find_keys(self._sheets[0], frame, source)
        texts = pd.Series(essays_of(frame, self.text_column), self._keys.to_numpy())
        for sheet in self._sheets:
            sheet.require_from(texts, source)

    @property
    def names(self) -> list[str]:
        """What the sheets have columns for. The first is the one that they were drawn with."""
        return list(dict.fromkeys(name for sheet in self._sheets for name in sheet.columns))

    def match(self, wanted: Sequence[str], any_name: bool = False) -> dict[str, str]:
        """For each of the `wanted` tasks or scores that the sheets rate, which of `names` does.

        Names decide, so llm_envy goes with envy. A lone task also takes a column called "rating",
        or with `any_name`, whatever the sheets were drawn for. A sheet that rates none is refused.
        """
        # A lone rater's column may be marked too, but a name as it stands comes first.
        spellings = {_without_rater(name): name for name in self.names}
        spellings |= {name: name for name in self.names}
        found = {
            task: spellings[name]
            for task in wanted
            if (name := find_column(spellings, task.removeprefix("llm_")))
        }
        if len(wanted) == 1 and not found and (any_name or PLAIN_COLUMN in self.names):
            found = {wanted[0]: PLAIN_COLUMN if PLAIN_COLUMN in self.names else self.names[0]}
        for sheet in self._sheets:
            if sheet.columns.keys().isdisjoint(found.values()):
                raise InputError(
                    f"{sheet.name} rates {listed(sheet.columns)}, which is not among "
                    f"{listed(wanted)}. Name one of those with --task, or name the sheet's column "
                    f"after what it rates. {_advice(wanted[0].removeprefix('llm_'))}"
                )
            others = (names for name, names in sheet.columns.items() if name not in found.values())
            if unused := [name for name in chain(*others) if sheet.looks_rated(name)]:
                advice = _advice(next(iter(found.values())))
                log.warning("Not using %s in %s. %s", listed(unused, 5), sheet.name, advice)
        return found

    def ratings(self, name: str) -> Ratings:
        """Every rater's ratings of `name`, which is one of `names`."""
        sheets, raters = [sheet for sheet in self._sheets if name in sheet.columns], []
        for sheet in sheets:
            filled = [rater for rater in sheet.raters(name) if rater.notna().any()]
            if not filled:
                raise InputError(f"{sheet.name} has no ratings in {name} yet. {_advice(name)}")
            raters += filled
        by_key = pd.concat(raters, axis=1, ignore_index=True)
        if len(set(map(pd.api.types.is_numeric_dtype, by_key.dtypes))) > 1:
            raise InputError(f"Some raters gave {name} numbers, and others words. Use one kind.")
        scales = {sheet.scale for sheet in sheets}
        if len(scales) > 1:
            raise InputError("The sheets were drawn for different scales. Give those of one.")
        # A rater may have deleted the rows that they skipped.
        drawn = max(len(by_key), *(sheet.drawn for sheet in sheets))
        by_rater = by_key.reindex(self._keys.to_numpy()).set_axis(self._keys.index)
        return Ratings(name, by_rater, drawn, scales.pop())


def _parts(source: Source) -> list[tuple[str, pd.DataFrame]]:
    """A sheet's name and cells. Stacked copies, with a column for the rater, are split."""
    name, cells = name_of(source), frame_of(source)
    if not isinstance(source, pd.DataFrame) and name.lower().endswith((".xlsx", ".xls", ".ods")):
        keyed = tabs_with_column(Path(source), "key")
        if len(keyed) > 1:  # one may be a blank copy or a summary, and no rater's
            raise InputError(
                f"{name} has keys in several tabs: {listed(keyed)}. Save each rater's tab as a "
                "file, and give each to --ratings."
            )
    marks = [column for column in cells if _RATER.fullmatch(slug(column))]
    key = find_column(cells.columns, "key")
    if marks and key and cells[key].duplicated().any():
        raters = cells[marks[0]].astype(object).map(folded)
        return [(name, part.drop(columns=marks)) for _, part in cells.groupby(raters, sort=False)]
    return [(name, cells.drop(columns=marks))]


class _Sheet:
    """One file's ratings. `columns` lists the columns of `cells` for each thing that is rated."""

    def __init__(self, name: str, cells: pd.DataFrame) -> None:
        self.name, self.cells = name, cells
        key = find_column(self.cells.columns, "key")
        if key is None:
            raise InputError(
                f"{self.name} has no column 'key'. Give a sheet that `wassa sample` drew."
            )
        # What stands before the key, such as a program's row numbers, is unlikely to be a rating.
        order = np.roll(self.cells.columns, -self.cells.columns.get_loc(key))
        self.cells = cells.loc[cells.astype(object).map(folded).ne("").any(axis=1), order]
        typed = self.cells.pop(key)
        parts = typed.astype(object).map(folded).str.extract(f"^{KEY.pattern}$")
        self._require(typed, parts["row"].notna(), "is not a key that `wassa sample` wrote")
        self._require(typed, ~parts["row"].duplicated(), "is there twice. Give each rater a sheet")
        self.keys, self.drawn = parts["row"], max(map(int, parts["drawn"]))
        low, high = parts[["low", "high"]].astype(float).iloc[0]
        self.scale = None if np.isnan(low) else (low, high)
        text = find_column(self.cells.columns, "text")
        self._texts = None if text is None else self.cells.pop(text)
        self.columns: dict[str, list[str]] = {}
        if self.cells.columns.empty:
            raise InputError(f"{self.name} has no column of ratings.")

    def looks_rated(self, column: str) -> bool:
        """Whether `column` is mostly filled with a few values, unlike notes and row numbers."""
        given = self.cells[column].astype(object).map(folded).loc[lambda cells: cells != ""]
        return len(given) > len(self.cells) / 2 and 1 < given.nunique() < len(given)

    def require_from(self, texts: pd.Series, source: str) -> None:
        """Refuse a sheet that was not drawn from `texts`, which are indexed by key."""
        known = self.keys.isin(texts.index)
        if not known.any():
            raise _from_another_file(self.name, source)
        if self._texts is not None:  # a rater's slip of the keyboard in a text does no harm
            drawn = texts[texts.index != ""].reindex(self.keys).map(name_key).to_numpy()
            shown = self._texts.astype(object).map(name_key)
            says_nothing = shown.isin(NON_ANSWERS)
            swapped = known & ~says_nothing & shown.isin(drawn) & (shown != drawn)
            self._require(self._texts, ~swapped, "is beside another's key. Sort only whole rows")
            known |= says_nothing  # this copy of the file may have lost it
        self._require(self.keys.rename("key"), known, f"is the key of no row in {source}")

    def raters(self, name: str) -> list[pd.Series]:
        """Each rater's ratings of `name`, by key. A copied block of items is another rater's."""
        blocks: dict[object, list[pd.Series]] = {}
        seen: list[str] = []
        for column in self.columns[name]:
            ratings = self._parse(self.cells[column]).set_axis(self.keys)
            if item := ITEM_COLUMN.fullmatch(column):
                if item["reversed"] and self.scale:
                    ratings = turned(ratings, self.scale)
                blocks.setdefault(seen.count(item["number"]), []).append(ratings)
                seen.append(item["number"])
            else:
                blocks[column] = [ratings]
        return [_mean_of_items(block) if len(block) > 1 else block[0] for block in blocks.values()]

    def _parse(self, cells: pd.Series) -> pd.Series:
        numbers, is_word = parse_numbers(cells)
        if self.scale is not None:
            fits = ~is_word & ~Score("", self.scale).is_off_scale(numbers)
            self._require(cells, fits, "is not a number from {:g} to {:g}".format(*self.scale))
            return numbers
        if numbers.count() > is_word.sum():
            return Score("").parse(cells, self.name)
        classes = cells.astype(object).map(folded)
        return classes.mask(classes.isin(_NO_CLASS)).astype(object)

    def _require(self, cells: pd.Series, right: pd.Series, problem: str) -> None:
        if not right.all():
            where = first_marked(cells, ~right, self.name)
            raise InputError(f"{where} {problem}. Correct it, and run this again.")


def _mean_of_items(items: Sequence[pd.Series]) -> pd.Series:
    """As is usual for a questionnaire, at least half of the items must have been answered."""
    answers = pd.concat(items, axis=1)
    return answers.mean(axis=1).where(answers.count(axis=1) >= len(items) / 2)


def _advice(name: str) -> str:
    return f"Several raters' columns are named {name}_1, {name}_2 and so on."


def _what_each_rates(stems: set[str], constructs: set[str]) -> dict[str, str]:
    """For each of the sheets' column names, the construct, without a mark for the rater.

    A construct's own name can end like such a mark, as anxiety_t1 does. So the ending is a mark
    only if another column has the same name without it, or with another.
    """
    sharing = Counter(map(_without_rater, stems))
    rated = {}
    for stem in stems:
        bare = _without_rater(stem)
        is_construct = stem in constructs or (stem in sharing and stem != bare)
        is_marked = sharing[bare] > 1 or bare in stems | constructs | {PLAIN_COLUMN}
        rated[stem] = bare if is_marked and not is_construct else stem
    return rated


def _without_item(column: str) -> str:
    item = ITEM_COLUMN.fullmatch(column)
    return slug(item["name"] if item else column)


def _without_rater(column: str) -> str:
    return _RATER_MARK.sub("", slug(column)) or PLAIN_COLUMN


def _find_keys(sheet: _Sheet, frame: pd.DataFrame, source: str) -> tuple[str, pd.Series]:
    """The column that `sheet` was drawn from, which its keys give away, and every row's key."""
    likely = [*prose_columns(frame[:1000]), *map(str, frame.columns)]
    for column in dict.fromkeys(likely):
        keys = pd.Series(row_keys(essays_of(frame, column)), frame.index)
        if sheet.keys.isin(keys).any():
            return column, keys
    raise _from_another_file(sheet.name, source)


def _from_another_file(sheet: str, source: str) -> InputError:
    return InputError(
        f"{sheet} was drawn from another file than {quoted(source)}, or texts have since been "
        "added, removed or changed. Give the file that it was drawn from, or its labelled or "
        "scored copy."
    )


def in_words(summary: Mapping[str, Any]) -> str:
    """A `Ratings.summary`, as a sentence or two."""
    several = summary["raters"] > 1
    words = (
        f"{summary['raters']} rater{'s' * several} rated {summary['rated']:,} of the "
        f"{summary['drawn']:,} texts that were drawn at random"
    )
    words += f", and left {summary['unrated']:,} unrated." if summary["unrated"] else "."
    if summary["raters_alpha"] is not None:
        words += (
            f" On the {summary['rated_by_several']:,} that several rated, their agreement "
            f"(Krippendorff's alpha) was {summary['raters_alpha']:.2f}."
        )
    if None not in (summary.get("raters_r"), summary.get("score_r")):
        words += (
            f" On average, one rater's ratings had r = {summary['raters_r']:.2f} with another's, "
            f"and r = {summary['score_r']:.2f} with the scores."
        )
    return words
