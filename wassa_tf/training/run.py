"""`wassa_tf.train`: fit a system, measure it on held-out writers, and save it."""

import logging
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from wassa_tf.evaluation.assessment import assess
from wassa_tf.evaluation.leaks import essay_hashes, overlap, writer_groups
from wassa_tf.evaluation.splits import hold_out_writers
from wassa_tf.files import draft_folder, publish, publish_numbered, require_unused, shipped_file
from wassa_tf.models.card import write_card
from wassa_tf.models.catalogue import TRAINED, choose_models
from wassa_tf.models.folder import write_model
from wassa_tf.runtime import start_tensorflow
from wassa_tf.schema import WRITER_COLUMNS
from wassa_tf.scoring.predictor import Predictor
from wassa_tf.tables.companions import Source
from wassa_tf.training.options import Options
from wassa_tf.training.preparing import make_plan

if TYPE_CHECKING:
    from wassa_tf.training.fitting import Fitter
    from wassa_tf.training.job import Fitted

logger = logging.getLogger(__name__)


def train(
    data: Source | Sequence[Source] | None = None,
    task: str = "all",
    *,
    dev: Source | None = None,
    gold: Source | None = None,
    out: str | Path | None = None,
    **settings: Any,
) -> Predictor:
    """Train a model, save it in `out` or under saved_models/trained/, and return it.

    `data` is files, folders or DataFrames. `settings` are `train.py`'s options, such as
    `system`, `seed` and `train_layers`: see `wassa_tf.training.options.Options`.
    """
    options = Options(task=task, **settings)
    folder = None if out is None else Path(out).resolve()
    if folder is not None:
        require_unused(folder)
    plan = make_plan(options, data, dev, gold)
    start_tensorflow()
    from wassa_tf.training.fitting import Fitter

    # Made first, so that a folder that cannot be written costs no training time.
    with draft_folder(TRAINED if folder is None else folder.parent) as draft:
        _train_into(draft, Fitter(plan))
        saved = publish_numbered(draft, f"{task}-") if folder is None else publish(draft, folder)
    logger.info("Saved %s in %s", plan.name, out or saved)
    return Predictor(choose_models(saved), options.precision)


def _train_into(folder: Path, fitter: "Fitter") -> None:
    plan, options = fitter.plan, fitter.plan.options
    train, dev, measured_on = plan.data.train, plan.data.dev, "the development set"
    if dev is None:
        kept, held = hold_out_writers(train, seed=options.seed)
        train, dev, measured_on = train.iloc[kept], train.iloc[held], "held-out writers"
        logger.info(
            "No development set: %d essays, a tenth of the writers', are set aside.", len(dev)
        )
    if shared := overlap(train, dev):
        logger.warning("%s", shared.describe())
    train, replaced = plan.for_fitting(train, dev)
    for task, count in replaced.items():
        logger.info("The LLM's %s label replaces %d of the training labels.", task, count)

    logger.info("Training %s on %s essays.", plan.name, f"{len(train):,}")
    fitted = fitter.fit(train, dev, options.seed)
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
            "alpha": options.alpha,
            "labels_replaced": replaced,
            "extra_essays": int(train["extra"].count()) if "extra" in train else 0,
        },
    }
    hashes = {
        "trained_on": np.unique(essay_hashes(train["essay"])),
        "picked_epoch": np.unique(essay_hashes(dev["essay"] if picked_epoch else [])),
    }
    heads = [(it.head.spec, it.head.arrays()) for it in fitted]
    write_card(write_model(folder, about, heads, hashes, metrics))


def _measure(
    fitter: "Fitter", fitted: Sequence["Fitted"], dev: pd.DataFrame, unseen: np.ndarray
) -> dict[str, Any]:
    metrics = assess(dev, fitter.predict(fitted, dev), unseen)
    if any(it.head.spec.recipe.writer_columns for it in fitted):
        text_only = fitter.predict(fitted, dev.assign(**dict.fromkeys(WRITER_COLUMNS, np.nan)))
        metrics["text_only"] = assess(dev, text_only, unseen) | {"audit": {}}
    metrics["trainable_weights"] = [
        sum(int(np.prod(weight.shape)) for weight in it.head.trainable_weights) for it in fitted
    ]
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
