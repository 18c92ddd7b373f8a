"""Checking a DataFrame, and planning its pred_* columns. TensorFlow never starts here."""

from collections.abc import Iterator
from pathlib import Path
from typing import cast

import pandas as pd
import pyarrow as pa
from pyspark.sql import Column, DataFrame, functions
from pyspark.sql.types import DoubleType, StringType, StructField, StructType

from wassa_tf.errors import InputError
from wassa_tf.scoring.columns import blank_scores, with_scores
from wassa_tf.scoring.conversations import ContextColumns
from wassa_tf.scoring.engine import check_details
from wassa_tf.scoring.inputs import ESSAY
from wassa_tf.scoring.predictor import load
from wassa_tf.spark.context import with_messages_before
from wassa_tf.spark.shipping import Shipment, ship
from wassa_tf.spark.table import SparkTable
from wassa_tf.spark.worker import BEFORE, score_batches
from wassa_tf.tables.columns import find_column, find_text_column
from wassa_tf.tables.reading import Table


def score_frame(
    frame: DataFrame,
    model: str | Path | None,
    text_column: str | None,
    precision: str | None,
    context_column: str | None,
    conversation_column: str | None,
    order_column: str | None,
) -> DataFrame:
    _check_kind(frame)
    predictor = load(model, precision)
    table = SparkTable(frame)
    header = pd.DataFrame(columns=table.columns)
    context = ContextColumns.find(table.columns, table.name, conversation_column, context_column)
    context = context.read_by(predictor.identity, predictor.reads_context)
    sample = context.candidates(header if text_column else table.sample(), text_column)
    text = find_text_column(sample, text_column, table.name)
    table.require_text(text)
    rows, before = with_messages_before(table, text, context, order_column)
    check_details(cast(Table, table), predictor)

    details = {name: find_column(table.columns, name) for name in predictor.writer_columns}
    # Only these leave the JVM, so no other column can be changed on the way. They go as bytes,
    # because a Spark string need not be valid UTF-8.
    inputs = [
        table.text_of(column).cast("binary").alias(name)
        for name, column in {ESSAY: text, **details}.items()
        if column is not None
    ]
    inputs += [turn.cast("binary").alias(name) for name, turn in zip(BEFORE, before, strict=False)]
    blank = blank_scores(predictor)  # Spark must know the columns before anything has run
    shipment = ship(predictor, frame.sparkSession.sparkContext)
    scores = _scores(functions.struct(*inputs), _schema_of(blank), shipment, precision)
    # Were the fields selected one by one, a later filter on a score would run the model again.
    scored = rows.select(*table.numbered.columns, functions.inline(functions.array(scores)))
    return scored.toDF(*with_scores(header, blank).columns)


def _check_kind(frame: object) -> None:
    if not isinstance(frame, DataFrame):
        kind = f"{type(frame).__module__}.{type(frame).__name__}"
        raise InputError(
            f"wassa_tf.spark.predict takes a Spark DataFrame, not a {kind}. "
            "For strings or a pandas DataFrame, use wassa_tf.load().predict."
        )
    if type(frame).__module__.startswith("pyspark.sql.connect"):
        raise InputError(
            "A Spark Connect session has no SparkContext to send the model through. "
            "Run the job with spark-submit."
        )


def _schema_of(scores: pd.DataFrame) -> StructType:
    return StructType(
        [
            StructField(name, DoubleType() if dtype.kind == "f" else StringType())
            for name, dtype in scores.dtypes.items()
        ]
    )


def _scores(rows: Column, schema: StructType, shipment: Shipment, precision: str | None) -> Column:
    # Spark reads these annotations to choose the kind of function.
    def wassa_predict(batches: Iterator[pa.Array]) -> Iterator[pa.Array]:
        return score_batches(batches, shipment, precision)

    return functions.arrow_udf(wassa_predict, schema)(rows)
