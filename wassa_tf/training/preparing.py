"""From a user's files and options to corpora and recipes. Nothing here needs TensorFlow."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from wassa_tf.encoder.checkpoint import find_checkpoint
from wassa_tf.errors import InputError
from wassa_tf.labelling.joining import attach_llm_labels, correct_labels, read_extra
from wassa_tf.models.catalogue import find_model
from wassa_tf.models.folder import Model
from wassa_tf.schema import DEMOGRAPHICS, SCORE_SCALE, SCORE_TASKS, TRAITS
from wassa_tf.systems.recipes import ClozeRecipe, PvgRecipe, Recipe
from wassa_tf.corpora.companions import Source
from wassa_tf.tables.corpus import TrainingData, load_training_data
from wassa_tf.training.options import Options

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    options: Options
    data: TrainingData  # its training rows carry the LLM's labels beside their own, if any
    extra: pd.DataFrame  # model-labelled essays, which are only ever trained on
    recipes: dict[str, Recipe]
    name: str
    start: Model | None  # the model to adapt

    @property
    def picks_an_epoch(self) -> bool:
        return not all(isinstance(recipe, ClozeRecipe) for recipe in self.recipes.values())

    def start_weights(self) -> dict[str, np.ndarray]:
        if self.start is None:
            return {}
        weights = self.start.arrays(str(len(self.start.heads) - 1))  # the text-only head's
        if self.start.heads[-1].emotions != self.data.emotions:
            for name in ("emotion/kernel", "attention/kernel"):
                weights.pop(name, None)
        return weights

    def for_fitting(
        self, train: pd.DataFrame, held_out: pd.DataFrame
    ) -> tuple[pd.DataFrame, dict[str, int]]:
        """`train` with the LLM's corrections and essays, and how many labels changed.

        This comes after every split, so that no held-out label is ever an LLM's.
        """
        replaced: dict[str, int] = {}
        train = train.assign(extra=False, **{f"own_{task}": train[task] for task in SCORE_TASKS})
        if self.options.alpha is not None:
            corrected, counts = correct_labels(train, self.options.alpha)
            labelled = [t for t in counts if t in self.recipes and train[f"llm_{t}"].notna().any()]
            train, replaced = corrected, {task: counts[task] for task in labelled}
        if len(self.extra):
            from wassa_tf.corpora.leaks import overlap  # SciPy is slow to import

            extra = self.extra[overlap(held_out, self.extra).unseen]
            if left_out := len(self.extra) - len(extra):
                logger.info("Leaving out %d extra essays by held-out writers.", left_out)
            train = pd.concat([train, extra.assign(extra=True)], ignore_index=True)
        return train, replaced


def make_plan(
    options: Options,
    data: Source | Sequence[Source] | None,
    dev: Source | None = None,
    gold: Source | None = None,
) -> Plan:
    if options.teacher and options.task == "emotion":
        logger.info("A teacher changes only empathy and distress, so none is fitted.")
        options = replace(options, teacher=None)
    recipes, start = options.recipes(), None
    if options.start_from is not None:
        start = find_model(options.start_from)
        recipes = dict.fromkeys(recipes, _adapting(start, options))
        options = replace(options, system=start.config["system"])
    details = list(dict.fromkeys(name for it in recipes.values() for name in it.writer_columns))
    loaded = load_training_data(
        [data] if isinstance(data, Source) else list(data or ()),
        options.tasks,
        dev=dev,
        gold=gold,
        text_column=options.text_column,
        label_column=options.label_column,
        writer_column=options.writer_column,
        scale=options.scale,
        details=details,
    )
    loaded, extra = _with_llm_labels(loaded, options, details)
    recipes, absent = _without_absent_branches(recipes, loaded.train, options.system)
    name = options.system + "".join(f"-no-{branch}" for branch in absent)
    name += "-with-traits" * bool(options.with_traits) + "-adapted" * (start is not None)
    if absent:
        logger.info(
            "Most of the data has no %s, so those branches are left out: this is %s.",
            ", no ".join(absent),
            name,
        )
    return Plan(options, loaded, extra, {t: _pinned(r) for t, r in recipes.items()}, name, start)


def _adapting(start: Model, options: Options) -> Recipe:
    recipe = start.heads[-1].recipe
    changed = options.encoder or options.max_tokens or options.long_text
    if changed or not all(isinstance(it, ClozeRecipe) for it in options.recipes().values()):
        raise InputError("--start-from keeps its model's system, and how that reads text.")
    if not isinstance(recipe, ClozeRecipe):
        raise InputError("--start-from takes a base, large or fast model.")
    start.check_weights()
    return replace(recipe, with_traits=bool(options.with_traits), teacher=None)


def _with_llm_labels(
    data: TrainingData, options: Options, details: Sequence[str]
) -> tuple[TrainingData, pd.DataFrame]:
    given = options.llm_labels or []
    files = [Path(given)] if isinstance(given, str | Path) else list(map(Path, given))
    extra = data.train[:0]
    if not files and options.extra is None:
        return data, extra
    if not data.scales or any(tuple(scale) != SCORE_SCALE for scale in data.scales.values()):
        raise InputError("An LLM's labels are for empathy or distress on the scale 1 to 7.")
    if options.extra is not None:
        extra = read_extra(
            Path(options.extra), files, options.text_column, options.writer_column, details
        )
        _require_llm_labels(extra, list(data.scales), "--extra")
    if options.alpha is not None:
        train = attach_llm_labels(data.train, files, skip_unmatched=options.extra is not None)
        _require_llm_labels(train, [f"llm_{task}" for task in data.scales], "--llm-labels")
        data = replace(data, train=train)
    return data, extra


def _require_llm_labels(corpus: pd.DataFrame, columns: list[str], option: str) -> None:
    if corpus[columns].isna().all(axis=None):
        raise InputError(f"{option} gives no training essay a label for {' or '.join(columns)}.")


def _without_absent_branches(
    recipes: dict[str, Recipe], train: pd.DataFrame, system: str
) -> tuple[dict[str, Recipe], list[str]]:
    def has(columns: Sequence[str]) -> bool:
        # A head trained on a small share of the essays would be worse than the text alone.
        return len(train.dropna(subset=columns)) >= len(train) / 2

    demographics = has(DEMOGRAPHICS)
    present = {
        "demographics": demographics,
        "traits": has(TRAITS + DEMOGRAPHICS * demographics),
        "emotion_task": bool((train["emotion"] != "").any()),
    }
    kept: dict[str, Recipe] = {}
    absent: dict[str, None] = {}
    for task, recipe in recipes.items():
        if isinstance(recipe, PvgRecipe):
            off = [name for name, there in present.items() if getattr(recipe, name) and not there]
            recipe = replace(recipe, **dict.fromkeys(off, False))  # type: ignore[arg-type]
            absent |= dict.fromkeys(name.replace("_task", "s") for name in off)
        elif lacking := [name for name in recipe.writer_columns if not has([name])]:
            raise InputError(f"{system} reads {', '.join(lacking)}, which the data does not have.")
        kept[task] = recipe
    return kept, list(absent)


def _pinned(recipe: Recipe) -> Recipe:
    checkpoint = find_checkpoint(recipe.reading.encoder, recipe.reading.revision)
    max_tokens = min(recipe.reading.max_tokens, checkpoint.max_tokens)
    reading = replace(
        recipe.reading, encoder=checkpoint.name, revision=checkpoint.revision, max_tokens=max_tokens
    )
    return replace(recipe, reading=reading)
