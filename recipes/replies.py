"""Building the shipped `replies`: tune its encoder on pairs, fit its heads, and measure it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from recipes import reply_studies
from recipes.int8 import calibrate_int8, measure_int8
from recipes.measuring import Row, add_to_card, checked, joined, kept, saved_heads, trained
from recipes.reply_studies import (
    EPITOME,
    EXCHANGES,
    MESSAGE,
    MODEL_LABELLED,
    SETS,
    TASKS,
    TURNS,
    WARMTH,
)
from recipes.tuning import TuningSettings, tune
from recipes.written import written
from wassa_tf.corpora import splits
from wassa_tf.encoder.tuning import TUNING, Tuning
from wassa_tf.metrics.assessment import assess
from wassa_tf.systems.cloze.invariance import edited_sets
from wassa_tf.systems.cloze.recipe import ClozeRecipe, recipe_for
from wassa_tf.systems.head import Head
from wassa_tf.tasks import Metrics, Task
from wassa_tf.tasks.shipped import FIT, RESPONSIVENESS, SUPPORT_TASKS, TURN_TASKS
from wassa_tf.training import fitting
from wassa_tf.training.plan import Plan

_TUNING = TuningSettings(frozen_layers=3, learning_rate=1e-3, rank=32)
_REPEATS = {"model-labelled": 3, EPITOME: 2}  # in tuning's one epoch: the scarce labels come again
_EXCHANGES_FITTED = 5000  # of those that tuning saw: the regression for `fit` needs no more
_WARMTH_KEPT = 0.1  # of the model's labels for it, in fitting the head
_REPLIES_EDITED, _INVARIANCE = 600, 4.0  # more than for essays, since there are far more rows
LIMITS = [
    "It scores what a reply shows to a reader, and not what its writer feels.",
    "`shown_empathy`, `intensity`, `polarity`, `warmth`, `understanding` and `exploration` rest on "
    "people's ratings, and are measured on those alone. Model-labelled texts also taught "
    "`shown_empathy`, `warmth` and `exploration`.",
    "`responsiveness`, `reflection`, `advice` and `self_focus` rest on model labels. Their figures "
    "and intervals show agreement with those labels, and no person's ratings have checked them.",
    "`fit` rests on which message real replies were written to, and on model labels for "
    "model-written ones. It takes the odds to be even before it reads them.",
    "Its real replies are from chats about news or one's life, and from peer support on Reddit. "
    "Those of counsellors and chatbots were model-written.",
]


def build(name: str, corpora: Path, work: Path) -> Path:
    """Build the model `name` from `corpora` in the folder `work`, and say where it is there."""
    # Naming the encoder keeps the model that is being replaced out of its own successor.
    plan = _tuned(reply_studies.untuned_plan(corpora, recipe_for(name).reading.encoder), work)
    folder = trained(plan, work)
    heads, train, dev = saved_heads(plan, folder), plan.data.train, plan.data.dev
    assert dev is not None

    def fold(rest: pd.DataFrame, held_out: pd.DataFrame) -> pd.DataFrame:
        return _with_and_without_context(plan, fitting.fit_heads(plan, rest, rest[:0], 0), held_out)

    folds = splits.cross_validation(train, 3, splits.measurable(train, TASKS))
    found = pd.concat(
        kept(work / f"fold-{number}.parquet", partial(fold, *split))
        for number, split in enumerate(folds)
    )
    held_out, check = train.loc[found.index], checked(plan, heads)
    rows = [
        *_correlations("turns, development set", dev, _with_and_without_context(plan, heads, dev)),
        *_held_out_figures(held_out, found),
        *_of_the_check(check),
    ]
    words = f"the sixth of the conversations that tuning never saw, in folds ({len(found):,} rows)"
    figures = assess(held_out, found, plan.tasks) | {"audit": {}, "measured_on": words}
    table = [["measured on", name], *rows]
    add_to_card(folder, **figures, check=check, studies=table, limits=LIMITS)
    typical = written("reply_sets")[::35]
    calibrate_int8(folder, typical["text"].tolist(), typical["message"].tolist())
    measure_int8(folder, dev["essay"].tolist(), dev[MESSAGE].tolist())
    return folder


def _tuned(plan: Plan, work: Path) -> Plan:
    """`plan` on its tuned encoder, with only the rows and labels that the heads learn from.

    The encoder is tuned on all of them first, in `work`, unless it is there.
    """
    ((tasks, recipe),), rows, path = plan.heads, plan.data.train, work / TUNING
    assert isinstance(recipe, ClozeRecipe)
    # Warmth is often one phrase of a long reply, which the mean of its states dilutes. The other
    # scores gain little from attention, and padding then moves them more.
    recipe = replace(recipe, attention_only=(WARMTH.name,), invariance_weight=_INVARIANCE)
    is_labelled = rows[RESPONSIVENESS.taught].notna() & (rows["pairing"] == "own")
    if not path.exists():
        repeats = rows["study"].where(rows["pairing"] == "own").mask(is_labelled, "model-labelled")
        texts = rows.loc[rows.index.repeat(repeats.map(_REPEATS).fillna(1))].query("~is_held_out")
        targets = {task: task.targets(texts[task.taught]) for task in tasks}
        tune(recipe, _TUNING, texts.assign(epochs=1), targets, fitting.encoders_for(plan), path)
    recipe = replace(recipe, reading=replace(recipe.reading, tuning=Tuning.of(path)))
    plenty = rows[(rows["study"] == EXCHANGES) & ~rows["is_held_out"]]
    plenty = plenty[plenty[RESPONSIVENESS.taught].isna()].sample(frac=1, random_state=0)
    rows = rows.drop(plenty.index[_EXCHANGES_FITTED:])
    # The model's labels see more warmth than EPITOME's raters do, and would outnumber theirs.
    modelled = rows[rows["study"] != EPITOME].sample(frac=1 - _WARMTH_KEPT, random_state=0)
    rows.loc[modelled.index, [WARMTH.taught, WARMTH.true]] = np.nan
    data = replace(plan.data, train=rows)
    alike = edited_sets(rows["essay"][rows["study"] == SETS], _REPLIES_EDITED)
    return replace(plan, data=data, heads=[(tasks, recipe)], alike=alike)


def _with_and_without_context(
    plan: Plan, heads: Sequence[Head], rows: pd.DataFrame
) -> pd.DataFrame:
    rated = rows[splits.measurable(rows, [task for task in TASKS if task != FIT])]
    alone = fitting.predict(plan, heads, rated.assign(**{MESSAGE: ""}))
    return fitting.predict(plan, heads, rows).join(alone.add_prefix("alone_"))


def _correlations(
    name: str, rows: pd.DataFrame, found: pd.DataFrame, tasks: Sequence[Task] = TURN_TASKS
) -> Iterator[Row]:
    names = " / ".join(task.name for task in tasks)
    for prefix, words in (("", f"r of {names}"), ("alone_", "the same with no context")):
        rs = [rows[task.true].corr(found[prefix + task.predicted]) for task in tasks]
        yield [f"{name}: {words}", joined(rs, 2)]


def _held_out_figures(rows: pd.DataFrame, found: pd.DataFrame) -> Iterator[Row]:
    study = rows["study"]
    yield from _correlations("turns, held out", rows[study == TURNS], found)
    yield from _correlations("EPITOME, held out", rows[study == EPITOME], found, SUPPORT_TASKS)
    name = "model labels of real replies, held out"
    yield from _correlations(name, rows[study != SETS], found, MODEL_LABELLED)
    real = rows.assign(fit=found[FIT.predicted])[rows[FIT.true].notna()]
    pairs = real.pivot_table("fit", ["study", "thread", "essay"], "pairing").dropna()
    higher = (pairs["own"] > pairs["wrong"]) + (pairs["own"] == pairs["wrong"]) / 2
    for name, share in higher.groupby("study").mean().items():
        yield [f"{name}, held out: fit is higher with a reply's own message", joined([share], 2)]


def _of_the_check(check: Metrics) -> Iterator[Row]:
    for task, kinds in check["tasks"].items():
        for kind, figures in kinds.items():
            if figures["measure"] == "preference":
                words = f"{task} prefers the attentive reply to: {kind}"
                yield [words, joined([figures["value"]], 2)]
            elif figures["measure"] == "order":
                yield [f"{task} puts in order: {kind}", joined([figures["value"]], 2)]
