"""Getting models and their encoders from the driver to the executors, in one Spark archive."""

import hashlib
import os
import threading
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from pyspark import SparkContext, SparkFiles

from wassa_tf.models.folder import Model, read_model
from wassa_tf.scoring.predictor import Predictor

_ENCODERS = "encoders"
_shipping = threading.Lock()  # jobs may be submitted from several threads


@dataclass(frozen=True)
class Shipment:
    """For each task, its model's folder in the archive."""

    folders: tuple[tuple[str, str], ...]

    @property
    def archive(self) -> str:
        # Spark knows an archive by its name alone, for good, so the name follows the content.
        return f"wassa-{hashlib.sha256(repr(self.folders).encode()).hexdigest()[:16]}.zip"


def ship(predictor: Predictor, context: SparkContext) -> Shipment:
    """On the driver. An executor fetches the archive before its first task, however late."""
    shipment = Shipment(tuple((task, _folder_for(m)) for task, m in predictor.models.items()))
    # The driver serves the file for as long as the context lives, and then Spark clears this root.
    path = Path(SparkFiles.getRootDirectory(), "wassa-outbox", shipment.archive)
    with _shipping:
        if not any(added.endswith(shipment.archive) for added in context.listArchives):
            _pack(predictor, path)
            context.addArchive(path.as_uri())
    return shipment


@contextmanager
def unpacked(shipment: Shipment) -> Iterator[dict[str, Model]]:
    """On an executor: each task's model. Within the block, the shipped encoders are found."""
    root = Path(SparkFiles.get(shipment.archive))
    models = {folder: read_model(root / folder) for _, folder in shipment.folders}
    before = os.environ.get("WASSA_ENCODERS")
    os.environ["WASSA_ENCODERS"] = str(root / _ENCODERS)
    try:
        yield {task: models[folder] for task, folder in shipment.folders}
    finally:
        # The worker goes on to run other code, which must find its own setting.
        del os.environ["WASSA_ENCODERS"]
        if before is not None:
            os.environ["WASSA_ENCODERS"] = before


def _pack(predictor: Predictor, path: Path) -> None:
    files = {
        f"{_folder_for(model)}/{name}": model.folder / name
        for model in predictor.models.values()
        for name in model.files
    }
    for reading in (head.recipe.reading for head in predictor.heads):
        # Under its revision, an encoder cannot be taken for another of the same name.
        checkpoint = reading.checkpoint()
        folder = f"{_ENCODERS}/{checkpoint.revision}"
        files |= {f"{folder}/{name}": checkpoint.folder / name for name in checkpoint.files}
    path.parent.mkdir(exist_ok=True)
    # Unlike tar, zip follows the hub cache's links. Weights hardly compress, so they are stored.
    with zipfile.ZipFile(path, "w", strict_timestamps=False) as archive:
        for name, source in files.items():
            archive.write(source, name)


def _folder_for(model: Model) -> str:
    return model.sha256[:16]  # which covers its encoders' revisions
