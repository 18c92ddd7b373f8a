"""How well a few labels teach a new construct, beside a logistic regression on mpnet's embeddings.

    python benchmarks/few_labels.py CORPORA [--system fast] [--peer .venv-peers/bin/python]

Each feeling of situations/ is told from the 31 others. A fifth of the texts have it, in training
and in the test. Settings were chosen on feelings other than these six.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, roc_auc_score

from wassa_tf.runtime import start_tensorflow
from wassa_tf.training.options import Options
from wassa_tf.training.plan import make_plan

FEELINGS = ["grateful", "lonely", "jealous", "guilty", "proud", "nostalgic"]
SIZES, OF_EACH_FEELING, TESTED = (40, 200), 100, 300
EMBED = """
import sys, numpy, pandas, torch, transformers
name = "sentence-transformers/all-mpnet-base-v2"
split = transformers.AutoTokenizer.from_pretrained(name)
model = transformers.AutoModel.from_pretrained(name)
with torch.no_grad():
    texts = pandas.read_csv(sys.argv[1], keep_default_na=False)["essay"]
    states = (model(**split(text, return_tensors="pt")).last_hidden_state for text in texts)
    numpy.save(sys.argv[2], [state[0].mean(0).numpy() for state in states])
"""


def draws(pool: pd.DataFrame, feeling: str, size: int, count: int) -> Iterator[list[pd.DataFrame]]:
    """Training and test rows. A seed has the same test rows at every size."""
    rows = pool.assign(has=np.where(pool["feeling"] == feeling, "yes", "no"))[["essay", "has"]]
    for seed in range(count):
        shuffled = rows.sample(frac=1, random_state=seed)
        yes, no = (shuffled[shuffled["has"] == answer] for answer in ("yes", "no"))
        train = pd.concat([yes[: size // 5], no[: size * 4 // 5]]).sample(frac=1, random_state=seed)
        yield [train, pd.concat([yes[-TESTED // 5 :], no[-TESTED * 4 // 5 :]])]


def figures(true: pd.Series, chosen: np.ndarray, chance_of_yes: np.ndarray) -> dict[str, float]:
    return {
        "macro-F1": f1_score(true, chosen, average="macro"),
        "AUC": roc_auc_score(true == "yes", chance_of_yes),
    }


def ours(system: str, train: pd.DataFrame, test: pd.DataFrame) -> dict[str, float]:
    """As `wassa train` fits it, without the folds that only measure it."""
    from wassa_tf.training import fitting

    plan = fitting.screened(make_plan(Options(task="has", system=system), train, test))
    essays, tested = plan.data.train, plan.data.dev
    scores = fitting.predict(plan, fitting.fit_heads(plan, essays, essays[:0], 0), tested)
    return figures(tested["true_has"], scores["pred_has"], scores["pred_has_yes"])


def peer(embeddings: np.ndarray, train: pd.DataFrame, test: pd.DataFrame) -> dict[str, float]:
    """With balanced classes, since it would otherwise never say yes."""
    model = LogisticRegression(class_weight="balanced").fit(embeddings[train.index], train["has"])
    tested = embeddings[test.index]
    return figures(test["has"], model.predict(tested), model.predict_proba(tested)[:, 1])


def embed(pool: pd.DataFrame, python: Path, saved: Path) -> np.ndarray:
    if not saved.exists():
        with tempfile.TemporaryDirectory() as folder:
            pool.to_csv(texts := Path(folder, "texts.csv"))
            subprocess.run([python, "-c", EMBED, texts, saved], check=True)
    embeddings = np.load(saved)
    return embeddings / np.linalg.norm(embeddings, axis=1, keepdims=True)


def time_training(system: str, train: pd.DataFrame) -> str:
    """The whole command, from an empty cache."""
    with tempfile.TemporaryDirectory() as folder:
        train.to_csv(data := Path(folder, "rated.csv"), index=False)
        command = [sys.executable, "-m", "wassa_tf", "train", "--system", system, "--task", "has"]
        command += ["--data", str(data), "--out", f"{folder}/model"]
        before, start = os.times(), time.perf_counter()
        settings = os.environ | {"WASSA_CACHE": f"{folder}/cache"}
        subprocess.run(command, env=settings, check=True, capture_output=True)
        cpu = sum(os.times()[2:4]) - sum(before[2:4])
    return f"Training on {len(train)} texts: {time.perf_counter() - start:.1f} s ({cpu:.1f} of CPU)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--system", default="fast")
    parser.add_argument("--feelings", nargs="+", default=FEELINGS)
    parser.add_argument("--draws", type=int, default=10, help="0 only times the training")
    parser.add_argument("--peer", type=Path, help="a Python with PyTorch, from `make peers`")
    parser.add_argument("--embeddings", type=Path, default=Path(".venv-peers/situations.npy"))
    given = parser.parse_args()

    pool = pd.read_csv(given.corpora / "situations/situations.csv", keep_default_na=False)
    pool = pool.groupby("feeling").head(OF_EACH_FEELING).reset_index(drop=True)
    pool = pool.rename(columns={"text": "essay"})
    print(time_training(given.system, next(draws(pool, given.feelings[0], SIZES[0], 1))[0]))
    embeddings = given.peer and embed(pool, given.peer, given.embeddings)
    start_tensorflow()
    results = []
    for size in SIZES:
        for feeling in given.feelings:
            for split in draws(pool, feeling, size, given.draws):
                run = {"labels": size, "feeling": feeling}
                results.append(run | {"system": given.system} | ours(given.system, *split))
                if given.peer:
                    results.append(run | {"system": "mpnet"} | peer(embeddings, *split))
    if results:
        for by in (["labels", "feeling", "system"], ["labels", "system"]):
            print(pd.DataFrame(results).groupby(by).median(numeric_only=True).round(3), end="\n\n")


if __name__ == "__main__":
    main()
