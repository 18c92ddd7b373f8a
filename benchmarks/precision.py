"""How far int8 moves a shipped model's scores from float32's, and so whether it is the default.

    python benchmarks/precision.py CORPORA FOLDER [FOLDER ...]

Each FOLDER is a model that shipped_models.py built. The figures are added to its card.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import shipped_models as shipped
from measuring import unseen_essays

import wassa_tf
from wassa_tf.behaviour.checking import check_results, check_texts
from wassa_tf.corpora import splits
from wassa_tf.models.folder import read_model
from wassa_tf.models.scorer import Scorer
from wassa_tf.runtime import INT8
from wassa_tf.scoring.predictor import Predictor
from wassa_tf.systems.job import context_of, graph_inputs
from wassa_tf.training import fitting
from wassa_tf.training.options import Options
from wassa_tf.training.plan import make_plan

PRECISIONS = ("float32", INT8)
COLUMNS = [task.predicted for task in shipped.SCORES]
ESSAYS_ALONE = 40


def check_rows(predictions: pd.DataFrame) -> np.ndarray:
    tasks = check_results(predictions, shipped.TASKS)["tasks"]
    return np.array([row["value"] for kinds in tasks.values() for row in kinds.values()])


def r_in_folds(name: str, corpora: Path, predictors: list[Predictor]) -> np.ndarray:
    """[predictors, scores]: heads are fitted as usual, and read each predictor's encoder."""
    data, settings = shipped.training_for(name, corpora)
    plan = fitting.screened(make_plan(Options(shipped.TASKS, **settings), data))
    essays = plan.data.train[plan.data.train["study"] == data[0].title]
    found = [pd.DataFrame(index=essays.index, columns=COLUMNS, dtype=float) for _ in predictors]
    for _, fold in splits.writer_folds(essays):
        rows = essays.iloc[fold]
        heads = shipped.heads_without(plan, rows, shipped.SCORES)
        for predictor, scores in zip(predictors, found, strict=True):
            scorer = Scorer({it.name: heads for it in shipped.SCORES}, predictor.scorer.encoders)
            outputs = scorer.traced()(*graph_inputs(rows), context_of(rows))
            scores.loc[rows.index] = np.column_stack([outputs[it.name] for it in shipped.SCORES])
    return np.array(
        [[essays[it.true].corr(scores[it.predicted]) for it in shipped.SCORES] for scores in found]
    )


def measure(folder: Path, corpora: Path) -> None:
    predictors = [wassa_tf.load(folder, precision) for precision in PRECISIONS]
    essays = unseen_essays(str(corpora))
    exact, rounded = (it.predict(essays)[COLUMNS] for it in predictors)
    alone = pd.concat(predictors[1].predict([it])[COLUMNS] for it in essays[:ESSAYS_ALONE])
    moved = (rounded - exact).abs()
    by_neighbours = np.abs(alone.to_numpy() - rounded[:ESSAYS_ALONE].to_numpy())
    checks = [it.predict(check_texts(shipped.TASKS)) for it in predictors]
    in_check = np.abs(np.subtract(*map(check_rows, checks)))
    in_short = (checks[1][COLUMNS] - checks[0][COLUMNS]).abs().max(axis=1)
    r = r_in_folds(read_model(folder).config["system"], corpora, predictors)
    lines = [
        (f"in a score, the mean over {len(essays)} unseen essays", moved.mean().max(), 0.05),
        ("in a score, the largest", moved.max(axis=None), 0.25),
        ("in r in the 2022 folds", np.abs(r[1] - r[0]).max(), 0.005),
        ("in any row of `wassa check`", in_check.max(), 0.05),
        ("in a score with its neighbours in the file", np.nanmax(by_neighbours), 0.03),
    ]
    changes = [{"change": it[0], "found": round(float(it[1]), 6), "limit": it[2]} for it in lines]
    within_limits = all(it["found"] <= it["limit"] for it in changes)
    # Many of these lie between warm and cold, where the classifier of stances magnifies any change.
    short = {
        "texts": len(in_short),
        "largest": in_short.max(),
        "over": int((in_short > 0.25).sum()),
    }
    figures = {"changes": changes, "within_limits": within_limits, "short_texts": short}
    shipped.add_figures(folder, int8=figures)
    print(folder.name, pd.DataFrame(changes).to_string(index=False), short, sep="\n", flush=True)


if __name__ == "__main__":
    for model in sys.argv[2:]:
        measure(Path(model), Path(sys.argv[1]))
