"""Fine-tuning, of the whole encoder or of its top layers on cached states."""

import hashlib
import logging
import time
from datetime import timedelta

import keras
import numpy as np
import tensorflow as tf

from wassa_tf.encoder.cache import Rows, rows_of
from wassa_tf.evaluation.metrics import emotion_metrics, score_metrics
from wassa_tf.progress import progress
from wassa_tf.systems.reader import reader_for
from wassa_tf.systems.recipes import TuningRecipe
from wassa_tf.systems.tuned import TunedHead
from wassa_tf.training.calibration import calibrate
from wassa_tf.training.job import Fitted, Job, graph_inputs
from wassa_tf.training.optimizer import make_optimizer
from wassa_tf.training.resuming import History, resumable
from wassa_tf.training.steps import Stepper, all_gpus, example_losses

logger = logging.getLogger(__name__)

_STEPS_TIMED = 4


def start_tuning(job: Job, task: str, recipe: TuningRecipe, steps: int) -> Stepper:
    keras.utils.set_random_seed(job.seed)
    strategy = all_gpus()
    with strategy.scope():
        policy = "mixed_bfloat16" if job.encoders.precision == "bfloat16" else "float32"
        head = TunedHead(job.spec((task,), recipe), policy)
        if task != "emotion":  # or the first epoch goes on learning the mean
            head.linear.bias.assign([job.targets(job.train, task).mean()])
        optimizer = make_optimizer(recipe, head.trainable_weights, steps)
    return Stepper(head, optimizer, strategy, job.encoders)


def fit_tuned(job: Job, task: str, recipe: TuningRecipe) -> Fitted:
    job = job.usable(task)
    reader = reader_for(recipe.reading)
    _, windows = reader.windows(*graph_inputs(job.train))
    # Each window of a long essay is an example with the essay's label.
    rows, targets = rows_of(windows), job.targets(job.train, task)[windows.owners.numpy()]
    dev_targets = job.targets(job.dev, task)
    steps = -(-len(rows) // recipe.batch_size)
    stepper = start_tuning(job, task, recipe, steps * recipe.epochs)
    head = stepper.head
    job.encoders.fill(head.checkpoint, [head.pool], rows)

    def predict_dev() -> tf.Tensor:
        read = reader.read(*graph_inputs(job.dev), job.encoders, [head.pool])
        return head.predict(read.features[0])

    run = _run_hash(job, task, recipe, rows, targets, dev_targets)
    with resumable(run, [*head.variables, *stepper.optimizer.variables]) as last_epoch:
        job.leftovers.append(last_epoch.path.parent)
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
            _record(history, task, predicted, dev_targets)
            last_epoch.save(history, len(head.variables) if _finished(history, recipe) else None)
        predicted = predict_dev() if predicted is None else predicted
        calibrate(head.spec, task, predicted.numpy(), dev_targets)
    return Fitted(head, history, len(job.train), picked_epoch=len(history["loss"]) < recipe.epochs)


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


def _record(history: History, task: str, predicted: tf.Tensor, true: np.ndarray) -> None:
    if task == "emotion":
        name = "macro_f1"
        figure = emotion_metrics(true.astype(int), np.argmax(predicted, axis=1))[name]
    else:
        name = "ccc"
        figure = score_metrics(true, predicted)[name] or 0.0
    history["val_loss"].append(float(tf.reduce_mean(example_losses(predicted, true))))
    history["val_figure"].append(figure)
    epoch, loss = len(history["loss"]), history["loss"][-1]
    logger.info("Epoch %d: loss %.3f, development %s %.3f", epoch, loss, name, figure)


def _finished(history: History, recipe: TuningRecipe) -> bool:
    done = len(history["loss"])
    if done >= recipe.epochs or recipe.patience is None or done < max(recipe.least_epochs, 1):
        return done >= recipe.epochs
    return done - 1 - int(np.argmax(history["val_figure"])) >= recipe.patience


def _run_hash(job: Job, task: str, recipe: TuningRecipe, rows: Rows, *labels: np.ndarray) -> str:
    settings = repr((task, recipe, job.seed, job.encoders.precision, job.dev["essay"].tolist()))
    arrays = b"".join(array.tobytes() for array in (*rows, *labels))
    return hashlib.sha256(settings.encode() + arrays).hexdigest()
