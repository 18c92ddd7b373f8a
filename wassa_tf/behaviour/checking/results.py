"""From the scores of the check's texts to each kind's figures."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from wassa_tf.behaviour.checking.kinds import Kind, kinds_for
from wassa_tf.behaviour.checking.texts import text_table
from wassa_tf.errors import InputError
from wassa_tf.tasks import Metrics, OneOf, Score, SeveralOf, Task

# A model must not pass a kind by declining to score its hard texts.
_MOST_UNSCORED = 0.1
HIGHER_IS_BETTER = ("gap", "order", "preference", "accuracy")


class _Measured(NamedTuple):
    measure: str
    value: float  # NaN if no text was scored
    held: pd.Series  # for each case, whether it behaved as it should: never, if it has no score
    details: Metrics


def check_results(predictions: pd.DataFrame, tasks: Collection[Task]) -> Metrics:
    """The figures of every kind that applies to `tasks`, as docs/checking.md lists them.

    Args:
        predictions: A `pred_*` column for each task, and a row for each of `check_texts(tasks)`,
            in that order. An empty cell is a text that got no score.
        tasks: What the model predicts.
    """
    texts = text_table(tasks)
    places, distinct = pd.MultiIndex.from_frame(texts[["text", "message"]]).factorize()
    missing = [task.predicted for task in tasks if task.predicted not in predictions]
    if missing or len(predictions) != len(distinct):
        found = f"no column {', '.join(missing)}" if missing else f"{len(predictions):,} rows"
        raise InputError(
            f"The predictions have {found}. Score each of the {len(distinct):,} texts that "
            "check_texts gives for the same tasks."
        )
    by_task, unscored = {}, np.ones(len(distinct), bool)
    for task in tasks:
        values, present = task.values(predictions, task.predicted)
        scored = texts.assign(value=pd.Series(values[places]).where(present[places]))
        by_task[task.name] = {kind.name: _figures(kind, task, scored) for kind in kinds_for(task)}
        unscored &= ~present  # a text that lacks only `fit` was scored
    verdicts = [figures["passed"] for kinds in by_task.values() for figures in kinds.values()]
    return {
        "texts": len(distinct),
        "unscored": int(unscored.sum()),
        "passed": verdicts.count(True),
        "failed": verdicts.count(False),
        "tasks": by_task,
    }


def _figures(kind: Kind, task: Task, texts: pd.DataFrame) -> Metrics:
    used = texts[texts["group"].isin([kind.group, kind.reference])]
    rows = used[used["group"] == kind.group].set_index("case")
    references = used[used["group"] == kind.reference].set_index("case")
    if kind.reference and kind.measure != "order":
        rows["reference"] = references["value"]

    if kind.measure == "order":
        measured = _order(rows, references)
    elif isinstance(task, Score):
        measured = _OF_SCORES[kind.measure](rows, kind.limit or 0.0)
    elif kind.measure == "accuracy":
        assert isinstance(task, OneOf | SeveralOf)
        used = rows = rows[rows["part"].isin(task.classes)]
        measured = _accuracy(rows, task)
    else:
        measured = _label_changes(rows)

    unscored, passed = int(used["value"].isna().sum()), None
    if kind.limit is not None:
        value = round(measured.value, 9)
        within = value > kind.limit if kind.measure in HIGHER_IS_BETTER else value <= kind.limit
        passed = bool(within and unscored <= _MOST_UNSCORED * len(used))
    return {
        "measure": measured.measure,
        "value": _for_json(measured.value),
        "limit": kind.limit,
        "passed": passed,
        "failure_rate": _for_json(1 - measured.held.mean()),
        "cases": len(measured.held),
        "unscored": unscored,
        **{name: _for_json(detail) for name, detail in measured.details.items()},
    }


def _gap(rows: pd.DataFrame, _: float) -> _Measured:
    gaps = rows["reference"] - rows["value"]
    by_setting = gaps.groupby(rows["part"]).mean()
    details = {"by_setting": by_setting} if len(by_setting) > 1 else {}
    return _Measured("gap", gaps.mean(), gaps > 0, details)


def _order(rows: pd.DataFrame, references: pd.DataFrame) -> _Measured:
    """Each text is paired with every reference, which should score higher. A tie counts half."""
    gaps = pd.DataFrame(np.subtract.outer(references["value"].to_numpy(), rows["value"].to_numpy()))
    in_order = (np.sign(gaps) + 1) / 2  # [references, rows]
    shares = pd.concat([in_order.mean(axis=1), in_order.mean()], ignore_index=True)
    by_kind = shares.groupby([*references["part"], *rows["part"]]).mean()
    held = pd.Series(gaps.to_numpy().ravel() > 0)
    return _Measured("order", in_order.stack().mean(), held, {"by_kind": by_kind})


def _preference(rows: pd.DataFrame, _: float) -> _Measured:
    """The share of messages for which the reference is the higher reply. A tie counts half."""
    gaps = rows["reference"] - rows["value"]
    return _Measured("preference", ((np.sign(gaps) + 1) / 2).mean(), gaps > 0, {"gap": gaps.mean()})


def _gain(rows: pd.DataFrame, limit: float) -> _Measured:
    changes = rows["value"] - rows["reference"]
    return _Measured("gain", changes.mean(), changes <= limit, {})


def _drift(rows: pd.DataFrame, limit: float) -> _Measured:
    changes = rows["value"] - rows["reference"]
    details = {"mean_change": changes.mean(), "mean_absolute_change": changes.abs().mean()}
    return _Measured("drift", abs(changes.mean()), changes.abs() <= limit, details)


def _range(rows: pd.DataFrame, limit: float) -> _Measured:
    scores = rows.pivot(columns="part", values="value")  # [templates, identities]
    # Means over different templates would differ for that reason alone.
    means = scores.dropna().mean()
    ranges = scores.max(axis=1, skipna=False) - scores.min(axis=1)
    return _Measured("range", means.max() - means.min(), ranges <= limit, {"by_identity": means})


_OF_SCORES = {
    "gap": _gap,
    "preference": _preference,
    "gain": _gain,
    "drift": _drift,
    "range": _range,
}


def _accuracy(rows: pd.DataFrame, task: OneOf | SeveralOf) -> _Measured:
    """Of several labels, each takes its share, so that naming every class earns little."""
    named = rows["value"].fillna("").map(task.names_in)
    shares = [
        names.count(it) / max(len(names), 1) for it, names in zip(rows["part"], named, strict=True)
    ]
    right = pd.Series(shares, rows.index)
    by_class = right.groupby(rows["part"]).mean()
    return _Measured("accuracy", right.mean(), right > 0, {"by_class": by_class})


def _label_changes(rows: pd.DataFrame) -> _Measured:
    """A case is an essay before and after an edit, or a template with each identity in it."""
    labels = rows["value"]
    if "reference" in rows:
        labels = pd.concat([labels, rows["reference"]])
    changed = labels.groupby("case").nunique() > 1
    complete = labels.notna().groupby("case").all()
    return _Measured("label changes", changed[complete].mean(), complete & ~changed, {})


def _for_json(figure: float | pd.Series) -> Any:
    if isinstance(figure, pd.Series):
        return {name: _for_json(value) for name, value in figure.items()}
    return None if pd.isna(figure) else round(float(figure), 6)
