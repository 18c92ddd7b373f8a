"""TF Serving's own loader, in a C++ program with no Python, on real exports.

It is built against this Python's TensorFlow, or that of the Python that LOADER_PYTHON names.
`make old-runtime` names one with a TensorFlow older than the server's.
"""

import os
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from tensorflow.core.protobuf.named_tensor_pb2 import NamedTensorProto
from tensorflow_serving.apis import prediction_log_pb2

import wassa_tf
from tests.conftest import CORPORA
from tests.core_ops_only import run_module
from tests.serving.ops import lacking
from tests.toy import CASES, EXAMPLES
from wassa_tf.corpora.locating import locate
from wassa_tf.corpora.reading import read_corpus
from wassa_tf.models.catalogue import shipped_folders
from wassa_tf.scoring.rows import prediction_frame

pytestmark = pytest.mark.slow

# The multilingual model needs the text ops, which a server links and this loader does not.
# The large one takes minutes on a slow machine, so only `make old-runtime` runs it.
LEFT_OUT = {"multilingual"} if "LOADER_PYTHON" in os.environ else {"multilingual", "large"}
FLAGS = """
from tensorflow import sysconfig
print(sysconfig.get_lib(), *sysconfig.get_compile_flags(), sep="\\n")
"""
ODD = [
    "",
    "...",
    "这很难过",
    "I felt <mask> </s>",
    "😢 İ jan.\n\n६",
    "So sad. " * 150,
    "x" * 200_000,
]


@pytest.fixture(scope="module")
def loader(tmp_path_factory):
    if shutil.which("g++") is None or sys.platform != "linux":
        pytest.skip("the native loader needs Linux and g++")
    program = tmp_path_factory.mktemp("native") / "loader"
    python = os.environ.get("LOADER_PYTHON", sys.executable)
    wheel, *flags = subprocess.check_output([python, "-c", FLAGS], encoding="utf-8").splitlines()
    flags += ["-std=c++17", "-DNDEBUG", "-w"]
    libraries = ["-l:libtensorflow_cc.so.2", "-l:libtensorflow_framework.so.2"]
    link = [f"-L{wheel}", "-Wl,--no-as-needed", *libraries, f"-Wl,-rpath,{wheel}"]
    source = Path(__file__).with_name("loader.cc")
    subprocess.run(["g++", *flags, source, *link, "-o", program], check=True)
    return program


def run_natively(loader, export, records):
    subprocess.run([loader, export, "outputs", records], check=True)
    outputs = defaultdict(lambda: defaultdict(list))
    for record in tf.data.TFRecordDataset("outputs"):
        named = NamedTensorProto.FromString(record.numpy())
        signature, name = named.name.split("/", 1)
        outputs[signature][name].extend(tf.make_ndarray(named.tensor))
    return outputs


def request(signature, inputs):
    log = prediction_log_pb2.PredictionLog()
    log.predict_log.request.model_spec.signature_name = signature
    for name, values in inputs.items():
        log.predict_log.request.inputs[name].CopyFrom(tf.make_tensor_proto(tf.constant(values)))
    return log.SerializeToString()


@pytest.mark.parametrize("model", [it for it in shipped_folders() if it not in LEFT_OUT])
def test_the_native_loader_gives_predict_pys_scores(loader, model):
    real = pd.read_csv(EXAMPLES / "essays.csv")["essay"]
    if CORPORA is not None:
        real = read_corpus(locate(CORPORA)[1])["essay"]
    essays, writers = [*real[:2], *ODD], pd.read_csv(CASES / "writers/clean.csv")
    rows = pd.concat([pd.DataFrame({"essay": [*essays, "So \ufffd sad"]}), writers])
    rows.to_parquet("rows.parquet", index=False)
    options = ["--model", model, "--precision", "float32"]
    run_module("wassa_tf", "predict", "rows.parquet", *options, "-o", "scores.parquet")
    expected = pd.read_parquet("scores.parquet").filter(like="pred_").drop(columns="pred_model")

    run_module("wassa_tf", "export", *options, "--out", "serving")
    export = Path("serving/1")
    assert lacking(export) == set()
    details = {name: writers[name].to_numpy(np.float32) for name in writers.columns[1:]}
    with tf.io.TFRecordWriter("requests") as records:
        records.write(request("serving_default", {"essay": [*essays, b"So \xff sad"]}))
        records.write(request("with_writer", {"essay": list(writers["essay"]), **details}))
    warm_up = (export / "assets.extra/tf_serving_warmup_requests").read_bytes()
    Path("requests").write_bytes(Path("requests").read_bytes() + warm_up)

    outputs = run_natively(loader, export, "requests")
    shutil.rmtree(export)
    tasks = wassa_tf.load(model).tasks.values()
    plain, with_writer = (
        prediction_frame(outputs[it], tasks) for it in ("serving_default", "with_writer")
    )
    assert len(plain) - len(essays) - 1 == len(with_writer) - len(writers) == 5  # the warm-up
    found = pd.concat([plain[:-5], with_writer[:-5]], ignore_index=True)
    pd.testing.assert_frame_equal(found, expected, atol=1e-3, rtol=0)
