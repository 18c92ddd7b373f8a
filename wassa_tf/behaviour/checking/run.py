"""`wassa_tf.check`."""

from pathlib import Path

from wassa_tf.behaviour.checking import check_results, check_rows
from wassa_tf.scoring.predictor import Predictor, load
from wassa_tf.tasks import Metrics


def check(model: str | Path | Predictor | None = None) -> Metrics:
    """Test whether a model's scores follow the writer's stance, and ignore typing and identity.

    Args:
        model: A model's name or folder, or what `wassa_tf.load` returned. With none, the default.

    Returns:
        What `wassa check --json` prints.

    Example:
        >>> results = wassa_tf.check("fast")
        >>> results["tasks"]["empathy"]["cruelty"]["value"]  # points under sympathy
    """
    predictor = model if isinstance(model, Predictor) else load(model)
    tasks = predictor.tasks.values()
    context = "message" if predictor.reads_context else None
    predictions = predictor.predict(check_rows(tasks), text_column="text", context_column=context)
    about = {"model": predictor.name, "precision": predictor.precision}
    return {**about, **check_results(predictions, tasks)}
