"""PVG's settings: one recipe for each row of the paper's Table 3."""

from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from wassa_tf.encoder.configs import Pooling, PreprocessorConfig
from wassa_tf.schema import DEMOGRAPHICS, TRAITS
from wassa_tf.systems.recipe import Recipe, mostly_has
from wassa_tf.tasks import Score, Task
from wassa_tf.tasks.shipped import DISTRESS, EMOTION

SYSTEMS = {
    "pvg": "Kulkarni et al. 2021: pvg-multitask for empathy, pvg-lexicons for distress",
    "pvg-text": "PVG's text branch alone",
    "pvg-inputs": "pvg-text, with the writer's demographics and traits",
    "pvg-multitask": "pvg-inputs, also trained on high or low scores and on emotions",
    "pvg-lexicons": "pvg-multitask, with NRC and Empath features",
}


@dataclass(frozen=True)
class PvgRecipe(Recipe):
    reading: PreprocessorConfig = field(default=PreprocessorConfig(clean=True, max_tokens=200))
    pooling: Pooling = field(default=Pooling())
    demographics: bool = True
    traits: bool = True
    # A head for a score also learns these two side tasks.
    high_low_task: bool = True
    emotion_task: bool = True
    emotions: int = EMOTION.units  # how many classes that side task has
    lexicons: bool = False
    select_features: bool = False  # by correlation on the training set, in place of Table 2's
    loss_weights: tuple[float, ...] = (1.0, 1.0, 1.0)  # the task, high or low, emotion
    learning_rate: float = 1e-3
    batch_size: int = 32
    epochs: int = 200

    kind: ClassVar[str] = "pvg"

    @property
    def writer_columns(self) -> tuple[str, ...]:
        return DEMOGRAPHICS * self.demographics + TRAITS * self.traits

    @property
    def side_tasks(self) -> tuple[Task, ...]:
        return (EMOTION,) * self.emotion_task

    def text_only(self) -> Self | None:
        return replace(self, demographics=False, traits=False) if self.writer_columns else None

    def for_data(self, train: pd.DataFrame) -> tuple[Self, list[str]]:
        demographics = self.demographics and mostly_has(train, DEMOGRAPHICS)
        traits = self.traits and mostly_has(train, TRAITS + DEMOGRAPHICS * demographics)
        emotions = self.emotion_task and bool(emotion_targets(train).any())
        kept = {"demographics": demographics, "traits": traits, "emotions": emotions}
        wanted = self.demographics, self.traits, self.emotion_task
        absent = [name for name, was in zip(kept, wanted, strict=True) if was and not kept[name]]
        return replace(
            self, demographics=demographics, traits=traits, emotion_task=emotions
        ), absent


def emotion_targets(corpus: pd.DataFrame) -> np.ndarray:
    """One-hot rows for the side task. An essay with no emotion has zeros, and so no loss."""
    labels, _ = EMOTION.values(corpus, EMOTION.taught)
    return np.nan_to_num(EMOTION.targets(pd.Series(labels)))


def recipe_for(system: str, task: Task) -> PvgRecipe:
    text = PvgRecipe(demographics=False, traits=False, high_low_task=False, emotion_task=False)
    if not isinstance(task, Score):  # the paper's classifier of emotions reads the text alone
        return text
    return {
        "pvg-text": text,
        "pvg-inputs": replace(text, demographics=True, traits=True),
        "pvg-multitask": PvgRecipe(),
        "pvg-lexicons": PvgRecipe(lexicons=True),
        "pvg": PvgRecipe(lexicons=task.name == DISTRESS.name),
    }[system]
