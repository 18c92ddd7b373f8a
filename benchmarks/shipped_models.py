"""Measure the recipes of `base`, `large` and `fast`, and build the shipped models.

    python benchmarks/shipped_models.py CORPORA OUT [NAME ...]

OUT gets a new folder for each model, to replace those in saved_models/pretrained/.
"""

import json
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from wassa_tf.training.preparing import make_plan

import wassa_tf
from wassa_tf.corpora.leaks import overlap
from wassa_tf.evaluation.metrics import measure
from wassa_tf.models.card import write_card
from wassa_tf.models.folder import read_model
from wassa_tf.runtime import start_tensorflow
from wassa_tf.schema import SCORE_TASKS
from wassa_tf.scoring.predictor import Predictor
from wassa_tf.training.fitting import Fitter
from wassa_tf.training.options import Options

UNRELATED = Path(__file__).parent.parent / "examples/unrelated.csv"
SEEDS = 3
F1 = f"macro-F1, median (range) of {SEEDS} seeds"
HEADER = ["measured on", "r, empathy / distress", "90% coverage", F1, "unfamiliar"]
ESSAYS_EXPLAINED = 30
TEACHER = "large"

Predict = Callable[[Fitter, int], pd.DataFrame]  # from a seed, the predictions for held-out essays


def row(name: str, corpus: pd.DataFrame, fitter: Fitter, predict: Predict) -> list[str]:
    predictions = predict(fitter, 0)
    results = measure(corpus, predictions)

    def both(figure: str, digits: int) -> str:
        return " / ".join(f"{results[task][figure]:.{digits}f}" for task in SCORE_TASKS)

    # Only emotion depends on the seed.
    again = Fitter(replace(fitter.plan, recipes={"emotion": fitter.plan.recipes["emotion"]}))
    runs = [results, *(measure(corpus, predict(again, seed)) for seed in range(1, SEEDS))]
    f1 = [it["emotion"]["macro_f1"] for it in runs]
    emotion = f"{np.median(f1):.3f} ({min(f1):.3f} to {max(f1):.3f})"
    return [name, both("pearson", 3), both("coverage", 2), emotion, flagged(predictions)]


def flagged(predictions: pd.DataFrame) -> str:
    return f"{predictions['pred_note'].str.contains('unfamiliar').mean():.1%}"


def studies(settings: dict[str, str], years: list[Path]) -> list[list[str]]:
    fitter = Fitter(make_plan(Options(**settings), years))
    corpus, dev = fitter.plan.data.train, fitter.plan.data.dev
    is_2023 = corpus["source"].str.contains("23").to_numpy()
    old, new = corpus[~is_2023], corpus[is_2023]

    def folds(within: np.ndarray | None = None) -> Predict:
        return lambda fitter, seed: fitter.out_of_fold(5, seed, within)

    def unseen(train: pd.DataFrame, held_out: pd.DataFrame) -> Predict:
        # Some of the 2022 development writers wrote again in 2023.
        train, _ = fitter.plan.for_fitting(train[overlap(held_out, train).unseen], held_out)
        return lambda fitter, seed: fitter.predict(
            [it.head for it in fitter.fit(train, dev[:0], seed)], held_out
        )

    alone = Fitter(make_plan(Options(system=settings["system"]), years[0]))
    traits = Fitter(make_plan(Options(system=settings["system"], with_traits=True), years[0]))
    return [
        HEADER,
        row("folds on the 2022 writers", old, fitter, folds(~is_2023)),
        row("folds on the 2023 writers", new, fitter, folds(is_2023)),
        row("2023, trained on 2022 alone", new, fitter, unseen(old, new)),
        row("the whole 2022 development set", dev, fitter, unseen(corpus, dev)),
        row("folds on 2022 alone, with no teacher", old, alone, folds()),
        row("the same, `--with-traits`", old, traits, folds()),
    ]


def check_notes(predictor: Predictor, essays: pd.Series) -> None:
    print("Unrelated text flagged:", flagged(predictor.predict(pd.read_csv(UNRELATED)["text"])))
    explained = predictor.predict(essays[:: len(essays) // ESSAYS_EXPLAINED], explain=True)
    parts = [it for it in map(json.loads, explained["pred_explanation"]) if len(it) > 1]
    for task in SCORE_TASKS:
        moves = [np.abs([part[task] for part in essay]) for essay in parts]
        first, any_one = (np.mean(list(map(pick, moves))) for pick in (np.max, np.mean))
        print(f"{task} moves {first:.2f} without the top sentence, {any_one:.2f} at random")


def build(name: str, corpora: Path, folder: Path) -> None:
    years = [corpora / "wassa2022", corpora / "wassa2023"]
    if name == "pvg":
        print(*wassa_tf.train(years[0], system=name, out=folder).describe(), sep="\n")
        return
    settings = {"system": name} | ({} if name == TEACHER else {"teacher": TEACHER})
    table = studies(settings, years)
    print(f"\n{name}", *(f"| {' | '.join(line)} |" for line in table), sep="\n", flush=True)
    predictor = wassa_tf.train(years, out=folder, **settings)
    metrics = predictor.models["empathy"].metrics | {"studies": table}
    (folder / "metrics.json").write_text(json.dumps(metrics, indent=1) + "\n")
    write_card(read_model(folder))
    print(*predictor.describe(), sep="\n", flush=True)
    check_notes(predictor, make_plan(Options(system=name), years[0]).data.dev["essay"])


if __name__ == "__main__":
    start_tensorflow()
    for model in sys.argv[3:] or ("pvg", "large", "base", "fast"):
        build(model, Path(sys.argv[1]), Path(sys.argv[2], model))
