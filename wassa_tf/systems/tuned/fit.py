"""Fine-tuning, of the whole encoder or of its top layers on cached states."""

import hashlib
import logging
import time
from datetime import timedelta

import numpy as np
import tensorflow as tf

from wassa_tf.encoder.cache import Rows, rows_of
from wassa_tf.progress import progress
from wassa_tf.systems.job import Job, graph_inputs
from wassa_tf.systems.preprocessor import preprocessor_for
from wassa_tf.systems.spec import HeadSpec
from wassa_tf.systems.tuned.head import TunedHead
from wassa_tf.systems.tuned.optimizer import FusedAdamW
from wassa_tf.systems.tuned.recipe import TuningRecipe
from wassa_tf.systems.tuned.resuming import History, resumable
from wassa_tf.systems.tuned.steps import Stepper, all_gpus
from wassa_tf.tasks import Score

logger = logging.getLogger(__name__)

_STEPS_TIMED = 4


def start_tuning(recipe: TuningRecipe, job: Job, steps: int) -> Stepper:
    (task,), strategy = job.tasks, all_gpus()
    with strategy.scope(), job.seeded():
        policy = "mixed_bfloat16" if job.encoders.precision == "bfloat16" else "float32"
        head = TunedHead(HeadSpec(job.tasks, recipe), policy)
        if isinstance(task, Score):  # or the first epoch goes on learning the mean
            head.linear.bias.assign(task.targets(job.train[task.taught]).mean(axis=0))
        optimizer = FusedAdamW(recipe, head.trainable_weights, steps)
    return Stepper(head, optimizer, strategy, job.encoders)


def fit_tuned(recipe: TuningRecipe, job: Job) -> TunedHead:
    (task,) = job.tasks
    preprocessor = preprocessor_for(recipe.reading)
    _, windows = preprocessor.windows(*graph_inputs(job.train))
    # Each window of a long essay is an example with the essay's label.
    rows, targets = (
        rows_of(windows),
        task.targets(job.train[task.taught])[windows.segment_ids.numpy()],
    )
    dev_targets = task.targets(job.dev[task.true])
    steps = -(-len(rows) // recipe.batch_size)
    stepper = start_tuning(recipe, job, steps * recipe.epochs)
    head = stepper.head
    job.encoders.fill(head.checkpoint, [head.pool], rows)

    def predict_dev() -> tf.Tensor:
        return head.linear(job.read(job.dev, head).features[0])

    run = _run_hash(job, recipe, rows, targets, dev_targets)
    with resumable(run, [*head.variables, *stepper.optimizer.variables]) as last_epoch:
        head.record.resume_folder = last_epoch.path.parent
        history = last_epoch.restore() or {"loss": [], "val_loss": [], "val_figure": []}
        first = len(history["loss"])
        if first:
            logger.info("Carrying on after epoch %d.", first)
        predicted = None
        while not _finished(history, recipe):
            epoch = len(history["loss"])
            order = np.random.default_rng([job.seed, epoch]).permutation(len(rows))
            batches = np.split(order, range(recipe.batch_size, len(rows), recipe.batch_size))
            to_come = steps * (recipe.epochs - epoch) if epoch == first else None
            history["loss"].append(_train_epoch(stepper, rows, targets, batches, epoch, to_come))
            predicted = predict_dev()
            _record(history, job, predicted, dev_targets)
            last_epoch.save(history, len(head.variables) if _finished(history, recipe) else None)
        predicted = predict_dev() if predicted is None else predicted
        head.calibrate(task, predicted.numpy(), dev_targets)
    head.record.history = history
    head.record.picked_epoch = len(history["loss"]) < recipe.epochs
    return head


def _train_epoch(
    stepper: Stepper,
    rows: Rows,
    targets: np.ndarray,
    batches: list[np.ndarray],
    epoch: int,
    steps_to_come: int | None,
) -> float:
    losses, times = [], []
    with progress(f"Epoch {epoch + 1}", len(batches)) as advance:
        for batch in batches:
            losses.append(stepper.step([rows[index] for index in batch], targets[batch]))
            times.append(time.perf_counter())
            advance(1)
            if steps_to_come and len(times) == _STEPS_TIMED + 1:  # the first step traces
                left = timedelta(
                    seconds=round((times[-1] - times[0]) / _STEPS_TIMED * steps_to_come)
                )
                logger.info("Fine-tuning will take about %s, unless it stops early.", left)
    return float(np.mean(losses))


def _record(history: History, job: Job, raw: tf.Tensor, targets: np.ndarray) -> None:
    (task,) = job.tasks
    if isinstance(task, Score):
        name, pair = "ccc", (targets[:, 0], raw.numpy()[:, 0])
    else:
        calibration = task.calibrate(np.nan_to_num(raw), targets, np.ones(len(targets)))
        chosen = [label.decode() for label in task.finish(raw, calibration)[task.name].numpy()]
        name, pair = "macro_f1", (task.values(job.dev, task.true)[0], np.array(chosen))
    figure = task.metrics(*pair)[name] or 0.0
    history["val_loss"].append(float(tf.reduce_mean(task.loss(targets, raw))))
    history["val_figure"].append(figure)
    epoch, loss = len(history["loss"]), history["loss"][-1]
    logger.info("Epoch %d: loss %.3f, development %s %.3f", epoch, loss, name, figure)


def _finished(history: History, recipe: TuningRecipe) -> bool:
    done = len(history["loss"])
    if done >= recipe.epochs or recipe.patience is None or done < max(recipe.least_epochs, 1):
        return done >= recipe.epochs
    return done - 1 - int(np.argmax(history["val_figure"])) >= recipe.patience


def _run_hash(job: Job, recipe: TuningRecipe, rows: Rows, *labels: np.ndarray) -> str:
    held_out = job.dev["essay"].tolist()
    settings = repr((job.tasks, recipe, job.seed, job.encoders.precision, held_out))
    arrays = b"".join(array.tobytes() for array in (*rows, *labels))
    return hashlib.sha256(settings.encode() + arrays).hexdigest()
