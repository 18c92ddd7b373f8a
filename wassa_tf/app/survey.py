"""One uploaded file: scoring its questions, comparing its groups, and its sheets to rate."""

import shutil
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from wassa_tf.analysis.comparing import analyse
from wassa_tf.analysis.figures import META
from wassa_tf.analysis.questions import without_scores
from wassa_tf.analysis.report import write_report
from wassa_tf.app.models import Models
from wassa_tf.app.notices import reading_notices
from wassa_tf.app.wording import LABELS, with_controls
from wassa_tf.destinations import Destinations
from wassa_tf.errors import InputError
from wassa_tf.labelling.constructs import Construct
from wassa_tf.labelling.sheets import write_sheet
from wassa_tf.progress import Listener
from wassa_tf.scoring.columns import TEXT_COLUMN, variable_labels, with_scores
from wassa_tf.scoring.conversations import ContextColumns
from wassa_tf.scoring.files import score_file
from wassa_tf.tables.columns import prose_columns
from wassa_tf.tables.reading import Table
from wassa_tf.tables.writing import default_output

NO_TEXT = "{} has no column of written answers. To score short ones, tick one of its other columns."
_ROWS_AT_ONCE = 10_000


@dataclass(frozen=True)
class Scoring:
    """All that decides a file's scores. The fields are as for `wassa_tf.compare`."""

    questions: tuple[str, ...]
    model: str | None = None
    conversation_column: str | None = None
    context_column: str | None = None


@dataclass(frozen=True)
class Choices:
    """One press of the button. `design` holds further arguments of `analyse`."""

    scoring: Scoring
    suffix: str = ".csv"
    by: tuple[str, ...] = ()
    sheets: tuple[str, ...] = ()  # names of filled ones
    design: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Results:
    notices: tuple[str, ...] = ()
    report: Path | None = None
    comparison: Path | None = None
    not_compared: str = ""  # why, if that was asked for. The scores are still worth having.


@dataclass(frozen=True)
class _Scored:
    scoring: Scoring
    columns: pd.DataFrame  # only those that scoring added
    labels: dict[str, str]
    folder: Path
    results: Results


class Survey:
    """`table`, with its latest results under `folder`."""

    def __init__(self, table: Table, folder: Path, models: Models) -> None:
        self.table, self._folder, self._models = table, folder, models
        self.sheets: dict[str, Path] = {}  # filled ones, by name
        self._latest: _Scored | None = None

    def results(self, choices: Choices, report: Listener) -> Results:
        """Scores, and a comparison if `choices` has groups. `report` hears of each step."""
        scored = None
        if choices.scoring.questions or not (choices.by and choices.design.get("score_columns")):
            scored = self._scored(choices.scoring, choices.suffix)
        results = scored.results if scored else Results()
        if not choices.by:
            return results
        report("Comparing", 0, 0)
        try:
            with reading_notices() as notices:
                path = self._compare(choices, scored)
        except InputError as error:
            return replace(results, not_compared=str(error))
        return replace(results, comparison=path, notices=(*results.notices, *notices))

    def scores_as(self, suffix: str) -> Path:
        """The table with its latest scores, in the format `suffix`. Nothing is scored again."""
        if (scored := self._latest) is None:
            raise InputError("The scores are no longer here. Score the file again.")
        path = scored.folder / default_output(self.table).with_suffix(suffix)
        if not path.exists():
            chunks = self.table.chunks(_ROWS_AT_ONCE)
            rows = (with_scores(chunk, scored.columns.loc[chunk.index]) for chunk in chunks)
            Destinations([self.table]).table(path, self.table).write_table(rows, scored.labels)
        return path

    def draw_sheet(self, choices: Choices, rows: int, rated: str) -> Path:
        """What `wassa sample` draws of the chosen question, with an empty column called `rated`."""
        if len(choices.scoring.questions) != 1:
            raise InputError(f"A sheet is for one question. Tick one of “{LABELS['text-column']}”.")
        path = self._new_path(self._folder, f"sheet{choices.suffix}")
        write_sheet(
            Path(str(self.table.path)),
            rows,
            path,
            by=next(iter(choices.by), None),
            construct=Construct(rated, definition=""),
            text_column=choices.scoring.questions[0],
        )
        return path

    def _new_path(self, parent: Path, ending: str) -> Path:
        """In a folder of its own, so that no link can lead to another file than the one shown."""
        folder = parent / uuid.uuid4().hex
        folder.mkdir(parents=True)
        return folder / f"{self.table.stem}.{ending}"

    def _scored(self, scoring: Scoring, suffix: str) -> _Scored:
        """The latest scores if they will do, so that trying another comparison is quick."""
        if not scoring.questions:
            has_text = prose_columns(self.table.sample())
            advice = "Choose at least one question first."
            raise InputError(advice if has_text else NO_TEXT.format(self.table.name))
        if self._latest is None or self._latest.scoring != scoring:
            self._latest = None
            shutil.rmtree(self._folder / "results", ignore_errors=True)
            try:
                self._latest = self._score(scoring, suffix)
            except BaseException:
                shutil.rmtree(self._folder / "results", ignore_errors=True)
                raise
        return self._latest

    def _score(self, scoring: Scoring, suffix: str) -> _Scored:
        predictor = self._models[scoring.model]
        page = self._new_path(self._folder / "results", "report.html")
        added: list[pd.DataFrame] = []
        with reading_notices() as notices:
            summary = score_file(
                self.table,
                lambda: predictor,
                page.parent / default_output(self.table).with_suffix(suffix),
                text_column=scoring.questions,
                report=page,
                conversation_column=scoring.conversation_column,
                context_column=scoring.context_column,
                on_rows=lambda rows: added.append(rows.iloc[:, len(self.table.columns) :].copy()),
            )
        lines = []
        for tally in summary.tallies:
            answers = f"{tally.scored:,} answer{'s' * (tally.scored != 1)}"
            lines += [f"Column {tally.text_column}: scored {answers}.", *tally.lines()]
        labels = variable_labels(predictor.tasks.values(), scoring.questions)
        results = Results((*lines, *summary.advice, *notices), page)
        return _Scored(scoring, pd.concat(added), labels, page.parent, results)

    def _compare(self, choices: Choices, scored: _Scored | None) -> Path:
        frame, scoring = without_scores(self.table.frame()), choices.scoring
        if scored is not None:
            frame = frame.assign(**scored.columns)
        if len(scoring.questions) == 1:  # or the analysis would look for the text again
            frame = frame.assign(**{TEXT_COLUMN: scoring.questions[0]})
        conversations = scoring.conversation_column or self.table.conversation_column
        comparison = analyse(
            frame,
            self.table.name,
            choices.by,
            context=ContextColumns(
                None if scoring.context_column else conversations, scoring.context_column
            ),
            text_columns=scoring.questions,
            ratings=[path for name, path in self.sheets.items() if name in choices.sheets],
            scored_by=self._models[scoring.model] if scored else None,
            **choices.design,
        )
        meta = comparison.results[META]
        for sentences in "assumed", "cautions":
            meta[sentences] = list(map(with_controls, meta[sentences]))
        path = self._new_path(self._folder / "results", "comparison.html")
        write_report(path, comparison)
        return path
