"""A model on disk: its config, weights, metrics and card, and any calibration for int8."""

import hashlib
import json
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from wassa_tf import __version__
from wassa_tf.encoder.tuning import TUNING, Tuning
from wassa_tf.errors import InputError
from wassa_tf.files import atomic_file, sha256_of
from wassa_tf.models.conversion import (
    convert_arrays,
    convert_config,
    convert_metrics,
    without_retired_settings,
)
from wassa_tf.systems.spec import HeadSpec
from wassa_tf.tasks import Task

FORMAT_VERSION = 4
_FIRST_WITH_TASKS = 3  # earlier formats knew three tasks by name
WEIGHTS, INT8_CALIBRATION = "weights.safetensors", "int8.safetensors"
CUSTOM = "custom-"  # before the name of a user's model, which is otherwise its system's
_CONFIG_KEYS = {"name", "created", "data", "weights_sha256"}
_METRICS_KEYS = {"measured_on", "history"}

Arrays = Mapping[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Model:
    folder: Path
    config: dict[str, Any]
    heads: tuple[HeadSpec, ...]  # for each task, the head to prefer comes first
    metrics: dict[str, Any]

    @property
    def tasks(self) -> dict[str, Task]:
        return {task.name: task for head in self.heads for task in head.tasks}

    @property
    def tuning(self) -> Tuning | None:
        """Its changes to the encoder, or its whole encoder, which all its heads share."""
        return self.heads[0].recipe.reading.tuning

    @property
    def files(self) -> tuple[str, ...]:
        """The files in `folder` that scoring needs."""
        return "config.json", "metrics.json", *self._hashes()

    @property
    def sha256(self) -> str:
        """Covers all that decides its scores. The calibration holds the int8 kernels' own hash."""
        parts = (self.config.get(f"{part}_sha256", "") for part in ("weights", "heads", "int8"))
        return hashlib.sha256("".join(parts).encode()).hexdigest()

    @property
    def identity(self) -> str:
        """Its name and a short hash, as `pred_model` gives them."""
        prefix = CUSTOM * self.config.get("custom", False)
        return f"{prefix}{self.config['name']}@{self.sha256[:8]}"

    @property
    def has_int8(self) -> bool:
        return "int8_sha256" in self.config

    @property
    def int8_suits(self) -> bool:
        """Whether its scores in int8 were measured, and found close enough to be the default."""
        return self.has_int8 and bool((self.metrics.get("int8") or {}).get("within_limits"))

    def check_weights(self) -> None:
        for name, sha256 in self._hashes().items():
            path = self.folder / name
            if not path.is_file() or sha256_of(path) != sha256:
                raise _damaged(self.folder, f"{name} is missing, or is not the file that was saved")

    def _hashes(self) -> dict[str, str]:
        tuned = {} if self.tuning is None else {TUNING: self.tuning.sha256}
        int8 = {INT8_CALIBRATION: self.config["int8_sha256"]} if self.has_int8 else {}
        return {WEIGHTS: self.config["weights_sha256"], **tuned, **int8}

    def int8_calibration(self) -> dict[str, np.ndarray]:
        return safetensors.numpy.load_file(self.folder / INT8_CALIBRATION)

    def arrays(self, group: str) -> dict[str, np.ndarray]:
        """The arrays of a head, by its number, or the hashes of the "essays" it has seen."""
        with safetensors.safe_open(self.folder / WEIGHTS, "numpy") as file:
            names = [name for name in list(file.keys()) if name.startswith(f"{group}/")]
            arrays = {name.removeprefix(f"{group}/"): file.get_tensor(name) for name in names}
        if group.isdecimal() and self.config["format_version"] < _FIRST_WITH_TASKS:
            return convert_arrays(self.config["heads"][int(group)], arrays)
        return arrays


def read_model(folder: Path) -> Model:
    if not (folder / "config.json").is_file():
        raise InputError(f"{folder} is not a model: it has no config.json.")
    try:
        config = json.loads((folder / "config.json").read_bytes())
        version = config["format_version"]
        if version in range(1, FORMAT_VERSION + 1):
            if config["heads_sha256"] != _digest(config["heads"]):
                raise ValueError("the heads in config.json have been edited")
            metrics = json.loads((folder / "metrics.json").read_bytes())
            if absent := (_CONFIG_KEYS - set(config)) | (_METRICS_KEYS - set(metrics)):
                raise KeyError(min(absent))
            if version < _FIRST_WITH_TASKS:
                config = convert_config(config)
                metrics = convert_metrics(metrics, config)
            saved = map(without_retired_settings, config["heads"])
            heads = tuple(HeadSpec.from_json(head, folder) for head in saved)
            return Model(folder, config, heads, metrics)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise _damaged(folder, f"{type(error).__name__}: {error}") from error
    raise InputError(
        f"The model in {folder} has format version {version}, and this wassa_tf reads versions "
        f"1 to {FORMAT_VERSION}. Upgrade wassa_tf."
    )


def write_model(
    folder: Path,
    about: dict[str, Any],
    heads: Sequence[tuple[HeadSpec, Arrays]],
    essay_hashes: Arrays,
    metrics: dict[str, Any],
) -> Model:
    groups = {str(number): arrays for number, (_, arrays) in enumerate(heads)}
    flat = {
        f"{group}/{name}": array
        for group, arrays in (groups | {"essays": essay_hashes}).items()
        for name, array in arrays.items()
    }
    if tuning := heads[0][0].recipe.reading.tuning:
        # A copy, so that the model outlives the one whose tuned encoder it was trained on.
        shutil.copyfile(tuning.path, folder / TUNING)
    specs = [spec.to_json() for spec, _ in heads]
    config = {
        "format_version": FORMAT_VERSION,
        "wassa_tf": __version__,
        **about,
        "weights_sha256": _write_arrays(folder / WEIGHTS, flat),
        "heads_sha256": _digest(specs),
        "heads": specs,
    }
    _write_json(folder / "config.json", config)
    _write_json(folder / "metrics.json", metrics)
    return read_model(folder)


def update_model(
    folder: Path, config: Mapping[str, Any] | None = None, metrics: Mapping[str, Any] | None = None
) -> Model:
    """Add or replace keys in the config and the metrics of a model that is being built."""
    for path, changes in ((folder / "metrics.json", metrics), (folder / "config.json", config)):
        if changes:
            _write_json(path, json.loads(path.read_bytes()) | changes)
    return read_model(folder)


def write_int8(model: Model, calibration: Arrays) -> Model:
    """Add `calibration` to the folder. What was measured of an earlier one no longer holds."""
    if model.config["format_version"] < _FIRST_WITH_TASKS:
        raise InputError(f"{model.folder} is too old to be calibrated for int8. Train it again.")
    digest = _write_arrays(model.folder / INT8_CALIBRATION, calibration)
    config = {"format_version": FORMAT_VERSION, "int8_sha256": digest}
    return update_model(model.folder, config, {"int8": None})


def _write_arrays(path: Path, arrays: Arrays) -> str:
    """Gives the file's hash."""
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    with atomic_file(path) as draft:
        safetensors.numpy.save_file(contiguous, draft)
        # safetensors makes its file private, which would hide a shared model from colleagues.
        draft.chmod(path.parent.stat().st_mode & 0o666)
    return sha256_of(path)


def _write_json(path: Path, content: Mapping[str, Any]) -> None:
    with atomic_file(path) as draft:
        draft.write_text(json.dumps(content, indent=1) + "\n", "utf-8")


def _digest(specs: object) -> str:
    return hashlib.sha256(json.dumps(specs, sort_keys=True).encode()).hexdigest()


def _damaged(folder: Path, cause: str) -> InputError:
    return InputError(
        f"The model in {folder} is damaged ({cause}). Copy it or train it again, or name another "
        "with --model."
    )
