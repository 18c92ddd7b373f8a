"""Scoring a Spark DataFrame.

>>> import wassa_tf.spark
>>> scored = wassa_tf.spark.predict(spark.read.parquet("posts.parquet"))
"""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from wassa_tf.errors import InputError

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

__all__ = ["predict"]


def predict(
    frame: "DataFrame",
    model: str | Path | None = None,
    text_column: str | None = None,
    precision: str | None = None,
) -> "DataFrame":
    """The frame's columns, then the pred_* columns. An essay with no score has nulls.

    The input is checked and the model is handed to Spark now. Scoring waits for an action.
    `model` is a name or a folder on the driver. With no `precision`, each executor chooses.
    """
    if find_spec("pyspark") is None:
        raise InputError("Spark needs pyspark. In the project's folder: pip install '.[spark]'.")
    from wassa_tf.spark.driver import score_frame

    return score_frame(frame, model, text_column, precision)
