import gc
import logging
import os
from collections import namedtuple
from pathlib import Path

import pytest
from hypothesis import settings

import wassa_tf
from tests.toy import EXAMPLES, write_toy_encoder
from wassa_tf.cli import main

Ran = namedtuple("Ran", "status out err")

gc.set_threshold(200_000)  # tracing makes so many objects that collecting takes much of the time
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# Read before any test changes folder or clears the variable.
CORPORA = Path(os.environ["WASSA_DATA"]).resolve() if os.environ.get("WASSA_DATA") else None


@pytest.fixture(scope="session")
def corpora():
    if CORPORA is None:
        pytest.skip("set WASSA_DATA to the folder of corpora: they cannot be part of the project")
    return CORPORA


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WASSA_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("WASSA_DATA", raising=False)
        yield


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Models trained in the checkout must not be picked up, nor outputs left there."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def toy_encoder(tmp_path_factory):
    return write_toy_encoder(tmp_path_factory.mktemp("encoders") / "toy")


@pytest.fixture(scope="session")
def toy_pvg(tmp_path_factory, toy_encoder):
    """PVG for distress, which has every branch, on the toy encoder."""
    out = tmp_path_factory.mktemp("models") / "pvg"
    data = EXAMPLES / "train.csv"
    quick = {"epochs": 25, "learning_rate": 0.005, "precision": "float32"}
    return wassa_tf.train(data, "distress", encoder=toy_encoder, out=out, **quick)


@pytest.fixture(scope="session")
def shipped_pvg():
    return wassa_tf.load("pvg", "float32")


@pytest.fixture
def wassa(capsys):
    """Run a command in this process, and return its exit status, output and messages."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return Ran(ended.value.code, *capsys.readouterr())

    yield run
    logger = logging.getLogger("wassa_tf")
    logger.handlers, logger.propagate = [], True
