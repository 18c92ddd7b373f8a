import numpy as np
import pandas as pd
import pytest

from wassa_tf.schema import TRAITS
from wassa_tf.tasks.shipped import EMOTION


@pytest.fixture
def corpus():
    """Forty made-up writers with three essays each, whose scores depend mostly on the writer."""
    random = np.random.default_rng(1)
    writer = np.repeat(np.arange(40), 3)
    rows = range(len(writer))

    def scores():
        return (random.uniform(1.5, 6.5, 40)[writer] + random.uniform(-0.5, 0.5, len(rows))).round(
            2
        )

    return pd.DataFrame(
        {
            "essay": [f"This is what I thought of story number {row}." for row in rows],
            "id": [f"m{row}" for row in rows],
            "writer": [f"w{number}" for number in writer],
            "study": "made up",
            "true_empathy": scores(),
            "true_distress": scores(),
            "true_emotion": random.choice(EMOTION.classes, len(rows)),
            "gender": np.where(writer < 3, 5.0, 1.0 + writer % 2),
            "education": 6.0,
            "race": 1.0,
            "age": 20.0 + writer,
            "income": np.nan,
            **{trait: random.uniform(1, 5, 40).round(3)[writer] for trait in TRAITS},
        }
    )


@pytest.fixture
def predictions(corpus):
    """Right on average, with an error that depends mostly on the writer."""
    random = np.random.default_rng(2)
    error = np.repeat(random.normal(0, 1, 40), 3) + random.normal(0, 0.1, len(corpus))
    return pd.DataFrame(
        {
            "pred_empathy": (corpus["true_empathy"] + error).round(3),
            "pred_distress": (corpus["true_distress"] - error).round(3),
            "pred_emotion": corpus["true_emotion"].where(corpus.index % 4 > 0, "sadness"),
        }
    )
