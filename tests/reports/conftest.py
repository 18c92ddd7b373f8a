from tests.evaluation.conftest import corpus, predictions  # noqa: F401
