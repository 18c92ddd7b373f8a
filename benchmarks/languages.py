"""How well a model reads other languages, as far as model-written texts can show.

    python benchmarks/languages.py [MODEL]

The first table says how closely its scores for translations (translations.tsv) follow those for
the English originals (examples/train.csv). The second has its macro-F1 for emotion on short posts
that were composed in each language (posts_test.tsv). No person wrote or labelled any of them.
"""

import sys
from pathlib import Path

import pandas as pd
from sklearn.metrics import f1_score
from studies import written

import wassa_tf
from wassa_tf.scoring.predictor import Predictor
from wassa_tf.tasks import Score
from wassa_tf.tasks.shipped import EMOTION

HERE = Path(__file__).parent


def agreement(predictor: Predictor) -> list[list[str]]:
    """A table with a row for each language."""
    translations = written("translations")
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


def emotions(predictor: Predictor) -> list[list[str]]:
    """A table with a row for each language. A post that gets no emotion counts as an error."""
    table = [["language", "macro-F1", "posts with a feeling that are called neutral"]]
    for language, rows in written("posts_test").groupby("language"):
        found = predictor.predict(rows["text"])[EMOTION.predicted].fillna("")
        f1 = f1_score(rows["emotion"], found, labels=EMOTION.classes, average="macro")
        missed = found[rows["emotion"] != "neutral"].eq("neutral").mean()
        table.append([language, f"{f1:.2f}", f"{missed:.0%}"])
    return table


if __name__ == "__main__":
    model = wassa_tf.load(sys.argv[1] if sys.argv[1:] else "multilingual")
    for measure in (agreement, emotions):
        print(*(f"| {' | '.join(line)} |" for line in measure(model)), sep="\n", end="\n\n")
