"""The tab for a survey file: its controls, and what each one does."""

import logging
from collections.abc import Iterator
from concurrent.futures import CancelledError, wait
from pathlib import Path
from typing import Any

import gradio as gr

from wassa_tf.analysis.study import LENGTH
from wassa_tf.analysis.variables import MOST_CODES
from wassa_tf.app import views
from wassa_tf.app.guards import MAX_UPLOAD_MB
from wassa_tf.app.notices import reading_notices
from wassa_tf.app.service import Run, Service, StoppedError
from wassa_tf.app.survey import Choices, Results
from wassa_tf.errors import WassaError
from wassa_tf.tables.columns import is_text_name, prose_columns
from wassa_tf.tables.reading import Table

log = logging.getLogger(__name__)

Updates = dict[Any, Any]

_FORMATS = {
    ".csv": "CSV",
    ".xlsx": "Excel",
    ".sav": "SPSS",
    ".dta": "Stata",
    ".tsv": "TSV",
    ".parquet": "Parquet",
    ".jsonl": "JSON Lines",
}
_READ_ONLY_FORMATS = {".xls": ".xlsx", ".xlsm": ".xlsx", ".ods": ".xlsx", ".zsav": ".sav"}
_SECONDS_BETWEEN_UPDATES = 0.25


class SurveyTab:
    """Making one inside `gr.Blocks` lays it out."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self.drop = gr.File(
            label=f"CSV, Excel, SPSS and more, up to {MAX_UPLOAD_MB} MB", height=170
        )
        self.about = gr.HTML(elem_id="about-file")
        with gr.Column(visible=False) as self.form:
            self._lay_out_form()
        self.status = gr.HTML(elem_id="status")
        with gr.Row():
            self.downloads = [
                gr.DownloadButton(f"Download the {what}", visible=False, variant=variant)
                for what, variant in (
                    ("scores", "primary"),
                    ("comparison", "secondary"),
                    ("report", "secondary"),
                )
            ]
        self.comparison = gr.HTML(elem_id="comparison")
        self.report = gr.HTML(elem_id="file-result")

        fields = [self.questions, self.others, self.by, self.suffix, *self.details]
        shown = [self.status, self.stop, *self.downloads, self.comparison, self.report]
        # Gradio's default drops a press while the last one runs. Here the newest always wins.
        always: dict[str, Any] = {"trigger_mode": "multiple", "show_progress": "hidden"}
        self.drop.upload(
            self._receive,
            self.drop,
            [self.drop, self.about, self.form, self.more_columns, *fields, *shown],
            preprocess=False,  # which would lose the file's own name
            **always,
        )
        self.score.click(self._score, set(fields), shown, concurrency_limit=None, **always)
        self.stop.click(self._cancel, concurrency_limit=None, **always)

    def _lay_out_form(self) -> None:
        self.questions = gr.CheckboxGroup(label="Questions to score", elem_id="questions")
        with gr.Accordion("Other columns", open=False) as self.more_columns:
            self.others = gr.CheckboxGroup(label="Other columns to score", elem_id="other-columns")
        self.by = gr.Dropdown(label="Compare by", info="Optional: a column of groups, or a number.")
        with gr.Accordion("More for the comparison", open=False):
            self.by_as = gr.Radio(
                [("Decide for me", ""), ("Groups", "groups"), ("An amount", "slope")],
                value="",
                label="What its numbers mean",
                info=f"Unless you say, up to {MOST_CODES} different numbers are taken as groups.",
            )
            self.writer = gr.Dropdown(
                label="Who wrote each row", info="Needed if anyone has more than one row."
            )
            self.controls = gr.Dropdown(label="Hold constant", multiselect=True)
            self.labels = {
                task: gr.Dropdown(
                    label=f"True ratings of {task}",
                    info="Optional: a column that is filled for a random sample of the rows.",
                )
                for task in self._service.predictor.tasks
            }
        self.details = [self.by_as, self.writer, self.controls, *self.labels.values()]
        formats = [(name, suffix) for suffix, name in _FORMATS.items()]
        self.suffix = gr.Radio(formats, value=".csv", label="Download as")
        with gr.Row():
            self.score = gr.Button("Score the file", variant="primary", scale=3)
            self.stop = gr.Button("Cancel", interactive=False)

    def _cleared(self, status: str = "", running: bool = False) -> Updates:
        hidden = {button: gr.update(value=None, visible=False) for button in self.downloads}
        stop = gr.update(interactive=running)
        return hidden | {self.status: status, self.stop: stop, self.comparison: "", self.report: ""}

    def _problem(self, message: object) -> str:
        return views.problem(self._service.for_the_page(message))

    def _receive(self, upload: dict[str, str], request: gr.Request) -> Iterator[Updates]:
        name, service = upload["orig_name"], self._service
        service.forget(request.session_hash)
        # The form goes at once, or a press would ask for the last file's columns.
        reading = views.notices([f"Reading {name}…"])
        yield self._cleared() | {self.about: reading, self.form: gr.update(visible=False)}
        try:
            with reading_notices() as notices:
                table = service.receive(request.session_hash, upload["path"], name)
            size = f"{table.name} has {table.rows:,} row{'s' * (table.rows != 1)}."
            about = views.notices([size, *map(service.for_the_page, notices)])
            updates = self._form_for(table) | {self.about: about}
        except (WassaError, OSError) as error:
            updates = {self.about: self._problem(error)}
        yield self._cleared() | updates | {self.drop: None}

    def _form_for(self, table: Table) -> Updates:
        sample = table.sample()
        named = [column for column in table.columns if is_text_name(column)]
        prose = {*named, *prose_columns(sample)}
        likely = named or list(prose)

        def answers(columns: list[str]) -> list[tuple[str, str]]:
            return [(views.column_title(table, it, sample), it) for it in columns]

        columns = [(views.column_title(table, column), column) for column in table.columns]
        others = [choice for choice in columns if choice[1] not in prose]
        optional = gr.update(choices=[("None", ""), *others], value="")
        length = [] if LENGTH in table.columns else [("The answer's length", LENGTH)]
        suffix = Path(table.name).suffix.lower()
        suffix = _READ_ONLY_FORMATS.get(suffix, suffix)
        return {
            self.form: gr.update(visible=True),
            self.questions: gr.update(
                choices=answers([column for column in table.columns if column in prose]),
                value=likely if len(likely) == 1 else [],
                visible=bool(prose),
            ),
            self.more_columns: gr.update(open=not prose, visible=bool(others)),
            self.others: gr.update(choices=answers([column for _, column in others]), value=[]),
            # Long names of conditions can look like prose.
            self.by: gr.update(choices=[("Nothing", ""), *columns], value=""),
            self.by_as: "",
            self.writer: gr.update(
                choices=[("Find it for me", ""), ("Every row is a new person", "none"), *columns],
                value="",
            ),
            self.controls: gr.update(choices=[*length, *columns], value=[]),
            **{dropdown: dict(optional) for dropdown in self.labels.values()},
            self.suffix: suffix if suffix in _FORMATS else ".csv",
        }

    def _score(self, form: dict[Any, Any], request: gr.Request) -> Iterator[Updates]:
        choices = Choices(
            questions=(*(form[self.questions] or ()), *(form[self.others] or ())),
            suffix=form[self.suffix],
            by=form[self.by] or None,
            by_as=form[self.by_as] or None,
            writer_column=form[self.writer] or None,
            controls=tuple(form[self.controls] or ()),
            labels={task: form[it] for task, it in self.labels.items() if form[it]},
        )
        try:
            run = self._service.start(request.session_hash, choices)
        except WassaError as error:
            yield self._cleared(self._problem(error))
            return
        yield self._cleared(views.progress(choices.questions, *run.progress), running=True)
        while not run.stopped and not wait([run.future], _SECONDS_BETWEEN_UPDATES).done:
            if not run.stopped:
                yield {self.status: views.progress(choices.questions, *run.progress)}
        # Gradio sends a generator's last value again as it ends, by when another press may have
        # changed the page. So the last value is always to change nothing.
        if not run.replaced:
            yield self._ended(run)
        yield gr.skip()

    def _ended(self, run: Run) -> Updates:
        try:
            if run.stopped:
                raise StoppedError
            return self._showing(run.future.result())
        except (StoppedError, CancelledError):
            return self._cleared(views.notices(["Cancelled."]))
        except (WassaError, OSError) as error:
            return self._cleared(self._problem(error))
        except Exception:  # or the bar would stay, as if the run went on
            log.exception("Scoring a file failed.")
            return self._cleared(views.problem("That failed. The terminal has the details."))

    def _showing(self, results: Results) -> Updates:
        counts = zip(results.questions, results.scored, strict=True)
        lines = [f"Column {name}: scored {n:,} answer{'s' * (n != 1)}." for name, n in counts]
        status = views.notices([*lines, *map(self._service.for_the_page, results.notices)])
        if results.not_compared:
            status += self._problem(f"The groups were not compared. {results.not_compared}")
        updates = self._cleared(status)
        files = results.scores, results.comparison, results.report
        for button, path in zip(self.downloads, files, strict=True):
            if path is not None:
                updates[button] = gr.update(value=str(path), visible=True)
        for place, path in (self.comparison, results.comparison), (self.report, results.report):
            if path is not None:
                updates[place] = views.framed(path.read_text(encoding="utf-8"))
        return updates

    def _cancel(self, request: gr.Request) -> None:
        self._service.cancel(request.session_hash)
