"""The steps of `make models`, on the toy encoder."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import wassa_tf
from recipes import manual, studies
from recipes.measuring import trained
from recipes.tuning import TuningSettings, tune
from recipes.written import written
from tests.toy import EXAMPLES
from wassa_tf.encoder.configs import Pooling
from wassa_tf.encoder.tuning import TUNING, Tuning
from wassa_tf.errors import InputError
from wassa_tf.systems.cloze.fit import GRADED
from wassa_tf.tasks.shipped import EMPATHY
from wassa_tf.training import fitting
from wassa_tf.training.options import Options
from wassa_tf.training.plan import make_plan

ESSAYS = pd.read_csv(EXAMPLES / "train.csv")[["writer_id", "essay", "empathy"]]
# Brief answers whose label turns on two words together, which no one word gives away.
BRIEF = pd.DataFrame(
    [
        (f"{opening} {first} {second}.", 7 if (first == "sad") == (second == "family") else 1)
        for opening in ("I feel", "I think", "It is", "That is", "We are", "They are", "So", "Very")
        for first in ("sad", "good")
        for second in ("family", "money")
    ],
    columns=["essay", "empathy"],
)


def build(toy_encoder, work, tuned):
    options = Options("empathy", system="base", encoder=toy_encoder, precision="float32")
    data = [ESSAYS[:120], wassa_tf.Corpus(BRIEF, "brief", weight=0.1, related=True)]
    plan = fitting.screened(make_plan(options, data, ESSAYS[120:]))
    plan.data.train[GRADED] = plan.data.train["study"] == "brief"
    # The toy has too few features both to ignore typos and to tell the two kinds of text apart.
    recipe = replace(plan.heads[0][1], pooling=Pooling(((-1,),)), behaviour=False)
    recipe = replace(recipe, expert_penalty=0.1)
    if tuned:
        settings, targets = TuningSettings(1, 0.005), {EMPATHY: EMPATHY.targets(BRIEF["empathy"])}
        encoders = fitting.encoders_for(plan)
        tune(recipe, settings, BRIEF.assign(epochs=150), targets, encoders, work / TUNING)
        recipe = replace(recipe, reading=replace(recipe.reading, tuning=Tuning.of(work / TUNING)))
    return trained(replace(plan, heads=[((EMPATHY,), recipe)]), work)


@pytest.fixture(scope="module")
def built(toy_encoder, tmp_path_factory):
    return build(toy_encoder, tmp_path_factory.mktemp("work"), tuned=True)


def agreement(model):
    return model.predict(BRIEF["essay"])["pred_empathy"].corr(BRIEF["empathy"])


def test_tuning_learns_what_frozen_features_cannot_hold(built, toy_encoder, tmp_path):
    frozen = build(toy_encoder, tmp_path, tuned=False)
    assert agreement(wassa_tf.load(built, "float32")) > 0.9
    assert agreement(wassa_tf.load(frozen, "float32")) < 0.6


def test_scoring_gives_the_figures_that_cached_states_gave(built):
    model = wassa_tf.load(built, "float32")
    found = wassa_tf.evaluate(ESSAYS[120:], model=model)["empathy"]["rmse"]
    assert found == pytest.approx(model.models["empathy"].metrics["empathy"]["rmse"], abs=1e-4)


def test_an_adapted_model_keeps_that_and_outlives_its_start(built):
    shutil.copytree(built, "start")
    own = ESSAYS[120:].assign(empathy=lambda rows: (rows["empathy"] - 1).clip(lower=1))
    wassa_tf.train(own, "empathy", start_from="start", out="mine", precision="float32")
    shutil.rmtree("start")
    assert agreement(wassa_tf.load("mine", "float32")) > 0.85


def test_damaged_tuned_weights_are_refused(built):
    with (shutil.copytree(built, built.parent / "damaged") / TUNING).open("r+b") as file:
        file.seek(-2, 2)
        file.write(b"no")
    with pytest.raises(InputError, match=TUNING):
        wassa_tf.load(built.parent / "damaged").predict(["So sad."])


def test_a_very_short_answer_is_scored_and_noted(built):
    scores = wassa_tf.load(built, "float32").predict(["So sad.", ESSAYS["essay"][0]])
    assert scores["pred_note_codes"].str.contains("short").tolist() == [True, False]
    assert scores["pred_empathy"].notna().all()


def test_a_corpus_that_is_not_ours_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"worry\.csv is missing"):
        studies.check_hashes(tmp_path, ("worry",))
    (tmp_path / "worry").mkdir()
    (tmp_path / "worry/worry.csv").write_text("text_long\n", "utf-8")
    with pytest.raises(InputError, match="is not the file that we used"):
        studies.check_hashes(tmp_path, ("worry",))


def test_the_answers_length_tells_nothing_of_their_concern():
    answers = written("answers")
    assert len(answers) >= 6000
    assert abs(np.log(answers["text"].str.len()).corr(answers["concern"])) < 0.1


def test_the_manuals_tables_are_the_cards_figures():
    for path, text in manual.pages().items():
        assert path.read_text("utf-8") == text, f"{path.name} is out of date: run make models"
