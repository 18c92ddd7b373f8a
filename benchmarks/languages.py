"""How closely a model's scores for translations follow those for the English originals.

    python benchmarks/languages.py [MODEL]

The essays, from examples/train.csv, and their translations in translations.tsv are model-written.
So this shows that a model is consistent across languages, and not that it is right in any.
"""

import csv
import sys
from pathlib import Path

import pandas as pd

import wassa_tf
from wassa_tf.tasks import Score

HERE = Path(__file__).parent


def agreement(model: str | Path) -> list[list[str]]:
    """A table with a row for each language."""
    predictor = wassa_tf.load(model)
    translations = pd.read_csv(HERE / "translations.tsv", sep="\t", quoting=csv.QUOTE_NONE)
    originals = pd.read_csv(HERE.parent / "examples/train.csv", index_col="id")["essay"]
    english = predictor.predict(originals[translations["id"].unique()])
    scores = [it for it in predictor.tasks.values() if isinstance(it, Score)]
    classes = [it for it in predictor.tasks.values() if it not in scores]
    names = " / ".join(task.name for task in scores)
    table = [["language", f"r, {names}", "mean minus the English", "same class", "scored"]]
    for language, rows in translations.groupby("language"):
        found = predictor.predict(rows.set_index("id")["text"])
        pairs = [(found[task.predicted], english[task.predicted]) for task in scores]
        same = [found[task.predicted].eq(english[task.predicted]).mean() for task in classes]
        table.append(
            [
                language,
                " / ".join(f"{ours.corr(theirs):.2f}" for ours, theirs in pairs),
                " / ".join(f"{(ours - theirs).mean():+.2f}" for ours, theirs in pairs),
                " / ".join(f"{share:.0%}" for share in same),
                f"{pairs[0][0].count()} of {len(rows)}",
            ]
        )
    return table


if __name__ == "__main__":
    for line in agreement(sys.argv[1] if sys.argv[1:] else "multilingual"):
        print(f"| {' | '.join(line)} |")
