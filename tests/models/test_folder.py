"""Model folders that earlier releases saved, each beside the predictions that its release gave."""

import hashlib
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import wassa_tf
from recipes.int8 import calibrate_int8
from tests.toy import EXAMPLES
from tests.toy_replies import chat_turns
from wassa_tf.errors import InputError
from wassa_tf.models.catalogue import shipped_folders

RELEASED = Path(__file__).parent / "released"
TRAIN = pd.read_csv(EXAMPLES / "train.csv")
ROWS = TRAIN[:3].assign(iri_fantasy=lambda rows: rows["iri_fantasy"].mask(rows.index == 1))


@pytest.fixture(autouse=True)
def their_encoder(monkeypatch, tmp_path):
    monkeypatch.setenv("WASSA_ENCODERS", str(RELEASED / "encoders"))
    monkeypatch.setenv("WASSA_CACHE", str(tmp_path / "cache"))  # it goes by roberta-base's name


@pytest.mark.parametrize(
    "saved", sorted(RELEASED.glob("format-*/*.csv")), ids=lambda it: f"{it.parent.name}-{it.stem}"
)
def test_a_released_model_gives_what_it_gave(saved):
    expected = pd.read_csv(saved, keep_default_na=False)
    found = wassa_tf.load(saved.with_suffix(""), "float32").predict(ROWS).filter(like="pred_")
    found = found.drop(columns=["pred_note_codes", "pred_model"])  # which came later
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, atol=2e-4)


def test_a_released_model_reads_earlier_turns_as_it_did():
    expected = pd.read_table(RELEASED / "format-3/replies-in-context.tsv")
    model = wassa_tf.load(RELEASED / "format-3/replies", "float32")
    found = model.predict(chat_turns()[:6], conversation_column="conversation")
    pd.testing.assert_frame_equal(found[expected.columns], expected, check_dtype=False, atol=2e-4)


@pytest.mark.parametrize(
    "start", sorted(RELEASED.glob("format-*/base")), ids=lambda it: it.parent.name
)
def test_a_released_model_can_be_adapted(start):
    adapted = wassa_tf.train(TRAIN[:30], dev=TRAIN[30:], start_from=start, precision="float32")
    metrics = adapted.models["emotion"].metrics
    assert set(metrics["comparison"]) >= {"empathy", "distress", "emotion"}
    assert metrics["emotion"]["accuracy"] > 0.35  # thirty essays alone give far less


def test_a_released_model_keeps_its_label_column_and_is_no_default_unless_published():
    own = shutil.copytree(RELEASED / "format-2/own-scale", Path("saved_models/trained/empathy-1"))
    assert wassa_tf.load(own).tasks["empathy"].column == "age"
    assert wassa_tf.load().name == "base"

    path = (
        shutil.copytree(RELEASED / "format-2/pvg", Path("saved_models/trained/all-1"))
        / "config.json"
    )
    config = json.loads(path.read_text("utf-8"))
    files = ["messages_train_ready_for_WS.tsv", "messages_dev_features_ready_for_WS_2022.tsv"]
    config["data"] |= {"files": [*files, "goldstandard_dev_2022.tsv"], "example": False}
    path.write_text(json.dumps(config))
    assert wassa_tf.load().name.endswith("all-1")


def test_the_first_shipped_pvg_opens_without_a_field_that_came_later():
    path = shutil.copytree(RELEASED / "format-1/pvg", Path("first")) / "config.json"
    config = json.loads(path.read_text("utf-8"))
    for head in config["heads"]:
        del head["familiar_within"]
    digest = hashlib.sha256(json.dumps(config["heads"], sort_keys=True).encode()).hexdigest()
    path.write_text(json.dumps(config | {"heads_sha256": digest}), "utf-8")
    assert wassa_tf.load("first").heads[0].familiar_within is None


def test_a_later_format_asks_for_an_upgrade():
    path = shutil.copytree(RELEASED / "format-1/base", Path("later")) / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text("utf-8")) | {"format_version": 99}))
    with pytest.raises(InputError, match=r"version 99.*Upgrade"):
        wassa_tf.load("later")


def test_only_a_shipped_model_has_a_shipped_name_in_pred_model():
    for name, folder in shipped_folders().items():
        assert wassa_tf.load(shutil.copytree(folder, Path(f"copy-{name}"))).identity.startswith(
            f"{name}@"
        )
    settings = {"system": "base", "behaviour": False, "precision": "float32"}
    own = wassa_tf.train(TRAIN[:30], "empathy", dev=TRAIN[30:60], out="base", **settings)
    assert own.predict(ROWS)["pred_model"][0].startswith("custom-base@")


@pytest.mark.parametrize("name", ["replies", "llmpathy"])
def test_a_released_model_can_be_calibrated_for_int8(name):
    folder = shutil.copytree(RELEASED / "format-3" / name, Path("copy"))
    calibrate_int8(folder, TRAIN["essay"][10:30])
    expected = pd.read_csv(RELEASED / f"format-3/{name}.csv").iloc[:, 0]
    found = wassa_tf.load(folder, "int8").predict(ROWS)
    assert found["pred_model"][0].endswith(" (int8)")
    pd.testing.assert_series_equal(found[expected.name], expected, atol=0.05)
