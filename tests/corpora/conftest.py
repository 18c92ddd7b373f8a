from tests.evaluation.conftest import corpus  # noqa: F401
from tests.tables.conftest import cases, saved  # noqa: F401
