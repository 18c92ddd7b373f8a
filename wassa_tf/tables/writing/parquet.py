"""Writing Parquet."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pandas as pd

from wassa_tf.tables.cells import text_of
from wassa_tf.tables.writing.values import Chunks, as_text, values_of


def write_parquet(chunks: Chunks, path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def array(column: pd.Series) -> Any:
        if column.dtype != object and column.dtype != "str":
            return pa.array(column, from_pandas=True)
        # A Parquet column has one type, and only text can hold a mixture.
        texts = [None if cell is None else as_text(cell) for cell in values_of(column)]
        return pa.array(texts, "string")

    with ExitStack() as stack:
        writer = None
        for chunk in chunks:
            arrays = [array(column) for _, column in chunk.items()]
            table = pa.table(arrays, names=list(map(text_of, chunk.columns)))
            writer = writer or stack.enter_context(pq.ParquetWriter(path, table.schema))
            writer.write_table(table.cast(writer.schema))
        if writer is None:
            pq.write_table(pa.table({}), path)
