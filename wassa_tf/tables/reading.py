"""One reader for every command."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd


class Table:
    def __init__(self, path: Path, header: bool) -> None:
        self.name = path.name
        self._frame = pd.read_csv(
            path,
            sep="\t" if path.suffix == ".tsv" else ",",
            dtype=str,
            keep_default_na=False,
            header=0 if header else None,
        )
        self.columns = list(self._frame.columns)

    def frame(self) -> pd.DataFrame:
        return self._frame

    def chunks(self, size: int) -> Iterator[pd.DataFrame]:
        yield self._frame


def open_table(path: str | Path, *, header: bool = True) -> Table:
    return Table(Path(path), header)
