"""Formats that declare their own columns and types: Parquet, SPSS and Stata."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import Any

import pandas as pd

from wassa_tf.tables.cells import is_null
from wassa_tf.tables.content import Content
from wassa_tf.tables.rows import Row, Rows, count_and_sample, typed_rows

# pyreadstat can only skip to a row by reading up to it, so its batches are large.
_STATISTICS_BATCH_CELLS = 2_000_000


def read_parquet(content: Content) -> Rows:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def read() -> Iterator[Row]:
        file = pq.ParquetFile(content.open(), buffer_size=1 << 20, pre_buffer=False)
        for batch in file.iter_batches(1024, use_threads=False):
            yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)

    schema = pq.read_schema(content.open())
    kinds = [kind.value_type if pa.types.is_dictionary(kind) else kind for kind in schema.types]
    return Rows(schema.names, *count_and_sample(read()), read, list(map(pd.ArrowDtype, kinds)))


def read_statistics(content: Content, *, stata: bool) -> Rows:
    """Cells hold the codes, not their labels. Values declared missing are empty."""
    import pyreadstat

    load: Any = pyreadstat.read_dta if stata else pyreadstat.read_sav
    _, about = load(content.open(), metadataonly=True, output_format="dict")
    names = about.column_names
    size = max(1, _STATISTICS_BATCH_CELLS // max(1, len(names)))

    # pyreadstat makes a time of day of SPSS's durations, which turns 25:00:00 into 01:00:00.
    formats = about.original_variable_types
    durations = [name for name in names if str(formats[name]).startswith(("TIME", "DTIME"))]

    def read() -> Iterator[Row]:
        for offset in count(0, size):
            window = {"row_offset": offset, "row_limit": size, "output_format": "dict"}
            batch, _ = load(content.open(), **window)
            if durations:
                raw, _ = load(
                    content.open(), usecols=durations, disable_datetime_conversion=True, **window
                )
                batch.update({name: list(map(_duration, raw[name])) for name in durations})
            for row in zip(*batch.values(), strict=True):
                yield [None if is_null(cell) else cell for cell in row]
            if len(batch[names[0]]) < size or offset + size == about.number_rows:
                return

    labels = [label or "" for label in about.column_labels]
    return replace(typed_rows(names, read), labels=labels, value_labels=about.variable_value_labels)


def _duration(seconds: float | None) -> str | None:
    """Seconds as hours:minutes:seconds, the way that SPSS shows them."""
    if seconds is None or is_null(seconds):
        return None
    whole, microseconds = divmod(round(abs(seconds) * 1e6), 10**6)
    clock = f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}"
    fraction = f".{microseconds:06}".rstrip("0") if microseconds else ""
    return f"{'-' if seconds < 0 else ''}{clock}{fraction}"
