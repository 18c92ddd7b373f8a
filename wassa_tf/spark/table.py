"""A Spark DataFrame, read on the driver as the input checks read a file's `Table`."""

from collections.abc import Iterator
from itertools import islice

import pandas as pd
from pyspark.sql import Column, DataFrame, functions
from pyspark.sql.types import ArrayType, DataType, MapType, StructType, VariantType

from wassa_tf.errors import InputError
from wassa_tf.schema import WRITER_COLUMNS
from wassa_tf.tables.cells import quoted
from wassa_tf.tables.columns import SAMPLE_ROWS, matching_columns

_SAMPLE_CHARACTERS = 300  # enough to tell prose from anything else


class SparkTable:
    name = "the DataFrame"

    def __init__(self, frame: DataFrame) -> None:
        self.columns: list[str] = frame.columns
        # Names that repeat, or that differ only in case, cannot be selected.
        self.numbered = frame.toDF(*(f"_{place}" for place in range(len(self.columns))))

    def cells_of(self, column: str) -> Column:
        return self.numbered[self.columns.index(column)]

    def text_of(self, column: str) -> Column:
        return self.cells_of(column).cast("string")

    def type_of(self, column: str) -> DataType:
        return self.numbered.schema[self.columns.index(column)].dataType

    def require_text(self, column: str) -> None:
        """Refuse a list or a record in place of an essay, whose brackets would be scored."""
        kind = self.type_of(column)
        if isinstance(kind, ArrayType | MapType | StructType | VariantType):
            raise InputError(
                f"Column {quoted(column)} of {self.name} is of type {kind.simpleString()}, and not "
                "text. Select the string in it as a column of its own."
            )

    def sample(self) -> pd.DataFrame:
        """The first rows, cut short. Rows from all over would cost a pass over the data."""
        starts = [functions.substring(self.text_of(c), 1, _SAMPLE_CHARACTERS) for c in self.columns]
        rows = self.numbered.select(*starts).take(SAMPLE_ROWS)
        return pd.DataFrame(rows, columns=self.columns, dtype=object)

    def chunks(self, size: int) -> Iterator[pd.DataFrame]:
        """The writers' details of every row. The driver holds one partition of them at a time."""
        names = [own for name in WRITER_COLUMNS for own in matching_columns(self.columns, name)]
        rows, done = self.numbered.select(*map(self.text_of, names)).toLocalIterator(), 0
        while chunk := list(islice(rows, size)):
            yield pd.DataFrame(chunk, range(done, done + len(chunk)), names, dtype=object)
            done += len(chunk)
