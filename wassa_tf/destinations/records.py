"""The hidden record beside each output, which tells a later run that nobody has edited it.

A record maps the hash of a file that we wrote to a hash of each column of essays in that file. It
lies beside the file, and not in the user's cache, so that it goes wherever the folder goes.
"""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

from wassa_tf.files import atomic_file
from wassa_tf.tables.columns import essays_of
from wassa_tf.tables.reading import Table
from wassa_tf.tables.writing.variables import cut_to_bytes

Record = dict[str, list[str]]


def _record_path(output: Path) -> Path:
    return output.with_name(f".{cut_to_bytes(output.name, 240)}.wassa")  # a name has 255 at most


def read_record(output: Path) -> Record:
    """The record of `output`, which is empty if there is none or it is damaged."""
    try:
        return dict(json.loads(_record_path(output).read_bytes()))
    except OSError, ValueError, TypeError:
        return {}


def write_record(output: Path, record: Record, mode: int) -> None:
    """Save the `record` of `output`, with the permissions `mode`."""
    with atomic_file(_record_path(output)) as draft:
        draft.touch(mode | 0o600)
        draft.write_text(json.dumps(record), encoding="utf-8")


def essay_hashes(table: Table, columns: Sequence[str]) -> list[str]:
    """A hash of the words in each of `columns`, which saving the table again does not change."""
    digests = {column: hashlib.sha256() for column in columns}
    for chunk in table.chunks(10_000) if columns else ():
        for column, digest in digests.items():
            for essay in essays_of(chunk, column):
                digest.update(" ".join(essay.split()).encode() + b"\n")
    return [digest.hexdigest() for digest in digests.values()]
