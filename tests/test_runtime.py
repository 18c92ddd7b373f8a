import gc
import os
import sys

import keras
import pytest
import tensorflow as tf

from wassa_tf import runtime
from wassa_tf.errors import WassaError

start_again = runtime.start_tensorflow.__wrapped__
TF32 = tf.config.experimental


@pytest.fixture(autouse=True)
def a_users_process(monkeypatch):
    """As before any command ran here."""
    monkeypatch.setattr(runtime, "_owned", False)
    monkeypatch.setattr(runtime, "_may_freeze", False)
    for name in ("KERAS_BACKEND", "TF_CPP_MIN_LOG_LEVEL"):
        monkeypatch.setenv(name, "")  # so that it is put back afterwards
        monkeypatch.delenv(name)
    before = TF32.tensor_float_32_execution_enabled()
    TF32.enable_tensor_float_32_execution(True)
    yield
    TF32.enable_tensor_float_32_execution(before)


def settings():
    tf32 = TF32.tensor_float_32_execution_enabled()
    return dict(os.environ), tf32, gc.isenabled(), gc.get_freeze_count()


def test_the_library_changes_no_setting():
    before = settings()
    start_again()
    assert settings() == before


def test_the_command_line_sets_up_its_own_process(monkeypatch):
    monkeypatch.setenv("KERAS_BACKEND", "jax")
    runtime.own_process()
    start_again()
    assert os.environ["KERAS_BACKEND"] == "tensorflow"
    assert not TF32.tensor_float_32_execution_enabled()


def test_a_backend_that_is_only_asked_for_is_refused_and_kept(monkeypatch):
    monkeypatch.setenv("KERAS_BACKEND", "jax")
    monkeypatch.delitem(sys.modules, "keras")
    with pytest.raises(WassaError, match="backend in this process is jax"):
        start_again()
    assert os.environ["KERAS_BACKEND"] == "jax"


def test_a_backend_that_keras_already_has_is_refused(monkeypatch):
    monkeypatch.setattr(keras.backend, "backend", lambda: "torch")
    with pytest.raises(WassaError, match="KERAS_BACKEND=tensorflow"):
        start_again()
