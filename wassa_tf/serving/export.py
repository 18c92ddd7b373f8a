"""Writing a SavedModel that a stock TF Serving binary can run on raw text."""

import errno
import json
import logging
import math
import os
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from wassa_tf import __version__
from wassa_tf.errors import WassaError
from wassa_tf.files import draft_folder, publish_numbered
from wassa_tf.runtime import INT8, refuse_forked
from wassa_tf.schema import CONTEXT_TURNS, WRITER_COLUMNS
from wassa_tf.scoring.predictor import Predictor
from wassa_tf.serving.signatures import (
    CONTEXT_INPUTS,
    DESCRIBE,
    DESCRIPTION_FORMAT,
    STRICT,
    STRICT_WITH_CONTEXT,
    STRICT_WITH_WRITER,
    TEXT_ONLY,
    WITH_CONTEXT,
    WITH_WRITER,
    writer_inputs,
)
from wassa_tf.serving.warm_up import Tensors, write_warm_up

logger = logging.getLogger(__name__)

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
    """Write a SavedModel as the next numbered folder in `out`, and return that folder.

    Args:
        predictor: The models to export, as `wassa_tf.load` gives them.
        out: The folder of versions. A server that watches it sees the new one only once checked.
    """
    refuse_forked()
    if predictor.precision == INT8:  # which runs in LiteRT, and no server has that
        predictor = Predictor(predictor.models, "float32")
    requests = _trial_requests(predictor)
    archive = _archive(predictor, requests)
    with draft_folder(out) as draft:
        try:
            archive.write_out(str(draft), verbose=False)
            write_warm_up(draft, requests)
        except (OSError, tf.errors.OpError) as error:
            raise _not_written(out, error) from error
        _check(draft, predictor, requests)
        folder = publish_numbered(draft)
    if any(spec.lexicons for spec in predictor.heads):
        logger.info("This export holds an NRC word list. Serve it, but do not pass it on.")
    return folder


def _not_written(out: Path, error: Exception) -> WassaError:
    # TensorFlow buries the system's own few words in a page about the op that failed.
    reasons = map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG))
    reason = next((it for it in reasons if it in str(error)), " ".join(str(error).split())[:300])
    return WassaError(
        f"The export could not be written in {out}: {reason}. Nothing was published. "
        "Make room there, or run `wassa export --out` with a folder on another disk."
    )


def _description(predictor: Predictor) -> dict[str, Any]:
    return {
        "format_version": DESCRIPTION_FORMAT,
        "wassa_tf_version": __version__,
        "tasks": [task.to_json() for task in predictor.tasks.values()],
        "models": {task: model.identity for task, model in predictor.models.items()},
        "precision": predictor.precision,
        "writer_sets": predictor.writer_sets,
        "context_turns": CONTEXT_TURNS if predictor.reads_context else 0,
    }


def _archive(predictor: Predictor, requests: dict[str, Tensors]) -> keras.export.ExportArchive:
    """A signature for each of `requests`, with its inputs, so that none can go unchecked."""
    score, about = predictor.graph, json.dumps(_description(predictor), allow_nan=False)

    def plain(inputs: Tensors) -> Tensors:
        shape = tf.shape(inputs["essay"])
        unknown, blank = tf.fill(shape, math.nan), tf.fill(shape, "")
        details = [inputs.get(name, unknown) for name in WRITER_COLUMNS]
        context = [inputs.get(name, blank) for name in CONTEXT_INPUTS]
        return score(inputs["essay"], tf.stack(details, axis=1), tf.stack(context, axis=1))

    def strict(inputs: Tensors) -> Tensors:
        # JSON has no NaN, and a tensor has no null. So a negative detail is an unknown one, and
        # scores go out as text: any number that stood for "no score" could be taken for a score.
        details = {
            name: tf.where(values < 0, math.nan, values)
            for name, values in inputs.items()
            if name in WRITER_COLUMNS
        }
        return {
            name: tf.where(tf.math.is_nan(values), "NaN", tf.as_string(values, precision=6))
            if values.dtype.is_floating
            else values
            for name, values in plain(inputs | details).items()
        }

    def describe(inputs: Tensors) -> Tensors:
        return {"about": tf.fill(tf.shape(inputs["essay"]), about)}

    functions = dict.fromkeys((STRICT, STRICT_WITH_WRITER, STRICT_WITH_CONTEXT), strict)
    functions[DESCRIBE] = describe
    archive = keras.export.ExportArchive()
    archive.track(predictor.scorer)
    for signature, trial in (requests | {DESCRIBE: requests[TEXT_ONLY]}).items():
        inputs = {name: tf.TensorSpec([None], it.dtype, name) for name, it in trial.items()}
        function = tf.function(functions.get(signature, plain), [inputs], autograph=False)
        archive.add_endpoint(signature, function, [inputs])
    return archive


def _trial_requests(predictor: Predictor) -> dict[str, Tensors]:
    essays = {"essay": tf.constant(_TRIAL_ESSAYS)}
    writer = {
        name: tf.constant([_TRIAL_WRITER[name], *[math.nan] * (len(_TRIAL_ESSAYS) - 1)], tf.float32)
        for name in writer_inputs(predictor.writer_columns)
    }
    requests = {
        TEXT_ONLY: essays,
        WITH_WRITER: essays | writer,
        STRICT: essays,
        STRICT_WITH_WRITER: essays | writer,
    }
    if predictor.reads_context:
        # As if the essays were one conversation.
        context = {
            name: tf.constant([*[""] * back, *_TRIAL_ESSAYS[:-back]])
            for back, name in enumerate(CONTEXT_INPUTS, 1)
        }
        inputs = essays | context | (writer if predictor.writer_columns else {})
        requests |= {WITH_CONTEXT: inputs, STRICT_WITH_CONTEXT: inputs}
    return requests


def _check(folder: Path, predictor: Predictor, requests: dict[str, Tensors]) -> None:
    saved = tf.saved_model.load(str(folder))
    unknown = np.full(len(_TRIAL_ESSAYS), np.nan, np.float32)
    blank = np.full(len(_TRIAL_ESSAYS), "", object)
    for signature, inputs in requests.items():
        writer = np.stack([inputs.get(name, unknown) for name in WRITER_COLUMNS], axis=1)
        context = np.stack([inputs.get(name, blank) for name in CONTEXT_INPUTS], axis=1)
        served = saved.signatures[signature](**inputs)
        for name, live in predictor.run(list(_TRIAL_ESSAYS), writer, context).items():
            if live.dtype == object:
                same = np.array_equal(served[name], live)
            else:
                tolerance = _TOLERANCE[predictor.precision]
                found = served[name].numpy().astype(float)  # the strict signatures give text
                same = np.allclose(found, live, tolerance, tolerance, equal_nan=True)
            if not same:
                raise WassaError(
                    f"The export's {name} differs from the model's. Nothing was published."
                )
