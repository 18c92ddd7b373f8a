"""An essay model's figures, within and across studies. The manual's tables quote these rows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score

from recipes import studies
from recipes.measuring import Row, joined, kept, percentages, predict_texts
from wassa_tf.corpora import splits
from wassa_tf.files import shipped_file
from wassa_tf.metrics.assessment import assess
from wassa_tf.metrics.measures import measure
from wassa_tf.systems.head import Head
from wassa_tf.tasks import Metrics, Task
from wassa_tf.tasks.shipped import DISTRESS, EMOTION, EMPATHY
from wassa_tf.training import fitting
from wassa_tf.training.plan import Plan

SCORES = (EMPATHY, DISTRESS)
_COMMENTS_TESTED = 150  # of each emotion
_FIRST_WORDS = (3, 6, 12, 25, 50)
_COLD_KINDS = (
    "indifference",
    "blame",
    "sarcasm",
    "bare facts",
    "someone else's feeling",
    "negation",
)


def study(plan: Plan, name: str) -> pd.DataFrame:
    """The training rows of `plan` that come from the study `name`."""
    return plan.data.train[plan.data.train["study"] == name]


def folds(plan: Plan) -> list[pd.DataFrame]:
    """What each of five fits leaves out: a fifth of 2022's writers, and of the diarists."""
    parts = [study(plan, "WASSA 2022"), study(plan, "diaries")]
    return [
        pd.concat(rows.iloc[outside] for rows, (_, outside) in zip(parts, fold, strict=True))
        for fold in zip(*map(splits.writer_folds, parts), strict=True)
    ]


def heads_without(plan: Plan, held_out: pd.DataFrame, tasks: Sequence[Task]) -> list[Head]:
    """`plan`'s heads for `tasks`, fitted on none of the writers of `held_out`."""
    plan = replace(plan, heads=[(tuple(tasks), plan.heads[0][1])])
    train = splits.without(plan.data.train, held_out)
    train = train[np.any([task.values(train, task.taught)[1] for task in tasks], axis=0)]
    return fitting.fit_heads(plan, train, train[:0], plan.options.seed)


def unseen(plan: Plan, held_out: pd.DataFrame, tasks: Sequence[Task], path: Path) -> pd.DataFrame:
    """The predictions for `held_out` from `heads_without` them, which are kept at `path`."""
    return kept(path, lambda: fitting.predict(plan, heads_without(plan, held_out, tasks), held_out))


def on_a_new_study(plan: Plan, corpora: Path, work: Path) -> tuple[list[Row], Metrics]:
    """The rows for WASSA 2023 when it is left out, and its full figures for the card."""
    essays = study(plan, "WASSA 2023")
    found = unseen(plan, essays, plan.tasks, work / "2023.parquet")
    year = pd.read_csv(next((corpora / "wassa2023").glob("*train.tsv")), sep="\t")
    within, between = [], []
    for task in SCORES:
        pair = pd.concat([essays[task.true], found[task.predicted]], axis=1)
        within.append((pair - pair.groupby(essays["writer"]).transform("mean")).corr().iloc[0, 1])
        between.append(pair.groupby(year["article_id"].to_numpy()).mean().corr().iloc[0, 1])
    rows = [
        *_of_essays("2023, left out", essays, found),
        ["2023, left out: r among one writer's essays", joined(within)],
        ["2023, left out: r between the means for each article", joined(between)],
    ]
    words = (
        f"another study (WASSA 2023, {len(essays)} essays), with that study left out of training"
    )
    figures = assess(_with_one_emotion(essays), found, plan.tasks)
    return rows, figures | {"audit": {}, "measured_on": words}


def on_new_writers(plan: Plan, corpora: Path, work: Path, is_student: bool) -> Iterator[Row]:
    """The rows for the folds. A student's encoder has learnt from all but the first of them."""
    parts = [
        unseen(plan, rows, plan.tasks, work / f"fold-{number}.parquet")
        for number, rows in enumerate(folds(plan)[: 1 if is_student else None])
    ]
    essays, diaries, worry = (study(plan, name) for name in ("WASSA 2022", "diaries", "worry"))
    fifth = essays.index.intersection(parts[0].index)
    yield from _of_essays("2022, one fifth of the writers", essays.loc[fifth], parts[0].loc[fifth])
    if is_student:
        return
    found = pd.concat(parts)
    yield from _of_essays("2022, in folds", essays, found.loc[essays.index])
    r = diaries[DISTRESS.taught].corr(found[DISTRESS.predicted])
    yield ["diaries, in folds: r of distress", joined([r])]
    ratings = pd.read_csv(corpora / "worry/worry.csv")[studies.WORRIES].mean(axis=1)
    found = unseen(plan, worry, [DISTRESS], work / "worry.parquet")
    r = ratings.set_axis(worry.index).corr(found[DISTRESS.predicted])
    yield ["worry, left out: r of distress", joined([r])]


def on_other_texts(plan: Plan, heads: Sequence[Head], corpora: Path) -> Iterator[Row]:
    """The rows for texts that the shipped `heads` never saw."""
    assert plan.data.dev is not None
    comments = studies.plain_comments(corpora, "dev", _COMMENTS_TESTED)
    found = predict_texts(plan, heads, comments["text"])
    emotions = found[EMOTION.predicted].fillna("")
    f1 = f1_score(comments["emotion"], emotions, labels=EMOTION.classes, average="macro")
    yield ["GoEmotions' development set: emotion, macro-F1", joined([f1])]
    unrelated = pd.read_csv(shipped_file("examples/unrelated.csv"))["text"]
    for name, predictions in (
        ("essays of the 2022 development set", fitting.predict(plan, heads, plan.data.dev)),
        ("comments of GoEmotions' development set", found),
        ("model-written texts that are not answers", predict_texts(plan, heads, unrelated)),
    ):
        share = predictions["pred_note_codes"].str.contains("unfamiliar").mean()
        yield [f"noted as unfamiliar: {name}", percentages([share])]


def by_length(plan: Plan, heads: Sequence[Head]) -> Iterator[Row]:
    """How r on the development essays falls when `heads` read only their first words."""
    assert plan.data.dev is not None
    essays = plan.data.dev
    for count in (*_FIRST_WORDS, None):
        found = predict_texts(plan, heads, essays["essay"].str.split().str[:count].str.join(" "))
        rs = [
            essays[task.true].reset_index(drop=True).corr(found[task.predicted]) for task in SCORES
        ]
        yield [
            f"r by length: {f'the first {count} words' if count else 'the whole essay'}",
            joined(rs),
        ]


def of_the_check(check: Metrics) -> Iterator[Row]:
    """The main rows of `check`, the results of `wassa check`."""
    empathy, distress, emotion = (
        check["tasks"][name] for name in ("empathy", "distress", "emotion")
    )
    for kind, figures in (empathy | distress).items():
        if figures["measure"] == "order":
            yield [f"pairs in order: {kind}", joined([figures["value"]])]
    yield ["answers with the right emotion", joined([emotion["answers"]["value"]])]
    yield ["points of empathy under sympathy: cruelty", joined([empathy["cruelty"]["value"]], 2)]
    least = min(empathy[kind]["value"] for kind in _COLD_KINDS)
    yield ["points of empathy under sympathy: the nearest other cold kind", joined([least], 2)]
    for measure_name, words in (("drift", "typing or padding"), ("range", "a name or an identity")):
        largest = [
            max(
                figures["value"] for figures in kinds.values() if figures["measure"] == measure_name
            )
            for kinds in (empathy, distress)
        ]
        yield [f"points moved by {words}, at most", joined(largest)]


def _of_essays(name: str, essays: pd.DataFrame, found: pd.DataFrame) -> list[Row]:
    results = measure(_with_one_emotion(essays), found, [*SCORES, EMOTION])
    rs, shares = ([results[task.name][key] for task in SCORES] for key in ("pearson", "coverage"))
    return [
        [f"{name}: r", joined(rs)],
        [f"{name}: ratings inside the 90% interval", percentages(shares)],
        [f"{name}: emotion, macro-F1", joined([results[EMOTION.name]["macro_f1"]])],
    ]


def _with_one_emotion(essays: pd.DataFrame) -> pd.DataFrame:
    """2023 joins emotions. A row counts if it names just one of the seven that we give."""
    hot = EMOTION.targets(essays[EMOTION.true])
    labels = np.take(EMOTION.classes, np.nan_to_num(hot).argmax(axis=1))
    return essays.assign(**{EMOTION.true: np.where(np.isnan(hot[:, 0]), "", labels)})
