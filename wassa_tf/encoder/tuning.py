"""What a model's folder holds of a tuned encoder: one file, in either of two forms.

Low-rank changes (LoRA): `<name>/up` and `<name>/down`, whose product is added to that kernel.

The whole encoder, which needs no download: every weight under its name, and its settings and its
tokenizer as bytes of JSON. A matrix is in int8, and `<name>/steps` has the scale of each row.
"""

import functools
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors

from wassa_tf.errors import InputError
from wassa_tf.files import sha256_of

TUNING = "tuning.safetensors"
CONFIG, TOKENIZER, STEPS = "config", "tokenizer", "/steps"  # names in a whole encoder's file


@dataclass(frozen=True)
class Tuning:
    """A file of changes. Its hash identifies it, wherever a copy lies."""

    sha256: str
    path: Path = field(compare=False, repr=False)

    @classmethod
    def of(cls, path: Path) -> Self:
        """The tuning in the file `path`."""
        return cls(sha256_of(path), path)

    @property
    def names(self) -> tuple[str, ...]:
        """Of the arrays in the file."""
        return _checked_names(self.path, self.sha256)

    @property
    def is_whole(self) -> bool:
        return CONFIG in self.names

    @property
    def first_layer(self) -> int:
        """How many layers lie below the lowest that it changes, or -1 if the embeddings change."""
        return -1 if self.is_whole else min(int(name.split(".")[2]) for name in self.names)

    def applied(self, name: str, weight: np.ndarray) -> np.ndarray:
        """The pretrained `weight`, which a checkpoint calls `name`, with its change if any."""
        if f"{name}/up" not in self.names:
            return weight
        # The factors are small float16 numbers, so float64 holds their products and sums exactly.
        # Every machine therefore gets the same bytes, in whatever order it adds them up.
        up, down = (_read(self.path, f"{name}/{part}").astype(float) for part in ("up", "down"))
        return weight.astype(np.float32) + (up @ down).astype(np.float32)


def stored_json(path: Path, name: str) -> dict[str, Any]:
    """The `CONFIG` or the `TOKENIZER` of the whole encoder in the file `path`."""
    return json.loads(_read(path, name).tobytes())


def _read(path: Path, name: str) -> np.ndarray:
    with safetensors.safe_open(path, "numpy") as file:
        return file.get_tensor(name)


@functools.cache
def _checked_names(path: Path, sha256: str) -> tuple[str, ...]:
    # Cached features go by the hash, so they must never come from a file that has another.
    if not path.is_file() or sha256_of(path) != sha256:
        raise InputError(
            f"{path} is missing, or is not the file that was saved. Copy its model again."
        )
    with safetensors.safe_open(path, "numpy") as file:
        return tuple(file.keys())
