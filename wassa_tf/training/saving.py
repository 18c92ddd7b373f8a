"""Writing trained heads as a model folder, with where they came from."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd

from wassa_tf.corpora.leaks import essay_hashes, knows_writers, people, seen_hashes
from wassa_tf.corpora.releases import each_of
from wassa_tf.corpora.splits import measurable
from wassa_tf.files import shipped_file
from wassa_tf.models.folder import write_model
from wassa_tf.systems.head import Head
from wassa_tf.tasks import Metrics
from wassa_tf.training.card import write_card
from wassa_tf.training.fitting import encoders_for
from wassa_tf.training.plan import Plan


def save(
    folder: Path,
    plan: Plan,
    heads: Sequence[Head],
    train: pd.DataFrame,
    dev: pd.DataFrame,
    metrics: Metrics,
) -> None:
    """Fill `folder`. The `heads` learnt from `train`, and `dev` may have picked their epochs."""
    examples = essay_hashes(pd.read_csv(shipped_file("examples/train.csv"))["essay"])
    calibrating = dev if plan.needs_held_out else train[measurable(train, plan.tasks)]
    all_known = "thread" not in train and all(
        knows_writers(study) for _, study in train.groupby("study")
    )
    data = {
        "files": plan.data.sources,
        "terms": plan.data.terms,
        "published": plan.data.published,
        "essays": len(train),
        "writers": len(set(people(train))) if all_known else None,
        "example": bool(np.isin(essay_hashes(train["essay"]), examples).any()),
        "calibrated_on": calibrating["study"].unique().tolist(),
        "alpha": plan.options.alpha,
        "labels_replaced": {
            task.name: int((train[task.taught] - train[task.true]).abs().gt(0).sum())
            for task in plan.tasks
            if f"llm_{task.name}" in train and train[f"llm_{task.name}"].notna().any()
        },
        "model_labels": plan.data.model_labels,
        "ratings": dict(plan.ratings),
        "extra_essays": int(train["extra"].sum()) if "extra" in train else 0,
    }
    hashes = seen_hashes(train, dev if any(head.record.picked_epoch for head in heads) else dev[:0])
    if sources := plan.lenders if plan.start is None else [plan.start]:
        terms = (m.config["data"].get(key, "") for m in sources for key in ("terms", "start_terms"))
        data["started_from"] = " and ".join(model.folder.name for model in sources)
        data["start_terms"] = ". ".join(each_of(*terms))
    if plan.start is not None:  # what it learnt before counts as seen too
        data["published"] = plan.data.published and plan.start.config["data"]["published"]
        hashes = {
            kind: np.union1d(known, hashes[kind])
            for kind, known in plan.start.arrays("essays").items()
        }
    about = {
        "name": plan.name,
        "custom": True,  # the recipes clear this for the models that we ship
        "system": plan.system,
        "seed": plan.options.seed,
        "precision": encoders_for(plan).precision,
        "created": datetime.now(UTC).isoformat(timespec="microseconds"),
        "data": data,
    }
    metrics = metrics | {
        "trainable_weights": [
            sum(int(np.prod(weight.shape)) for weight in head.trainable_weights) for head in heads
        ],
        "training_essays": [head.record.essays for head in heads],
        "history": {
            task.name: {
                loss: np.round(head.record.history[loss], 4).tolist()
                for loss in ("loss", "val_loss")
            }
            for head in reversed(heads)  # each task keeps its preferred head's
            for task in head.spec.tasks
            if head.record.history
        },
    }
    write_card(
        write_model(folder, about, [(head.spec, head.arrays()) for head in heads], hashes, metrics)
    )
