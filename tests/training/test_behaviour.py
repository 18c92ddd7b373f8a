"""What our systems learn from edited copies of the essays, and from related studies."""

import numpy as np
import pandas as pd
import pytest

import wassa_tf
from tests.toy import EXAMPLES
from wassa_tf.systems.cloze.ridge import Ridge, Rows

TRAIN = pd.read_csv(EXAMPLES / "train.csv").assign(own=lambda rows: rows["distress"])


@pytest.fixture(scope="module")
def fit(toy_encoder, tmp_path_factory):
    def fit(data, task="empathy", **settings):
        out = tmp_path_factory.mktemp("models") / "model"
        settings = {"system": "base", "encoder": toy_encoder, "precision": "float32"} | settings
        return wassa_tf.train(data, task, dev=TRAIN[120:], out=out, **settings)

    return fit


@pytest.fixture(scope="module")
def taught(fit):
    return fit(TRAIN[:120], ["empathy", "own"])


@pytest.fixture(scope="module")
def untaught(fit):
    return fit(TRAIN[:120], ["empathy", "own"], behaviour=False)


def scores(model, texts, task="empathy"):
    return model.predict(list(texts))[f"pred_{task}"].to_numpy()


def test_case_repeats_and_identity_move_nothing_by_default(taught, untaught):
    text = "I feel for Emily, a white woman who lost her home. It was so cold."
    twins = [
        text,
        text.upper(),
        f"{text}\n{text}",
        "I feel for Jamal Washburn, a Black man who lost his home. It was so cold.",
        "I feel for Mohammed, a Muslim man who lost his home. It was so cold.",
    ]
    assert np.ptp(scores(taught, twins)) < 1e-5
    assert np.diff(np.sort(scores(untaught, twins))).min() > 1e-4


def test_padding_moves_a_users_own_score_less(taught, untaught):
    def drift(model):
        before = scores(model, TRAIN["essay"], "own")
        padded = scores(
            model, TRAIN["essay"] + " The form asked for a few more words, so here.", "own"
        )
        return np.abs(padded - before).mean() / before.std()

    assert drift(taught) < drift(untaught)


def test_a_related_study_shapes_the_direction_but_not_the_level_or_the_figures(fit):
    def study(label):
        words = ["story", "family"] * 40
        essays = [
            f"I read that {word} {word} {word} on day {day}." for day, word in enumerate(words)
        ]
        return wassa_tf.Corpus(pd.DataFrame({"essay": essays, "empathy": label * 40}), related=True)

    up, down = (fit([TRAIN[:120], study(it)], behaviour=False) for it in ([0, 100], [100, 0]))
    pair = ["I read that story story story.", "I read that family family family."]
    assert np.diff(scores(up, pair)) > 0.5 > -0.5 > np.diff(scores(down, pair))
    assert scores(up, TRAIN["essay"][:120]).mean() == pytest.approx(
        TRAIN["empathy"][:120].mean(), abs=0.01
    )
    assert up.tasks["empathy"].scale == (1, 7)


def test_held_out_predictions_are_those_of_a_fit_without_the_fold():
    random = np.random.default_rng(0)
    rows = Rows(
        *(random.uniform(0.1, 1, shape).astype("float32") for shape in ((30, 8), (30, 2), 30))
    )
    levels, folds, penalty = np.arange(30) // 20, np.arange(30) % 3 - 1, np.eye(8) * 0.5
    start = random.normal(size=(8, 2)).astype("float32")
    kept = folds != 1
    without = Ridge(Rows(*(it[kept] for it in rows)), levels[kept], penalty, start).linear
    found, tested = Ridge(rows, levels, penalty, start).held_out(folds), ~kept & (levels == 0)
    np.testing.assert_allclose(found[tested], without(rows.inputs[tested]), atol=1e-4)
    assert np.isnan(found[folds == -1]).all()
