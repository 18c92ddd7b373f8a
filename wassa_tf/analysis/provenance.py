"""What is known of the model behind some scores."""

from collections.abc import Sequence

import numpy as np

from wassa_tf.analysis.references import corpora_cited
from wassa_tf.corpora.leaks import essay_hashes, is_distinctive
from wassa_tf.errors import InputError
from wassa_tf.models.catalogue import headline, shipped_folders, trained_models
from wassa_tf.models.folder import Model, read_model
from wassa_tf.scoring.columns import identities_in
from wassa_tf.scoring.predictor import Predictor
from wassa_tf.tasks import Figures


def predictor_named(identity: str | None) -> Predictor | None:
    """The model that a `pred_model` cell names, if those very weights are on this computer."""
    if identity is None:
        return None
    try:
        models = [*map(read_model, shipped_folders().values()), *trained_models()]
    except InputError:  # a damaged folder is no reason to refuse scores that are already made
        return None
    wanted = set(identities_in(identity))
    found = [model for model in models if model.identity in wanted]
    if {model.identity for model in found} != wanted:
        return None
    # As when they were chosen, a trained model takes its tasks from a shipped one.
    return Predictor({task: model for model in found for task in model.tasks})


def count_trained_on(model: Model, essays: Sequence[str]) -> int:
    """How many of `essays` it learnt from, leaving out short ones that anyone might write."""
    if not essays:
        return 0
    seen = np.isin(essay_hashes(essays), model.arrays("essays")["trained_on"])
    return int((seen & is_distinctive(essays)).sum())


def describe(predictor: Predictor) -> list[Figures]:
    """What a methods section says of each model that `predictor` runs."""
    return [
        {
            "model": model.identity,
            "encoders": sorted({head.recipe.reading.encoder for head in model.heads}),
            "training_essays": model.config["data"]["essays"],
            "corpora": corpora_cited(model.config["data"]["terms"]),
            "start_corpora": corpora_cited(model.config["data"].get("start_terms", "")),
            "reads_context": any(head.recipe.reads_context for head in model.heads),
            "accuracy": {
                task: headline(model, task)
                for task, own in predictor.models.items()
                if own is model
            },
        }
        for model in dict.fromkeys(predictor.models.values())
    ]
