import os
import threading
from types import SimpleNamespace

import pytest

from tests.labelling.stand_in import serve

server = pytest.fixture(serve, name="server")
bystander = pytest.fixture(serve, name="bystander")


@pytest.fixture(autouse=True)
def own_cache_and_no_keys(tmp_path, monkeypatch):
    monkeypatch.setenv("WASSA_CACHE", str(tmp_path / "cache"))
    for name in [name for name in os.environ if name.startswith(("OPENAI_", "WASSA_LLM_"))]:
        monkeypatch.delenv(name)


@pytest.fixture
def no_waiting(server, monkeypatch):
    """A wait moves the server's clock on, and takes no time."""

    def sleep(seconds):
        server.now += seconds

    class Event(threading.Event):
        def wait(self, timeout):
            sleep(timeout)

    monkeypatch.setattr("time.sleep", sleep)
    monkeypatch.setattr(
        "wassa_tf.labelling.pacing.time", SimpleNamespace(monotonic=lambda: server.now)
    )
    monkeypatch.setattr(
        "wassa_tf.labelling.pacing.threading", SimpleNamespace(Lock=threading.Lock, Event=Event)
    )
