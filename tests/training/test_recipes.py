from pathlib import Path

import pandas as pd
import pytest

import wassa_tf
from tests.serving.ops import lacking
from tests.toy import EXAMPLES
from wassa_tf.errors import InputError
from wassa_tf.scoring.predictor import Predictor
from wassa_tf.serving.export import export_model
from wassa_tf.systems.recipes import SYSTEMS, recipe_for
from wassa_tf.tasks import Score

TRAIN = pd.read_csv(EXAMPLES / "train.csv")[:45]
# One task of each kind, none of them ours. A class may be called "low", as an interval's end is.
TRAIN["level"] = pd.qcut(TRAIN["distress"], 3, ["low", "medium", "high"])
TRAIN["themes"] = ["loss", "loss/hope", "hope", "money; loss", "money"] * 9
TASKS = ("age", "themes", "level")
BRIEF = {
    "cloze": {"behaviour": False},
    "pvg": {"epochs": 2, "learning_rate": 0.01},
    "tuning": {"epochs": 1},
}
# A system for each task: three make one graph, which costs little more to export than one does.
TRIOS = [
    ("fast", "large", "base"),
    ("replies", "multilingual", "base"),
    ("pvg-lexicons", "pvg-multitask", "pvg"),
    ("iucl-2", "llmpathy", "iucl"),
    ("pvg-inputs", "iucl-dem", "pvg-text"),
]


def test_every_system_is_tried():
    assert {system for trio in TRIOS for system in trio} == set(SYSTEMS)


@pytest.mark.parametrize("trio", TRIOS, ids=" ".join)
def test_every_recipe_trains_saves_reloads_predicts_and_exports(trio, toy_encoder):
    models = {}
    for task, system in zip(TASKS, trio, strict=True):
        settings = BRIEF[recipe_for(system, Score(task)).kind] | {"encoder": toy_encoder}
        wassa_tf.train(TRAIN[:35], task, dev=TRAIN[35:], system=system, out=system, **settings)
        models[task] = wassa_tf.load(system).models[task]
    predictor = Predictor(models, "float32")
    scores = predictor.predict(TRAIN[:4])
    assert scores[["pred_age", "pred_themes_hope", "pred_level_low"]].nunique().tolist() == [4] * 3
    assert scores["pred_age"].between(TRAIN["age"].min(), TRAIN["age"].max()).all()
    assert set(scores["pred_themes"].str.split("/").explode()) <= {"hope", "loss", "money"}
    assert set(scores["pred_level"]) <= {"low", "medium", "high"}
    # An export is published only if it gives the live model's outputs.
    assert lacking(export_model(predictor, Path("serving"))) == set()


def test_an_english_system_sends_other_languages_to_the_multilingual_one(toy_encoder):
    german = TRAIN.assign(essay=[f"Diese {n} Familien tun mir sehr leid." for n in range(45)])
    with pytest.raises(InputError, match=r"45 of the 45 .* English.*--system multilingual"):
        wassa_tf.train(german, "empathy", system="pvg-text", encoder=toy_encoder)
