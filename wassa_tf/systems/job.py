"""What a system is given to fit one head."""

import random
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tensorflow as tf

from wassa_tf.encoder.cache import CachedEncoders
from wassa_tf.encoder.configs import PreprocessorConfig
from wassa_tf.encoder.windows import Windows
from wassa_tf.schema import CONTEXT_COLUMNS, WRITER_COLUMNS
from wassa_tf.systems.head import Head
from wassa_tf.systems.preprocessor import Encoded, preprocessor_for
from wassa_tf.systems.recipe import Recipe
from wassa_tf.tasks import Score, Task


@dataclass
class Job:
    """`train` and `dev` are corpus frames of screened essays, with all that the head reads."""

    tasks: tuple[Task, ...]
    train: pd.DataFrame
    dev: pd.DataFrame  # empty, unless the recipe needs held-out essays
    seed: int
    encoders: CachedEncoders
    start: Head | None = None  # the head to adapt
    nrc: Path | None = None  # the folder of the official NRC files
    teacher: Recipe | None = None  # the system whose fitted scores stand in for the labels
    # Further texts that must score the same as the others of their `set`. The other columns are
    # `essay`, the `kind` of change that each has, and its `weight`.
    alike: pd.DataFrame | None = None
    # Parts that an earlier head of the same run has fitted, and that this one may copy.
    fitted: dict[Hashable, Any] = field(default_factory=dict)

    @property
    def has_score(self) -> np.ndarray:
        """Which training essays teach a score, and not only classes."""
        scores = [task.taught for task in self.tasks if isinstance(task, Score)]
        return self.train[scores].notna().any(axis=1).to_numpy()

    def read(self, corpus: pd.DataFrame, head: Head) -> Encoded:
        """The features of `corpus` in `head`'s first pool, from the cache where it has them."""
        preprocessor, (essays, writer) = (
            preprocessor_for(head.spec.recipe.reading),
            graph_inputs(corpus),
        )
        if head.spec.recipe.reads_context and CONTEXT_COLUMNS[0] in corpus:
            context = context_of(corpus)
            return preprocessor.read_with_context(
                essays, writer, context, self.encoders, [head.pool]
            )
        return preprocessor.read(essays, writer, self.encoders, [head.pool])

    @contextmanager
    def seeded(self) -> Iterator[None]:
        """Keras draws a new layer's seed from `random`. The user's own sequence is put back."""
        state = random.getstate()
        random.seed(self.seed)
        try:
            yield
        finally:
            random.setstate(state)


def graph_inputs(corpus: pd.DataFrame) -> tuple[tf.Tensor, tf.Tensor]:
    """The essays of `corpus`, and its writers' details, with NaN for any that it lacks."""
    writer = corpus.reindex(columns=WRITER_COLUMNS).to_numpy(np.float32)
    return tf.constant(corpus["essay"].tolist(), tf.string), tf.constant(writer)


def windows_of(corpus: pd.DataFrame, reading: PreprocessorConfig) -> Windows:
    """The token ids in which `reading` lays out the essays of `corpus`."""
    return preprocessor_for(reading).windows(*graph_inputs(corpus), context_of(corpus)[:, 0])[1]


def context_of(corpus: pd.DataFrame) -> tf.Tensor:
    """The messages before each essay of `corpus`, with "" for any that it lacks."""
    turns = corpus.reindex(columns=CONTEXT_COLUMNS).astype(object).fillna("")
    return tf.constant(turns.to_numpy(object), tf.string)
