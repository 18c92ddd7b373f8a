"""All that a trained head needs beside its weights, and how config.json holds it."""

from dataclasses import asdict, dataclass, field
from typing import Any

from wassa_tf.encoder.reading import Pooling, Reading
from wassa_tf.systems.recipes import RECIPE_KINDS, Recipe


@dataclass
class HeadSpec:
    tasks: tuple[str, ...]
    recipe: Recipe
    # Heads compute on 1 to 7. The graph maps that to the labels' own scale.
    scales: dict[str, tuple[float, ...]]
    emotions: tuple[str, ...]
    # The codes that each of the writer's coded columns had in training.
    codes: dict[str, tuple[int, ...]] = field(default_factory=dict)
    # For each numeric input, its means and its standard deviations.
    scalers: dict[str, tuple[tuple[float, ...], ...]] = field(default_factory=dict)
    lexicons: dict[str, Any] = field(default_factory=dict)
    margins: dict[str, float] = field(default_factory=dict)  # half of each 90% interval
    temperature: float = 1.0
    familiar_within: float | None = None

    def to_json(self) -> dict[str, Any]:
        kind = next(name for name, kind in RECIPE_KINDS.items() if isinstance(self.recipe, kind))
        return {"kind": kind, **asdict(self)}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "HeadSpec":
        fields = _with_tuples(saved)
        recipe = fields.pop("recipe")
        recipe["reading"] = Reading(**recipe["reading"])
        if "pooling" in recipe:
            recipe["pooling"] = Pooling(**recipe["pooling"])
        return cls(recipe=RECIPE_KINDS[fields.pop("kind")](**recipe), **fields)


def _with_tuples(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_tuples(item) for key, item in value.items()}
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value
