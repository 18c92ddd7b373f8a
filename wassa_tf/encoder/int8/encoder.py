"""An encoder whose blocks run in int8, in LiteRT, from inside the TensorFlow graph.

Each window runs alone, with no padding, so its neighbours in a file cannot change its rounding.
"""

import gc
import hashlib
import logging
import os
import re
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

import numpy as np
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter

from wassa_tf.encoder.checkpoint import Checkpoint
from wassa_tf.encoder.int8.litert import DENSE_LAYERS, block_model
from wassa_tf.encoder.int8.rounding import DenseCalibration, rounded
from wassa_tf.encoder.layers import Block, Embeddings
from wassa_tf.encoder.packing import Packing
from wassa_tf.errors import WassaError
from wassa_tf.files import atomic_file, cache_dir
from wassa_tf.progress import progress
from wassa_tf.runtime import chatter_dropped

logger = logging.getLogger(__name__)

Calibration = Mapping[str, np.ndarray]  # as a model's folder holds it
KERNELS_HASH = "kernels_sha256"  # its array that holds the hash of all the int8 kernels

_DAYS_KEPT = 30  # after its last use, a cached file is cleared
# Two windows at once beat one on twice the threads. Each more would need a copy of the weights.
_WINDOWS_AT_ONCE = 2


class Int8Block:
    """Stands in for a frozen `Block`."""

    def __init__(self, model: bytes, workers: Executor, copies: int, threads: int) -> None:
        self.workers = workers
        self.idle: SimpleQueue[tuple[Interpreter, int, int]] = SimpleQueue()
        for _ in range(copies):  # an interpreter serves one thread at a time
            interpreter = Interpreter(model_content=model, num_threads=threads)
            interpreter.allocate_tensors()
            (given,), (made,) = interpreter.get_input_details(), interpreter.get_output_details()
            self.idle.put((interpreter, given["index"], made["index"]))

    def __call__(
        self, states: tf.Tensor, *, packing: Packing, only: tf.Tensor | None, training: bool
    ) -> tf.Tensor:
        ends = tf.cumsum(tf.reduce_sum(tf.cast(packing.mask, tf.int32), axis=1))
        outputs = tf.numpy_function(self._run, [states, ends], tf.float32, stateful=False)
        outputs = tf.ensure_shape(outputs, states.shape)
        return outputs if only is None else tf.gather(outputs, only)

    def _run(self, states: np.ndarray, ends: np.ndarray) -> np.ndarray:
        outputs = np.empty_like(states)
        outputs[ends[-1] :] = 0  # the rows that round the batch up
        windows = [np.split(rows, ends)[:-1] for rows in (states, outputs)]
        try:
            runs = self.workers.map(self._run_window, *windows)
        except RuntimeError:  # once the main thread has ended, Python's pools take no more work
            runs = map(self._run_window, *windows, strict=True)
        list(runs)
        return outputs

    def _run_window(self, states: np.ndarray, outputs: np.ndarray) -> None:
        interpreter, given, made = borrowed = self.idle.get()
        try:
            interpreter.resize_tensor_input(given, states.shape)
            interpreter.allocate_tensors()
            interpreter.set_tensor(given, states)
            interpreter.invoke()
            outputs[:] = interpreter.tensor(made)()
        finally:
            self.idle.put(borrowed)


class Int8Encoder:
    """A frozen encoder that takes and gives float32.

    Args:
        checkpoint: Its files.
        whole: How many blocks every token passes. These run in int8.
        depth: How many it has in all. The rest, which few tokens pass, stay in float32.
        calibration: What the model's folder holds for those first blocks.
    """

    def __init__(
        self, checkpoint: Checkpoint, whole: int, depth: int, calibration: Calibration
    ) -> None:
        kernels, cores = _checked_kernels(checkpoint, whole, calibration), _cores()
        copies = min(_WINDOWS_AT_ONCE, cores)
        workers = ThreadPoolExecutor(copies, "wassa-int8")
        frozen = {"dtype": "float32", "trainable": False}
        with chatter_dropped():  # oneDNN logs an error at its first float16, but works
            self.blocks: list[Int8Block | Block] = [
                Int8Block(model, workers, copies, cores // copies)
                for model in _models(checkpoint, whole, calibration, kernels)
            ]
            del kernels  # before the next large allocation
            # XLM-R's words take 770 MB in float32, and float16 rounds far less than int8 then does.
            self.embeddings = Embeddings(checkpoint, "float16", **frozen)
        self.blocks += [Block(checkpoint, index, **frozen) for index in range(whole, depth)]


def _of_layer(calibration: Calibration, index: int, name: str) -> DenseCalibration:
    fields = DenseCalibration._fields
    return DenseCalibration(*(calibration[f"{index}/{name}/{field}"] for field in fields))


def kernel_bytes(block: Block, index: int, calibration: Calibration) -> bytes:
    """The int8 kernels of a float32 `block`, end to end."""
    return b"".join(
        rounded(getattr(block, name).kernel.numpy(), _of_layer(calibration, index, name)).tobytes()
        for name in DENSE_LAYERS
    )


def _models(
    checkpoint: Checkpoint, depth: int, calibration: Calibration, kernels: bytes
) -> Iterator[bytes]:
    offset = 0
    for index in range(depth):
        layers = {}
        for name in DENSE_LAYERS:
            layer = _of_layer(calibration, index, name)
            kernel = np.ndarray((len(layer.steps), len(layer.scale)), np.int8, kernels, offset)
            layers[name], offset = (kernel, layer), offset + kernel.size
        norms = {name.removeprefix(f"{index}/"): array for name, array in calibration.items()}
        yield block_model(checkpoint, layers, norms)


def _checked_kernels(checkpoint: Checkpoint, depth: int, calibration: Calibration) -> bytes:
    """The very bytes that the model was measured with: from the cache, or else rounded again."""
    expected = calibration[KERNELS_HASH].tobytes().hex()
    with suppress(OSError):
        path = cache_dir("int8") / f"{expected}.int8"
        _clear_cache(in_use=path)
        if hashlib.sha256(kernels := path.read_bytes()).hexdigest() == expected:
            return kernels
        logger.warning("%s is damaged, and is being made again.", path)

    parts = []
    with progress("Rounding the encoder to int8", depth) as advance:
        for index in range(depth):
            parts.append(
                kernel_bytes(Block(checkpoint, index, dtype="float32"), index, calibration)
            )
            gc.collect()  # a Keras layer is a cycle, so its float weights would stay in memory
            advance(1)
    if hashlib.sha256(kernels := b"".join(parts)).hexdigest() != expected:
        raise WassaError(
            f"The encoder in {checkpoint.folder} does not round to the int8 weights that this "
            "model was built with. It is damaged or another version: delete it and get it again."
        )
    try:
        with atomic_file(cache_dir("int8") / f"{expected}.int8") as draft:
            draft.write_bytes(kernels)
    except OSError as error:  # a read-only home folder must not stop a score
        logger.warning("The int8 encoder cannot be kept (%s). Set WASSA_CACHE to keep it.", error)
    return kernels


def _clear_cache(in_use: Path) -> None:
    """Remove the files that no model has used lately, and the models that release 0.3.0 kept."""
    for path in in_use.parent.iterdir():
        with suppress(OSError):  # the cache may be read-only, or another run may be clearing it
            is_old = path.stat().st_mtime < time.time() - _DAYS_KEPT * 24 * 3600
            if path == in_use:
                os.utime(path)
            elif re.fullmatch(r"[0-9a-f]{16}-\d+\.tflite", path.name) or (
                is_old and path.suffix == ".int8"
            ):
                path.unlink()


def _cores() -> int:
    """As many as TensorFlow may use."""
    given = tf.config.threading.get_intra_op_parallelism_threads()
    allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
    from_environment = int(os.environ.get("TF_NUM_INTRAOP_THREADS") or 0)
    return given or max(from_environment, 0) or len(allowed) or os.cpu_count() or 1
