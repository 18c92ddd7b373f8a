import pytest
import tensorflow as tf

from wassa_tf.serving.export import export_model


@pytest.fixture(scope="session")
def toy_export(toy_pvg, tmp_path_factory):
    versions = tmp_path_factory.mktemp("serving")
    (versions / "6").mkdir()
    return export_model(toy_pvg, versions)


@pytest.fixture(scope="session")
def toy_saved(toy_export):
    return tf.saved_model.load(str(toy_export))
