"""Measure the recipes of `base`, `large` and `fast`, and build the shipped models.

    python benchmarks/shipped_models.py CORPORA OUT [NAME ...]

OUT gets a new folder for each model, to replace those in saved_models/pretrained/.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import wassa_tf
from wassa_tf.evaluation.leaks import overlap
from wassa_tf.evaluation.metrics import measure
from wassa_tf.models.card import write_card
from wassa_tf.models.folder import read_model
from wassa_tf.runtime import start_tensorflow
from wassa_tf.schema import SCORE_TASKS
from wassa_tf.scoring.predictor import Predictor
from wassa_tf.training.options import Options
from wassa_tf.training.preparing import make_plan

UNRELATED = Path(__file__).parent.parent / "examples/unrelated.csv"
HEADER = ["measured on", "r, empathy / distress", "90% coverage", "macro-F1", "unfamiliar"]
ESSAYS_EXPLAINED = 30
TEACHER = "large"


def row(name: str, corpus: pd.DataFrame, predictions: pd.DataFrame) -> list[str]:
    results = measure(corpus, predictions)

    def both(figure: str, digits: int) -> str:
        return " / ".join(f"{results[task][figure]:.{digits}f}" for task in SCORE_TASKS)

    emotion = f"{results['emotion']['macro_f1']:.3f}"
    return [name, both("pearson", 3), both("coverage", 2), emotion, flagged(predictions)]


def flagged(predictions: pd.DataFrame) -> str:
    return f"{predictions['pred_note'].str.contains('unfamiliar').mean():.1%}"


def studies(settings: dict[str, str], years: list[Path]) -> list[list[str]]:
    start_tensorflow()
    from wassa_tf.training.fitting import Fitter

    fitter = Fitter(make_plan(Options(**settings), years))
    corpus, dev = fitter.plan.data.train, fitter.plan.data.dev
    is_2023 = corpus["source"].str.contains("23").to_numpy()
    old, new = corpus[~is_2023], corpus[is_2023]

    def unseen(train: pd.DataFrame, held_out: pd.DataFrame) -> pd.DataFrame:
        # Some of the 2022 development writers wrote again in 2023.
        train, _ = fitter.plan.for_fitting(train[overlap(held_out, train).unseen], held_out)
        return fitter.predict([it.head for it in fitter.fit(train, dev[:0], 0)], held_out)

    alone = Fitter(make_plan(Options(system=settings["system"]), years[0]))
    traits = Fitter(make_plan(Options(system=settings["system"], with_traits=True), years[0]))
    return [
        HEADER,
        row("folds on the 2022 writers", old, fitter.out_of_fold(5, 0, ~is_2023)),
        row("folds on the 2023 writers", new, fitter.out_of_fold(5, 0, is_2023)),
        row("2023, trained on 2022 alone", new, unseen(old, new)),
        row("the whole 2022 development set", dev, unseen(corpus, dev)),
        row("folds on 2022 alone, with no teacher", old, alone.out_of_fold(5, 0)),
        row("the same, `--with-traits`", old, traits.out_of_fold(5, 0)),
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
    for model in sys.argv[3:] or ("pvg", "large", "base", "fast"):
        build(model, Path(sys.argv[1]), Path(sys.argv[2], model))
