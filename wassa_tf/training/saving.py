"""One training run from a plan to a filled model folder: split, fit, measure, write."""

import logging
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wassa_tf.errors import InputError
from wassa_tf.evaluation.assessment import assess
from wassa_tf.evaluation.leaks import essay_hashes, overlap, profile_hashes, writer_groups
from wassa_tf.evaluation.splits import hold_out_writers
from wassa_tf.files import shipped_file
from wassa_tf.models.card import write_card
from wassa_tf.models.folder import write_model
from wassa_tf.schema import WRITER_COLUMNS
from wassa_tf.training.fitting import Fitter
from wassa_tf.training.job import FEWEST_ESSAYS, FEWEST_HELD_OUT, Fitted

logger = logging.getLogger(__name__)


def train_into(folder: Path, fitter: Fitter) -> None:
    plan, options = fitter.plan, fitter.plan.options
    train, dev, measured_on = plan.data.train, plan.data.dev, "the development set"
    if dev is None:
        kept, held = hold_out_writers(train, seed=options.seed)
        train, dev, measured_on = train.iloc[kept], train.iloc[held], "held-out writers"
        logger.info(
            "No development set: %d essays, a tenth of the writers', are set aside.", len(dev)
        )
    if len(dev) < FEWEST_HELD_OUT:
        raise InputError(f"Only {len(dev)} held-out essays can be scored. Give --dev more of them.")
    if shared := overlap(train, dev):
        logger.warning("%s", shared.describe())
    train, replaced = plan.for_fitting(train, dev)
    for task, count in replaced.items():
        logger.info("The LLM's %s label replaces %d of the training labels.", task, count)

    logger.info("Training %s on %s essays.", plan.name, f"{len(train):,}")
    # Known writers would reward learning them by heart, and make the intervals too narrow.
    guide = dev[shared.unseen] if shared.unseen.sum() >= FEWEST_ESSAYS else dev
    fitted = fitter.fit(train, guide, options.seed)
    picked_epoch = any(it.picked_epoch for it in fitted)
    measured_on += f" ({len(dev):,} essays{', which also picked the epoch' * picked_epoch})"
    if not shared.unseen.any():
        measured_on += ", all by training writers"
    metrics = _measure(fitter, fitted, dev, shared.unseen) | {"measured_on": measured_on}

    about = {
        "name": plan.name,
        "system": options.system,
        "seed": options.seed,
        "precision": fitter.encoders.precision,
        "created": datetime.now(UTC).isoformat(timespec="microseconds"),
        "data": {
            "files": plan.data.sources,
            "terms": plan.data.terms,
            "essays": len(train),
            "writers": len(set(writer_groups(train))),
            "example": _holds_example_data(train),
            "label_column": options.label_column,
            "alpha": options.alpha,
            "labels_replaced": replaced,
            "extra_essays": int(train["extra"].sum()),
        },
    }
    hashes = {
        "trained_on": np.unique(essay_hashes(train["essay"])),
        "picked_epoch": np.unique(essay_hashes(guide["essay"] if picked_epoch else [])),
        "profiles": np.unique(profile_hashes(train)),
    }
    heads = [(it.head.spec, it.head.arrays()) for it in fitted]
    write_card(write_model(folder, about, heads, hashes, metrics))


def _measure(
    fitter: Fitter, fitted: Sequence[Fitted], dev: pd.DataFrame, unseen: np.ndarray
) -> dict[str, Any]:
    metrics = assess(dev, fitter.predict(fitted, dev), unseen)
    read = {it.head.spec.recipe.writer_columns for it in fitted} - {()}
    if any(len(dev.dropna(subset=columns)) for columns in read):
        text_only = fitter.predict(fitted, dev.assign(**dict.fromkeys(WRITER_COLUMNS, np.nan)))
        metrics["text_only"] = assess(dev, text_only, unseen) | {"audit": {}}
    metrics["trainable_weights"] = [
        sum(int(np.prod(weight.shape)) for weight in it.head.trainable_weights) for it in fitted
    ]
    metrics["training_essays"] = [it.essays for it in fitted]
    metrics["history"] = {
        task: {name: np.round(it.history[name], 4).tolist() for name in ("loss", "val_loss")}
        for it in reversed(fitted)  # each task keeps its preferred head's
        for task in it.head.spec.tasks
        if it.history
    }
    return metrics


def _holds_example_data(train: pd.DataFrame) -> bool:
    examples = pd.read_csv(shipped_file("examples/train.csv"))["essay"]
    return bool(np.isin(essay_hashes(train["essay"]), essay_hashes(examples)).any())
