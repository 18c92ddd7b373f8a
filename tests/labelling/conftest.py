import os

import pytest

from tests.labelling.stand_in import serve

server = pytest.fixture(serve, name="server")
bystander = pytest.fixture(serve, name="bystander")


@pytest.fixture(autouse=True)
def own_cache_and_no_keys(tmp_path, monkeypatch):
    monkeypatch.setenv("WASSA_CACHE", str(tmp_path / "cache"))
    for name in [name for name in os.environ if name.startswith(("OPENAI_", "WASSA_LLM_"))]:
        monkeypatch.delenv(name)
