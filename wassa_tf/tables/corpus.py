"""Labelled essays from any layout, in one canonical frame."""

import logging
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from wassa_tf.errors import InputError
from wassa_tf.files import sha256_of
from wassa_tf.schema import (
    DEMOGRAPHICS,
    EMOTIONS,
    SCORE_SCALE,
    SCORE_TASKS,
    TRAITS,
    WRITER_COLUMNS,
)
from wassa_tf.tables import columns, download, releases, writers
from wassa_tf.tables.cells import MISSING, folded, listed, parse_numbers
from wassa_tf.tables.companions import ID_NAMES, Source, frame_of, name_of, with_gold, with_writers
from wassa_tf.tables.labels import Scale, emotion_labels, score_labels

log = logging.getLogger(__name__)

MAX_EMOTIONS = 50
WRITER_NAMES = (
    *("writer", "writer_id", "participant", "participant_id", "subject_id", "author", "author_id"),
    *("speaker_id", "person_id", "response_id"),
)


@dataclass(frozen=True)
class TrainingData:
    train: pd.DataFrame
    dev: pd.DataFrame | None
    scales: dict[str, Scale]
    emotions: tuple[str, ...]
    sources: list[str]
    terms: str


def read_corpus(
    path_or_frame: Source,
    *,
    gold: Source | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
    writer_column: str | None = None,
    task: str | None = None,
    scales: Mapping[str, Scale | None] | None = None,
    details: Sequence[str] = (),
    need_text: bool = True,
) -> pd.DataFrame:
    """One file as essay, id, writer, source, the three labels and the writers' details.

    Only the scores in `scales` are checked, and a scale of None lets any number pass. The
    default is `task`, or else both scores, from 1 to 7. `label_column` holds `task`'s labels.
    """
    if label_column is not None and task is None:
        raise InputError("--label-column holds the labels of one task. Name it with --task.")
    if scales is None:
        checked = [name for name in SCORE_TASKS if task in (None, name)]
        scales = dict.fromkeys(checked, None if label_column else SCORE_SCALE)
    frame, source = frame_of(path_or_frame), name_of(path_or_frame)
    if not isinstance(path_or_frame, pd.DataFrame):
        frame = with_writers(frame, releases.writers_beside(Path(path_or_frame)))
        gold = releases.gold_beside(Path(path_or_frame)) if gold is None else gold
    corpus = pd.DataFrame(index=frame.index)
    text = (
        columns.find_text_column(frame, text_column, source)
        if need_text
        else columns.find_column(frame.columns, text_column or "essay")
    )
    corpus["essay"] = _texts(frame, text)
    corpus["id"] = _texts(frame, _first_column(frame, ID_NAMES))
    corpus["writer"] = _writer_ids(frame, writer_column, source)
    corpus["source"] = source
    if gold is not None:
        frame = with_gold(frame, source, gold, label_column or task)
        source = f"{source} with {name_of(gold)}"

    def label_cells(name: str) -> pd.Series:
        if label_column is not None and name == task:
            column: str | None = columns.requested_column(
                frame.columns, label_column, "--label-column", source
            )
        elif name in scales or name == task:
            column = columns.only_column(frame.columns, name, source)
        else:
            column = columns.find_column(frame.columns, name)
        return _texts(frame, None) if column is None else columns.cells_of(frame, column)

    for name in SCORE_TASKS:
        cells = label_cells(name)
        corpus[name] = (
            score_labels(cells, scales[name], source) if name in scales else parse_numbers(cells)[0]
        )
    own_words = label_column is not None and task == "emotion"
    corpus["emotion"] = pd.Series(emotion_labels(label_cells("emotion"), own_words), dtype=str)
    for branch in (DEMOGRAPHICS, TRAITS):
        read = [name for name in branch if name in details]
        if read and writers.has_columns(frame.columns, branch):
            writers.check_coding([frame], read, source)
    return corpus.join(writers.parse_details(frame, WRITER_COLUMNS, None))


def _first_column(frame: pd.DataFrame, names: Sequence[str]) -> str | None:
    return next(filter(None, (columns.find_column(frame.columns, name) for name in names)), None)


def _texts(frame: pd.DataFrame, column: str | None) -> pd.Series:
    texts = "" if column is None else columns.essays_of(frame, column)
    return pd.Series(texts, index=frame.index, dtype=str)


def _writer_ids(frame: pd.DataFrame, requested: str | None, source: str) -> pd.Series:
    if requested is None:
        column = _first_column(frame, WRITER_NAMES)
    else:
        column = columns.requested_column(frame.columns, requested, "--writer-column", source)
    # Each study names this column differently, and 2023 renumbers its writers in every file.
    study = "".join(filter(str.isalnum, folded(column)))
    if source.lower().startswith("wassa23"):
        study = source
    ids = _texts(frame, column).str.strip()
    return (f"{study}:" + ids).mask(ids.map(folded).isin(MISSING), "")


def load_training_data(
    data: Sequence[Source],
    tasks: Sequence[str],
    *,
    dev: Source | None = None,
    gold: Source | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
    writer_column: str | None = None,
    scale: Scale | None = None,
    details: Sequence[str] = (),
) -> TrainingData:
    """Find, read and check the training and development sets for `tasks`."""
    if gold is not None and dev is None:
        raise InputError("--gold holds the labels of a development file. Give that with --dev.")
    if scale is not None and not -math.inf < scale[0] < scale[1] < math.inf:
        raise InputError(f"--scale {scale[0]:g} {scale[1]:g} is no range. Give LOW, then HIGH.")
    trains, found_dev = _locate(data)
    dev = found_dev if dev is None else dev
    fixed_scale = scale or (None if label_column else SCORE_SCALE)
    score_tasks = [task for task in tasks if task in SCORE_TASKS]
    read = partial(
        read_corpus,
        text_column=text_column,
        label_column=label_column,
        writer_column=writer_column,
        task=tasks[0] if len(tasks) == 1 else None,
        scales=dict.fromkeys(score_tasks, fixed_scale),
        details=details,
    )
    train = pd.concat([read(source) for source in trains], ignore_index=True)
    held_out = None if dev is None else read(dev, gold=gold)
    for task in tasks:
        _require_labels(train, held_out, task)
    if used := [name for name in details if train[name].notna().any()]:
        writers.log_coding(used)

    if gold is None and isinstance(dev, str | Path):
        gold = releases.gold_beside(Path(dev))
    sources = [source for source in (*trains, dev, gold) if source is not None]
    paths = [Path(source) for source in sources if not isinstance(source, pd.DataFrame)]
    both = pd.concat([train, held_out])
    return TrainingData(
        train=train,
        dev=held_out,
        scales={task: fixed_scale or _observed_scale(both[task]) for task in score_tasks},
        emotions=_emotions(both, label_column is not None) if "emotion" in tasks else EMOTIONS,
        sources=[name_of(source) for source in sources],
        terms=". ".join(dict.fromkeys(filter(None, map(_terms, paths)))),
    )


def _locate(data: Sequence[Source]) -> tuple[list[Source], Path | None]:
    """The training files, and the development file of the first folder that has one."""
    if len(data) == 0:
        default = os.environ.get("WASSA_DATA") or ("data" if Path("data").is_dir() else None)
        if default and not Path(default).exists():
            raise InputError(f"WASSA_DATA is {default}, which does not exist. Correct or unset it.")
        data = [default or download.open_corpus()]
    trains: list[Source] = []
    dev = None
    for source in data:
        if not isinstance(source, pd.DataFrame) and Path(source).is_dir():
            source, found = releases.find_split(Path(source))
            dev = dev or found
        trains.append(source)
    return trains, dev


def _labels(corpus: pd.DataFrame, task: str) -> pd.Series:
    return corpus[task][corpus[task] != ""].dropna()


def _require_labels(train: pd.DataFrame, dev: pd.DataFrame | None, task: str) -> None:
    names = ", ".join(train["source"].unique())
    if _labels(train, task).empty:
        raise InputError(
            f"There are no {task} labels in {names or 'the data'}. Name your own column with "
            "--label-column, or ask the organisers of the WASSA 2022 shared task for their corpus "
            "(messages_train_ready_for_WS.tsv) and give it to --data."
        )
    if _labels(train, task).nunique() == 1:
        raise InputError(f"Every {task} label in {names} is the same. Training needs them to vary.")
    if dev is not None and _labels(dev, task).empty:
        raise InputError(
            f"There are no {task} labels in the development set. Give its labels with --gold."
        )


def _observed_scale(scores: pd.Series) -> Scale:
    low, high = float(scores.min()), float(scores.max())
    log.info("Taking the labels' range, %g to %g, as the scale. --scale sets another.", low, high)
    return low, high


def _emotions(corpus: pd.DataFrame, own_words: bool) -> tuple[str, ...]:
    labels = tuple(sorted(set(_labels(corpus, "emotion"))))
    if not own_words and set(labels) <= set(EMOTIONS):
        return EMOTIONS
    if len(labels) > MAX_EMOTIONS:
        raise InputError(
            f"The emotion labels take {len(labels):,} values, over the limit of {MAX_EMOTIONS}: "
            f"{listed(labels, 5)}. Name a column of categories with --label-column."
        )
    log.info("Training on the data's own emotion labels: %s.", listed(labels, MAX_EMOTIONS))
    return labels


def _terms(path: Path) -> str:
    release = releases.release_of(path)
    if release is not None and release.terms:
        return release.terms
    return releases.OPEN_TERMS if path.is_file() and sha256_of(path) == download.SHA256 else ""
