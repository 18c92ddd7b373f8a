"""Writing a SavedModel that a stock TF Serving binary can run on raw text."""

import json
import logging
import math
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from tensorflow_serving.apis import predict_pb2, prediction_log_pb2

from wassa_tf.errors import WassaError
from wassa_tf.files import draft_folder, publish_numbered
from wassa_tf.schema import WRITER_COLUMNS
from wassa_tf.scoring.predictor import Predictor
from wassa_tf.serving.signatures import DESCRIBE, MODEL_NAME, TEXT_ONLY, WITH_WRITER, writer_inputs

logger = logging.getLogger(__name__)

Tensors = dict[str, tf.Tensor]

# Between them, these take every path through the graph.
_TRIAL_ESSAYS = (
    "I can't stop thinking about those families. I wish I could help them.",
    "It was a dull story, and it didn’t move me.",
    "The flood took everything, and the children were so afraid. " * 60,
    "",
    "Me dio mucha tristeza leer sobre las familias.",
)
_TRIAL_WRITER = dict.fromkeys(WRITER_COLUMNS, 4.0) | {"gender": 2, "race": 1, "age": 34}
_TOLERANCE = {"float32": 1e-3, "bfloat16": 0.03}


def export_model(predictor: Predictor, out: Path) -> Path:
    """Write `out`/<next number>/. A server watching `out` sees it only once it is checked."""
    with draft_folder(out) as draft:
        _archive(predictor).write_out(str(draft), verbose=False)
        _write_warm_up(draft, predictor)
        _check(draft, predictor)
        folder = publish_numbered(draft)
    if any(spec.lexicons for spec in predictor.heads):
        logger.info("This export holds an NRC word list. Serve it, but do not pass it on.")
    return folder


def _archive(predictor: Predictor) -> keras.export.ExportArchive:
    score = predictor.graph
    about = {
        "name": " + ".join(folder.name for folder in predictor.folders),
        "tasks": list(predictor.tasks),
        "writer_sets": predictor.writer_sets,
        "fingerprint": predictor.fingerprint,
    }

    def with_writer(inputs: Tensors) -> Tensors:
        unknown = tf.fill(tf.shape(inputs["essay"]), math.nan)
        details = [inputs.get(name, unknown) for name in WRITER_COLUMNS]
        return score(inputs["essay"], tf.stack(details, axis=1))

    def describe(inputs: Tensors) -> Tensors:
        return {"about": tf.fill(tf.shape(inputs["essay"]), json.dumps(about))}

    essay = {"essay": tf.TensorSpec([None], tf.string, "essay")}
    columns = writer_inputs(predictor.writer_columns)
    writer = {name: tf.TensorSpec([None], tf.float32, name) for name in columns}
    archive = keras.export.ExportArchive()
    archive.track(predictor.scorer)
    for name, function, inputs in (
        (TEXT_ONLY, with_writer, essay),
        (WITH_WRITER, with_writer, essay | writer),
        (DESCRIBE, describe, essay),
    ):
        archive.add_endpoint(name, tf.function(function, [inputs], autograph=False), [inputs])
    return archive


def _trial_requests(predictor: Predictor) -> dict[str, Tensors]:
    essays = {"essay": tf.constant(_TRIAL_ESSAYS)}
    writer = {
        name: tf.constant([_TRIAL_WRITER[name], *[math.nan] * (len(_TRIAL_ESSAYS) - 1)], tf.float32)
        for name in writer_inputs(predictor.writer_columns)
    }
    return {TEXT_ONLY: essays, WITH_WRITER: essays | writer}


def _write_warm_up(folder: Path, predictor: Predictor) -> None:
    (folder / "assets.extra").mkdir()
    with tf.io.TFRecordWriter(str(folder / "assets.extra/tf_serving_warmup_requests")) as records:
        for signature, inputs in _trial_requests(predictor).items():
            request = predict_pb2.PredictRequest(
                model_spec={"name": MODEL_NAME, "signature_name": signature},
                inputs={name: tf.make_tensor_proto(values) for name, values in inputs.items()},
            )
            log = prediction_log_pb2.PredictionLog(predict_log={"request": request})
            records.write(log.SerializeToString())


def _check(folder: Path, predictor: Predictor) -> None:
    saved = tf.saved_model.load(str(folder))
    unknown = np.full(len(_TRIAL_ESSAYS), np.nan, np.float32)
    for signature, inputs in _trial_requests(predictor).items():
        writer = np.stack([inputs.get(name, unknown) for name in WRITER_COLUMNS], axis=1)
        served = saved.signatures[signature](**inputs)
        for name, live in predictor.run(list(_TRIAL_ESSAYS), writer).items():
            if live.dtype == object:
                same = np.array_equal(served[name], live)
            else:
                tolerance = _TOLERANCE[predictor.precision]
                same = np.allclose(served[name], live, tolerance, tolerance, equal_nan=True)
            if not same:
                raise WassaError(
                    f"The export's {name} differs from the model's. Nothing was published."
                )
