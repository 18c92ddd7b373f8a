"""An encoder whose blocks run in int8, in LiteRT, from inside the TensorFlow graph.

Each window runs alone, with no padding, so its neighbours in a file cannot change its rounding.
"""

import hashlib
import logging
import os
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack
from queue import SimpleQueue

import numpy as np
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter

from wassa_tf.encoder.checkpoint import Checkpoint
from wassa_tf.encoder.layers import Block, Embeddings
from wassa_tf.encoder.packing import Packing
from wassa_tf.encoder.windows import Samples
from wassa_tf.errors import WassaError
from wassa_tf.files import atomic_file, cache_dir, locked
from wassa_tf.runtime import chatter_dropped

logger = logging.getLogger(__name__)

# Raise this whenever a conversion would give other models, as it would from other samples.
_CACHE_VERSION = 2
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
        windows = [np.split(it, ends)[:-1] for it in (states, outputs)]
        try:
            runs = self.workers.map(self._run_window, *windows)
        except RuntimeError:  # once the main thread has ended, Python's pools take no more work
            runs = map(self._run_window, *windows)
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
        samples: What it is calibrated on, if this machine has not converted it yet.
    """

    def __init__(self, checkpoint: Checkpoint, whole: int, depth: int, samples: Samples) -> None:
        frozen = {"dtype": "float32", "trainable": False}
        # XLM-R's words take 770 MB in float32, and float16 rounds far less than int8 then does.
        with chatter_dropped():  # oneDNN logs an error at its first float16, but works
            self.embeddings = Embeddings(checkpoint, "float16", **frozen)
        self.blocks: list[Int8Block | Block] = [
            *_int8_blocks(_cached_models(self.embeddings, whole, samples)),
            *(Block(checkpoint, index, **frozen) for index in range(whole, depth)),
        ]


def _int8_blocks(models: list[bytes]) -> list[Int8Block]:
    cores = _cores()
    copies = min(_WINDOWS_AT_ONCE, cores)
    workers = ThreadPoolExecutor(copies, "wassa-int8")
    try:
        with chatter_dropped():
            return [Int8Block(it, workers, copies, cores // copies) for it in models]
    except ValueError as error:
        raise WassaError(
            f"The int8 encoder did not load ({str(error).strip()}). Its cache may be damaged: "
            f"{cache_dir('int8')} is safe to delete."
        ) from error


def _cached_models(embeddings: Embeddings, depth: int, samples: Samples) -> list[bytes]:
    key = f"{_CACHE_VERSION} {embeddings.checkpoint.identity()} {samples.name}"
    prefix, models = hashlib.sha256(key.encode()).hexdigest()[:16], []

    def convert() -> list[bytes]:
        from wassa_tf.encoder.converting import converted  # SciPy is slow to import

        return list(converted(embeddings, depth, samples.make()))

    try:
        folder = cache_dir("int8")
        paths = [folder / f"{prefix}-{index}.tflite" for index in range(depth)]
        with ExitStack() as stack:
            if not all(path.exists() for path in paths):  # another process may be making them
                stack.enter_context(locked(folder / f"{prefix}.lock"))
            if all(path.exists() for path in paths):
                return [path.read_bytes() for path in paths]
            models = convert()
            for path, model in zip(paths, models, strict=True):
                with atomic_file(path) as draft:
                    draft.write_bytes(model)
    except OSError as error:  # a read-only home folder must not stop a score
        logger.warning("The int8 encoder cannot be kept (%s). Set WASSA_CACHE to keep it.", error)
    return models or convert()


def _cores() -> int:
    """As many as TensorFlow may use."""
    given = tf.config.threading.get_intra_op_parallelism_threads()
    allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else ()
    from_environment = int(os.environ.get("TF_NUM_INTRAOP_THREADS") or 0)
    return given or max(from_environment, 0) or len(allowed) or os.cpu_count() or 1
