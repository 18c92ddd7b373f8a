"""The shared task's submission: a flat zip of headerless files, in the order of the essays."""

import re
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import pandas as pd

from wassa_tf.errors import InputError
from wassa_tf.tasks import Task
from wassa_tf.tasks.shipped import DISTRESS, EMOTION, EMPATHY

SCORES_FILE = "predictions_EMP.tsv"
EMOTIONS_FILE = "predictions_EMO.tsv"

_COLUMNS = {
    SCORES_FILE: [EMPATHY.predicted, DISTRESS.predicted],
    EMOTIONS_FILE: [EMOTION.predicted],
}
_MAX_BYTES = 200_000_000
_NUMBERS = re.compile(r"[-+.\deE]*\d(\t[-+.\deE]*\d)*")


class SubmissionWriter:
    """Collects chunks of predictions, and writes a file for each track that they cover."""

    def __init__(self, tasks: Sequence[Task]) -> None:
        given = {task.predicted for task in tasks}
        self._files = {name: it for name, it in _COLUMNS.items() if given.intersection(it)}
        if not self._files:
            raise InputError(
                "A submission holds empathy and distress, or emotion, and this model predicts "
                f"{', '.join(task.name for task in tasks)}. Leave out --submission."
            )
        if missing := set().union(*self._files.values()) - given:
            raise InputError(
                f"A submission needs both empathy and distress, and there is no {missing.pop()}. "
                "Use a model that predicts both."
            )
        self._parts: dict[str, list[str]] = {}
        self._rows = 0

    def add(self, chunk: pd.DataFrame) -> None:
        for name, columns in self._files.items():
            self._require_scored(chunk, columns)
            lines = ("\t".join(map(str, row)) + "\n" for row in chunk[columns].to_numpy())
            self._parts.setdefault(name, []).append("".join(lines))
        self._rows += len(chunk)

    def _require_scored(self, chunk: pd.DataFrame, columns: list[str]) -> None:
        unscored = (chunk[columns].isna() | chunk[columns].eq("")).any(axis=1).to_numpy()
        if unscored.any():
            row = int(unscored.argmax())
            note = chunk["pred_note"].iloc[row] if "pred_note" in chunk else ""
            raise InputError(
                f"Row {self._rows + row + 1:,} has no prediction{f' ({note})' if note else ''}, "
                "and a submission needs one for every row. Correct that essay, or leave out "
                "--submission."
            )

    def write(self, out: Path) -> None:
        if not self._rows or not self._parts:
            raise InputError(
                "There are no predictions to put in a submission. Give a file with essays."
            )
        with zipfile.ZipFile(out, "w") as archive:
            for name, parts in self._parts.items():
                archive.writestr(name, "".join(parts), zipfile.ZIP_DEFLATED)


def read_submission(path: Path) -> pd.DataFrame | None:
    """The pred_* columns, as text, of a zip, a folder or one headerless file; else None."""
    if path.is_dir():
        files = {name: (path / name).read_bytes() for name in _COLUMNS if (path / name).is_file()}
    elif not path.is_file():
        return None
    elif path.suffix.lower() == ".zip":
        files = _unzip(path)
    elif name := _headerless_kind(path):
        return _parse(path.read_bytes(), name, str(path))
    else:
        return None
    if not files:
        raise InputError(
            f"{path} holds neither {SCORES_FILE} nor {EMOTIONS_FILE}. "
            "Give a submission, or a table with a pred_empathy column."
        )
    tracks = {name: _parse(data, name, f"{name} in {path}") for name, data in files.items()}
    if len({len(track) for track in tracks.values()}) > 1:
        sizes = " and ".join(f"{name} has {len(track):,} lines" for name, track in tracks.items())
        raise InputError(f"In {path}, {sizes}. Each needs one line for every essay.")
    return pd.concat(tracks.values(), axis=1)


def _unzip(path: Path) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    try:
        with zipfile.ZipFile(path) as archive:
            for member in archive.infolist():
                name = PurePosixPath(member.filename).name
                if name not in _COLUMNS:
                    continue
                if name in files:
                    raise InputError(f"{path} holds {name} twice. Keep only one.")
                if member.file_size > _MAX_BYTES:
                    raise InputError(
                        f"{name} in {path} unpacks to {member.file_size:,} bytes, too many for a "
                        "submission. Check that this is the right file."
                    )
                files[name] = archive.read(member)
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise InputError(f"{path} cannot be read as a zip ({error}). Make it again.") from error
    return files


def _headerless_kind(path: Path) -> str | None:
    """Which of the two files this is, going by its first line and then by its name."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        first = file.readline(1000).strip().lower()
    if _NUMBERS.fullmatch(first):
        return SCORES_FILE
    if set(first.split("/")) & set(EMOTION.classes):
        return EMOTIONS_FILE
    return path.name if path.name in _COLUMNS and "pred_" not in first else None


def _parse(data: bytes, name: str, where: str) -> pd.DataFrame:
    columns = _COLUMNS[name]
    lines = data.decode("utf-8-sig", errors="replace").rstrip().splitlines()
    rows = [line.strip().split("\t") for line in lines]
    for number, row in enumerate(rows, 1):
        if len(row) != len(columns) or not all(row):
            wanted = "empathy, a tab and distress" if name == SCORES_FILE else "one emotion"
            raise InputError(
                f"Line {number:,} of {where} is {lines[number - 1][:60]!r}, where a submission "
                f"has {wanted}. Correct it, or give a table with a header such as {columns[0]}."
            )
    return pd.DataFrame(rows, columns=columns, dtype=str)
