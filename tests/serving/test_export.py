import json
import re
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf
import yaml
from google.protobuf import (
    descriptor_pb2,
    descriptor_pool,
    message_factory,
    text_format,
    wrappers_pb2,
)
from tensorflow_serving.apis import prediction_log_pb2
from tensorflow_serving.config import model_server_config_pb2

from tests.serving.ops import lacking, ops_of
from tests.serving.stand_in import MOST_ESSAYS
from tests.toy import ROOT
from wassa_tf import __version__
from wassa_tf.errors import WassaError
from wassa_tf.schema import DEMOGRAPHICS, TRAITS
from wassa_tf.serving import client, export
from wassa_tf.serving.signatures import MODEL_NAME


def test_it_is_published_as_the_next_version_with_warm_up_requests(toy_export, toy_saved):
    assert sorted(path.name for path in toy_export.parent.iterdir()) == ["6", "7"]
    records = tf.data.TFRecordDataset(str(toy_export / "assets.extra/tf_serving_warmup_requests"))
    logs = [prediction_log_pb2.PredictionLog.FromString(record.numpy()) for record in records]
    requests = {it.predict_log.request.model_spec.signature_name: it for it in logs}
    assert list(requests) == ["serving_default", "with_writer", "strict", "strict_with_writer"]
    for signature, log in requests.items():
        request = log.predict_log.request
        assert request.model_spec.name == MODEL_NAME
        inputs = {name: tf.constant(tf.make_ndarray(it)) for name, it in request.inputs.items()}
        assert toy_saved.signatures[signature](**inputs)["status"].numpy().tolist() == [
            0,
            0,
            0,
            1,
            2,
        ]


def test_it_describes_itself_in_plain_json(toy_saved, toy_pvg):
    (about,) = toy_saved.signatures["describe"](essay=tf.constant([""]))["about"].numpy()
    assert json.loads(about) == {
        "format_version": 2,
        "wassa_tf_version": __version__,
        "tasks": [json.loads(json.dumps(toy_pvg.tasks["distress"].to_json()))],
        "models": {"distress": toy_pvg.models["distress"].identity},
        "precision": "float32",
        "writer_sets": [[*DEMOGRAPHICS, *TRAITS], []],
        "context_turns": 0,
    }


def test_the_signatures_take_named_inputs_of_any_batch_size(toy_saved):
    inputs = {name: it.structured_input_signature[1] for name, it in toy_saved.signatures.items()}
    assert not [name for name in inputs if "context" in name]
    assert set(inputs["serving_default"]) == {"essay"}
    assert set(inputs["with_writer"]) == {"essay", *DEMOGRAPHICS, *TRAITS}
    for size in (0, 1, 300):
        outputs = toy_saved.signatures["serving_default"](essay=tf.fill([size], "So sad."))
        assert {tuple(values.shape) for values in outputs.values()} == {(size,)}


def test_odd_essays_get_a_status_and_leave_their_neighbours_alone(toy_saved, toy_pvg):
    long_word = "I felt so sad for the " + "qzj" * 30_000
    essays = ["So sad.", "", "Muy triste", "x" * 5_000_000, b"So \xff sad.", long_word, "n/a"]
    outputs = toy_saved.signatures["serving_default"](essay=tf.constant(essays))
    assert outputs["status"].numpy().tolist() == [0, 1, 2, 3, 0, 0, 4]
    expected = toy_pvg.predict([*essays[:4], "So \ufffd sad.", *essays[5:]])
    np.testing.assert_allclose(outputs["distress"], expected["pred_distress"], atol=1e-4)
    assert [note.decode() for note in outputs["note"].numpy()] == list(expected["pred_note"])


def test_a_detail_off_its_scale_is_never_fed_to_the_network(toy_saved):
    details = dict.fromkeys([*DEMOGRAPHICS, *TRAITS], 2.0) | {"age": 30.0}
    inputs = {name: tf.fill([3], value) for name, value in details.items()}
    inputs["iri_fantasy"] = tf.constant([23, np.inf, np.nan], tf.float32)
    outputs = toy_saved.signatures["with_writer"](essay=tf.fill([3], "So sad."), **inputs)
    assert np.ptp(outputs["distress"]) < 1e-5
    assert outputs["note"][0].numpy().endswith(b"not seen in training: iri_fantasy")


def test_a_stock_server_has_every_op_and_no_table_can_grow(toy_export):
    ops = ops_of(toy_export)
    assert ops > {"StaticRegexReplace", "LookupTableFindV2"}
    assert lacking(toy_export) == set()
    assert not [op for op in ops if "Mutable" in op or "Insert" in op]


def lacking_in(function):
    module = tf.Module()
    module.function = tf.function(function, [tf.TensorSpec([1], tf.string)], autograph=False)
    tf.saved_model.save(module, "saved")
    return lacking(Path("saved"))


def test_the_check_of_ops_catches_python_xla_and_what_needs_icu():
    def bad(text):
        points = tf.strings.unicode_decode(text, "UTF-8")
        return (
            tf.function(tf.sin, jit_compile=True)(tf.py_function(len, [text], tf.float32)),
            tf.strings.lower(text, "utf-8"),
            tf.strings.upper(text),  # ASCII only, which is allowed
            tf.strings.unicode_script(points.values),
            tf.strings.unicode_encode(points, "UTF-16-BE"),
            tf.strings.unicode_transcode(text, "UTF-8", "UTF-8"),
        )

    unicode_ops = {f"Unicode{verb}" for verb in ("Decode", "Script", "Encode", "Transcode")}
    assert lacking_in(bad) == {"EagerPyFunc", "_XlaMustCompile", "StringLower", *unicode_ops}


def test_the_check_of_ops_catches_tensorflow_texts():
    tf_text = pytest.importorskip("tensorflow_text", reason="it has no Windows wheel")
    assert lacking_in(lambda text: tf_text.case_fold_utf8(text)) == {"CaseFoldUTF8"}


def test_an_export_that_differs_from_the_model_is_not_published(
    toy_pvg, toy_export, toy_saved, monkeypatch
):
    class Archive:
        def write_out(self, *_, **__):
            pass

    run = toy_pvg.run
    monkeypatch.setattr(export, "_archive", lambda *_: Archive())
    monkeypatch.setattr(tf.saved_model, "load", lambda _: toy_saved)
    monkeypatch.setattr(toy_pvg, "run", lambda *it: {"distress": run(*it)["distress"] + 0.05})
    with pytest.raises(WassaError, match="distress differs"):
        export.export_model(toy_pvg, Path("serving"))
    assert list(Path("serving").iterdir()) == []


# With no room at all, and with room for the weights but not the graph. TensorFlow's errors differ.
@pytest.mark.parametrize("short_of", ["variables", "saved_model.pb"])
def test_a_full_disk_is_one_message_and_leaves_nothing(toy_pvg, monkeypatch, short_of):
    resource = pytest.importorskip("resource", reason="only POSIX can limit the size of files")
    small = tf.Module()  # far quicker to save than a model
    small.weight = tf.Variable(np.zeros(10_000 if short_of == "variables" else 1))
    small.read = tf.function(lambda: small.weight + np.arange(10_000.0), [], autograph=False)
    monkeypatch.setattr(
        keras.export.ExportArchive, "write_out", lambda _, to, **__: tf.saved_model.save(small, to)
    )
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        with pytest.raises(WassaError, match=r"in serving: File too large\. Nothing was published"):
            export.export_model(toy_pvg, Path("serving"))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(Path("serving").iterdir()) == []


def batching_parameters():
    """tensorflow-serving-api lacks this message, so the fields that we use are restated here."""
    counts = "num_batch_threads max_batch_size max_execution_batch_size batch_timeout_micros"
    types = dict.fromkeys([*counts.split(), "max_enqueued_batches"], wrappers_pb2.Int64Value)
    types["enable_large_batch_splitting"] = wrappers_pb2.BoolValue
    fields = [
        {"name": name, "number": number, "type_name": kind.DESCRIPTOR.full_name}
        for number, (name, kind) in enumerate(types.items(), start=1)
    ]
    file = descriptor_pb2.FileDescriptorProto(
        name="batching.proto",
        dependency=[wrappers_pb2.DESCRIPTOR.name],
        message_type=[{"name": "Batching", "field": fields}],
    )
    added = descriptor_pool.Default().AddSerializedFile(file.SerializeToString())
    return message_factory.GetMessageClass(added.message_types_by_name["Batching"])()


def test_the_deployment_files_parse_and_agree():
    def parsed(name, message):
        return text_format.Parse((ROOT / "deploy" / name).read_text("utf-8"), message)

    models = parsed("models.config", model_server_config_pb2.ModelServerConfig())
    batching = parsed("batching.config", batching_parameters())
    (model,) = models.model_config_list.config
    assert model.name == MODEL_NAME
    assert batching.max_batch_size.value == MOST_ESSAYS
    assert MOST_ESSAYS >= batching.max_execution_batch_size.value >= client.Server.most_at_once[0]

    service = yaml.safe_load((ROOT / "deploy/compose.yaml").read_text("utf-8"))["services"]["wassa"]
    dockerfile = (ROOT / "deploy/Dockerfile").read_text("utf-8")
    assert all(port.startswith("127.0.0.1:") for port in service["ports"])
    assert f"../saved_models/serving:{model.base_path}:ro" in service["volumes"]
    assert f"FROM {service['image']}\n" in dockerfile
    assert re.findall(r'"(--[^"]+)"', dockerfile) == service["command"]
    assert f"--rest_api_timeout_in_ms={client.SERVER_TIMEOUT_SECONDS}000" in service["command"]
