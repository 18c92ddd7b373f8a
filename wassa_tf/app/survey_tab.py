"""The tab for a survey file: what each of its buttons does."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from pathlib import Path
from typing import Any
from urllib.parse import quote

import gradio as gr

from wassa_tf.app import views
from wassa_tf.app.form import AT_ONCE, Form, Updates, live_region
from wassa_tf.app.guards import MAX_UPLOAD_MB
from wassa_tf.app.notices import reading_notices
from wassa_tf.app.service import Run, Service
from wassa_tf.app.survey import NO_TEXT, Results, Survey
from wassa_tf.errors import WassaError

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_UPDATES = 0.25
_DOWNLOAD = """href => {
    if (href) Object.assign(document.createElement("a"), {href, download: ""}).click();
}"""


class SurveyTab:
    """Making one inside `gr.Blocks` lays it out."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self.drop = gr.File(
            label=f"CSV, Excel, SPSS and more, up to {MAX_UPLOAD_MB} MB", height=170, elem_id="drop"
        )
        self.about = live_region("about-file")
        with gr.Column(visible=False) as self.panel:
            self.form = Form(service.models)
            with gr.Row():
                self.score = gr.Button("Score the file", variant="primary", scale=3)
                self.stop = gr.Button("Cancel", interactive=False)
        self.status = live_region("status")
        self.bar = gr.HTML(elem_id="progress")  # which changes too often to be read out
        with gr.Row():
            self.get_scores = gr.Button("Download the scores", visible=False, variant="primary")
            self.get_comparison = gr.DownloadButton("Download the comparison", visible=False)
            self.get_report = gr.DownloadButton("Download the report", visible=False)
        self.about_download = live_region("about-download")
        self.comparison = gr.HTML(elem_id="comparison")
        self.report = gr.HTML(elem_id="file-result")
        self.worth = gr.HTML(views.worth(service.models.first.describe()), elem_classes="worth")
        self.link = gr.Textbox(visible="hidden")
        self._connect()

    def _connect(self) -> None:
        form, shown = self.form, list(self._cleared())
        of_model = [*form.outputs, self.worth]
        everything = [self.drop, self.about, self.panel, form.about_sheets, *of_model, *shown]
        unqueued: dict[str, Any] = AT_ONCE | {"concurrency_limit": None}
        self.drop.upload(self._receive, self.drop, everything, **AT_ONCE)
        form.model.change(self._change_model, form.model, of_model, **AT_ONCE)
        self.score.click(self._score, set(form.fields), shown, **unqueued)
        self.stop.click(self._cancel, **unqueued)
        sheets = [form.upload, form.sheets]
        form.upload.upload(self._receive_sheets, sheets, [*sheets, form.about_sheets], **AT_ONCE)
        # These write their file when they are pressed, so it is always in the format on show.
        for button, write, inputs, message in (
            (self.get_scores, self._write_scores, form.suffix, self.about_download),
            (form.draw, self._write_sheet, {*form.fields, form.rows}, form.about_sheets),
        ):
            written = button.click(write, inputs, [self.link, message], **unqueued)
            written.success(None, self.link, js=_DOWNLOAD)

    def _cleared(self, status: str = "", running: bool = False) -> Updates:
        places = self.bar, self.about_download, self.comparison, self.report
        return dict.fromkeys(places, "") | {
            self.status: status,
            self.stop: gr.update(interactive=running),
            self.get_scores: gr.update(visible=False),
            self.get_comparison: gr.update(value=None, visible=False),
            self.get_report: gr.update(value=None, visible=False),
        }

    def _problem(self, message: object) -> str:
        return views.problem(self._service.for_the_page(message))

    def _notices(self, *lines: str) -> str:
        return views.notices(map(self._service.for_the_page, dict.fromkeys(lines)))

    def _receive(self, upload: dict[str, str], request: gr.Request) -> Iterator[Updates]:
        name, service, form = upload["orig_name"], self._service, self.form
        service.forget(request.session_hash)
        # The form goes at once, or a press would ask for the last file's columns.
        reading = views.notices([f"Reading {name}…"])
        yield self._cleared() | {self.about: reading, self.panel: gr.update(visible=False)}
        try:
            with reading_notices() as notices:
                table = service.receive(request.session_hash, upload["path"], name)
            updates = form.for_file(table) | {self.panel: gr.update(visible=True)}
            about = [f"{table.name} has {table.rows:,} row{'s' * (table.rows != 1)}.", *notices]
            if updates[form.model] != service.models.first.name:
                about.append(f"It is a chat log, so the model is {updates[form.model]}.")
            if updates[form.where]["value"]:
                about.append("Only the bot's turns will be compared.")
            updates[self.about] = self._notices(*about)
            if not updates[form.questions]["choices"]:
                updates[self.about] += self._problem(NO_TEXT.format(table.name))
        except (WassaError, OSError) as error:
            updates = {self.about: self._problem(error)}
        yield self._cleared() | updates | {self.drop: None, form.about_sheets: ""}

    def _change_model(self, name: str, request: gr.Request) -> Updates:
        try:
            updates = self.form.for_model(self._service.survey(request.session_hash).table, name)
        except WassaError:  # pressing the button says why
            return {self.worth: ""}
        return updates | {self.worth: views.worth(self._service.models[name].describe())}

    def _score(self, form: Updates, request: gr.Request) -> Iterator[Any]:
        try:
            choices = self.form.choices(form)
            run = self._service.start(request.session_hash, choices)
        except WassaError as error:
            yield self._cleared(self._problem(error))
            return
        yield self._cleared(views.working("Working on the file…"), running=True)
        while not run.stopped and not wait([run.future], _SECONDS_BETWEEN_UPDATES).done:
            if not run.stopped:
                yield {self.bar: views.progress(choices.scoring.questions, *run.progress)}
        # Gradio sends a generator's last value again as it ends, by when another press may have
        # changed the page. So the last value is always to change nothing.
        if not run.replaced:
            yield self._ended(run)
        yield gr.skip()

    def _ended(self, run: Run) -> Updates:
        if run.stopped:
            return self._cleared(views.notices(["Cancelled."]))
        try:
            return self._showing(run.future.result())
        except (WassaError, OSError) as error:
            return self._cleared(self._problem(error))
        except Exception:  # or the bar would stay, as if the run went on
            log.exception("Scoring a file failed.")
            return self._cleared(views.problem("That failed. The terminal has the details."))

    def _showing(self, results: Results) -> Updates:
        compared = ["The comparison is below."] if results.comparison else []
        status = views.notices(map(self._service.for_the_page, [*results.notices, *compared]))
        if results.not_compared:
            status += self._problem(f"The groups were not compared. {results.not_compared}")
        updates = self._cleared(status)
        updates[self.get_scores] = gr.update(visible=results.report is not None)
        for place, button, path in (
            (self.comparison, self.get_comparison, results.comparison),
            (self.report, self.get_report, results.report),
        ):
            if path is not None:
                updates[place] = views.framed(path.read_text(encoding="utf-8"))
                updates[button] = gr.update(value=str(path), visible=True)
        return updates

    def _cancel(self, request: gr.Request) -> None:
        self._service.cancel(request.session_hash)

    def _write_scores(self, suffix: str, request: gr.Request) -> tuple[str, str]:
        return self._written(request, lambda survey: survey.scores_as(suffix))

    def _write_sheet(self, form: Updates, request: gr.Request) -> tuple[str, str]:
        def draw(survey: Survey) -> Path:
            return survey.draw_sheet(self.form.choices(form), *self.form.sheet_choices(form))

        return self._written(request, draw)

    def _written(self, request: gr.Request, write: Callable[[Survey], Path]) -> tuple[str, str]:
        """A link to the file that `write` makes, or none, and what to say of it."""
        try:
            with self._service.using(request.session_hash) as survey, reading_notices() as notices:
                path = write(survey)
        except (WassaError, OSError) as error:
            return "", self._problem(error)
        link = f"gradio_api/file={quote(path.as_posix())}"
        return link, self._notices(f"Your browser is saving {path.name}.", *notices)

    def _receive_sheets(
        self, uploads: list[dict[str, str]], ticked: list[str] | None, request: gr.Request
    ) -> tuple[None, Any, str]:
        try:
            files = [(upload["path"], upload["orig_name"]) for upload in uploads]
            names, earlier = self._service.receive_sheets(request.session_hash, files)
        except (WassaError, OSError) as error:
            return None, gr.skip(), self._problem(error)
        replaced = [f"{name} replaces the sheet of that name." for name in names if name in earlier]
        sheets = gr.update(
            choices=list(dict.fromkeys(earlier + names)),
            value=list(dict.fromkeys((ticked or []) + names)),
            visible=True,
        )
        return None, sheets, self._notices(*replaced, "Press “Score the file” to use the ratings.")
