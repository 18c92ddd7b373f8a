"""Build the shipped models for essays, and measure their recipes within and across studies.

    python benchmarks/shipped_models.py CORPORA OUT [NAME ...]

OUT gets a new folder for each model, to replace those in saved_models/pretrained/. It also keeps
each fit's predictions, so a run that was stopped carries on.
"""

import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import studies

import wassa_tf
from wassa_tf.runtime import start_tensorflow

start_tensorflow()

from wassa_tf.behaviour.checking import check_results, check_texts  # noqa: E402
from wassa_tf.corpora import splits  # noqa: E402
from wassa_tf.corpora.reading import Corpus, read_corpus  # noqa: E402
from wassa_tf.metrics.assessment import assess  # noqa: E402
from wassa_tf.metrics.measures import measure  # noqa: E402
from wassa_tf.models.folder import read_model  # noqa: E402
from wassa_tf.models.scorer import restore_head  # noqa: E402
from wassa_tf.systems.head import Head  # noqa: E402
from wassa_tf.tasks import Task  # noqa: E402
from wassa_tf.tasks.shipped import DISTRESS, EMOTION, EMPATHY  # noqa: E402
from wassa_tf.training import fitting  # noqa: E402
from wassa_tf.training.card import write_card  # noqa: E402
from wassa_tf.training.options import Options  # noqa: E402
from wassa_tf.training.plan import Plan, make_plan  # noqa: E402

EXAMPLES = Path(__file__).parent.parent / "examples"
TASKS = [EMPATHY, DISTRESS, EMOTION]  # not read from the labels, since 2023 has an eighth emotion
TEACHER = "large"
SCORES = (EMPATHY, DISTRESS)
LIMITS_OF_LANGUAGES = [
    "**Every label that a person gave it, and every figure below, is for English.** There was no "
    "self-reported empathy in any other language to learn from or to check it on.",
    "In place of that, its scores for model-written translations into six languages were compared "
    "with those for the originals (docs/languages.md). That shows consistency, and not accuracy.",
    "In other languages, its emotions were taught and checked only on model-written posts.",
    "It is blind to names, gender, race and religion only in English.",
]


def kept(path: Path, make: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        make().to_parquet(path.with_suffix(".partial"))
        path.with_suffix(".partial").replace(path)
    return pd.read_parquet(path)


def heads_without(
    plan: Plan, held_out: pd.DataFrame, tasks: Sequence[Task], seed: int = 0
) -> list[Head]:
    """Heads for `tasks` that saw none of the writers of `held_out`."""
    plan = replace(plan, heads=[(tuple(tasks), plan.heads[0][1])])
    train = splits.without(plan.data.train, held_out)
    train = train[np.any([task.values(train, task.taught)[1] for task in tasks], axis=0)]
    return fitting.fit_heads(plan, train, train[:0], seed)


def unseen(
    plan: Plan, held_out: pd.DataFrame, tasks: Sequence[Task], seed: int = 0
) -> pd.DataFrame:
    return fitting.predict(plan, heads_without(plan, held_out, tasks, seed), held_out)


def saved_heads(plan: Plan, folder: Path) -> list[Head]:
    model, precision = read_model(folder), fitting.encoders_for(plan).precision
    return [restore_head(it, model.arrays(str(n)), precision) for n, it in enumerate(model.heads)]


def add_to_card(plan: Plan, folder: Path, **figures: object) -> None:
    """`figures`, and the results of `wassa check`."""
    texts = pd.DataFrame({"essay": check_texts(plan.tasks)})
    check = check_results(fitting.predict(plan, saved_heads(plan, folder), texts), plan.tasks)
    add_figures(folder, **figures, check=check)


def add_figures(folder: Path, **figures: object) -> None:
    metrics = read_model(folder).metrics | figures
    (folder / "metrics.json").write_text(json.dumps(metrics, indent=1) + "\n", "utf-8")
    write_card(read_model(folder))


def training_for(name: str, corpora: Path) -> tuple[list[Corpus], dict[str, str | None]]:
    """A shipped model's data, and its settings."""
    data = studies.for_essays(corpora, name)
    settings = {"system": name, "teacher": None if name in (TEACHER, "pvg") else TEACHER}
    return data[:1] if name == "pvg" else data, settings


def both(values: Sequence[float], digits: int = 3) -> str:
    return " / ".join(f"{value:.{digits}f}" for value in values)


def flagged(predictions: pd.DataFrame) -> str:
    return f"{predictions['pred_note_codes'].str.contains('unfamiliar').mean():.1%}"


def wassa_rows(name: str, corpus: pd.DataFrame, predictions: pd.DataFrame) -> list[list[str]]:
    results = measure(corpus, predictions, SCORES)
    return [
        [f"{name}: r", both([results[task.name]["pearson"] for task in SCORES])],
        [f"{name}: coverage", both([results[task.name]["coverage"] for task in SCORES], 2)],
    ]


def macro_f1(corpus: pd.DataFrame, predictions: pd.DataFrame) -> float:
    return measure(with_one_emotion(corpus), predictions, [EMOTION])[EMOTION.name]["macro_f1"]


def with_one_emotion(corpus: pd.DataFrame) -> pd.DataFrame:
    """2023 joins emotions. A row counts if it names just one of the seven that we give."""
    hot = EMOTION.targets(corpus[EMOTION.true])
    labels = np.where(
        np.isnan(hot[:, 0]), "", np.take(EMOTION.classes, np.nan_to_num(hot).argmax(1))
    )
    return corpus.assign(**{EMOTION.true: labels})


def by_group(
    corpus: pd.DataFrame, predictions: pd.DataFrame, groups: pd.Series, between: bool
) -> str:
    """r between the means of `groups`, or else within them."""
    found = []
    for task in SCORES:
        pair = pd.concat([corpus[task.true], predictions[task.predicted]], axis=1).groupby(groups)
        found.append(
            (pair.mean() if between else pair.obj - pair.transform("mean")).corr().iloc[0, 1]
        )
    return both(found)


def build(name: str, corpora: Path, out: Path, seeds: int) -> None:
    folder, (data, settings) = out / name, training_for(name, corpora)
    if not folder.exists():
        wassa_tf.train(data, TASKS, out=folder, **settings)
    plan = fitting.screened(make_plan(Options(TASKS, **settings), data))
    if name == "pvg":
        add_to_card(plan, folder)
        return
    train = plan.data.train
    old, new, worry, diaries = (train[train["study"] == it.title] for it in data[:4])

    def predictions(part: str, make: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        return kept(out / f"{name}-predictions/{part}.parquet", make)

    def in_folds(tasks: Sequence[Task], seed: int, *corpora: pd.DataFrame) -> pd.DataFrame:
        """One fit leaves out a fold of each of `corpora`."""
        parts = []
        for number, folds in enumerate(zip(*map(splits.writer_folds, corpora), strict=True)):
            rows = pd.concat(it.iloc[fold[1]] for it, fold in zip(corpora, folds, strict=True))
            parts.append(
                predictions(
                    f"seed-{seed}-fold-{number}", lambda it=rows: unseen(plan, it, tasks, seed)
                )
            )
        return pd.concat(parts)

    on_new = predictions("2023", lambda: unseen(plan, new, plan.tasks))
    on_worry = predictions("worry", lambda: unseen(plan, worry, [DISTRESS]))
    folds = in_folds(plan.tasks, 0, old, diaries)
    # Only the attention, and so only emotion, depends on the seed.
    runs = [folds, *(in_folds([EMOTION], seed, old) for seed in range(1, seeds))]
    f1 = [macro_f1(old, run.loc[old.index]) for run in runs]

    heads = saved_heads(plan, folder)
    comments = read_corpus(
        Corpus(studies.one_label_comments(corpora / "goemotions/dev.csv")), [EMOTION]
    )
    on_comments = fitting.predict(plan, heads, comments)
    unrelated = pd.DataFrame({"essay": pd.read_csv(EXAMPLES / "unrelated.csv")["text"]})
    short = pd.DataFrame({"essay": check_texts(plan.tasks)})
    year = next((corpora / "wassa2023").glob("*train.tsv"))
    articles = pd.read_csv(year, sep="\t")["article_id"].set_axis(new.index)

    worries = pd.read_csv(corpora / "worry/worry.csv")[studies.WORRIES].mean(axis=1)

    def r(ratings: pd.Series, predicted: pd.DataFrame) -> str:
        return f"{ratings.corr(predicted[DISTRESS.predicted]):.3f}"

    def share_flagged(texts: pd.DataFrame) -> str:
        return flagged(fitting.predict(plan, heads, texts))

    table = [
        ["measured on", name],
        *wassa_rows("2023, left out", new, on_new),
        ["2023, left out: r within a writer", by_group(new, on_new, new["writer"], between=False)],
        [
            "2023, left out: r between articles' means",
            by_group(new, on_new, articles, between=True),
        ],
        ["2023, left out: macro-F1", f"{macro_f1(new, on_new):.3f}"],
        ["worry, left out: r of distress", r(worries.set_axis(worry.index), on_worry)],
        *wassa_rows("2022, folds", old, folds.loc[old.index]),
        [f"2022, folds: macro-F1, median of {seeds} seed(s)", f"{np.median(f1):.3f} ({both(f1)})"],
        ["diaries, folds: r of distress", r(diaries[DISTRESS.taught], folds)],
        ["GoEmotions' development set: macro-F1", f"{macro_f1(comments, on_comments):.3f}"],
        [
            "flagged as unfamiliar: 2022's development set",
            share_flagged(plan.data.dev),
        ],
        ["flagged: short, model-written answers", share_flagged(short)],
        ["flagged: GoEmotions' development set", flagged(on_comments)],
        [
            "flagged: model-written texts that are not answers",
            share_flagged(unrelated),
        ],
    ]
    print(*(f"| {' | '.join(line)} |" for line in table), sep="\n", flush=True)
    left_out = assess(with_one_emotion(new), on_new, plan.tasks) | {"audit": {}}
    words = f"another study (WASSA 2023, {len(new)} essays), with that study left out of training"
    extra = {"limits": LIMITS_OF_LANGUAGES} if name == "multilingual" else {}
    add_to_card(plan, folder, **extra, studies=table, left_out=left_out | {"measured_on": words})


if __name__ == "__main__":
    for model in sys.argv[3:] or ("pvg", "large", "base", "fast", "multilingual"):
        # Each further seed costs five more fits, so only the default model gets them.
        build(model, Path(sys.argv[1]), Path(sys.argv[2]), seeds=3 if model == "base" else 1)
