"""LLMPathy's two uses of an LLM's labels: correcting a corpus, and adding essays to it."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from wassa_tf.corpora.companions import ID_NAMES, frame_of
from wassa_tf.corpora.loading import TrainingData
from wassa_tf.corpora.reading import Corpus, read_corpus, with_columns_found
from wassa_tf.errors import InputError
from wassa_tf.labelling.label_files import (
    LABEL_COLUMNS,
    read_labels,
    require_labels,
    require_same_essays,
    require_unique_ids,
)
from wassa_tf.tasks import Task
from wassa_tf.tasks.shipped import BATSON_SCALE

logger = logging.getLogger(__name__)


def attach_llm_labels(
    corpus: pd.DataFrame, files: Sequence[Path], *, skip_unmatched: bool = False
) -> pd.DataFrame:
    """A copy of a corpus frame with each `llm_<task>` column, NaN where there is none.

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


def with_llm_labels(
    data: TrainingData,
    llm_labels: str | Path | Sequence[str | Path] | None,
    alpha: float | None,
    extra: str | Path | None,
    text_column: str | None = None,
    writer_column: str | None = None,
    details: Sequence[str] = (),
) -> TrainingData:
    """`data` with an LLM's labels among those that it teaches. The true ones stay as they are.

    So whatever the split, no held-out label is ever an LLM's. The arguments are `wassa_tf.train`'s,
    and `details` are the writers' details that the system reads.
    """
    given = [llm_labels] if isinstance(llm_labels, str | Path) else llm_labels or ()
    files = list(map(Path, given))
    tasks = [task for task in data.tasks.values() if task.name in LABEL_COLUMNS]
    if not tasks or any(getattr(task, "scale", None) != BATSON_SCALE for task in tasks):
        raise InputError(f"An LLM's labels are for {' or '.join(LABEL_COLUMNS)}, from 1 to 7.")
    train = data.train.assign(extra=False)
    if alpha is not None:
        train = attach_llm_labels(train, files, skip_unmatched=extra is not None)
        _require_labels(train, tasks, "--llm-labels")
        for task in tasks:
            llm = train[LABEL_COLUMNS[task.name]]
            # Rounded, so that a gap of exactly alpha is not tipped over by floating-point error.
            far_apart = (train[task.true] - llm).abs().round(8) > alpha
            train[task.taught] = train[task.taught].mask(far_apart, llm)
            logger.info("The LLM's %s label replaces %d labels.", task.name, far_apart.sum())
    if extra is not None:
        added = _read_extra(Path(extra), files, text_column, writer_column, details)
        _require_labels(added, tasks, "--extra")
        taught = {task.taught: added[LABEL_COLUMNS[task.name]] for task in tasks}
        added = added.drop(columns=LABEL_COLUMNS.values()).assign(**taught, weight=1.0, extra=True)
        train = pd.concat([train, added], ignore_index=True)
    return replace(data, train=train, published=False)


def _require_labels(corpus: pd.DataFrame, tasks: Sequence[Task], option: str) -> None:
    if corpus[[LABEL_COLUMNS[task.name] for task in tasks]].isna().all(axis=None):
        names = " or ".join(task.name for task in tasks)
        raise InputError(f"{option} gives no training essay a label for {names}.")


def _read_extra(
    essays: Path,
    label_files: Sequence[Path],
    text_column: str | None,
    writer_column: str | None,
    details: Sequence[str],
) -> pd.DataFrame:
    """A corpus frame whose only labels are an LLM's: the file's own, else from `label_files`."""
    # The training files' column names hold here too, if this file has them.
    names = {"text_column": text_column, "writer_column": writer_column}
    study = with_columns_found(Corpus(essays), frame_of(essays), names)
    corpus = read_corpus(study, details=details)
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
    return corpus.join(labels[columns])[labelled]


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
