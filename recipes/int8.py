"""Finishing a model: calibrating it for int8, and measuring what int8 costs in accuracy."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from wassa_tf.behaviour.checking import check_results, check_rows
from wassa_tf.errors import InputError
from wassa_tf.models.folder import Model, read_model, update_model, write_int8
from wassa_tf.runtime import INT8
from wassa_tf.scoring.predictor import Predictor
from wassa_tf.tasks import Metrics, Score
from wassa_tf.training.card import write_card

_POINTS = 6  # the limits are for a scale of 1 to 7, and changes on other scales are brought to it


def calibrate_int8(
    folder: str | Path, texts: Sequence[str], messages: Sequence[str] | None = None
) -> None:
    """Store in a model's folder what scoring needs to run it in int8, replacing any earlier result.

    This changes the model's hash in `pred_model`. int8 is not its default until `measure_int8`.

    Args:
        folder: The model's folder.
        texts: Long and short texts like those that it will score: about 5,000 tokens in all. Each
            token takes 30 kB of memory. Only averages over all of them are stored.
        messages: For a model that reads context, the message that each answers.

    Example:
        >>> calibrate_int8("my-model", essays[:30] + answers[:100])
    """
    model = read_model(Path(folder))
    scorer = _predictor(model, "float32").scorer  # which starts TensorFlow
    import tensorflow as tf

    from recipes.int8_calibration import calibrate
    from wassa_tf.encoder.cache import rows_of
    from wassa_tf.encoder.live import whole_depth
    from wassa_tf.systems.job import graph_inputs

    depth = whole_depth([pool for head in scorer.heads for pool in head.pools])
    if not depth or len({head.checkpoint for head in scorer.heads}) > 1:
        raise InputError(f"int8 needs one encoder with frozen layers, which {folder} lacks.")
    essays, writer = graph_inputs(pd.DataFrame({"essay": list(texts)}))
    essays, status = scorer.screen(essays)
    before = tf.constant(messages or [""] * len(texts))
    inputs = [values[status == 0] for values in (essays, writer, before)]
    if not len(inputs[0]):
        raise InputError("The model would score none of those texts. Give some typical ones.")
    rows = [row for p in scorer.preprocessors for row in rows_of(p.windows(*inputs)[1])]
    write_card(write_int8(model, calibrate(scorer.heads[0].checkpoint, depth, rows)))


def measure_int8(
    folder: str | Path, essays: Sequence[str], messages: Sequence[str] | None = None
) -> Metrics:
    """Compare int8 with float32, and record in the folder whether int8 may be its default.

    Args:
        folder: A model's folder, after `calibrate_int8`.
        essays: Texts that it was not calibrated on. The short texts of `wassa check` are added.
        messages: As for `calibrate_int8`.

    Returns:
        What is recorded: the "changes", each beside its limit, and "within_limits".

    Example:
        >>> measure_int8("my-model", essays[30:])["within_limits"]
    """
    model, essays = read_model(Path(folder)), list(essays)
    if not model.has_int8:
        raise InputError(f"{folder} is not calibrated for int8. Call calibrate_int8 first.")
    tasks = list(model.tasks.values())
    short_texts, count = check_rows(tasks), len(essays)
    rows = pd.concat([pd.DataFrame({"text": essays, "message": messages or ""}), short_texts])
    rows, context = rows.reset_index(drop=True), "message" if messages else None
    exact, rounded = (
        _predictor(model, precision).predict(rows, "text", context_column=context)
        for precision in ("float32", INT8)
    )
    changes = []
    if scores := [task for task in tasks if isinstance(task, Score)]:
        names, ranges = [task.predicted for task in scores], [np.ptp(t.ends) for t in scores]
        moved = (rounded[names] - exact[names]).abs() * _POINTS / ranges
        changes += [
            (f"in a score, the mean over {count:,} essays", moved[:count].mean().max(), 0.05),
            ("in a score, the largest among them", moved[:count].max(axis=None), 0.25),
            (
                f"the largest among {len(short_texts):,} short texts",
                moved[count:].max().max(),
                0.25,
            ),
        ]
    if names := [task.predicted for task in tasks if task not in scores]:
        share = (rounded[names] != exact[names]).mean().max()
        changes.append(("the share of texts whose class changes", share, 0.05))
    before, after = (
        np.array([row["value"] for kinds in check.values() for row in kinds.values()], float)
        for check in (check_results(frame[count:], tasks)["tasks"] for frame in (exact, rounded))
    )
    changes.append(("in any row of `wassa check`", np.nanmax(abs(after - before), initial=0), 0.05))
    result = {
        "changes": [
            {"change": change, "found": round(float(found), 6), "limit": limit}
            for change, found, limit in changes
        ],
        "within_limits": all(found <= limit for _, found, limit in changes),
    }
    write_card(update_model(model.folder, metrics={"int8": result}))
    return result


def _predictor(model: Model, precision: str) -> Predictor:
    return Predictor(dict.fromkeys(model.tasks, model), precision)
