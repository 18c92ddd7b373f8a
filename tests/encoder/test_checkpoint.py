import json
import shutil
import sys
from types import SimpleNamespace

import huggingface_hub as hub
import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy
import tensorflow as tf
from scipy import special

from tests.toy import DEPTH, write_toy_encoder
from wassa_tf.encoder.checkpoint import REVISIONS, ROBERTA_BASE, find_checkpoint
from wassa_tf.encoder.packing import Packing
from wassa_tf.encoder.roberta import RobertaEncoder
from wassa_tf.errors import InputError

COMMIT = "c0ffee" + "0" * 34
INPUTS = {"input_word_ids": tf.constant([[0, 9, 70, 2]]), "input_mask": tf.ones([1, 4], tf.int32)}


@pytest.fixture
def mine(toy_encoder, tmp_path):
    return shutil.copytree(toy_encoder, tmp_path / "mine/roberta-base")


@pytest.fixture
def copies(tmp_path, monkeypatch):
    monkeypatch.setenv("WASSA_ENCODERS", str(tmp_path / "copies"))
    return tmp_path / "copies"


@pytest.fixture
def fake_hub(toy_encoder, tmp_path, monkeypatch):
    """The hub's client, with one model, "someone/roberta-base", and a cache that starts empty."""
    remote, cached = shutil.copytree(toy_encoder, tmp_path / "remote"), tmp_path / "hub" / COMMIT
    cached.mkdir(parents=True)

    def model_info(name, revision):
        if name != "someone/roberta-base":
            raise hub.errors.RepositoryNotFoundError.__new__(hub.errors.RepositoryNotFoundError)
        if not remote.exists():
            raise ConnectionError
        files = [SimpleNamespace(rfilename=path.name) for path in remote.iterdir()]
        return SimpleNamespace(siblings=files)

    def download(name, file, revision):
        return str(shutil.copy(remote / file, cached))

    def from_cache(name, file, revision):
        return str(cached / file) if (cached / file).exists() else None

    monkeypatch.setattr(hub, "model_info", model_info)
    monkeypatch.setattr(hub, "hf_hub_download", download)
    monkeypatch.setattr(hub, "try_to_load_from_cache", from_cache)
    return remote, cached


def configure(folder, **settings):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | settings), "utf-8")


def states(folder):
    return RobertaEncoder(folder)(INPUTS)["sequence_output"].numpy()


def test_a_changed_encoder_is_refused_and_a_moved_one_is_found(mine, copies):
    revision = find_checkpoint(str(mine)).revision
    moved = shutil.copytree(mine, copies.with_name("moved"))
    write_toy_encoder(mine, seed=1)
    shutil.copytree(mine, copies / mine.name)
    with pytest.raises(InputError, match="has changed"):
        find_checkpoint(str(mine), revision)
    shutil.rmtree(copies / mine.name)
    moved.rename(copies / mine.name)
    assert find_checkpoint(str(mine), revision).folder == copies / mine.name


def test_a_namesake_never_stands_in(mine, copies, fake_hub):
    namesake = shutil.copytree(mine, copies / "roberta-base")
    configure(namesake, layer_norm_eps=0.5)
    for name, folder in [("mine/roberta-base", mine), ("someone/roberta-base", fake_hub[1])]:
        first = find_checkpoint(name)
        assert first.folder == find_checkpoint(first.name, first.revision).folder == folder
    ours = find_checkpoint(ROBERTA_BASE)
    assert (ours.folder, ours.revision) == (namesake, REVISIONS[ROBERTA_BASE])


@pytest.mark.parametrize("copy_name", ["someone/roberta-base", COMMIT])
def test_a_copy_under_its_full_name_or_its_revision_stands_in(mine, copies, fake_hub, copy_name):
    copy = shutil.copytree(mine, copies / copy_name)
    assert find_checkpoint("someone/roberta-base", COMMIT).folder == copy


def test_a_model_trained_offline_on_a_copy_finds_it_again(mine, copies, fake_hub):
    copy = shutil.copytree(mine, copies / "other/encoder")
    first = find_checkpoint("other/encoder")
    assert find_checkpoint(first.name, first.revision).folder == copy


def test_an_encoder_is_downloaded_once(fake_hub):
    first = find_checkpoint("someone/roberta-base")
    assert (first.revision, first.depth) == (COMMIT, DEPTH)
    assert sorted(first.files) == sorted(path.name for path in first.folder.iterdir())
    shutil.rmtree(fake_hub[0])
    assert find_checkpoint("someone/roberta-base") == first
    (first.folder / "merges.txt").unlink()
    with pytest.raises(InputError, match=r"Connect to the network.*DIR/someone/roberta-base/"):
        find_checkpoint("someone/roberta-base")


def test_a_name_that_is_nowhere_is_no_such_model(fake_hub, tmp_path):
    for name in ("someone/else", str(tmp_path / "nowhere")):
        with pytest.raises(InputError, match="no such model"):
            find_checkpoint(name)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model_type": "modernbert"}, "ModernBERT is not supported"),
        ({"model_type": "gpt2"}, "gpt2 is not supported"),
        ({"hidden_act": "mish"}, "hidden_act mish"),
        ({"position_embedding_type": "relative_key"}, "position_embedding_type relative_key"),
        ({"is_decoder": True}, "is_decoder True"),
        ({"num_attention_heads": None}, "no whole number for num_attention_heads"),
        ({"model_type": "xlm-roberta"}, "needs tensorflow-text.*Windows"),
    ],
)
def test_what_cannot_run_is_refused_before_its_weights_come(
    fake_hub, monkeypatch, settings, message
):
    monkeypatch.setitem(sys.modules, "tensorflow_text", None)
    remote, cached = fake_hub
    configure(remote, **settings)
    with pytest.raises(InputError, match=message):
        find_checkpoint("someone/roberta-base")
    assert [path.name for path in cached.iterdir()] == ["config.json"]


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("model.safetensors", "no safetensors file"),
        ("merges.txt", "no tokenizer"),
        ("config.json", "no config.json"),
    ],
)
def test_a_missing_file_is_named(fake_hub, file, message):
    (fake_hub[0] / file).unlink()
    for name in (str(fake_hub[0]), "someone/roberta-base"):
        with pytest.raises(InputError, match=message):
            find_checkpoint(name)


@pytest.mark.parametrize("file", ["model.safetensors", "config.json"])
def test_a_damaged_encoder_is_named(mine, file):
    (mine / file).write_bytes((mine / file).read_bytes()[:50])
    with pytest.raises(InputError, match="roberta-base is damaged"):
        find_checkpoint(str(mine))


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_half_precision_shards_with_old_names_give_the_same_states(mine, tmp_path, dtype):
    halved = safetensors.numpy.load_file(mine / "model.safetensors")
    halved = {name: value.astype(dtype) for name, value in halved.items()}
    sharded = shutil.copytree(mine, tmp_path / "sharded", ignore=lambda *_: ["model.safetensors"])
    widened = {name: value.astype(np.float32) for name, value in halved.items()}
    safetensors.numpy.save_file(widened, mine / "model.safetensors")

    old = {
        name.removeprefix("roberta.").replace("Norm.weight", "Norm.gamma"): value
        for name, value in halved.items()
    }
    shard_of = {name: f"part-{number % 2}.safetensors" for number, name in enumerate(old)}
    for shard in set(shard_of.values()):
        tensors = {name: value for name, value in old.items() if shard_of[name] == shard}
        safetensors.numpy.save_file(tensors, sharded / shard)
    index = sharded / "model.safetensors.index.json"
    index.write_text(json.dumps({"weight_map": shard_of}), "utf-8")

    np.testing.assert_array_equal(states(sharded), states(mine))
    assert {*find_checkpoint(str(sharded)).files} == {path.name for path in sharded.iterdir()}
    (sharded / "part-1.safetensors").unlink()
    with pytest.raises(InputError, match=r"part-1\.safetensors is not there"):
        find_checkpoint(str(sharded))


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("gelu", lambda x: x * special.ndtr(x)),
        ("gelu_new", lambda x: x * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3))) / 2),
        ("relu", lambda x: np.maximum(x, 0)),
        ("silu", lambda x: x * special.expit(x)),
    ],
)
@pytest.mark.parametrize("training", [False, True])
def test_the_configs_activation_is_the_one_applied(mine, name, function, training):
    configure(mine, hidden_act=name)
    block = RobertaEncoder(mine, depth=1).blocks[0]
    before = np.linspace(-4, 4, 4 * 64, dtype=np.float32).reshape(4, 64)
    seen, output = [], block.output_dense
    block.intermediate = lambda _: tf.constant(before)
    block.output_dense = lambda hidden: seen.append(hidden) or output(hidden)
    block(tf.ones([4, 32]), packing=Packing(INPUTS["input_mask"]), training=training)
    np.testing.assert_allclose(seen[0], function(before), atol=1e-5)
