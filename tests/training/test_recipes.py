from pathlib import Path

import pandas as pd
import pytest

import wassa_tf
from tests.serving.ops import lacking
from tests.toy import EXAMPLES
from wassa_tf.schema import TASKS
from wassa_tf.scoring.predictor import Predictor
from wassa_tf.serving.export import export_model
from wassa_tf.systems.recipes import SYSTEMS, ClozeRecipe, PvgRecipe, TuningRecipe, recipe_for

TRAIN = pd.read_csv(EXAMPLES / "train.csv")[:45]
BRIEF = {
    ClozeRecipe: {},
    PvgRecipe: {"epochs": 8, "learning_rate": 0.01},
    TuningRecipe: {"epochs": 1},
}
# A system for each task: three make one graph, which costs little more to export than one does.
TRIOS = [
    ("fast", "large", "base"),
    ("pvg-multitask", "pvg-lexicons", "pvg"),
    ("iucl-2", "llmpathy", "iucl"),
    ("pvg-inputs", "iucl-dem", "pvg-text"),
]


def test_every_system_is_tried():
    assert {system for trio in TRIOS for system in trio} == set(SYSTEMS)


@pytest.mark.parametrize("trio", TRIOS, ids=" ".join)
def test_every_recipe_trains_saves_reloads_predicts_and_exports(trio, toy_encoder):
    models = {}
    for task, system in zip(TASKS, trio, strict=True):
        settings = BRIEF[type(recipe_for(system, task))] | {"encoder": toy_encoder}
        wassa_tf.train(TRAIN[:35], task, dev=TRAIN[35:], system=system, out=system, **settings)
        models[task] = wassa_tf.load(system).models[task]
    predictor = Predictor(models, "float32")
    scores = predictor.predict(TRAIN[:4])[["pred_empathy", "pred_distress", "pred_emotion_fear"]]
    assert scores.nunique().tolist() == [4, 4, 4]
    # An export is published only if it gives the live model's outputs.
    assert lacking(export_model(predictor, Path("serving"))) == set()
