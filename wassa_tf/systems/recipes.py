"""Every system's settings. Importing this does not import TensorFlow.

Model folders store these fields by name, so a new field needs a default that keeps old behaviour.
"""

from dataclasses import dataclass, field, replace

from wassa_tf.encoder.checkpoint import DISTILROBERTA, ROBERTA_BASE, ROBERTA_LARGE
from wassa_tf.encoder.reading import Pooling, Reading
from wassa_tf.errors import InputError
from wassa_tf.schema import DEMOGRAPHICS, TRAITS


@dataclass(frozen=True)
class PvgRecipe:
    """Kulkarni et al. (2021): small dense branches on frozen RoBERTa."""

    reading: Reading = field(default=Reading(clean=True, max_tokens=200))
    pooling: Pooling = field(default=Pooling())
    demographics: bool = True
    traits: bool = True
    high_low_task: bool = True
    emotion_task: bool = True
    lexicons: bool = False
    select_features: bool = False  # by correlation on the training set, in place of Table 2's
    loss_weights: tuple[float, ...] = (1.0, 1.0, 1.0)  # score, high or low, emotion
    learning_rate: float = 1e-3
    batch_size: int = 32
    epochs: int = 200

    @property
    def writer_columns(self) -> tuple[str, ...]:
        return DEMOGRAPHICS * self.demographics + TRAITS * self.traits


@dataclass(frozen=True)
class TuningRecipe:
    """Fine-tuned RoBERTa, with one linear layer on the first token's state."""

    reading: Reading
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

    @property
    def writer_columns(self) -> tuple[str, ...]:
        return (*DEMOGRAPHICS, "income") * self.reading.writer_sentences


_CLOZE = " Overall, this story makes me feel very<mask>. My emotion is<mask>."
CLOZE_SYSTEMS = {  # the encoder, what the ridge regression reads, and the attention's layer
    "base": (ROBERTA_BASE, Pooling(means=((-2,),), masks=((-1,),)), -7),
    "large": (ROBERTA_LARGE, Pooling(means=((-7,), (-1,)), masks=((-7,), (-1,))), -7),
    "fast": (DISTILROBERTA, Pooling(means=((-4,),), masks=((-1,),)), -4),
}


@dataclass(frozen=True)
class ClozeRecipe:
    """Ours: ridge regression on frozen RoBERTa's mean state and its states at a cloze's blanks."""

    reading: Reading
    pooling: Pooling
    teacher: str | None = None  # a cloze system, whose fitted scores stand in for the labels
    with_traits: bool = False
    trait_weight: float = 0.1
    penalty: float = 4.0
    taught_penalty: float = 0.5  # a teacher's scores hold far less noise than labels do
    emotion_penalty: float = 1.5
    class_balance: float = 0.5  # 1 would give each emotion the same total weight
    most_essays_a_writer: int = 5  # a writer with more counts as this many
    attention_layer: int | None = None  # where emotion's attention reads the tokens, if it has any
    attention_heads: int = 4  # in each member
    attention_weight: float = 2.0  # of its logits, to the ridge regression's 1

    @property
    def writer_columns(self) -> tuple[str, ...]:
        return TRAITS * self.with_traits


Recipe = PvgRecipe | TuningRecipe | ClozeRecipe
RECIPE_KINDS: dict[str, type[Recipe]] = {
    "pvg": PvgRecipe,
    "tuning": TuningRecipe,
    "cloze": ClozeRecipe,
}

SYSTEMS = {
    "base": "every task from one pass through roberta-base, read at a cloze",
    "large": "the same on roberta-large: more accurate, and over three times slower",
    "fast": "the same on distilroberta, where only the blanks pass the top three of six layers",
    "pvg": "Kulkarni et al. 2021: pvg-multitask for empathy, pvg-lexicons for distress",
    "pvg-text": "PVG's text branch alone",
    "pvg-inputs": "pvg-text, with the writer's demographics and traits",
    "pvg-multitask": "pvg-inputs, also trained on high or low scores and on emotions",
    "pvg-lexicons": "pvg-multitask, with NRC and Empath features",
    "iucl": "Chen, Ju and Kübler 2022: fine-tuned roberta-large",
    "iucl-2": "iucl, with 256 tokens and batches of 8 for the two scores",
    "iucl-dem": "iucl, with sentences on the writer appended to the essay",
    "llmpathy": "Hasan et al.: fine-tuned roberta-base, for use with --llm-labels or --extra",
}


def recipe_for(system: str, task: str) -> Recipe:
    if system not in SYSTEMS:
        raise InputError(f"There is no system {system!r}. The systems are {', '.join(SYSTEMS)}.")
    if system in CLOZE_SYSTEMS:
        return cloze_recipe(system)
    if system.startswith("pvg"):
        return _pvg(system, task)
    if system.startswith("iucl"):
        return _iucl(system, task)
    return TuningRecipe(
        Reading(),
        learning_rate=3e-5,
        epochs=20,
        betas=(0.9, 0.98),
        epsilon=1e-6,
        weight_decay=0.1,
        patience=2,
        least_epochs=5,
    )


def cloze_recipe(system: str) -> ClozeRecipe:
    encoder, pooling, attention_layer = CLOZE_SYSTEMS[system]
    reading = Reading(encoder, max_tokens=256, long_text="parts", cloze=_CLOZE)
    return ClozeRecipe(reading, pooling, attention_layer=attention_layer)


def _pvg(system: str, task: str) -> PvgRecipe:
    text = PvgRecipe(demographics=False, traits=False, high_low_task=False, emotion_task=False)
    if task == "emotion":
        return replace(text, emotion_task=True)
    return {
        "pvg-text": text,
        "pvg-inputs": replace(text, demographics=True, traits=True),
        "pvg-multitask": PvgRecipe(),
        "pvg-lexicons": PvgRecipe(lexicons=True),
        "pvg": PvgRecipe(lexicons=task == "distress"),
    }[system]


def _iucl(system: str, task: str) -> TuningRecipe:
    # The lengths and epochs are the paper's. The optimiser's settings are usual values, and ours.
    tokens, epochs = (512, 2) if task == "emotion" else (128, 25)
    reading = Reading(ROBERTA_LARGE, max_tokens=tokens)
    recipe = TuningRecipe(reading, learning_rate=1e-5, epochs=epochs)
    if system == "iucl-2" and task != "emotion":
        return replace(recipe, reading=replace(reading, max_tokens=256), batch_size=8)
    if system == "iucl-dem":
        # Room for the essay as well as the sentences, which take about 50 tokens.
        reading = replace(reading, max_tokens=512, writer_sentences=True)
        return replace(recipe, reading=reading, epochs=2)
    return recipe
