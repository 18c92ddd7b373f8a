"""One head's training data, in the forms that the fitting loops need."""

import logging
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import tensorflow as tf

from wassa_tf.encoder.cache import CachedEncoders
from wassa_tf.encoder.pooling import FrozenPool
from wassa_tf.errors import InputError
from wassa_tf.corpora.splits import hold_out_writers
from wassa_tf.schema import SCORE_SCALE, SCORE_TASKS, WRITER_COLUMNS
from wassa_tf.systems.head import Head
from wassa_tf.systems.reader import Read, reader_for
from wassa_tf.systems.recipes import ClozeRecipe, PvgRecipe, Recipe
from wassa_tf.systems.spec import HeadSpec
from wassa_tf.text.lexicons import Lexicon

logger = logging.getLogger(__name__)

FEWEST_ESSAYS = 10
FEWEST_HELD_OUT = 2


class Fitted(NamedTuple):
    head: Head
    history: dict[str, list[float]]
    essays: int
    picked_epoch: bool  # whether the held-out essays chose when to stop


@dataclass(frozen=True)
class Job:
    """`train` and `dev` are corpus frames of screened essays. `dev` may be empty."""

    train: pd.DataFrame
    dev: pd.DataFrame
    scales: dict[str, tuple[float, float]]
    emotions: tuple[str, ...]
    seed: int
    encoders: CachedEncoders
    official_nrc: Lexicon | None = None
    # The weights of a cloze head to adapt.
    start: dict[str, np.ndarray] = field(default_factory=dict)
    # Fine-tuning's resume files, to be removed once the result is safe.
    leftovers: list[Path] = field(default_factory=list)

    def spec(self, tasks: tuple[str, ...], recipe: Recipe) -> HeadSpec:
        scales = {task: tuple(self.scales[task]) for task in tasks if task != "emotion"}
        return HeadSpec(tasks, recipe, scales, self.emotions)

    def targets(self, corpus: pd.DataFrame, task: str) -> np.ndarray:
        """Scores mapped to 1 to 7, or the emotions' indices. NaN where there is no label."""
        if task == "emotion":
            indices = {label: index for index, label in enumerate(self.emotions)}
            return corpus[task].map(indices).to_numpy(np.float32, na_value=np.nan)
        return np.interp(corpus[task], self.scales[task], SCORE_SCALE).astype(np.float32)

    def labelled(self, train: pd.DataFrame, task: str) -> np.ndarray:
        rows = ~np.isnan(self.targets(train, task))
        if rows.sum() < FEWEST_ESSAYS:
            raise InputError(
                f"Only {rows.sum()} training essays can be scored and have a label for {task}. "
                f"Training needs at least {FEWEST_ESSAYS}."
            )
        return rows

    def usable(self, task: str, columns: tuple[str, ...] = ()) -> "Job":
        """Only the rows with this label and these details, and always some that are held out."""
        train, dev = (rows.dropna(subset=list(columns)) for rows in (self.train, self.dev))
        train, dev = train[self.labelled(train, task)], dev[~np.isnan(self.targets(dev, task))]
        if len(dev) < FEWEST_HELD_OUT:
            logger.info(
                "The held-out essays lack what a %s head needs, so it sets aside its own.", task
            )
            kept, held = hold_out_writers(train, seed=self.seed)
            train, dev = train.iloc[kept], train.iloc[held]
            dev = dev.assign(**{name: dev[f"own_{name}"] for name in SCORE_TASKS}).dropna(
                subset=task
            )
            if len(dev) < FEWEST_HELD_OUT:
                raise InputError(f"Too few held-out essays have {', '.join((task, *columns))}.")
        if columns and len(train) < len(self.train):
            logger.info(
                "%d of the essays have every detail of the writer, for the full %s head.",
                len(train),
                task,
            )
        return replace(self, train=train, dev=dev)

    def read(self, corpus: pd.DataFrame, recipe: PvgRecipe | ClozeRecipe) -> Read:
        reader = reader_for(recipe.reading)
        pool = FrozenPool.of(recipe.pooling, recipe.reading, reader.checkpoint)
        return reader.read(*graph_inputs(corpus), self.encoders, [pool])


def graph_inputs(corpus: pd.DataFrame) -> tuple[tf.Tensor, tf.Tensor]:
    writer = corpus[list(WRITER_COLUMNS)].to_numpy(np.float32)
    return tf.constant(corpus["essay"].tolist(), tf.string), tf.constant(writer)
