import pytest

from tests.toy import ROOT


@pytest.fixture(scope="module")
def toy_model(tmp_path_factory):
    """The folder of a toy model for every task. Toys of multilingual and replies lie beside it."""
    released = ROOT / "tests/models/released"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WASSA_ENCODERS", str(released / "encoders"))
        # Their encoder goes by roberta-base's name, so it must not share the real one's cache.
        patch.setenv("WASSA_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield released / "format-3/base"
