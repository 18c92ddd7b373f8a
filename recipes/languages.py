"""How well a model reads other languages, as far as model-written texts can show."""

from collections.abc import Iterator, Sequence

import pandas as pd
from sklearn.metrics import f1_score

from recipes.essay_figures import SCORES
from recipes.measuring import Row, joined, predict_texts
from recipes.written import written
from wassa_tf.files import shipped_file
from wassa_tf.systems.head import Head
from wassa_tf.tasks.shipped import EMOTION
from wassa_tf.training.plan import Plan

LIMITS = [
    "**Every label that a person gave it is for English.** There was no self-reported empathy in "
    "any other language to learn from or to check it on.",
    "In place of that, its scores for model-written translations into six languages were compared "
    "with those for the originals (docs/languages.md). That shows consistency, and not accuracy.",
    "In other languages, its emotions were taught and checked only on model-written posts.",
    "It is blind to names, gender, race and religion only in English.",
]


def in_other_languages(plan: Plan, heads: Sequence[Head]) -> Iterator[Row]:
    """How `heads` score translations of the example essays, and posts composed in each language."""
    originals = pd.read_csv(shipped_file("examples/train.csv"), index_col="id")["essay"]
    columns = [task.predicted for task in SCORES]
    for language, rows in written("test_translations").groupby("language"):
        english, found = (
            predict_texts(plan, heads, texts)[columns]
            for texts in (originals[rows["id"]], rows["text"])
        )
        yield [f"r with the English scores: {language}", joined(found.corrwith(english), 2)]
        yield [
            f"mean shift from the English scores: {language}",
            joined((found - english).mean(), 2),
        ]
    for language, rows in written("test_posts").groupby("language"):
        found = predict_texts(plan, heads, rows["text"])[EMOTION.predicted].fillna("")
        f1 = f1_score(rows["emotion"], found, labels=EMOTION.classes, average="macro")
        yield [f"model-written posts: emotion, macro-F1, {language}", joined([f1], 2)]
