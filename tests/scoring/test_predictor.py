import json
import pickle
import re
import shutil
import sys
from pathlib import Path
from types import ModuleType, SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

import wassa_tf
from tests.toy import CASES, EXAMPLES
from wassa_tf.errors import InputError
from wassa_tf.schema import MAX_ESSAY_CHARACTERS
from wassa_tf.scoring.engine import check_details
from wassa_tf.scoring.explaining import passages
from wassa_tf.scoring.rows import RowScorer
from wassa_tf.tasks.shipped import EMOTION

ESSAYS = pd.read_csv(EXAMPLES / "train.csv")["essay"].tolist()
WRITERS = pd.read_csv(CASES / "writers/clean.csv")
# The shipped pvg's empathy and distress for WRITERS, with their details and then without.
PINNED = [[5.2267, 5.1245], [1.2184, 1.5956], [4.7808, 4.5365], [2.3687, 2.5979]]
# The others' empathy, distress, lowest likely empathy and chance of sadness, for WRITERS' essays.
PINNED_CLOZE = {
    "fast": [[6.1196, 5.0203, 3.2731, 0.9003], [1.7024, 2.2702, 1.0, 0.1193]],
    "base": [[6.1038, 5.0303, 3.3181, 0.9664], [2.017, 1.8088, 1.0, 0.1139]],
    "large": [[5.5256, 5.0634, 2.7622, 0.9507], [2.0326, 1.4786, 1.0, 0.0558]],
    "multilingual": [[6.2605, 4.8344, 3.4129, 0.9682], [2.4034, 2.3642, 1.0, 0.1369]],
}


def test_every_row_comes_back_in_order_with_its_own_columns(toy_pvg):
    frame = pd.DataFrame(
        {"n": ["007", None, "x"], "Essay": [ESSAYS[0], None, ESSAYS[1]]}, [5, 5, 1]
    )
    scores = toy_pvg.predict(frame)
    pd.testing.assert_frame_equal(scores[["n", "Essay"]], frame)
    added = ["pred_distress", "pred_distress_low", "pred_distress_high", "pred_note"]
    added += ["pred_note_codes", "pred_model"]
    assert list(scores.columns[2:]) == added
    assert scores["pred_distress"].isna().tolist() == [False, True, False]
    assert list(toy_pvg.predict([]).columns) == ["essay", *added]


def test_notes_say_why_there_is_no_score_or_only_part_was_read(toy_pvg):
    essays = ["...", "Muy triste", "a" * (MAX_ESSAY_CHARACTERS + 5), "It was so sad. " * 100]
    scores = toy_pvg.predict(essays)
    assert [note.split(";")[0] for note in scores["pred_note"]] == [
        "not scored: no words",
        "not scored: does not look like English",
        "not scored: over the limit of 100,000 characters",
        "cut: only the first 200 tokens were read",
    ]
    assert scores["pred_distress"].notna().tolist() == [False, False, False, True]


def test_incomplete_rows_go_to_the_text_only_head_and_say_so(toy_pvg):
    rows = pd.concat([WRITERS[:1]] * 4, ignore_index=True)
    rows.loc[1, ["age", "iri_fantasy"]] = np.nan
    rows.loc[2, "gender"] = 3
    rows.loc[3, rows.columns[1:]] = np.nan
    scores, alone = toy_pvg.predict(rows), toy_pvg.predict(rows["essay"][0])["pred_distress"][0]
    assert scores["pred_note"].tolist() == [
        "",
        "scored from text alone; missing: age, iri_fantasy",
        "scored from text alone; value not seen in training: gender",
        "scored from text alone; writer's details missing",
    ]
    assert scores["pred_distress"][1:].tolist() == pytest.approx([alone] * 3, abs=1e-5)
    assert abs(scores["pred_distress"][0] - alone) > 0.01


def test_identical_essays_run_once_even_in_different_chunks(toy_pvg, monkeypatch):
    sent, run = [], toy_pvg.run
    monkeypatch.setattr(toy_pvg, "run", lambda *it: sent.extend(it[0]) or run(*it))
    score = RowScorer(toy_pvg, ["essay"])
    first = score(pd.DataFrame({"essay": ESSAYS[:3] * 2}))
    second = score(pd.DataFrame({"essay": ESSAYS[2:4]}))
    assert sorted(sent) == sorted(ESSAYS[:4])
    assert first["pred_distress"][2] == first["pred_distress"][5] == second["pred_distress"][0]


def test_a_score_does_not_depend_on_its_neighbours(toy_pvg):
    together = toy_pvg.predict(["Sad.", "", *ESSAYS])["pred_distress"][2:12]
    alone = [toy_pvg.predict(essay)["pred_distress"][0] for essay in ESSAYS[:10]]
    np.testing.assert_allclose(together, alone, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("weights.safetensors", lambda data: data[:-9] + b"123456789"),
        ("weights.safetensors", lambda data: data[:100]),
        ("config.json", lambda data: data[:100]),
        ("config.json", lambda data: b"[]"),
        ("config.json", lambda data: data.replace(b'"max_tokens": 200', b'"max_tokens": 20')),
        ("metrics.json", lambda data: b""),
        ("metrics.json", lambda data: b"{}"),
    ],
)
def test_a_damaged_model_is_refused(toy_pvg, name, damage):
    path = shutil.copytree(toy_pvg.folders[0], Path("copy")) / name
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match="model in copy is damaged"):
        wassa_tf.load("copy")


def test_each_task_takes_the_newest_trained_model_that_learnt_published_labels(toy_pvg):
    shipped = wassa_tf.load().models["distress"].folder
    for name, day, published in (("distress-9", 1, True), ("all-1", 2, True), ("all-2", 3, False)):
        path = (
            shutil.copytree(toy_pvg.folders[0], Path("saved_models/trained", name)) / "config.json"
        )
        config = json.loads(path.read_text("utf-8"))
        assert not config["data"]["published"]
        config["created"], config["data"]["published"] = f"2030-01-0{day}", published
        path.write_text(json.dumps(config))
    chosen = {task: model.folder for task, model in wassa_tf.load().models.items()}
    newest = Path("saved_models/trained/all-1")
    assert chosen == {"empathy": shipped, "distress": newest, "emotion": shipped}


@pytest.mark.slow
def test_the_shipped_pvg_gives_its_pinned_scores(shipped_pvg):
    scores = pd.concat([shipped_pvg.predict(WRITERS), shipped_pvg.predict(WRITERS["essay"])])
    np.testing.assert_allclose(scores[["pred_empathy", "pred_distress"]], PINNED, atol=2e-3)
    assert scores["pred_emotion"].iloc[0] == "sadness"
    probabilities = scores[[f"pred_emotion_{label}" for label in EMOTION.classes]]
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("name", PINNED_CLOZE)
def test_a_shipped_cloze_model_gives_its_pinned_scores(name):
    scores = wassa_tf.load(name, "float32").predict(WRITERS["essay"])
    found = scores[["pred_empathy", "pred_distress", "pred_empathy_low", "pred_emotion_sadness"]]
    np.testing.assert_allclose(found, PINNED_CLOZE[name], atol=2e-3)
    assert scores[["pred_emotion", "pred_note"]].iloc[0].tolist() == ["sadness", ""]


@pytest.mark.slow
def test_the_default_model_flags_unrelated_text():
    texts = pd.read_csv(EXAMPLES / "unrelated.csv")["text"]
    unrelated = wassa_tf.load("base", "float32").predict(texts)
    assert unrelated["pred_note"].str.startswith("unfamiliar").mean() >= 0.4


@pytest.mark.slow
@pytest.mark.parametrize("name", ["fast", "multilingual"])
def test_a_model_that_seldom_flags_unrelated_text_scores_it_under_the_middle_of_the_scale(name):
    texts = pd.read_csv(EXAMPLES / "unrelated.csv")["text"]
    assert (wassa_tf.load(name, "float32").predict(texts)["pred_empathy"] < 4).mean() >= 0.9


@pytest.mark.slow
def test_the_shipped_replies_model_gives_its_pinned_scores():
    rows = {
        "message": ["My dog died this morning."] * 2,
        "reply": ["I'm so sorry. What was she like?", "ok"],
    }
    scores = wassa_tf.load("replies", "float32").predict(rows, context_column="message")
    names = "responsiveness", "fit", "shown_empathy", "warmth", "exploration"
    found = scores[[f"pred_{name}" for name in names]]
    pinned = [[1.368, 0.8909, 2.8701, 1.0314, 1.0318], [0.2782, 0.2511, 1.0546, 0.0963, 0.0994]]
    np.testing.assert_allclose(found, pinned, atol=2e-3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "precision", "tolerance"),
    # Rounding errors grow with depth, so the low precisions need the larger encoder.
    [("fast", "float32", 1e-4), ("base", "bfloat16", 0.03), ("base", "int8", 1e-4)],
)
def test_a_real_score_does_not_depend_on_its_neighbours(model, precision, tolerance):
    predictor = wassa_tf.load(model, precision)
    together = predictor.predict(["Sad.", "It was so sad. " * 50, *ESSAYS[:12]])[2:8]
    alone = pd.concat(map(predictor.predict, ESSAYS[:6]))
    for name in ("pred_empathy", "pred_distress"):
        np.testing.assert_allclose(together[name], alone[name], atol=tolerance)


def test_within_r_a_frame_has_only_types_that_convert(toy_pvg, monkeypatch):
    """`make r` tries the same in a real R."""
    monkeypatch.setitem(sys.modules, "rpycall", ModuleType("rpycall"))
    frame = pd.DataFrame({"essay": pd.Categorical([ESSAYS[0], None]), "n": np.int32([3, -(2**31)])})
    scores = toy_pvg.predict(frame)
    assert scores["n"].isna().tolist() == scores["pred_distress"].isna().tolist() == [False, True]
    assert scores["pred_note"].dtype == scores["essay"].cat.categories.dtype == object
    assert len(toy_pvg.predict({"essay": ESSAYS[0], "id": 1.0})) == 1


def test_a_dict_is_a_table(toy_pvg):
    assert toy_pvg.predict({"essay": ESSAYS[:2]})["essay"].tolist() == ESSAYS[:2]


@pytest.mark.parametrize(
    "essays",
    [
        [ESSAYS[:2]],
        [ESSAYS[0], (ESSAYS[1], 5)],
        [{"essay": ESSAYS[0]}],
        np.array([ESSAYS[:1]]),
        {"essay": ESSAYS[0]},
        pd.DataFrame({"essay": [ESSAYS[0].split()]}),
        "café".encode("latin-1"),
        Path("essays.csv"),
        None,
    ],
)
def test_what_is_not_text_is_refused(toy_pvg, essays):
    for method in (toy_pvg.predict, toy_pvg.embed):
        with pytest.raises(InputError):
            method(essays)


def test_bytes_and_half_an_emoji_are_text(toy_pvg):
    whole, half = ESSAYS[0] + " \ufffd", ESSAYS[0] + " \ud83d"
    expected = toy_pvg.predict(whole)["pred_distress"].tolist()
    table = pd.DataFrame({"essay": [half]}, dtype=object)
    for essays in (whole.encode(), (whole.encode(),), half, iter([half]), {"essay": [half]}, table):
        assert toy_pvg.predict(essays)["pred_distress"].tolist() == expected


def test_each_of_several_columns_scores_as_it_does_alone(toy_pvg):
    frame = pd.DataFrame({"Q4": ESSAYS[:2], "Q7": [ESSAYS[2], ""]})
    both = toy_pvg.predict(frame, ["Q4", "q7", "Q4"])
    assert len(both.columns) == 2 + 2 * 5 + 1
    for column in frame:
        alone = toy_pvg.predict(frame, [column])
        assert set(alone["pred_text_column"]) == {column}
        np.testing.assert_allclose(both[f"{column}_pred_distress"], alone["pred_distress"], 1e-4)
    assert both["Q7_pred_note_codes"][1] == "no_words"
    assert re.fullmatch(r"[\w-]+@[0-9a-f]{8}", both["pred_model"][0])


def test_sentences_end_with_or_without_a_space():
    sentences = ["他说：「太可怜了！」", "真的吗？！", "我很难过。", "Dr. No left.", "So sad"]
    essay = "{}{}{}{} {}".format(*sentences)
    assert [essay[start:end] for start, end in passages(essay)] == sentences


def test_sentences_end_at_the_stops_of_other_scripts():
    sentences = ["मुझे बहुत दुख है।", "ماذا سيحدث لهم؟", "مجھے افسوس ہے۔", "So sad"]
    essay = " ".join(sentences)
    assert [essay[start:end] for start, end in passages(essay)] == sentences


def test_features_go_into_a_pipeline_that_can_be_cloned_and_pickled(toy_pvg):
    essays, lengths = ESSAYS[:20], [len(essay) for essay in ESSAYS[:20]]
    pipeline = clone(make_pipeline(wassa_tf.Embedder(toy_pvg.folders[0], "float32"), Ridge(1e-4)))
    pipeline = pickle.loads(pickle.dumps(pipeline.fit(pd.DataFrame({"a": essays}), lengths)))
    assert np.corrcoef(pipeline.predict(essays), lengths)[0, 1] > 0.9

    embedder = pipeline[0]
    features = embedder.transform(["", *essays[:3]])
    assert features.shape == (4, len(embedder.get_feature_names_out()))
    assert np.isnan(features).all(axis=1).tolist() == [True, False, False, False]
    np.testing.assert_allclose(features[2:3], embedder.transform([essays[1]]), atol=1e-4)
    with pytest.raises(InputError, match="fitted with the model"):
        embedder.set_params(model="fast").transform(essays)


def test_each_heads_own_set_of_details_is_checked():
    engine = SimpleNamespace(writer_sets=[("gender", "age"), ("gender", "age", "income")])
    with pytest.raises(InputError, match="own coding"):
        check_details(pd.DataFrame({"gender": [0, 1], "age": [30, 40]}), engine)
    check_details(pd.DataFrame({"gender": [0, 1]}), engine)
