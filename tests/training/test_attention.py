"""Essays of random words, where a single word gives the emotion away."""

import logging

import numpy as np
import pandas as pd
import pytest

import wassa_tf
from tests.toy import EXAMPLES, write_toy_encoder
from wassa_tf.encoder import cache
from wassa_tf.schema import TRAITS
from wassa_tf.systems.cloze import fit as cloze

CUES = {"sad": "sadness", "afraid": "fear", "glad": "joy"}
WORDS = pd.read_csv(EXAMPLES / "train.csv")["essay"].str.findall(r"\b[a-z]+").explode()
FILLER = WORDS[~WORDS.isin(CUES)].to_numpy(str)


def essays(cues, seed=0, words=15):
    random = np.random.default_rng(seed)
    middles = (random.permutation([*random.choice(FILLER, words), cue]) for cue in cues)
    return [f"I {' '.join(it)}." for it in middles]


def cued(count, **settings):
    cues = pd.Series(np.resize(list(CUES), count))
    return pd.DataFrame({"essay": essays(cues, **settings), "emotion": cues.map(CUES)})


def accuracy(predictor, rows):
    return (predictor.predict(rows)["pred_emotion"] == rows["emotion"]).mean()


DEV = cued(60, seed=1)


@pytest.fixture(scope="module")
def fit(toy_encoder, tmp_path_factory):
    def fit(data, **settings):
        if "start_from" not in settings:
            settings = {"system": "base", "encoder": toy_encoder} | settings
        settings["behaviour"] = False  # so that it learns from these essays alone
        out = tmp_path_factory.mktemp("models") / "model"
        return wassa_tf.train(data, "emotion", dev=DEV, out=out, precision="float32", **settings)

    return fit


@pytest.fixture
def one_fit_on_few_essays(monkeypatch):
    monkeypatch.setattr(cloze, "_FEWEST_FOR_ATTENTION", 0)
    monkeypatch.setattr("wassa_tf.training.learning_curve._MOST_LABELS", 0)


@pytest.fixture(scope="module")
def attentive(fit):
    return fit(cued(240))


def test_one_word_is_found_in_texts_far_longer_than_any_it_learnt_from(attentive):
    assert accuracy(attentive, cued(60, seed=2, words=45)) > 0.7  # chance is a third


def test_an_emotion_does_not_depend_on_the_texts_beside_it(attentive):
    texts = ["It was so sad.", *cued(2, words=600)["essay"], *DEV["essay"][:3]]
    alone = pd.concat(map(attentive.predict, texts))["pred_emotion_joy"]
    np.testing.assert_allclose(attentive.predict(texts)["pred_emotion_joy"], alone, atol=1e-4)


def test_adapting_keeps_what_the_attention_knew(attentive, fit):
    adapted = fit(cued(12, seed=3), start_from=attentive.folders[0])
    assert accuracy(adapted, cued(60, seed=2, words=45)) > 0.7  # chance is a third


def test_adapting_to_other_labels_starts_afresh(attentive):
    own = cued(40).assign(emotion=lambda rows: np.where(rows["emotion"] == "joy", "up", "down"))
    start = attentive.folders[0]
    adapted = wassa_tf.train(own[:20], "emotion", dev=own[20:], start_from=start)
    assert adapted.tasks["emotion"].classes == ("down", "up")


@pytest.mark.usefixtures("one_fit_on_few_essays")
def test_the_predictions_that_calibrate_it_are_for_unseen_writers(fit, monkeypatch):
    held_out, real = [], cloze.fit_attention
    monkeypatch.setattr(
        cloze, "fit_attention", lambda *it: held_out.append(real(*it)) or held_out[0]
    )
    # Each writer has a word of their own and one emotion, which says nothing of a stranger.
    words = "story article feel think help family children water world life read".split()  # noqa: SIM905
    writers = np.repeat(np.arange(len(words)), 20)
    labels = np.resize(list(CUES.values()), len(words))[writers]
    rows = {"essay": essays(np.take(words, writers)), "emotion": labels, "writer_id": writers}
    predictor = fit(rows := pd.DataFrame(rows))
    assert accuracy(predictor, rows) > 0.65
    guesses = np.take(predictor.tasks["emotion"].classes, held_out[0].argmax(axis=1))
    assert (guesses == labels).mean() < 0.45


@pytest.mark.usefixtures("one_fit_on_few_essays")
@pytest.mark.parametrize(("unknown", "fits"), [(0, [24]), (3, [21, 24])])
def test_heads_with_and_without_traits_share_a_fit_on_the_same_essays(
    fit, monkeypatch, unknown, fits
):
    sizes = []

    def counting(job, head, task, essays, weights, folds):
        sizes.append(len(essays))
        bias = head.attention[task.name].bias
        bias.assign(np.full(bias.shape, len(essays)))
        return np.zeros((len(essays), task.units))

    monkeypatch.setattr(cloze, "fit_attention", counting)
    traits = pd.read_csv(EXAMPLES / "train.csv")[list(TRAITS)]
    model = fit(cued(24).join(traits[unknown:]), with_traits=True).models["emotion"]
    assert sizes == fits
    assert [model.arrays(head)["attention_0/bias"].mean() for head in "01"] == [24 - unknown, 24]


@pytest.mark.usefixtures("one_fit_on_few_essays")
def test_one_pass_serves_every_seed_and_a_seed_repeats_a_run(fit, tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(cache, "_WORTH_A_NOTICE", 200_000)
    caplog.set_level(logging.INFO, "wassa_tf")
    settings = {"encoder": write_toy_encoder(tmp_path / "fresh", seed=6), "teacher": "large"}
    first, again, other = (
        fit(cued(20), seed=seed, **settings).models["emotion"].arrays("0")["attention_0/kernel"]
        for seed in (0, 0, 1)
    )
    # The training essays, then the held-out ones, and no teacher: it is not for emotion.
    assert [it.split()[1] for it in caplog.messages if it.startswith("Encoding")] == ["20", "60"]
    assert caplog.text.count("GB to") == 1  # only the sixty take that much room
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)
