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
    *,
    context_column: str | None = None,
    conversation_column: str | None = None,
    order_column: str | None = None,
) -> "DataFrame":
    """The frame's columns, then the pred_* columns. An essay with no score has nulls.

    The input is checked and the model is handed to Spark now. Scoring waits for an action.

    Args:
        frame: A Spark DataFrame, from Spark 4.1 or later.
        model: A model's name or folder on the driver, as for `wassa_tf.load`.
        text_column: The column of essays. The default is the one that holds text.
        precision: "float32", "bfloat16" or "int8". With none, each executor chooses.
        context_column: For a model that reads context, such as `replies`: the column with the
            message that each row answers.
        conversation_column: Or the column of conversations' ids. Each row is then read after the
            earlier rows with its id.
        order_column: With `conversation_column`, the number or the time that orders the turns.
    """
    if find_spec("pyspark") is None:
        raise InputError("Spark needs pyspark. In the project's folder: pip install '.[spark]'.")
    import pyspark

    # A cluster brings its own pyspark, whatever this package asks for. Arrow UDFs came in 4.1.
    if tuple(map(int, pyspark.__version__.split(".")[:2])) < (4, 1):
        raise InputError(
            f"This is Spark {pyspark.__version__}, and wassa_tf.spark needs 4.1 or later. Use a "
            "newer cluster, or write the essays to Parquet and score that with `wassa predict`."
        )
    from wassa_tf.spark.driver import score_frame

    return score_frame(
        frame, model, text_column, precision, context_column, conversation_column, order_column
    )
