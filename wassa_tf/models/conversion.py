"""Reading the folders of earlier releases as today's format. They are never rewritten.

Formats 1 and 2 knew three tasks by name. Format 1 lacks only some of a recipe's fields, whose
defaults keep its behaviour.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from wassa_tf.corpora.releases import OPEN_TERMS, release_of
from wassa_tf.tasks import OneOf, Score, Task
from wassa_tf.tasks.shipped import BATSON_SCALE

Json = dict[str, Any]

_RELEASES = {1: "0.1.0", 2: "0.2.0"}
# Settings of format 3 that only said how a head was fitted, and that no recipe has now.
_RETIRED = ("stance_", "translation_weight", "asides")


def without_retired_settings(head: Json) -> Json:
    kept = {name: value for name, value in head["recipe"].items() if not name.startswith(_RETIRED)}
    return head | {"recipe": kept}


def convert_config(config: Json) -> Json:
    data = config["data"]
    heads = [_convert_head(head, data["label_column"]) for head in config["heads"]]
    first = release_of(Path(data["files"][0]))
    official = bool(first and first.terms) or data["terms"] == OPEN_TERMS
    # A development set and its gold file are named too, and a user's own file has no known name.
    known = all(release_of(Path(name)) or name.startswith("goldstandard") for name in data["files"])
    own = data["label_column"] or data["example"] or data["labels_replaced"] or data["extra_essays"]
    scales = {tuple(scale) for head in config["heads"] for scale in head["scales"].values()}
    published = official and known and not own and scales <= {BATSON_SCALE}
    version = _RELEASES[config["format_version"]]
    return config | {"wassa_tf": version, "heads": heads, "data": data | {"published": published}}


def _convert_head(old: Json, label_column: str | None) -> Json:
    tasks: list[Task] = []
    calibration = {}
    for name in old["tasks"]:
        if name == "emotion":
            tasks.append(OneOf(name, tuple(old["emotions"]), column=label_column))
            calibration[name] = {"temperature": old["temperature"]}
        else:
            tasks.append(Score(name, tuple(old["scales"][name]), column=label_column))
            calibration[name] = {"margin": old["margins"][name]}
    recipe = dict(old["recipe"])
    if old["kind"] == "cloze":
        recipe["class_penalty"] = recipe.pop("emotion_penalty")
    if old["kind"] == "pvg":
        recipe["emotions"] = len(old["emotions"])
    same = ("kind", "codes", "scalers", "lexicons", "familiar_within")
    kept = {name: old[name] for name in same if name in old}  # the first pvg lacks the last
    saved = [task.to_json() for task in tasks]
    return kept | {"tasks": saved, "recipe": recipe, "calibration": calibration}


def convert_arrays(head: Json, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The `arrays` of a converted `head`, whose layers were named after their tasks."""
    names, layers = [task["name"] for task in head["tasks"]], {}
    if head["kind"] == "cloze":
        layers = {name: f"linear_{number}" for number, name in enumerate(names)}
        layers["attention"] = f"attention_{len(names) - 1}"  # emotion came last
    elif head["kind"] == "pvg" and names == ["emotion"]:
        layers = {"emotion": "classes"}
    parts = ((name.partition("/"), array) for name, array in arrays.items())
    return {layers.get(layer, layer) + slash + rest: array for (layer, slash, rest), array in parts}


def convert_metrics(metrics: Json, config: Json) -> Json:
    """Metrics now list their tasks, so that a table knows the kind of each."""
    tasks = {task["name"]: task for head in config["heads"] for task in head["tasks"]}
    nested = {
        key: convert_metrics(metrics[key], config)
        for key in ("all_rows", "text_only")
        if metrics.get(key)
    }
    return metrics | nested | {"tasks": [task for name, task in tasks.items() if name in metrics]}
