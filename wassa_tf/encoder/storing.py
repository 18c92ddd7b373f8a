"""Storing a whole encoder in one small file, for a model that must need no download."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import safetensors.numpy

from wassa_tf.encoder.checkpoint import Checkpoint
from wassa_tf.encoder.int8.rounding import LEVELS
from wassa_tf.encoder.tokenizers.subwords import read_description
from wassa_tf.encoder.tuning import CONFIG, STEPS, TOKENIZER, Tuning
from wassa_tf.errors import InputError
from wassa_tf.files import atomic_file


def store_encoder(
    checkpoint: Checkpoint, tuned: Mapping[str, np.ndarray], path: str | Path
) -> Tuning:
    """Write an encoder with its settings and its vocabulary, and its matrices in 8 bits.

    Args:
        checkpoint: The encoder that was tuned. It gives every weight that `tuned` lacks.
        tuned: Float weights, named and shaped as `checkpoint.tensor` has them.
        path: The file to write. Each model that is trained on it gets a copy.

    Returns:
        The `tuning` of a `PreprocessorConfig` whose encoder and revision are `checkpoint`'s.

    Example:
        >>> tuning = store_encoder(reading.checkpoint(), weights, "student.safetensors")
        >>> reading = dataclasses.replace(reading, tuning=tuning)
    """
    names = [name for name in checkpoint.names if _is_read(name)]
    if unknown := tuned.keys() - {*names}:
        raise InputError(f"{checkpoint.name} reads no weight called {min(unknown)}.")
    documents = {CONFIG: checkpoint.config, TOKENIZER: read_description(checkpoint.folder)}
    arrays = {
        name: np.frombuffer(json.dumps(document, separators=(",", ":")).encode(), np.uint8)
        for name, document in documents.items()
    }
    for name in names:
        weight = tuned[name] if name in tuned else checkpoint.tensor(name)
        weight, shape = np.ascontiguousarray(weight, np.float32), checkpoint.shape(name)
        if weight.shape != shape or not np.isfinite(weight).all():
            raise InputError(f"{name} must be finite numbers, in the shape {shape}.")
        if weight.ndim == 2:
            largest = np.abs(weight).max(axis=1, keepdims=True)
            arrays[name + STEPS] = steps = np.where(largest > 0, largest / LEVELS, np.float32(1))
            weight = np.rint(weight / steps).astype(np.int8)
        arrays[name] = weight
    with atomic_file(Path(path)) as draft:
        draft.write_bytes(safetensors.numpy.save(arrays))
    return Tuning.of(Path(path).resolve())


def _is_read(name: str) -> bool:
    """A published file may also hold a pooler, a head for masked words, and a list of positions."""
    return name.startswith(("embeddings.", "encoder.")) and name.endswith((".weight", ".bias"))
