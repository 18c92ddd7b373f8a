import pytest

import wassa_tf
from tests.toy import EXAMPLES


@pytest.fixture(scope="session")
def toy_model(tmp_path_factory, toy_encoder):
    """The folder of a model for every task."""
    out = tmp_path_factory.mktemp("models") / "base"
    data = EXAMPLES / "train.csv"
    wassa_tf.train(data, "all", system="base", encoder=toy_encoder, out=out, precision="float32")
    return out
