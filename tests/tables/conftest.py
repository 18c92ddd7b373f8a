from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def cases():
    return Path(__file__).parents[1] / "cases"


@pytest.fixture
def saved(tmp_path):
    def save(content, name="answers.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save
