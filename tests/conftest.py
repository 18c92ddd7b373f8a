import os
from pathlib import Path

import pytest
from hypothesis import settings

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
