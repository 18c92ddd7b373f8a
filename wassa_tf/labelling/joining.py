"""LLMPathy's two uses of an LLM's labels: correcting a corpus, and adding essays to it."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from wassa_tf.errors import InputError
from wassa_tf.labelling.label_files import (
    LABEL_COLUMNS,
    read_labels,
    require_labels,
    require_same_essays,
    require_unique_ids,
)
from wassa_tf.tables.columns import find_column
from wassa_tf.corpora.companions import ID_NAMES
from wassa_tf.tables.corpus import read_corpus
from wassa_tf.tables.reading import open_table

logger = logging.getLogger(__name__)


def attach_llm_labels(
    corpus: pd.DataFrame, files: Sequence[Path], *, skip_unmatched: bool = False
) -> pd.DataFrame:
    """A copy of a corpus frame with `llm_empathy` and `llm_distress`, NaN where there is none.

    A file that matches no essay is refused, unless `skip_unmatched` says that some of the files
    are for other essays.
    """
    joined = corpus.assign(**dict.fromkeys(LABEL_COLUMNS.values(), np.nan))
    for path in files:
        labels = _labels_for(corpus, path, skip_unmatched)
        for column in LABEL_COLUMNS.values():
            twice = joined[column].notna() & labels[column].notna()
            if twice.any():
                raise InputError(
                    f"The id {corpus['id'][twice].iloc[0]!r} has {column} in {path} and in an "
                    "earlier file. Give one file of labels for each essay and task."
                )
            joined[column] = joined[column].fillna(labels[column])
    return joined


def correct_labels(corpus: pd.DataFrame, alpha: float) -> tuple[pd.DataFrame, dict[str, int]]:
    """Take the attached LLM's label where it is over `alpha` from the writer's, and count those."""
    if not alpha >= 0:
        raise InputError(f"Alpha is {alpha}. Give a distance on the 1 to 7 scale, such as 4.")
    corrected, replaced = corpus.copy(), {}
    for task, column in LABEL_COLUMNS.items():
        # Rounded, so that a gap of exactly alpha is not tipped over by floating-point error.
        far_apart = (corpus[task] - corpus[column]).abs().round(8) > alpha
        corrected[task] = corpus[task].mask(far_apart, corpus[column])
        replaced[task] = int(far_apart.sum())
    return corrected, replaced


def read_extra(
    essays: Path,
    label_files: Sequence[Path],
    text_column: str | None = None,
    writer_column: str | None = None,
    details: Sequence[str] = (),
) -> pd.DataFrame:
    """A corpus frame whose only labels are an LLM's: the file's own, else from `label_files`."""
    # The training files' column names hold here too, if this file has them.
    columns = open_table(essays).columns
    text, writer = (name and find_column(columns, name) for name in (text_column, writer_column))
    corpus = read_corpus(essays, text_column=text, writer_column=writer, scales={}, details=details)
    labels = read_labels(essays)
    columns = list(LABEL_COLUMNS.values())
    if labels[columns].isna().all(axis=None):
        labels = attach_llm_labels(corpus, label_files, skip_unmatched=True)
    labelled = labels[columns].notna().any(axis=1)
    if not labelled.any():
        raise InputError(
            f"No essay in {essays} has an LLM's label, in that file or in a file of labels. "
            "Run `wassa label` on it, or give the file of its labels too."
        )
    logger.info("%s: %d of %d essays are model-labelled.", essays.name, labelled.sum(), len(corpus))
    scores = {task: labels[column] for task, column in LABEL_COLUMNS.items()}
    return corpus.assign(**scores, emotion="")[labelled].reset_index(drop=True)


def _labels_for(corpus: pd.DataFrame, path: Path, skip_unmatched: bool) -> pd.DataFrame:
    """The file's labels, row for row with the corpus."""
    corpus = corpus.assign(id=corpus["id"].str.strip())
    labels = read_labels(path)
    require_labels(labels, path)
    for frame, where in ((labels, path), (corpus, "the essays")):
        if (frame["id"] == "").all():
            raise InputError(
                f"Labels are joined on ids, and there are none in {where}. "
                f"Add a column named one of {', '.join(ID_NAMES)}."
            )
    labels = labels[labels["id"] != ""]
    require_unique_ids(labels["id"], path)
    labels = labels.set_index("id")
    matched = corpus[corpus["id"].isin(labels.index)]
    if matched.empty and not skip_unmatched:
        raise InputError(
            f"No id in {path} (the first is {labels.index[0]!r}) belongs to one of the essays. "
            "Give labels that were made from these essays."
        )
    require_unique_ids(matched["id"], "the essays")
    ours = matched.set_index("id")["essay"]
    require_same_essays(ours, labels["essay"][ours.index], "the essays", path)
    logger.info("%s: %d of its %d rows match an essay.", path.name, len(matched), len(labels))
    return labels.reindex(corpus["id"]).set_axis(corpus.index)
