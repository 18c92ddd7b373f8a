import json
import logging
from pathlib import Path

import keras
import numpy as np
import pandas as pd
import pytest

import wassa_tf
from tests.toy import EXAMPLES, write_toy_encoder, write_toy_nrc
from wassa_tf.errors import InputError, WassaError
from wassa_tf.schema import WRITER_COLUMNS
from wassa_tf.systems.pvg.head import TABLE_2
from wassa_tf.systems.pvg.network import build_network
from wassa_tf.systems.recipes import recipe_for
from wassa_tf.systems.spec import HeadSpec
from wassa_tf.tasks import SHIPPED
from wassa_tf.training.crossval import crossval
from wassa_tf.training.options import Options

TRAIN = pd.read_csv(EXAMPLES / "train.csv")
TEXT = TRAIN.drop(columns=list(WRITER_COLUMNS))


@pytest.fixture
def plain(toy_encoder):
    return {"system": "pvg-text", "encoder": toy_encoder, "precision": "float32", "epochs": 2}


def full_size_network(system, task):
    sizes = {"personality": 5, "iri": 4, "nrc": 6, "empath": 15}
    spec = HeadSpec((SHIPPED[task],), recipe_for(system, SHIPPED[task]))
    spec.scalers = {name: ((0,) * size, (1,) * size) for name, size in sizes.items()}
    spec.codes = {"gender": (1, 2, 5), "education": tuple(range(7)), "race": tuple(range(6))}
    return build_network(spec, spec.recipe, 768)


@pytest.mark.parametrize(
    ("system", "task", "views", "outputs"),
    [
        ("pvg-text", "empathy", "T1", "score"),
        ("pvg-inputs", "empathy", "T1 C N", "score"),
        ("pvg-multitask", "distress", "T1 T2 C N", "high emotion score"),
        ("pvg-lexicons", "empathy", "T1 T2 C N L", "high emotion score"),
        ("pvg", "empathy", "T1 T2 C N", "high emotion score"),
        ("pvg", "distress", "T1 T2 C N L", "high emotion score"),
        ("pvg", "emotion", "T2", "classes"),
    ],
)
def test_each_row_of_table_3_has_its_branches(system, task, views, outputs):
    network = full_size_network(system, task)
    units = {"H": 128, "T1": 16, "T2": 16, "C": 16, "N": 32, "L": 48}
    found = {layer.name: layer.units for layer in network.layers if layer.name in units}
    assert found == {name: units[name] for name in ["H", *views.split()]}
    assert set(network.output) == set(outputs.split())
    assert network.count_params() < 110_000


def test_the_l2_penalties_and_the_dropout_are_in_the_network():
    network = full_size_network("pvg-lexicons", "distress")
    penalised = [it for it in network.layers if getattr(it, "kernel_regularizer", None)]
    assert {it.name for it in penalised} == {"H", "T1", "T2", "entities_dense", "C", "N", "L"}
    squares = sum(np.square(it.kernel.numpy()).sum() for it in penalised)
    assert float(sum(network.losses)) == pytest.approx(5e-4 * squares, rel=1e-4)
    dropout = network.get_layer("dropout")
    assert (dropout.rate, dropout.output) == (0.2, network.get_layer("H").input)


def test_keras_fits_it_with_the_papers_callbacks_and_sets_no_global_seed(plain, monkeypatch):
    calls, fit = [], keras.Model.fit
    monkeypatch.setattr(keras.Model, "fit", lambda *a, **k: calls.append((a, k)) or fit(*a, **k))
    for seeder in ("numpy.random.seed", "tensorflow.random.set_seed"):
        monkeypatch.setattr(seeder, None)
    wassa_tf.train(TEXT, "empathy", **plain | {"system": "pvg-multitask"})

    (((network, batches), settings),) = calls
    slower, stop, _ = settings["callbacks"]
    assert isinstance(slower, keras.callbacks.ReduceLROnPlateau)
    assert isinstance(stop, keras.callbacks.EarlyStopping)
    assert (slower.factor, slower.patience, stop.patience) == (0.2, 10, 20)
    assert stop.restore_best_weights
    assert slower.monitor == stop.monitor == "val_score_task_loss"
    assert stop.monitor in network.history.history
    assert float(network.optimizer.learning_rate) == pytest.approx(1e-3)
    assert set(network.loss) == {"score", "high", "emotion"}
    assert len(next(iter(batches))[0]["text"]) == 32


def test_it_learns_and_the_saved_model_gives_the_figure_that_was_reported(toy_pvg):
    model = toy_pvg.models["distress"]
    results = wassa_tf.evaluate(TRAIN, model=toy_pvg)
    assert results["all_rows"]["distress"]["pearson"] > 0.6
    assert results["distress"]["n"] == 15
    assert results["distress"]["rmse"] == pytest.approx(model.metrics["distress"]["rmse"], abs=1e-4)
    best = min(model.metrics["history"]["distress"]["val_loss"])
    assert results["distress"]["rmse"] ** 2 == pytest.approx(best, abs=0.05)


def test_a_model_folder_holds_a_card_and_no_essay(toy_pvg):
    (folder,) = toy_pvg.folders
    files = {path.name: path.read_bytes() for path in folder.iterdir()}
    assert set(files) == {"config.json", "weights.safetensors", "metrics.json", "README.md"}
    assert not any(essay[:40].encode() in it for essay in TRAIN["essay"] for it in files.values())
    card = files["README.md"].decode()
    for fact in ("EmoLex", "model-labelled", "also picked the epoch", "not a clinical instrument"):
        assert fact in card


def test_a_seed_repeats_a_run_and_another_seed_does_not(plain):
    def weights(seed):
        model = wassa_tf.train(TEXT, "empathy", seed=seed, **plain).models["empathy"]
        return model.config["weights_sha256"]

    first, other, again = weights(1), weights(2), weights(1)
    assert first == again != other
    assert sorted(path.name for path in Path("saved_models/trained").iterdir()) == [
        f"empathy-{number}" for number in (1, 2, 3)
    ]


def test_features_are_cached_until_something_that_affects_them_changes(plain, caplog, tmp_path):
    caplog.set_level(logging.INFO, "wassa_tf")
    plain["encoder"] = write_toy_encoder(tmp_path / "fresh", seed=5)

    def encoded(data=TEXT, **changes):
        caplog.clear()
        wassa_tf.train(data, "empathy", **plain | changes)
        lines = [line.split() for line in caplog.messages]
        return sum(int(line[1]) for line in lines if line[0] == "Encoding")

    assert encoded() == 150
    assert encoded(TEXT.replace(TEXT["essay"][0], "A new and sad essay."), seed=3) == 1
    assert encoded(precision="bfloat16") == 150


def test_own_labels_keep_their_scale(plain):
    data = TEXT[["writer_id", "essay"]].assign(concern=(TEXT["empathy"] - 1) / 6 * 100)
    own = wassa_tf.train(data, "empathy", label_column="concern", scale=(0, 100), **plain)
    ours = wassa_tf.train(TEXT, "empathy", **plain)
    assert own.describe()[0].endswith("the column 'concern' on a scale of 0 to 100")
    expected = (ours.predict(TEXT)["pred_empathy"] - 1) / 6 * 100
    np.testing.assert_allclose(own.predict(TEXT)["pred_empathy"], expected, atol=0.1)


def test_absent_branches_are_left_out_and_official_lexicons_are_stored(toy_encoder, tmp_path):
    data = pd.concat([TRAIN[:15], TEXT[15:]]).drop(columns="emotion")
    nrc = write_toy_nrc(tmp_path)
    settings = {"encoder": toy_encoder, "nrc": nrc, "select_features": True, "epochs": np.int64(3)}
    model = wassa_tf.train(data, "distress", out="model", loss_weights=[1, 0.5, 0], **settings)
    for file in nrc.glob("NRC-*"):
        file.unlink()
    config = json.loads(Path("model/config.json").read_text("utf-8"))
    (head,) = config["heads"]
    assert config["name"] == "pvg-no-demographics-no-traits-no-emotions"
    assert len(set(head["lexicons"]["empath"]) - set(TABLE_2["distress"]["empath"].split())) > 3
    assert "joy" not in head["lexicons"]["nrc"][:3]
    assert "do not publish" in Path("model/README.md").read_text("utf-8")
    assert model.predict("So sad.")["pred_note"][0] == ""


def test_shared_writers_are_counted_and_left_out_of_the_figure(plain, caplog):
    dev = TEXT[114:].assign(essay=TEXT["essay"][114:] + " That is all that I can say.")
    shared = dev["writer_id"].isin(TEXT["writer_id"][:120])
    model = wassa_tf.train(TEXT[:120], "empathy", dev=dev, **plain).models["empathy"]
    metrics = model.metrics
    assert len(model.arrays("essays")["picked_epoch"]) == (~shared).sum()
    assert f"holds {dev['writer_id'][shared].nunique()} of the" in caplog.text
    assert (metrics["empathy"]["n"], metrics["all_rows"]["empathy"]["n"]) == ((~shared).sum(), 36)


def test_labels_shuffled_among_writers_give_no_correlation_in_the_folds(plain):
    """Each writer has a word of their own and one label, so any leak between folds would show."""
    random = np.random.default_rng(0)
    words = pd.unique(TEXT["essay"].str.lower().str.findall("[a-z]{5,}").explode())[:200]
    rows = [
        (f"w{number}", f"{word} {word} {word} {word} {ending}", label)
        for number, (word, label) in enumerate(zip(words, random.uniform(1, 7, 200), strict=True))
        for ending in ("it is", "so it is", "it was")
    ]
    data = pd.DataFrame(rows, columns=["writer_id", "essay", "empathy"])
    plain |= {"epochs": 30, "learning_rate": 0.01, "batch_size": 64}
    by_writer = crossval(data, Options("empathy", **plain), 2, seeds=[0, 1])
    assert by_writer["empathy"]["pearson"] < 0.15
    assert by_writer["peak"]["empathy"]["pearson"] >= by_writer["empathy"]["pearson"]
    assert by_writer["empathy"]["n"] == 600
    # On the toy encoder some seeds stop before they learn the words. This one does learn them.
    leaky = crossval(data.drop(columns="writer_id"), Options("empathy", seed=3, **plain), 3)
    assert leaky["empathy"]["pearson"] > 0.25
    assert (by_writer["by_writer"], leaky["by_writer"]) == (True, False)


def test_a_model_is_never_overwritten(toy_pvg, plain):
    with pytest.raises(InputError, match="never overwritten"):
        wassa_tf.train(TEXT, "empathy", out=toy_pvg.folders[0], **plain)


def test_too_little_data_leaves_nothing_behind(plain):
    with pytest.raises(InputError, match="needs at least 10"):
        wassa_tf.train(TEXT[:9], "empathy", out="models/tiny", **plain)
    assert list(Path("models").iterdir()) == []


def test_a_training_writer_is_known_by_profile_under_a_new_id_and_essay(toy_pvg):
    new = TRAIN.assign(essay=TRAIN["essay"] + " And more.", writer_id="x" + TRAIN["writer_id"])
    assert wassa_tf.evaluate(new, model=toy_pvg)["seen_rows"] == 135


def test_a_development_set_without_details_is_not_said_to_measure_the_full_head(toy_encoder):
    settings = {"encoder": toy_encoder, "precision": "float32", "epochs": 1}
    model = wassa_tf.train(TRAIN[:120], "distress", dev=TEXT[120:], **settings)
    assert " from text alone on the development set" in model.describe()[0]
    assert model.models["distress"].metrics["training_essays"] == [108, 120]


def test_extra_essays_by_held_out_writers_are_left_out_under_the_users_column_names(plain):
    data = TEXT.rename(columns={"writer_id": "pid", "essay": "Q4"})
    data.assign(Q4=data["Q4"] + " More.", Q5=data["Q4"], llm_empathy=4).to_csv("extra.csv")
    columns = {"writer_column": "pid", "text_column": "Q4"}
    model = wassa_tf.train(data, "empathy", extra="extra.csv", **columns, **plain)
    assert model.models["empathy"].config["data"]["extra_essays"] == 135


def test_a_model_is_kept_if_its_folder_is_taken_meanwhile(plain, monkeypatch):
    monkeypatch.setattr("wassa_tf.training.run.require_unused", lambda _: None)
    Path("taken/file").mkdir(parents=True)
    with pytest.raises(WassaError, match=r"the model is in .*taken-1"):
        wassa_tf.train(TEXT, "empathy", out="taken", **plain)
    assert list(wassa_tf.load("taken-1").tasks) == ["empathy"]
