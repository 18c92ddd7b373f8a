"""Starting TensorFlow quietly and quickly, and choosing a precision for this machine."""

import gc
import logging
import os
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from wassa_tf.errors import InputError, WassaError

FLOATS = ("float32", "bfloat16")
INT8 = "int8"  # only for scoring in this process

# With none of these instructions, as on a CPU with AVX2 alone, int8 is no quicker than float32.
_INT8_FEATURES = {"avx512_vnni", "avx512vnni", "avx_vnni", "amx_int8", "asimddp"}
_BFLOAT16_FEATURES = {"avx512_bf16", "amx_bf16"}
# Keras imports these if it can, for its audio files, plots and wrappers. We use none of those.
_OPTIONAL_TO_KERAS = ("scipy.signal", "matplotlib", "sklearn")

_redirecting = threading.RLock()  # two threads could each put back the other's stand-in
_started_in: int | None = None  # the id of the process that started TensorFlow
_owned = False
_may_freeze = False  # only in a process that a command started


def own_process() -> None:
    """For the command line alone: let TensorFlow's start change this process's settings."""
    global _owned, _may_freeze
    _owned, _may_freeze = True, "tensorflow" not in sys.modules


@contextmanager
def collection_paused() -> Iterator[None]:
    """Importing and tracing make many objects that last, which the collector keeps revisiting."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if _may_freeze:
            gc.freeze()  # or it would search them all, soon after and again on exit
        if was_on:
            gc.enable()


def refuse_forked() -> None:
    """A fork copies none of TensorFlow's threads, so a child would wait for them for ever."""
    if _started_in not in (None, os.getpid()):
        raise WassaError(
            "This process was forked from one that had already run a model, and TensorFlow cannot "
            'work after a fork. Start workers with multiprocessing.get_context("spawn"), and load '
            "the model in each. Or give one process all the texts: it already uses every core."
        )


def start_tensorflow() -> None:
    """Import TensorFlow and Keras. Without `own_process`, every setting stays as it was."""
    global _started_in
    refuse_forked()
    if _started_in is not None:
        return
    if _owned:
        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
        os.environ["KERAS_BACKEND"] = "tensorflow"
    if "keras" not in sys.modules:  # importing it would fail if that backend is not installed
        _check_backend(os.environ.get("KERAS_BACKEND") or "tensorflow")
    with chatter_dropped(), collection_paused(), _hidden(_OPTIONAL_TO_KERAS if _owned else ()):
        import keras
        import tensorflow as tf

        tf.config.list_physical_devices()
    _check_backend(keras.backend.backend())
    if _owned:
        # Or a recent GPU would multiply float32 with 10 bits of mantissa.
        tf.config.experimental.enable_tensor_float_32_execution(False)
    _started_in = os.getpid()


@contextmanager
def _hidden(modules: Sequence[str]) -> Iterator[None]:
    """Within the block, importing any of `modules` for the first time fails, and costs nothing."""
    absent: dict[str, Any] = {name: None for name in modules if name not in sys.modules}
    sys.modules.update(absent)
    try:
        yield
    finally:
        for name in absent:
            del sys.modules[name]


def _check_backend(backend: str) -> None:
    if backend != "tensorflow":
        raise WassaError(
            f"Keras's backend in this process is {backend}, and wassa_tf needs tensorflow. Set "
            "KERAS_BACKEND=tensorflow before Keras is first imported, or run the wassa command, "
            "which has a process of its own."
        )


@contextmanager
def chatter_dropped() -> Iterator[None]:
    """No log level silences what TensorFlow and LiteRT print as they load."""
    with _redirecting, tempfile.TemporaryFile() as chatter:
        sys.stderr.flush()
        terminal = os.dup(2)
        os.dup2(chatter.fileno(), 2)
        # On a root logger with no handler, their absl would install one of its own for good.
        logging.root.addHandler(placeholder := logging.NullHandler())
        try:
            yield
        finally:
            os.dup2(terminal, 2)
            os.close(terminal)
            logging.root.removeHandler(placeholder)


def check_precision(requested: str | None, float_for: str | None = None) -> None:
    """Refuse an unknown precision, and int8 too if `float_for` names a use that needs a float."""
    allowed = FLOATS if float_for else (*FLOATS, INT8)
    if requested not in (None, *allowed):
        subject = f"For {float_for}, the" if float_for else "The"
        raise InputError(
            f"{subject} precision is {', '.join(allowed[:-1])} or {allowed[-1]}, not {requested!r}."
        )


def choose_precision(requested: str | None, int8_suits: bool = False) -> str:
    """`requested`, or else the quickest for this machine.

    That is int8 if `int8_suits` the model and the CPU has instructions for it, and then bfloat16
    where the hardware computes in it. Elsewhere bfloat16 is emulated, and slower.
    """
    if requested is not None:
        return requested
    start_tensorflow()
    import tensorflow as tf

    if gpus := tf.config.list_physical_devices("GPU"):
        details = (tf.config.experimental.get_device_details(gpu) for gpu in gpus)
        native = all(gpu.get("compute_capability", (0, 0)) >= (8, 0) for gpu in details)
    elif int8_suits and cpu_features() & _INT8_FEATURES:
        return INT8
    else:
        native = bool(cpu_features() & _BFLOAT16_FEATURES)
    return "bfloat16" if native else "float32"


def cpu_features() -> set[str]:
    """As Linux lists them, or on other systems those that NumPy knows, in its own spelling."""
    if (listed := Path("/proc/cpuinfo")).exists():
        return set(listed.read_text("utf-8").split())
    from numpy._core._multiarray_umath import __cpu_features__

    return {name.lower() for name, present in __cpu_features__.items() if present}
