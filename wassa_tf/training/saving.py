"""One training run from a plan to a filled model folder: split, fit, measure, write."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wassa_tf.errors import InputError
from wassa_tf.evaluation.assessment import assess, compare
from wassa_tf.corpora.leaks import essay_hashes, overlap, profile_hashes, writer_groups
from wassa_tf.evaluation.metrics import Figures
from wassa_tf.corpora.splits import hold_out_writers
from wassa_tf.files import shipped_file
from wassa_tf.models.card import write_card
from wassa_tf.models.folder import write_model
from wassa_tf.schema import WRITER_COLUMNS
from wassa_tf.systems.head import Head
from wassa_tf.systems.scorer import restore_head
from wassa_tf.training.fitting import Fitter
from wassa_tf.training.job import FEWEST_ESSAYS, FEWEST_HELD_OUT, Fitted
from wassa_tf.training.preparing import Plan

logger = logging.getLogger(__name__)

_FOLDS = 5


def train_into(folder: Path, fitter: Fitter) -> None:
    plan, options = fitter.plan, fitter.plan.options
    train, dev, measured_on = _split(plan)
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
    if len(dev):
        metrics = _on_held_out(fitter, [it.head for it in fitted], dev, shared.unseen)
        essays = f"{len(dev):,} essays"
        if 0 < shared.unseen.sum() < len(dev):
            essays = f"its {shared.unseen.sum():,} essays by unseen writers"
        measured_on += f" ({essays}{', which also picked the epoch' * picked_epoch})"
        measured_on += ", all by training writers" * (not shared.unseen.any())
    else:
        metrics = _in_folds(fitter)
    metrics |= {"measured_on": measured_on, **_of_training(fitted)}

    about: dict[str, Any] = {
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
    if plan.start is not None:  # what it learnt before counts as seen too
        about["data"] |= {
            "started_from": plan.start.folder.name,
            "start_terms": plan.start.config["data"]["terms"],
        }
        before = plan.start.arrays("essays")
        hashes = {kind: np.union1d(hashes[kind], before[kind]) for kind in hashes}
    heads = [(it.head.spec, it.head.arrays()) for it in fitted]
    write_card(write_model(folder, about, heads, hashes, metrics))


def _split(plan: Plan) -> tuple[pd.DataFrame, pd.DataFrame, str]:
    """The essays to train on, those to measure on, and what to call the latter."""
    train, dev, name = plan.data.train, plan.data.dev, "the development set"
    if dev is None and not plan.picks_an_epoch:
        # A cloze head's fit is quick enough to cross-validate, so no essay is lost to measuring.
        return train, train[:0], f"{_FOLDS} folds by writer ({len(train):,} essays)"
    if dev is None:
        kept, held = hold_out_writers(train, seed=plan.options.seed)
        train, dev, name = train.iloc[kept], train.iloc[held], "held-out writers"
        logger.info(
            "No development set: a tenth of the writers (%d essays) are set aside.", len(dev)
        )
    if len(dev) < FEWEST_HELD_OUT:
        raise InputError(f"Only {len(dev)} held-out essays can be scored. Give --dev more of them.")
    return train, dev, name


def _on_held_out(
    fitter: Fitter, heads: Sequence[Head], dev: pd.DataFrame, unseen: np.ndarray
) -> Figures:
    predictions = fitter.predict(heads, dev)
    metrics = assess(dev, predictions, unseen) | _against_start(fitter, dev, predictions)
    read = {head.spec.recipe.writer_columns for head in heads} - {()}
    if any(len(dev.dropna(subset=columns)) for columns in read):
        text_only = fitter.predict(heads, dev.assign(**dict.fromkeys(WRITER_COLUMNS, np.nan)))
        metrics["text_only"] = assess(dev, text_only, unseen) | {"audit": {}}
    elif read:
        metrics["text_only"] = None  # so the main figures are the text-only head's
    return metrics


def _in_folds(fitter: Fitter) -> Figures:
    corpus, predictions = (
        fitter.plan.data.train,
        fitter.out_of_fold(_FOLDS, fitter.plan.options.seed),
    )
    return assess(corpus, predictions) | _against_start(fitter, corpus, predictions)


def _against_start(fitter: Fitter, corpus: pd.DataFrame, adapted: pd.DataFrame) -> Figures:
    """Whether adapting helped: a paired comparison with the model as it was."""
    start, data = fitter.plan.start, fitter.plan.data
    if start is None:
        return {}
    spec = replace(start.heads[-1], scales=start.heads[-1].scales | data.scales)
    head = restore_head(spec, start.arrays(str(len(start.heads) - 1)), fitter.encoders.precision)
    if not set(spec.tasks) & set(fitter.plan.recipes):
        return {}
    if np.isin(essay_hashes(corpus["essay"]), start.arrays("essays")["trained_on"]).any():
        logger.warning(
            "%s was trained on some of these essays: both sides' figures are too high.",
            start.folder.name,
        )
    comparison = compare(corpus, adapted, fitter.predict([head], corpus))
    return {
        "comparison": comparison,
        "evaluated": "adapted",
        "against": f"{start.folder.name} as it was",
    }


def _of_training(fitted: Sequence[Fitted]) -> Figures:
    return {
        "trainable_weights": [
            sum(int(np.prod(weight.shape)) for weight in it.head.trainable_weights) for it in fitted
        ],
        "training_essays": [it.essays for it in fitted],
        "history": {
            task: {name: np.round(it.history[name], 4).tolist() for name in ("loss", "val_loss")}
            for it in reversed(fitted)  # each task keeps its preferred head's
            for task in it.head.spec.tasks
            if it.history
        },
    }


def _holds_example_data(train: pd.DataFrame) -> bool:
    examples = pd.read_csv(shipped_file("examples/train.csv"))["essay"]
    return bool(np.isin(essay_hashes(train["essay"]), essay_hashes(examples)).any())
