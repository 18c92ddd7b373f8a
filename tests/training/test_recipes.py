from pathlib import Path

import pandas as pd
import pytest

import wassa_tf
from tests.serving.ops import lacking
from tests.toy import EXAMPLES
from wassa_tf.serving.export import export_model
from wassa_tf.systems.recipes import SYSTEMS, ClozeRecipe, PvgRecipe, TuningRecipe, recipe_for

TRAIN = pd.read_csv(EXAMPLES / "train.csv")[:45]
BRIEF = {
    ClozeRecipe: {},
    PvgRecipe: {"epochs": 8, "learning_rate": 0.01},
    TuningRecipe: {"epochs": 1},
}


@pytest.mark.parametrize("system", SYSTEMS)
def test_every_recipe_trains_saves_reloads_predicts_and_exports(system, toy_encoder):
    task = "emotion" if system in ("iucl", "pvg") else "empathy"
    settings = BRIEF[type(recipe_for(system, task))]
    wassa_tf.train(TRAIN, task, system=system, encoder=toy_encoder, out="model", **settings)
    predictor = wassa_tf.load("model", "float32")
    scores = predictor.predict(TRAIN[:4])[
        "pred_emotion_fear" if task == "emotion" else "pred_empathy"
    ]
    assert scores.nunique() == 4
    # An export is published only if it gives the live model's outputs.
    assert lacking(export_model(predictor, Path("serving"))) == set()
