"""The requests that TF Serving runs on a new version before it sends it any traffic.

Each is a `PredictionLog` protocol buffer. The few fields that we fill are written by number, so
that exporting does not need tensorflow-serving-api. The tests read them back with that package.
"""

from collections.abc import Mapping
from pathlib import Path

import tensorflow as tf

from wassa_tf.serving.signatures import MODEL_NAME

Tensors = dict[str, tf.Tensor]


def write_warm_up(export: Path, requests: Mapping[str, Tensors]) -> None:
    """Add `requests`, the inputs for each signature, to the SavedModel in the folder `export`."""
    (export / "assets.extra").mkdir()
    with tf.io.TFRecordWriter(str(export / "assets.extra/tf_serving_warmup_requests")) as records:
        for signature, inputs in requests.items():
            records.write(_prediction_log(signature, inputs))


def _prediction_log(signature: str, inputs: Tensors) -> bytes:
    model_spec = _field(1, MODEL_NAME.encode()) + _field(3, signature.encode())
    request = _field(1, model_spec)
    for name, values in inputs.items():
        tensor = tf.make_tensor_proto(values).SerializeToString()
        request += _field(2, _field(1, name.encode()) + _field(2, tensor))  # an entry of a map
    predict_log = _field(1, request)
    return _field(6, predict_log)


def _field(number: int, content: bytes) -> bytes:
    """A string or a nested message in protobuf's wire format: a tag, a length, the content."""
    length_delimited = 2
    return _varint(number << 3 | length_delimited) + _varint(len(content)) + content


def _varint(value: int) -> bytes:
    """Seven bits to a byte, lowest first. The eighth says that more follow."""
    rest, low = divmod(value, 128)
    return bytes([low + 128]) + _varint(rest) if rest else bytes([low])
