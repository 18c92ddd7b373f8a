"""Formats that name their own columns: JSON Lines, Parquet, SPSS and Stata."""

import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from typing import Any

import pandas as pd

from wassa_tf.errors import InputError
from wassa_tf.tables.cells import is_null, quoted, text_of
from wassa_tf.tables.content import Content
from wassa_tf.tables.rows import Row, Rows, check_width, dtype_for, dtypes_of, kind_of, unique_names

# pyreadstat can only skip to a row by reading up to it, so its batches are large.
_STATISTICS_BATCH_CELLS = 2_000_000


def read_json_lines(content: Content) -> Rows:
    kinds: dict[str, set[type]] = defaultdict(set)
    total = 0
    for record in _json_records(content):
        total += 1
        for name, cell in record.items():
            kinds[name].add(kind_of(cell))
        check_width(len(kinds), content.name)

    def read() -> Iterator[Row]:
        return ([record.get(name) for name in kinds] for record in _json_records(content))

    return Rows(list(kinds), total, read, [dtype_for(seen) for seen in kinds.values()])


def _json_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    names = [text_of(name) for name, _ in pairs]
    cells = [text_of(cell) if isinstance(cell, str) else cell for _, cell in pairs]
    return dict(
        zip(unique_names(names) if len(set(names)) < len(names) else names, cells, strict=True)
    )


def _json_records(content: Content) -> Iterator[dict[str, Any]]:
    decoder = json.JSONDecoder(object_pairs_hook=_json_object, strict=False)
    for number, line in enumerate(content.lines(), 1):
        if not line.strip():
            continue
        try:
            record = decoder.decode(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise InputError(
                f"{content.name}, line {number} is not one JSON object: {quoted(line.strip())}. "
                'JSON Lines has one to a line, such as {"essay": "..."}, with no array, comment '
                "or trailing comma."
            )
        yield record


def read_parquet(content: Content) -> Rows:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def read() -> Iterator[Row]:
        file = pq.ParquetFile(content.open(), buffer_size=1 << 20, pre_buffer=False)
        for batch in file.iter_batches(1024, use_threads=False):
            yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)

    schema = pq.read_schema(content.open())
    kinds = [kind.value_type if pa.types.is_dictionary(kind) else kind for kind in schema.types]
    return Rows(schema.names, sum(1 for _ in read()), read, list(map(pd.ArrowDtype, kinds)))


def read_statistics(content: Content, *, stata: bool) -> Rows:
    """Cells hold the codes, not their labels. Values declared missing are empty."""
    import pyreadstat

    load: Any = pyreadstat.read_dta if stata else pyreadstat.read_sav
    _, about = load(content.open(), metadataonly=True, output_format="dict")
    names = about.column_names
    size = max(1, _STATISTICS_BATCH_CELLS // max(1, len(names)))

    def read() -> Iterator[Row]:
        for offset in count(0, size):
            batch, _ = load(content.open(), row_offset=offset, row_limit=size, output_format="dict")
            for row in zip(*batch.values(), strict=True):
                yield [None if is_null(cell) else cell for cell in row]
            if len(batch[names[0]]) < size or offset + size == about.number_rows:
                return

    dtypes, labels = dtypes_of(read(), len(names)), [it or "" for it in about.column_labels]
    return Rows(names, sum(1 for _ in read()), read, dtypes, about.variable_value_labels, labels)
