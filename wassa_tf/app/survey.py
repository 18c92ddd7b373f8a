"""One uploaded file: scoring its questions, and comparing its groups."""

import shutil
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from wassa_tf.analysis.comparing import analyse
from wassa_tf.analysis.questions import without_scores
from wassa_tf.analysis.report import write_report
from wassa_tf.analysis.study import check_variables
from wassa_tf.analysis.variables import read_variable
from wassa_tf.app.notices import reading_notices
from wassa_tf.errors import InputError
from wassa_tf.progress import Listener
from wassa_tf.scoring.columns import MODEL, TEXT_COLUMN, model_cell, outputs_of, prefix_of
from wassa_tf.scoring.files import score_file
from wassa_tf.scoring.predictor import Predictor
from wassa_tf.tables.reading import Table, open_table
from wassa_tf.tables.writing import default_output


@dataclass(frozen=True)
class Choices:
    questions: tuple[str, ...]
    suffix: str = ".csv"
    by: str | None = None
    by_as: str | None = None
    writer_column: str | None = None
    controls: tuple[str, ...] = ()
    labels: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Results:
    questions: tuple[str, ...]
    scores: Path
    report: Path
    scored: tuple[int, ...]  # rows, for each question
    notices: tuple[str, ...]
    comparison: Path | None = None
    not_compared: str = ""  # why, if that was asked for. The scores are still worth having.


class Survey:
    """`table`, with its latest results under `folder`."""

    def __init__(self, table: Table, folder: Path, predictor: Predictor) -> None:
        self.table, self._folder, self._predictor = table, folder / "results", predictor
        self._latest: Results | None = None

    def results(self, choices: Choices, report: Listener) -> Results:
        """Scores, and a comparison if `choices` has groups. `report` hears of each step."""
        if not choices.questions:
            raise InputError("Choose at least one question first.")
        if choices.by is None:
            return self._scored(choices)
        frame, name = without_scores(self.table.frame()), self.table.name
        if choices.by not in frame:
            raise InputError("Scores cannot be the groups. Choose another column to compare by.")
        check_variables([read_variable(frame, choices.by, name, choices.by_as)], [], name)
        results = self._scored(choices)
        report("Comparing", 0, 0)
        try:
            comparison = analyse(
                frame.assign(**self._score_columns(results)),
                name,
                choices.by,
                by_as=choices.by_as,
                controls=choices.controls,
                writer_column=choices.writer_column,
                labels=choices.labels,
                scored_by=self._predictor,
            )
        except InputError as error:
            return replace(results, not_compared=str(error))
        # A folder of its own, so that no link can lead to another comparison than the one shown.
        path = results.scores.parent / uuid.uuid4().hex / f"{self.table.stem}.comparison.html"
        path.parent.mkdir()
        write_report(path, comparison)
        return replace(results, comparison=path)

    def _scored(self, choices: Choices) -> Results:
        """The latest scores if they will do, so that trying another comparison is quick."""
        latest = self._latest
        if latest and (latest.questions, latest.scores.suffix) == (
            choices.questions,
            choices.suffix,
        ):
            return latest
        self._latest = None
        shutil.rmtree(self._folder, ignore_errors=True)
        folder = self._folder / uuid.uuid4().hex
        scores = folder / default_output(self.table).with_suffix(choices.suffix)
        page = folder / f"{self.table.stem}.report.html"
        try:
            with reading_notices() as notices:
                summary = score_file(
                    self.table,
                    lambda: self._predictor,
                    scores,
                    text_column=choices.questions,
                    report=page,
                )
        except BaseException:
            shutil.rmtree(self._folder, ignore_errors=True)
            raise
        scored = tuple(tally.scored for tally in summary.tallies)
        self._latest = Results(choices.questions, scores, page, scored, tuple(notices))
        return self._latest

    def _score_columns(self, results: Results) -> dict[str, pd.Series | str]:
        """Read back by position, because SPSS and Stata may have had to rename them."""
        outputs = outputs_of(self._predictor.tasks.values())
        names = [
            prefix_of(it, results.questions) + out for it in results.questions for out in outputs
        ]
        with open_table(results.scores) as written:
            added = written.frame().iloc[:, len(self.table.columns) :]
        columns: dict[str, pd.Series | str] = {
            name: added.iloc[:, place] for place, name in enumerate(names)
        }
        if len(results.questions) == 1:
            columns[TEXT_COLUMN] = results.questions[0]
        return columns | {MODEL: model_cell(self._predictor)}
