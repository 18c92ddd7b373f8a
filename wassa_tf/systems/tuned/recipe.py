"""The settings of IUCL (Chen, Ju and Kübler, 2022) and of LLMPathy (Hasan et al.)."""

from dataclasses import dataclass, replace
from typing import ClassVar

from wassa_tf.encoder.checkpoint import ROBERTA_LARGE
from wassa_tf.encoder.configs import PreprocessorConfig
from wassa_tf.schema import DEMOGRAPHICS
from wassa_tf.systems.recipe import Recipe
from wassa_tf.tasks import Score, Task

SYSTEMS = {
    "iucl": "Chen, Ju and Kübler 2022: fine-tuned roberta-large",
    "iucl-2": "iucl, with 256 tokens and batches of 8 for scores",
    "iucl-dem": "iucl, with sentences on the writer appended to the essay",
    "llmpathy": "Hasan et al.: fine-tuned roberta-base, for use with --llm-labels or --extra",
}


@dataclass(frozen=True)
class TuningRecipe(Recipe):
    """Fine-tuned RoBERTa, with one linear layer on the first token's state."""

    learning_rate: float
    epochs: int
    batch_size: int = 16
    betas: tuple[float, ...] = (0.9, 0.999)
    epsilon: float = 1e-8
    weight_decay: float = 0.01
    warm_up: float = 0.06
    patience: int | None = None  # None runs every epoch
    least_epochs: int = 0
    train_layers: int | None = None  # None tunes the whole model

    kind: ClassVar[str] = "tuning"

    @property
    def writer_columns(self) -> tuple[str, ...]:
        return (*DEMOGRAPHICS, "income") * self.reading.writer_sentences


_LLMPATHY = TuningRecipe(
    PreprocessorConfig(),
    learning_rate=3e-5,
    epochs=20,
    betas=(0.9, 0.98),
    epsilon=1e-6,
    weight_decay=0.1,
    patience=2,
    least_epochs=5,
)


def recipe_for(system: str, task: Task) -> TuningRecipe:
    if system == "llmpathy":
        return _LLMPATHY
    # The lengths and epochs are the paper's. The optimiser's settings are usual values, and ours.
    tokens, epochs = (128, 25) if isinstance(task, Score) else (512, 2)
    reading = PreprocessorConfig(ROBERTA_LARGE, max_tokens=tokens)
    recipe = TuningRecipe(reading, learning_rate=1e-5, epochs=epochs)
    if system == "iucl-2" and isinstance(task, Score):
        return replace(recipe, reading=replace(reading, max_tokens=256), batch_size=8)
    if system == "iucl-dem":
        # Room for the essay as well as the sentences, which take about 50 tokens.
        reading = replace(reading, max_tokens=512, writer_sentences=True)
        return replace(recipe, reading=reading, epochs=2)
    return recipe
