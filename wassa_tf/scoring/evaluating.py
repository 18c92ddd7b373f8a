"""Evaluating a model, or a file of predictions, against labelled essays."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from wassa_tf.errors import InputError
from wassa_tf.evaluation.assessment import assess, compare, headline_rows
from wassa_tf.corpora.leaks import overlap, unseen_by_model
from wassa_tf.evaluation.metrics import Figures, paired, values_of
from wassa_tf.evaluation.prediction_files import (
    has_predictions,
    parse_predictions,
    read_predictions,
)
from wassa_tf.files import check_writable
from wassa_tf.schema import SCORE_SCALE, SCORE_TASKS, TASKS, WRITER_COLUMNS
from wassa_tf.scoring.predictor import Predictor, load
from wassa_tf.tables.columns import find_column, find_text_column
from wassa_tf.corpora.companions import Source, frame_of, name_of
from wassa_tf.tables.corpus import read_corpus
from wassa_tf.tables.labels import Scale

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Entrant:
    """A model that has yet to run, or predictions that are already made."""

    name: str
    model: Predictor | None = None
    made: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def tasks(self) -> list[str]:
        if self.model is not None:
            return list(self.model.tasks)
        return [task for task in TASKS if f"pred_{task}" in self.made]

    def predict(self, corpus: pd.DataFrame, tasks: Sequence[str]) -> pd.DataFrame:
        made = self.made
        if self.model is not None:
            details = [name for name in WRITER_COLUMNS if corpus[name].notna().any()]
            made = self.model.predict(corpus[["essay", *details]])
        return made.filter(regex=f"^pred_({'|'.join(tasks)})")

    def unseen(self, corpus: pd.DataFrame) -> np.ndarray:
        if self.model is None:
            return np.ones(len(corpus), dtype=bool)
        trained_on = self.model.trained_on(corpus["essay"].tolist())
        if trained_on.any():
            log.info(
                "%s was trained on %s of these %s essays, which inflates its figures on them and "
                "on their writers.",
                *(self.name, f"{trained_on.sum():,}", f"{len(corpus):,}"),
            )
        known = self.model.knows_writers(corpus)
        if others := int((known & ~trained_on).sum()):
            log.info(
                "%s other essays are by writers that %s was trained on.", f"{others:,}", self.name
            )
        return unseen_by_model(corpus, trained_on, known)


def evaluate(
    data: Source,
    *,
    gold: Source | None = None,
    model: str | Path | Predictor | None = None,
    predictions: Source | None = None,
    against: Source | Predictor | None = None,
    train: Source | Sequence[Source] | None = None,
    report: str | Path | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
    writer_column: str | None = None,
    task: str | None = None,
    scale: Scale | None = None,
) -> Figures:
    """The figures, their intervals and the audit, as `wassa evaluate --json` prints them.

    With neither `model` nor `predictions`, this takes the pred_* columns of `data`, or else the
    default model. `against` is a second model or file to compare with. `train` is what the
    predictions were trained on, and is checked for writers and essays shared with `data`.
    """
    _check_options(model, predictions, task, scale)
    trains = [train] if isinstance(train, Source) else list(train or ())
    if report is not None:
        sources = (data, gold, predictions, against, *trains)
        paths = [it for it in sources if isinstance(it, str | Path)]
        check_writable(Path(report), paths, "--report", (".html", ".htm"))

    frame = frame_of(data)
    from_files = predictions is not None or (model is None and has_predictions(frame))
    text = _text_column(frame, text_column, name_of(data), required=not from_files)
    if predictions is not None:
        first = _from_file(predictions, frame, text)
    elif from_files:
        log.info("Evaluating the pred_* columns of %s. --model scores it afresh.", name_of(data))
        first = _Entrant("pred_* columns", made=parse_predictions(frame, name_of(data)))
    else:
        first = _from_model(model)
    second = None if against is None else _rival(against, frame, text)
    models = [it.model for it in (first, second) if it is not None and it.model is not None]

    if label_column is not None and task is None and len(first.tasks) == 1:
        task = first.tasks[0]
    corpus = read_corpus(
        # A path lets a release's other files be found, but a pipe can be read only once.
        data if isinstance(data, pd.DataFrame) or Path(data).is_file() else frame,
        gold=gold,
        text_column=text,
        label_column=label_column,
        writer_column=writer_column,
        task=task,
        scales=_label_scales(first, task, scale, label_column),
        details=[name for it in models for name in it.writer_columns],
        need_text=bool(models),
    )
    tasks = _shared_tasks(corpus, first, [task] if task else TASKS, name_of(data))
    if second is not None:
        _shared_tasks(corpus, second, tasks, name_of(data))
    unseen = first.unseen(corpus) & _unseen_in(trains, corpus, text, writer_column)

    scored = first.predict(corpus, tasks)
    _check_scored(corpus, scored, tasks, first.name)
    results = {**assess(corpus, scored, unseen), "evaluated": first.name, "data": name_of(data)}
    if second is not None:
        rows = headline_rows(corpus, scored, unseen & second.unseen(corpus))
        rival = second.predict(corpus, tasks)
        results["comparison"] = compare(corpus[rows], scored[rows], rival[rows])
        results["against"] = second.name
    if report is not None:
        from wassa_tf.evaluation import report as reports  # matplotlib is slow to import

        history = first.model.history if first.model is not None else None
        title = f"{first.name} on {name_of(data)}"
        reports.write_evaluation_report(report, corpus, scored, results, title, history, unseen)
        log.info("Wrote %s", report)
    return results


def _check_options(model: object, predictions: object, task: object, scale: Scale | None) -> None:
    if model is not None and predictions is not None:
        raise InputError("Give --model or --predictions, not both. --against compares two.")
    if task not in (None, *TASKS):
        raise InputError(f"--task is {task!r}. Give one of {', '.join(TASKS)}, or leave it out.")
    if scale is not None and not scale[0] < scale[1]:
        raise InputError(f"--scale {scale[0]:g} {scale[1]:g} is no range. Give LOW, then HIGH.")


def _text_column(frame: pd.DataFrame, named: str | None, source: str, required: bool) -> str | None:
    try:
        return find_text_column(frame.filter(regex="^(?!pred_)"), named, source)
    except InputError:
        if required or named is not None:
            raise
        return None


def _from_file(source: Source, frame: pd.DataFrame, text: str | None) -> _Entrant:
    return _Entrant(name_of(source), made=read_predictions(source, frame, text))


def _from_model(model: str | Path | Predictor | None) -> _Entrant:
    if model is None or isinstance(model, str | Path):
        return _from_model(load(model))
    return _Entrant(model.name, model)


def _rival(against: Source | Predictor, frame: pd.DataFrame, text: str | None) -> _Entrant:
    if isinstance(against, pd.DataFrame):
        return _from_file(against, frame, text)
    if isinstance(against, str | Path):
        path = Path(against)
        if path.is_file() or (path.suffix and not path.is_dir()) or any(path.glob("predictions_*")):
            return _from_file(path, frame, text)
    return _from_model(against)


def _label_scales(
    entrant: _Entrant, only: str | None, scale: Scale | None, label_column: str | None
) -> dict[str, Scale | None]:
    """The range that each score's labels must be in. A user's own column may hold any number."""
    scales: dict[str, Scale | None] = {}
    for task in SCORE_TASKS:
        if task in entrant.tasks and only in (None, task):
            own = entrant.model.scales[task] if entrant.model is not None else None
            scales[task] = scale or (None if label_column else own or SCORE_SCALE)
            if scale and own and tuple(scale) != tuple(own):
                log.info(
                    "%s scores %s from %g to %g, and the labels run from %g to %g: go by the "
                    "correlations, not by CCC or RMSE.",
                    *(entrant.name, task, *own, *scale),
                )
    return scales


def _shared_tasks(
    corpus: pd.DataFrame, entrant: _Entrant, wanted: Sequence[str], source: str
) -> list[str]:
    predicted = [task for task in wanted if task in entrant.tasks]
    if not predicted:
        raise InputError(
            f"{entrant.name} predicts {' and '.join(entrant.tasks)}, and not "
            f"{' or '.join(wanted)}. Choose other predictions, or another --task."
        )
    if tasks := [task for task in predicted if values_of(corpus, task)[1].any()]:
        return tasks
    raise InputError(
        f"{source} has no {' or '.join(predicted)} labels to evaluate against. "
        "Give a file of labels with --gold, or name their column with --label-column."
    )


def _check_scored(corpus: pd.DataFrame, scored: pd.DataFrame, tasks: list[str], name: str) -> None:
    counts = {task: len(paired(corpus, scored, task)[0]) for task in tasks}
    if not any(counts.values()):
        raise InputError(f"{name} scores none of the labelled essays. Check the files' columns.")
    for task, count in counts.items():
        if missing := int(values_of(corpus, task)[1].sum()) - count:
            log.info("Labelled essays left out for want of a prediction of %s: %d.", task, missing)


def _unseen_in(
    trains: Sequence[Source], corpus: pd.DataFrame, text: str | None, writer_column: str | None
) -> np.ndarray:
    def read(source: Source) -> pd.DataFrame:
        frame = frame_of(source)
        own_text = find_column(frame.columns, text) if text else None
        own_text = _text_column(frame, own_text, name_of(source), required=False)
        return read_corpus(
            source, text_column=own_text, writer_column=writer_column, scales={}, need_text=False
        )

    if not trains:
        return np.ones(len(corpus), dtype=bool)
    shared = overlap(pd.concat(map(read, trains)), corpus)
    log.info("%s", shared.describe())
    return shared.unseen
