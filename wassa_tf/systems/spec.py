"""All that a trained head needs beside its weights, and how config.json holds it."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from wassa_tf.encoder.configs import Pooling, PreprocessorConfig
from wassa_tf.encoder.tuning import TUNING, Tuning
from wassa_tf.systems.recipe import Recipe
from wassa_tf.systems.recipes import RECIPE_KINDS
from wassa_tf.tasks import Calibration, Task, task_from_json


@dataclass
class HeadSpec:
    tasks: tuple[Task, ...]
    recipe: Recipe
    calibration: dict[str, Calibration] = field(default_factory=dict)  # by task
    # The codes that each of the writer's coded columns had in training.
    codes: dict[str, tuple[int, ...]] = field(default_factory=dict)
    # For each numeric input, its means and its standard deviations.
    scalers: dict[str, tuple[tuple[float, ...], ...]] = field(default_factory=dict)
    lexicons: dict[str, Any] = field(default_factory=dict)
    familiar_within: float | None = None

    def predicts(self, name: str) -> bool:
        return any(task.name == name for task in self.tasks)

    def to_json(self) -> dict[str, Any]:
        saved: dict[str, Any] = asdict(self) | {"tasks": [task.to_json() for task in self.tasks]}
        if tuning := self.recipe.reading.tuning:
            saved["recipe"]["reading"]["tuning"] = tuning.sha256
        return {"kind": self.recipe.kind, **saved}

    @classmethod
    def from_json(cls, saved: dict[str, Any], folder: Path) -> HeadSpec:
        """The spec that `to_json` gave as `saved`, of the model in `folder`."""
        fields = _with_tuples(saved)
        fields["tasks"] = tuple(map(task_from_json, saved["tasks"]))
        recipe = fields.pop("recipe")
        if sha256 := recipe["reading"].get("tuning"):
            recipe["reading"]["tuning"] = Tuning(sha256, folder / TUNING)
        recipe["reading"] = PreprocessorConfig(**recipe["reading"])
        if "pooling" in recipe:
            recipe["pooling"] = Pooling(**recipe["pooling"])
        return cls(recipe=RECIPE_KINDS[fields.pop("kind")](**recipe), **fields)


def _with_tuples(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_tuples(item) for key, item in value.items()}
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value
