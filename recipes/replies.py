"""Building the shipped `replies`, and measuring it beside a plain ridge on the same encoder."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.metrics import f1_score

from recipes import studies
from recipes.measuring import add_to_card, checked, joined, kept, saved_heads, trained
from wassa_tf.corpora import splits
from wassa_tf.metrics.assessment import assess
from wassa_tf.schema import CONTEXT_COLUMNS, CONTEXT_TURNS
from wassa_tf.systems.head import Head
from wassa_tf.systems.job import Job
from wassa_tf.tasks import Task
from wassa_tf.tasks.shipped import SUPPORT_TASKS, TURN_TASKS
from wassa_tf.training import fitting
from wassa_tf.training.options import Options
from wassa_tf.training.plan import Plan, make_plan

TASKS = [TURN_TASKS[2], *TURN_TASKS[:2], *SUPPORT_TASKS]
COMPONENTS, PENALTY = 200, 4.0
LIMITS = [
    "It scores what a reply shows to a reader, as raters judged it, and not what its writer feels.",
    "It learnt from chats about news and from peer support on Reddit. Clinicians' and chatbots' "
    "replies were not among them.",
]


def with_and_without_context(plan: Plan, heads: Sequence[Head], rows: pd.DataFrame) -> pd.DataFrame:
    alone = fitting.predict(plan, heads, rows.drop(columns=list(CONTEXT_COLUMNS)))
    return fitting.predict(plan, heads, rows).join(alone.add_prefix("alone_"))


def ridge_inputs(plan: Plan, head: Any, rows: pd.DataFrame, context: bool) -> np.ndarray:
    """A turn's features; with `context`, also its length and the two turns before, compressed."""
    read = Job((), rows, rows, 0, fitting.encoders_for(plan)).read(rows, head)
    assert read.context is not None
    own = head.standard(read.features[0]).numpy()
    if not context:
        return own
    pca, given = PCA(COMPONENTS, random_state=0).fit(own), read.context.given.numpy()
    earlier = head.standard(read.context.features).numpy()
    parts = [pca.transform(earlier[:, n]) * given[:, n, None] for n in range(CONTEXT_TURNS)]
    length = np.log1p(rows["essay"].str.split().str.len().to_numpy(np.float32))[:, None]
    return np.hstack([own, *parts, length])


def ridge(
    inputs: pd.DataFrame, train: pd.DataFrame, test: pd.DataFrame, tasks: Sequence[Task]
) -> pd.DataFrame:
    fit = Ridge(PENALTY).fit(inputs.loc[train.index], train[[task.true for task in tasks]])
    return pd.DataFrame(
        fit.predict(inputs.loc[test.index]), test.index, [task.predicted for task in tasks]
    )


def r(
    rows: pd.DataFrame, predictions: pd.DataFrame, tasks: Sequence[Task], prefix: str = ""
) -> str:
    found = [rows[task.true].corr(predictions[prefix + task.predicted]) for task in tasks]
    return f"{joined(found)} (mean {np.mean(found):.3f})"


def build(name: str, corpora: Path, work: Path) -> Path:
    """Build the model `name` from `corpora` in the folder `work`, and say where it is there."""
    data = [studies.turns(corpora), studies.epitome(corpora)]
    options = Options(TASKS, system=name, conversation_column="conversation_id")
    dev_file = studies.turns(corpora, "dev").source
    plan = fitting.screened(make_plan(options, [*data, studies.written_replies()], dev_file))
    folder = trained(plan, work)
    assert plan.data.dev is not None
    train, heads = plan.data.train, saved_heads(plan, folder)
    dev = plan.data.dev.set_axis(plan.data.dev.index + len(train))
    turns, replies = (train[train["study"] == corpus.title] for corpus in data)
    on_dev = with_and_without_context(plan, heads, dev)

    def fold(rest: pd.DataFrame, held_out: pd.DataFrame) -> pd.DataFrame:
        return with_and_without_context(plan, fitting.fit_heads(plan, rest, rest[:0], 0), held_out)

    every = pd.concat([turns, dev])
    of_turns = pd.DataFrame(ridge_inputs(plan, heads[0], every, True), every.index)
    of_replies = pd.DataFrame(ridge_inputs(plan, heads[0], replies, False), replies.index)
    plain_dev = ridge(of_turns, turns, dev, TURN_TASKS)
    ours, plain_turns, plain_replies = [], [], []
    for number, split in enumerate(
        splits.cross_validation(train, 5, splits.measurable(train, TASKS))
    ):
        ours.append(kept(work / f"fold-{number}.parquet", partial(fold, *split)))
        rest, held_out = ([side[side["study"] == one.title] for one in data] for side in split)
        plain_turns.append(ridge(of_turns, rest[0], held_out[0], TURN_TASKS))
        plain_replies.append(ridge(of_replies, rest[1], held_out[1], SUPPORT_TASKS))
    folds = pd.concat(ours).sort_index()

    def row(
        name: str,
        rows: pd.DataFrame,
        found: pd.DataFrame,
        plain: pd.DataFrame,
        tasks: Sequence[Task],
    ) -> list[str]:
        return [name, r(rows, found, tasks), r(rows, found, tasks, "alone_"), r(rows, plain, tasks)]

    def macro_f1(predictions: pd.DataFrame, prefix: str = "") -> str:
        levels = (
            predictions.loc[replies.index]
            .filter(like="pred_")
            .select_dtypes(float)
            .round()
            .clip(0, 2)
        )
        return joined(
            [
                f1_score(replies[task.true], levels[prefix + task.predicted], average="macro")
                for task in SUPPORT_TASKS
            ]
        )

    plain = pd.concat(plain_replies)
    table = [
        ["measured on", "with context", "each reply alone", "a plain ridge"],
        row(
            "turns, folds: r of intensity / polarity / shown_empathy",
            turns,
            folds,
            pd.concat(plain_turns),
            TURN_TASKS,
        ),
        row("turns, development set: the same", dev, on_dev, plain_dev, TURN_TASKS),
        row(
            "EPITOME, folds: r of warmth / understanding / exploration",
            replies,
            folds,
            plain,
            SUPPORT_TASKS,
        ),
        [
            "EPITOME, folds: macro-F1 of the nearest level",
            macro_f1(folds),
            macro_f1(folds, "alone_"),
            macro_f1(plain),
        ],
    ]
    measured_on = f"5 folds by conversation or post ({len(folds):,} replies)"
    figures = assess(train.loc[folds.index], folds, plan.tasks) | {
        "audit": {},
        "measured_on": measured_on,
    }
    add_to_card(folder, **figures, check=checked(plan, heads), studies=table, limits=LIMITS)
    return folder
