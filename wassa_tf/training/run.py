"""`wassa_tf.train`: split the essays, fit a system, measure it on held-out writers, and save it."""

import functools
import inspect
import logging
import textwrap
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path

from wassa_tf.corpora import splits
from wassa_tf.errors import WassaError
from wassa_tf.files import draft_folder, publish_numbered, require_unused
from wassa_tf.models.catalogue import TRAINED, choose_models
from wassa_tf.runtime import start_tensorflow
from wassa_tf.scoring.predictor import Predictor
from wassa_tf.tasks import SHIPPED
from wassa_tf.training.options import TrainArguments
from wassa_tf.training.plan import Plan, make_plan

logger = logging.getLogger(__name__)


def _called_with[**Parameters](
    arguments: Callable[Parameters, TrainArguments],
) -> Callable[[Callable[[TrainArguments], Predictor]], Callable[Parameters, Predictor]]:
    """Give a function the signature of the dataclass that it takes, and document each field."""

    def decorate(run: Callable[[TrainArguments], Predictor]) -> Callable[Parameters, Predictor]:
        @functools.wraps(run)
        def public(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Predictor:
            return run(arguments(*args, **kwargs))

        helps = (f"{field.name}: {field.metadata['help']}" for field in fields(TrainArguments))
        wrapper = textwrap.TextWrapper(100, initial_indent=" " * 8, subsequent_indent=" " * 12)
        lines = map(wrapper.fill, helps)
        public.__doc__ = (run.__doc__ or "").replace("Args:", "\n".join(["Args:", *lines]))
        signature = inspect.signature(arguments).replace(return_annotation=Predictor)
        public.__signature__ = signature  # type: ignore[attr-defined]
        return public

    return decorate


@_called_with(TrainArguments)
def train(options: TrainArguments) -> Predictor:
    """Train a model, save it, and return it ready to predict. None keeps a system's own setting.

    Args:

    Example:
        >>> model = wassa_tf.train("survey.csv", ["gratitude", "mood"], system="base", out="mine")
        >>> model.predict(["I could not have done it without her."])["pred_gratitude"]
    """
    folder = None if options.out is None else Path(options.out).resolve()
    if folder is not None:
        require_unused(folder)
    plan = make_plan(options, options.data, options.dev, options.gold)
    return Predictor(choose_models(run(plan, folder)), options.precision)


def run(plan: Plan, folder: Path | None) -> Path:
    """Carry out `plan`, and say where the model is: in `folder`, or else in a numbered one."""
    # Made first, so that a folder that cannot be written costs no training time.
    with draft_folder(TRAINED if folder is None else folder.parent) as draft:
        start_tensorflow()
        from wassa_tf.training import fitting, measuring, saving

        plan = fitting.screened(plan)
        essays, held_out, unseen = splits.for_a_run(
            plan.data.train, plan.data.dev, plan.tasks, plan.needs_held_out, plan.options.seed
        )
        # Known writers would reward learning them by heart, and make the intervals too narrow.
        validation = held_out[unseen] if unseen.sum() >= splits.FEWEST_ESSAYS else held_out
        logger.info("Training %s on %s essays.", plan.name, f"{len(essays):,}")
        heads = fitting.fit_heads(plan, essays, validation, plan.options.seed)
        if len(held_out):
            metrics = measuring.on_held_out(plan, heads, held_out, unseen)
        else:
            metrics = measuring.in_folds(plan)
        saving.save(draft, plan, heads, essays, validation, metrics)
        stem = "all" if list(plan.data.tasks) == list(SHIPPED) else "-".join(plan.data.tasks)[:80]
        saved = publish_numbered(draft, f"{stem}-") if folder is None else _publish(draft, folder)
    fitting.clean_up(head.record for head in heads)
    logger.info("Saved %s in %s", plan.name, saved)
    return saved


def _publish(draft: Path, folder: Path) -> Path:
    try:
        if folder.is_dir():
            folder.rmdir()  # which fails if it holds anything
        return draft.rename(folder)
    except OSError as error:
        kept = publish_numbered(draft, f"{folder.name}-")
        raise WassaError(
            f"{folder} could not be used ({error.strerror}), so the model is in {kept}."
        ) from error
