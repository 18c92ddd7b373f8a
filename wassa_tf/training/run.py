"""`wassa_tf.train`: fit a system, measure it on held-out writers, and save it."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from wassa_tf.errors import WassaError
from wassa_tf.files import draft_folder, publish_numbered, require_unused
from wassa_tf.models.catalogue import TRAINED, choose_models
from wassa_tf.runtime import start_tensorflow
from wassa_tf.scoring.predictor import Predictor
from wassa_tf.corpora.companions import Source
from wassa_tf.training.options import Options
from wassa_tf.training.preparing import make_plan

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
    # Made first, so that a folder that cannot be written costs no training time.
    with draft_folder(TRAINED if folder is None else folder.parent) as draft:
        start_tensorflow()
        from wassa_tf.training.fitting import Fitter
        from wassa_tf.training.saving import train_into

        fitter = Fitter(plan)
        train_into(draft, fitter)
        saved = publish_numbered(draft, f"{task}-") if folder is None else _publish(draft, folder)
    fitter.clean_up()
    logger.info("Saved %s in %s", plan.name, saved)
    return Predictor(choose_models(saved), options.precision)


def _publish(draft: Path, folder: Path) -> Path:
    try:
        return draft.rename(folder)  # which cannot replace a folder that holds anything
    except OSError as error:
        kept = publish_numbered(draft, f"{folder.name}-")
        raise WassaError(
            f"{folder} could not be used ({error.strerror}), so the model is in {kept}."
        ) from error
