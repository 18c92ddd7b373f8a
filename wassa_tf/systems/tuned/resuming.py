"""Keeping the last finished epoch of a fine-tuning run, so that the same command carries on."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import filelock
import keras
import numpy as np
import safetensors
import safetensors.numpy

from wassa_tf import __version__
from wassa_tf.errors import WassaError
from wassa_tf.files import atomic_file, cache_dir

History = dict[str, list[float]]


class LastEpoch:
    def __init__(self, folder: Path, variables: Sequence[keras.Variable]) -> None:
        self.path, self.variables = folder / "last-epoch.safetensors", variables

    def save(self, history: History, first: int | None = None) -> None:
        """A finished run keeps only the `first` variables: it needs no optimiser."""
        arrays = {
            str(index): np.asarray(variable.numpy())
            for index, variable in enumerate(self.variables[:first])
        }
        with atomic_file(self.path) as draft:
            safetensors.numpy.save_file(arrays, draft, {"history": json.dumps(history)})

    def restore(self) -> History | None:
        if not self.path.exists():
            return None
        with safetensors.safe_open(self.path, "numpy") as file:
            for index, variable in enumerate(self.variables[: len(file.keys())]):
                variable.assign(file.get_tensor(str(index)))
            return json.loads(file.metadata()["history"])


@contextmanager
def resumable(run: str, variables: Sequence[keras.Variable]) -> Iterator[LastEpoch]:
    """`run` is a hash of all that decides the result."""
    # Another release may lay the variables out differently.
    folder = cache_dir("tuning") / f"{run}-{__version__}"
    lock = filelock.FileLock(f"{folder}.lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise WassaError("The same training run is already going on in another process.") from None
    try:
        yield LastEpoch(folder, variables)
    finally:
        lock.release()
