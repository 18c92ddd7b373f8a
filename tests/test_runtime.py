import gc
import multiprocessing
import os
import sys

import keras
import pytest
import tensorflow as tf

import wassa_tf
from wassa_tf import runtime
from wassa_tf.errors import WassaError

TF32 = tf.config.experimental


@pytest.fixture(autouse=True)
def a_users_process(monkeypatch):
    """As before any command ran here."""
    monkeypatch.setattr(runtime, "_started_in", None)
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
    runtime.start_tensorflow()
    assert settings() == before


def test_the_command_line_sets_up_its_own_process(monkeypatch):
    monkeypatch.setenv("KERAS_BACKEND", "jax")
    runtime.own_process()
    runtime.start_tensorflow()
    assert os.environ["KERAS_BACKEND"] == "tensorflow"
    assert not TF32.tensor_float_32_execution_enabled()


def test_a_backend_that_is_only_asked_for_is_refused_and_kept(monkeypatch):
    monkeypatch.setenv("KERAS_BACKEND", "jax")
    monkeypatch.delitem(sys.modules, "keras")
    with pytest.raises(WassaError, match="backend in this process is jax"):
        runtime.start_tensorflow()
    assert os.environ["KERAS_BACKEND"] == "jax"


def test_a_backend_that_keras_already_has_is_refused(monkeypatch):
    monkeypatch.setattr(keras.backend, "backend", lambda: "torch")
    with pytest.raises(WassaError, match="KERAS_BACKEND=tensorflow"):
        runtime.start_tensorflow()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="Windows cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("use", ["predict", "embed", "load"])
def test_a_forked_worker_is_told_what_to_do(toy_pvg, use):
    def work():
        model = wassa_tf.load(toy_pvg.folders[0]) if use == "load" else toy_pvg
        with pytest.raises(WassaError, match="spawn"):
            (model.embed if use == "embed" else model.predict)(["Those poor people."])

    toy_pvg.predict(["So sad."])
    runtime.start_tensorflow()  # as that did, before the fixture above
    worker = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    worker.start()
    worker.join(60)
    assert worker.exitcode == 0
