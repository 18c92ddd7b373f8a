"""How well two labelling runs, or two LLMs, agree."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from wassa_tf.corpora.companions import frame_of
from wassa_tf.errors import InputError
from wassa_tf.labelling.label_files import read_labels, require_same_essays, require_unique_ids
from wassa_tf.metrics.agreement import krippendorff_alpha
from wassa_tf.tables.cells import text_of
from wassa_tf.tasks.metrics import finite


class Agreement(NamedTuple):
    alpha: float | None
    n: int


def measure_agreement(first: Path, second: Path) -> dict[str, Agreement]:
    """Krippendorff's alpha for each construct, over the essays that both files label."""
    ours, theirs = _paired(first, second)
    results = {}
    for column in ours.filter(regex="^llm_").columns.intersection(theirs.columns):
        pairs = pd.DataFrame({"first": ours[column], "second": theirs[column]}).dropna()
        if len(pairs) >= 2:
            alpha = finite(krippendorff_alpha(pairs))
            results[column.removeprefix("llm_")] = Agreement(alpha, len(pairs))
    if not results:
        raise InputError(
            f"{first} and {second} share fewer than two labelled essays for any task. "
            "Give two files that `wassa label` wrote for the same essays."
        )
    return results


def _same_table(first: Path, second: Path) -> bool:
    """Whether both files label one table, whatever its column of essays is called."""
    ours, theirs = (
        frame_of(path).filter(regex="^(?!llm_)").astype(object).map(text_of)
        for path in (first, second)
    )
    return not ours.empty and ours.equals(theirs)


def _paired(first: Path, second: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    ours, theirs = read_labels(first), read_labels(second)
    same_essays = (ours["essay"] != "").any() and ours["essay"].equals(theirs["essay"])
    if same_essays or _same_table(first, second):
        return ours, theirs
    ours, theirs = ours[ours["id"] != ""], theirs[theirs["id"] != ""]
    for labels, path in ((ours, first), (theirs, second)):
        if labels.empty:
            raise InputError(
                f"{path} has no ids, and the two files do not hold the same essays in the same "
                "order. Add an id column to both."
            )
        require_unique_ids(labels["id"], path)
    ours, theirs = ours.set_index("id").align(theirs.set_index("id"), join="inner", axis=0)
    require_same_essays(ours["essay"], theirs["essay"], first, second)
    return ours, theirs
