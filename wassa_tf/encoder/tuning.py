"""Low-rank changes to a pretrained encoder's kernels (LoRA), as a model's folder holds them.

For each changed kernel the file has `<name>/up` and `<name>/down`, whose product is added to it.
"""

import functools
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
import safetensors.numpy

from wassa_tf.files import sha256_of

TUNING = "tuning.safetensors"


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
    def first_layer(self) -> int:
        """How many layers lie below the lowest one that it changes."""
        return min(int(name.split(".")[2]) for name in _factors(self))

    def applied(self, name: str, weight: np.ndarray) -> np.ndarray:
        """The pretrained `weight`, which a checkpoint calls `name`, with its change if any."""
        factors = _factors(self)
        if f"{name}/up" not in factors:
            return weight
        # The factors are small float16 numbers, so float64 holds their products and sums exactly.
        # Every machine therefore gets the same bytes, in whatever order it adds them up.
        up, down = (factors[f"{name}/{part}"].astype(np.float64) for part in ("up", "down"))
        return weight.astype(np.float32) + (up @ down).astype(np.float32)


@functools.lru_cache(maxsize=2)
def _factors(tuning: Tuning) -> dict[str, np.ndarray]:
    return safetensors.numpy.load_file(tuning.path)
