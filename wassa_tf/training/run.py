"""`wassa_tf.train`: split the essays, fit a system, measure it on held-out writers, and save it."""

import logging
from collections.abc import Sequence
from pathlib import Path

from wassa_tf.corpora import splits
from wassa_tf.corpora.companions import Source
from wassa_tf.corpora.locating import Data
from wassa_tf.errors import WassaError
from wassa_tf.files import draft_folder, publish_numbered, require_unused
from wassa_tf.models.catalogue import TRAINED, choose_models
from wassa_tf.runtime import start_tensorflow
from wassa_tf.scoring.predictor import Predictor
from wassa_tf.tasks import SHIPPED, Task
from wassa_tf.training.options import Options
from wassa_tf.training.plan import make_plan

logger = logging.getLogger(__name__)


def train(
    data: Data = None,
    task: str | Task | Sequence[str | Task] = "all",
    *,
    dev: Source | None = None,
    gold: Source | None = None,
    out: str | Path | None = None,
    system: str | None = None,
    seed: int = 0,
    precision: str | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
    writer_column: str | None = None,
    conversation_column: str | None = None,
    context_column: str | None = None,
    scale: tuple[float, float] | None = None,
    ratings: Source | Sequence[Source] | None = None,
    llm_labels: str | Path | Sequence[str | Path] | None = None,
    alpha: float | None = None,
    extra: str | Path | None = None,
    start_from: str | Path | None = None,
    teacher: str | None = None,
    with_traits: bool | None = None,
    behaviour: bool | None = None,
    encoder: str | Path | None = None,
    max_tokens: int | None = None,
    long_text: str | None = None,
    epochs: int | None = None,
    learning_rate: float | None = None,
    batch_size: int | None = None,
    train_layers: int | None = None,
    nrc: str | Path | None = None,
    select_features: bool | None = None,
    loss_weights: tuple[float, float, float] | None = None,
) -> Predictor:
    """Train a model, save it, and return it ready to predict. None keeps a system's own setting.

    Args:
        data: A file, folder, DataFrame or `Corpus`, or a list of them, one for each study. By
            default WASSA_DATA, else ./data, else the open corpus, which is downloaded.
        task: A column of labels, or a list of them. Its kind is read from the labels unless it
            ends in ":score", ":class" or ":labels". "all" is the default model's three tasks, or
            those of `start_from`. A `wassa_tf.tasks.Task` sets its own scale or classes.
        dev: A development set to measure on, in place of held-out writers of `data`.
        gold: Labels that follow `dev` row by row.
        out: A new folder for the model. By default, one under saved_models/trained/.
        system: What to train, as `wassa models` lists them. The default is "pvg".
        seed: The same seed repeats a run.
        precision: "float32" or "bfloat16". By default, the quicker on this machine.
        text_column: The column of essays, if it cannot be found unasked.
        label_column: The column of the only task's labels, if that is not the task's name.
        writer_column: The column of writers' ids, if it cannot be found unasked.
        conversation_column: For "replies": rows with the same id here are one conversation.
        context_column: For "replies": the column of the message that each row answers.
        scale: The lowest and highest possible label, for every score and every study.
        ratings: Filled sheets that `wassa sample` drew from `data`, whose labels they become.
        llm_labels: Files that `wassa label` wrote.
        alpha: Learn from the LLM's label where it is further than this from the writer's.
        extra: A file of essays to add, with the LLM's labels.
        start_from: A model of ours to adapt, such as "base", by its name or folder.
        teacher: For our systems: learn the scores that this one fits, such as "large".
        with_traits: For our systems: also read the writers' nine traits.
        behaviour: For our systems: False lets typing and people's identity move the scores, and
            leaves out the model-written texts. It is for tasks that are about those things.
        encoder: Another encoder, by its folder or its name on the hub.
        max_tokens: The length of the encoder's window.
        long_text: What is read of a longer text: "head", "tail", "middle", "sliding" or "parts".
        epochs: For the published systems: train for at most this many.
        learning_rate: For the published systems: the optimiser's highest rate.
        batch_size: For the published systems: the essays in each step.
        train_layers: For IUCL and LLMPathy: tune only this many top layers.
        nrc: For PVG: the folder of the official NRC files.
        select_features: For PVG: choose lexical features on the training set.
        loss_weights: For PVG: the weights of its task, and of its two side tasks.

    Example:
        >>> model = wassa_tf.train("survey.csv", ["gratitude", "mood"], system="base", out="mine")
        >>> model.predict(["I could not have done it without her."])["pred_gratitude"]
    """
    options = Options(**{name: it for name, it in locals().items() if hasattr(Options, name)})
    folder = None if out is None else Path(out).resolve()
    if folder is not None:
        require_unused(folder)
    plan = make_plan(options, data, dev, gold)

    # Made first, so that a folder that cannot be written costs no training time.
    with draft_folder(TRAINED if folder is None else folder.parent) as draft:
        start_tensorflow()
        from wassa_tf.training import fitting, measuring, saving

        plan = fitting.screened(plan)
        essays, held_out, unseen = splits.for_a_run(
            plan.data.train, plan.data.dev, plan.tasks, plan.needs_held_out, options.seed
        )
        # Known writers would reward learning them by heart, and make the intervals too narrow.
        guide = held_out[unseen] if unseen.sum() >= splits.FEWEST_ESSAYS else held_out
        logger.info("Training %s on %s essays.", plan.name, f"{len(essays):,}")
        heads = fitting.fit_heads(plan, essays, guide, options.seed)
        if len(held_out):
            metrics = measuring.on_held_out(plan, heads, held_out, unseen)
        else:
            metrics = measuring.in_folds(plan)
        saving.save(draft, plan, heads, essays, guide, metrics)
        stem = "all" if list(plan.data.tasks) == list(SHIPPED) else "-".join(plan.data.tasks)[:80]
        saved = publish_numbered(draft, f"{stem}-") if folder is None else _publish(draft, folder)
    fitting.clean_up(plan)
    logger.info("Saved %s in %s", plan.name, saved)
    return Predictor(choose_models(saved), precision)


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
