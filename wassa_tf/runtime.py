"""Starting TensorFlow quietly, and choosing a precision for this machine."""

import functools
import os
import sys
import tempfile
from pathlib import Path

from wassa_tf.errors import InputError

PRECISIONS = ("float32", "bfloat16")


@functools.cache
def start_tensorflow() -> None:
    """Import TensorFlow without its start-up chatter, which no log level silences."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ["KERAS_BACKEND"] = "tensorflow"
    sys.stderr.flush()
    terminal = os.dup(2)
    with tempfile.TemporaryFile() as chatter:
        os.dup2(chatter.fileno(), 2)
        try:
            import tensorflow as tf

            tf.config.list_physical_devices()
            # Or a recent GPU would multiply float32 with 10 bits of mantissa.
            tf.config.experimental.enable_tensor_float_32_execution(False)
        finally:
            os.dup2(terminal, 2)
            os.close(terminal)


def check_precision(requested: str | None) -> None:
    if requested not in (None, *PRECISIONS):
        raise InputError(f"The precision is {' or '.join(PRECISIONS)}, not {requested!r}.")


def choose_precision(requested: str | None) -> str:
    """bfloat16 where the hardware computes in it. Elsewhere it is emulated, and slower."""
    if requested is not None:
        return requested
    start_tensorflow()
    import tensorflow as tf

    if gpus := tf.config.list_physical_devices("GPU"):
        details = (tf.config.experimental.get_device_details(gpu) for gpu in gpus)
        native = all(gpu.get("compute_capability", (0, 0)) >= (8, 0) for gpu in details)
    else:
        cpu = Path("/proc/cpuinfo")
        flags = cpu.read_text().split() if cpu.exists() else []
        native = "avx512_bf16" in flags or "amx_bf16" in flags
    return "bfloat16" if native else "float32"
