"""Drawing the rows that people should rate, as a sheet that shows no group and no score."""

import hashlib
import logging
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from wassa_tf.destinations import Destinations
from wassa_tf.labelling.constructs import Construct, slug
from wassa_tf.tables.cells import MISSING, folded, number_in, text_of
from wassa_tf.tables.columns import (
    cells_of,
    essays_of,
    find_text_column,
    name_key,
    requested_column,
)
from wassa_tf.tables.previews import preview_rows
from wassa_tf.tables.reading import open_table

log = logging.getLogger(__name__)

# A key also carries how many rows were drawn and any scale, as no format has another place for
# them that survives a spreadsheet. It starts with a letter, so that it is never read as a number.
KEY = re.compile(r"(?P<row>k[0-9a-f]{12})_n(?P<drawn>\d+)(_(?P<low>-?\d+)to(?P<high>-?\d+))?")
# An item's number, and "r" if it is reversed, come before its words, which SPSS and Stata may cut.
ITEM_COLUMN = re.compile(r"(?P<name>.+?)_q(?P<number>\d+)(?P<reversed>r?)_.*")
PLAIN_COLUMN = "rating"
NON_ANSWERS = frozenset(map(name_key, MISSING))
_FEWEST_IN_A_GROUP = 2  # one rating cannot show a group's spread


def write_sheet(
    path: Path,
    rows: int,
    out: Path,
    *,
    by: str | None = None,
    construct: Construct | None = None,
    seed: int = 0,
    text_column: str | None = None,
    force: bool = False,
) -> pd.DataFrame:
    """Draw texts at random, write them with an empty column for each rating, and return that.

    Args:
        path: The table to draw from.
        rows: How many to draw in all.
        out: Where to write. Its suffix picks the format.
        by: A column of groups, each of which gets its share of the rows.
        construct: What will be rated. Without one, the sheet has a column called "rating".
        seed: The same seed draws the same rows.
        text_column: The column of texts, if it cannot be found unasked.
        force: Replace `out` even if it has been filled in.
    """
    with open_table(path) as table:
        frame = table.frame()
        texts = essays_of(frame, find_text_column(frame, text_column, table.name))
        groups = pd.Series("", frame.index)
        if by is not None:
            groups = cells_of(frame, requested_column(frame.columns, by, "--by", table.name))
        keys = np.array(row_keys(texts))
        previews = preview_rows(frame)
        eligible = (keys != "") & (~previews | previews.all())
        drawn = _draw(groups[eligible].astype(object).map(_group_in), rows, seed)
        if len(drawn) < rows:
            log.warning("%s has only %d texts, so all of them are drawn.", table.name, len(drawn))
        scale = "_{}to{}".format(*construct.scale) if construct and construct.scale else ""
        sheet = pd.DataFrame(
            {
                "key": [f"{keys[row]}_n{len(drawn)}{scale}" for row in drawn],
                "text": [texts[row] for row in drawn],
            }
        )
        for column in _rating_columns(construct):
            name = f"{column}_rating" if column in sheet else column
            sheet[name] = "" if construct and construct.classes else np.nan
        Destinations([table], force).table(out, table).write_table([sheet])
    return sheet


def row_keys(texts: Sequence[str]) -> list[str]:
    """A key for each of a file's `texts`, or "" for one with no words.

    It hashes the text together with all the others. So it holds in any copy of the file, whatever
    its format, order or added columns, and in no other file. It does not show the row's place.
    """
    plain = [name_key(text) if any(map(str.isalpha, text)) else "" for text in texts]
    # pandas and R empty an answer such as "N/A" as they read it, which makes no other file of it.
    lasting = sorted(text for text in plain if text not in NON_ANSWERS)
    whole = hashlib.sha256(" ".join(lasting).encode()).hexdigest()
    keys, seen = [], Counter[str]()
    for text in plain:
        seen[text] += 1
        digest = hashlib.sha256(f"{whole} {seen[text]} {text}".encode()).hexdigest()
        keys.append(text and f"k{digest[:12]}")
    return keys


def _group_in(cell: object) -> str:
    """The group that `cell` names. 1 and 1.0 are one group, but 4.1 and 4.10 are two."""
    number = number_in(folded(cell))
    return text_of(number) if number.is_integer() else folded(cell)


def _draw(groups: pd.Series, rows: int, seed: int) -> list[int]:
    """Row numbers, in random order.

    Groups get rows in proportion to their size. Every text then has about the same chance, so the
    sample is still a random one when the file is compared by another column.
    """
    random = np.random.default_rng(seed)
    shuffled = groups.iloc[random.permutation(len(groups))]
    rank = shuffled.groupby(shuffled).cumcount()
    # Sainte-Laguë's rule for sharing out seats, once each group has its first few.
    turn = (rank + 0.5) / shuffled.map(shuffled.value_counts())
    turn = turn.mask((rank < _FEWEST_IN_A_GROUP) & (shuffled != ""), rank - _FEWEST_IN_A_GROUP)
    return random.permutation(turn.sort_values(kind="stable").index[:rows]).tolist()


def _rating_columns(construct: Construct | None) -> list[str]:
    if construct is None:
        return [PLAIN_COLUMN]
    name = slug(construct.name)
    return [
        f"{name}_q{number}{'r' * (item in construct.reversed)}_{slug(item)}"
        for number, item in enumerate(construct.items, start=1)
    ] or [name]
