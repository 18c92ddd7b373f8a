"""The shared task's submission: a flat zip of headerless files, in the order of the essays."""

import logging
import re
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import numpy as np
import pandas as pd

from wassa_tf.corpora.releases import gold_task_of
from wassa_tf.errors import InputError
from wassa_tf.tasks import OneOf, SeveralOf, Task
from wassa_tf.tasks.classes import JOINER
from wassa_tf.tasks.shipped import DISTRESS, EMOTION, EMPATHY, TURN_TASKS

log = logging.getLogger(__name__)

SCORES_FILE = "predictions_EMP.tsv"
EMOTIONS_FILE = "predictions_EMO.tsv"
TURNS_FILE = "predictions_CONVT.tsv"

_COLUMNS = {
    SCORES_FILE: [EMPATHY.predicted, DISTRESS.predicted],
    EMOTIONS_FILE: [EMOTION.predicted],
    TURNS_FILE: [task.predicted for task in TURN_TASKS],
}
_LINES = {
    SCORES_FILE: "empathy, a tab and distress",
    EMOTIONS_FILE: "one emotion",
    TURNS_FILE: "intensity, polarity and empathy, with tabs between",
}
# A few of the track's own turns are only "?" or ":)", and it wants a line for each. They get the
# raters' means for the 8 such turns of the training file. Any other turn with no score gets the
# means of all 11,166. Being constants, these cannot carry anything over from later turns.
_WORDLESS_TURN, _AVERAGE_TURN = (0.5, 1.0, 0.3), (2.2, 1.3, 2.1)
_MAX_BYTES = 200_000_000
_NUMBER = re.compile(r"[-+.\deE]*\d")
# Columns that only one year's files of essays have.
_COLUMNS_OF_2022, COLUMNS_OF_2023 = {"message_id", "response_id"}, {"essay_id", "speaker_id"}


class SubmissionWriter:
    """Collects chunks of predictions, and writes a file for each track that they cover.

    Args:
        tasks: What the model predicts. It is refused if that fills no track, or half of one.
    """

    def __init__(self, tasks: Sequence[Task]) -> None:
        given = {task.predicted for task in tasks}
        self._files = {
            name: columns for name, columns in _COLUMNS.items() if given.intersection(columns)
        }
        if not given.issuperset(_COLUMNS[TURNS_FILE]):  # a user's own "polarity" is no entry
            self._files.pop(TURNS_FILE, None)
        if not self._files:
            raise InputError(
                "A submission holds empathy and distress, or emotion, or a turn's intensity, "
                "polarity and shown_empathy. This model predicts "
                f"{', '.join(task.name for task in tasks)}. Leave out --submission."
            )
        if missing := set().union(*self._files.values()) - given:
            raise InputError(
                f"A submission needs both empathy and distress, and there is no {missing.pop()}. "
                "Use a model that predicts both."
            )
        self._parts: dict[str, list[str]] = {}
        self._rows = self._unscored_turns = 0
        self._model_is_of_2023 = any(
            isinstance(task, SeveralOf) or (isinstance(task, OneOf) and "hope" in task.classes)
            for task in tasks
            if task.name == EMOTION.name
        )

    def add(self, chunk: pd.DataFrame) -> None:
        """Take in the next rows, `chunk`: the input's columns and the pred_* ones."""
        for name, columns in self._files.items():
            if name == TURNS_FILE:
                cells = self._turns(chunk)
            else:
                self._require_scored(chunk, columns)
                cells = chunk[columns] if name == SCORES_FILE else self._emotions(chunk).to_frame()
            lines = ("\t".join(map(str, row)) + "\n" for row in cells.to_numpy())
            self._parts.setdefault(name, []).append("".join(lines))
        self._rows += len(chunk)

    def _turns(self, chunk: pd.DataFrame) -> pd.DataFrame:
        scores = chunk[_COLUMNS[TURNS_FILE]]
        self._unscored_turns += int(scores.isna().any(axis=1).sum())
        wordless = (chunk["pred_note_codes"] == "no_words").to_numpy()[:, None]
        return scores.mask(scores.isna(), np.where(wordless, _WORDLESS_TURN, _AVERAGE_TURN))

    def _emotions(self, chunk: pd.DataFrame) -> pd.Series:
        """The labels as the year has them: "sadness" in 2022, and "Hope/Sadness" in 2023.

        The essays' own columns tell the year. Failing that, the model's classes do.
        """
        labels, columns = chunk[EMOTION.predicted].astype(str), set(chunk.columns)
        if columns >= COLUMNS_OF_2023 or (
            self._model_is_of_2023 and not columns >= _COLUMNS_OF_2022
        ):
            return labels.map(lambda label: JOINER.join(sorted(label.title().split(JOINER))))
        shares = [f"pred_{name}" for name in EMOTION.outputs[1:] if f"pred_{name}" in columns]
        if not self._model_is_of_2023 or not shares:
            return labels
        if not self._rows:
            log.info(
                "The 2022 track takes one of seven emotions, so each essay gets its likeliest."
            )
        return chunk[shares].idxmax(axis=1).str.removeprefix(f"{EMOTION.predicted}_")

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
        if not self._rows:
            raise InputError(
                "There are no predictions to put in a submission. Give a file with essays."
            )
        if self._unscored_turns > self._rows / 2:
            raise InputError(
                f"{self._unscored_turns:,} of the {self._rows:,} turns have no score, too many for "
                "a submission. Check that --text-column names the column of turns."
            )
        if self._unscored_turns:
            log.info(
                "Turns with no score: %s. In the submission alone, each gets the raters' means "
                "from the track's training turns.",
                f"{self._unscored_turns:,}",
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
            f"{path} holds none of {', '.join(_COLUMNS)}. "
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
    """Which of the tracks' files this is, going by its first line and then by its name."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        first = file.readline(1000).strip().lower()
    if "pred_" in first or "llm_" in first:  # a table's header
        return None
    cells = [cell.strip() for cell in first.split("\t")]
    if all(map(_NUMBER.fullmatch, cells[:2])):
        three_numbers = len(cells) == 3 and _NUMBER.fullmatch(cells[2])
        by_line = TURNS_FILE if three_numbers else SCORES_FILE
        # Either may have extra columns, so an official name settles it.
        return path.name if path.name in (SCORES_FILE, TURNS_FILE) else by_line
    if gold_task_of(cells[0]):
        return EMOTIONS_FILE
    return path.name if path.name in _COLUMNS else None


def _parse(data: bytes, name: str, where: str) -> pd.DataFrame:
    columns = _COLUMNS[name]
    lines = data.decode("utf-8-sig", errors="replace").rstrip().splitlines()
    rows = [line.rstrip().split("\t") for line in lines]
    if any(len(row) > len(columns) for row in rows):
        notice = "Reading only the first %d column(s) of %s, as the official scorers do."
        log.info(notice, len(columns), where)
        rows = [row[: len(columns)] for row in rows]
    for number, row in enumerate(rows, 1):
        if len(row) < len(columns) or not all(row):
            raise InputError(
                f"Line {number:,} of {where} is {lines[number - 1][:60]!r}, where a submission "
                f"has {_LINES[name]}. Correct it, or give a table with a header such as "
                f"{columns[0]}."
            )
    return pd.DataFrame(rows, columns=columns, dtype=str)
