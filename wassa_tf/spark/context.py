"""The messages before each row of a DataFrame, whose rows have no order of their own."""

from pyspark.sql import Column, DataFrame, Window, functions
from pyspark.sql.types import DateType, NumericType, TimestampNTZType, TimestampType

from wassa_tf.errors import InputError
from wassa_tf.schema import CONTEXT_TURNS
from wassa_tf.scoring.conversations import ContextColumns
from wassa_tf.spark.table import SparkTable
from wassa_tf.tables.cells import quoted
from wassa_tf.tables.columns import requested_column


def with_messages_before(
    table: SparkTable, text_column: str, context: ContextColumns, order_column: str | None
) -> tuple[DataFrame, list[Column]]:
    """The rows to score, and their columns of earlier messages, the latest first.

    Args:
        table: The user's frame.
        text_column: The column to score.
        context: Where its context is.
        order_column: The column that orders each conversation's turns.
    """
    if (context.conversation_column is None) != (order_column is None):
        raise InputError(
            "Give conversation_column and order_column together. A DataFrame's rows have no "
            "order, so a number or a time must say which turn of a conversation comes first."
        )
    if context.context_column is not None:
        table.require_text(context.context_column)
        return table.numbered, [table.text_of(context.context_column)]
    if context.conversation_column is None or order_column is None:
        return table.numbered, []

    text, order = table.text_of(text_column), _order(table, order_column)
    # As in a file, a row with no id stands alone, and an empty turn is no one's context.
    placed = _is_filled(table.text_of(context.conversation_column)) & order.isNotNull()
    rows = table.numbered.withColumn("said", functions.when(placed & _is_filled(text), text))
    # The second key spreads the rows that stand alone, which would otherwise make one huge task.
    turns = Window.partitionBy(
        table.cells_of(context.conversation_column),
        functions.when(placed, None).otherwise(functions.hash(text)),
    ).orderBy(order, text)  # ties go by the text, so that every run agrees
    # A window, and no state in the worker: Spark would move a later filter, such as one on the
    # speaker, ahead of the worker, and those turns would be missing from the context.
    before = {
        f"said_{back}": functions.expr(f"lag(said, {back}) IGNORE NULLS").over(turns)
        for back in range(1, CONTEXT_TURNS + 1)
    }
    return rows.withColumns(before), [functions.col(name) for name in before]


def _order(table: SparkTable, requested: str) -> Column:
    column = requested_column(table.columns, requested, "order_column", table.name)
    kind = table.type_of(column)
    if not isinstance(kind, NumericType | DateType | TimestampType | TimestampNTZType):
        raise InputError(
            f"Column {quoted(column)} of {table.name} is of type {kind.simpleString()}, and as "
            'text "10" comes before "2". Cast it to a number or a timestamp.'
        )
    return table.cells_of(column)


def _is_filled(text: Column) -> Column:
    return text.rlike(r"(?U)\S")  # (?U): a no-break space is a space too
