"""The page's controls, and what each one does."""

from pathlib import Path
from typing import Any

import gradio as gr

from wassa_tf.app import views
from wassa_tf.app.guards import MAX_UPLOAD_MB
from wassa_tf.app.notices import reading_notices
from wassa_tf.app.service import AbandonedError, Service
from wassa_tf.errors import InputError, WassaError
from wassa_tf.tables.columns import find_text_column

_TITLE = "Empathy, distress and emotion in essays"

Updates = dict[Any, Any]


def appearance() -> dict[str, Any]:
    theme = gr.themes.Default(
        primary_hue="teal",
        font=[gr.themes.Font("sans-serif")],
        font_mono=[gr.themes.Font("monospace")],
    ).set(button_primary_background_fill="*primary_700")
    return {"theme": theme, "css": views.asset("page.css")}


def build_page(service: Service) -> Any:
    def forget(request: gr.Request) -> None:
        service.forget(request.session_hash)

    with gr.Blocks(title=_TITLE, analytics_enabled=False) as page:
        gr.HTML(f"<h1>{_TITLE}</h1><p>Nothing that you paste or drop leaves this computer.</p>")
        with gr.Tab("One essay"):
            _essay_tab(service)
        with gr.Tab("A survey file"):
            _survey_tab(service)
        gr.HTML(views.worth(service.predictor.describe()), elem_id="worth")
        page.unload(forget)
    return page


def _essay_tab(service: Service) -> None:
    # Browsers can send what they spell-check to their makers.
    unchecked = gr.InputHTMLAttributes(spellcheck=False, autocomplete="off")
    essay = gr.Textbox(
        label="Essay", placeholder="Paste an essay in English.", lines=5, html_attributes=unchecked
    )
    button = gr.Button("Score the essay", variant="primary")
    result = gr.HTML(elem_id="essay-result")

    def score(text: str | None) -> str:
        return views.framed(service.score_essay(text or ""))

    button.click(score, essay, result)


def _survey_tab(service: Service) -> None:
    drop = gr.File(
        label=f"CSV, Excel, SPSS, Stata, Parquet, JSON Lines or text, up to {MAX_UPLOAD_MB} MB",
        height=170,
    )
    about = gr.HTML(elem_id="about-file")
    with gr.Row(visible=False, equal_height=True) as choice:
        column = gr.Dropdown(label="Column of essays", interactive=True, scale=2)
        button = gr.Button("Score the file", variant="primary")
    status = gr.HTML(elem_id="status")
    download = gr.DownloadButton("Download the scores", variant="primary", visible=False)
    result = gr.HTML(elem_id="file-result")

    def cleared() -> Updates:
        return {status: "", download: gr.update(value=None, visible=False), result: ""}

    def receive(upload: dict[str, str], request: gr.Request) -> Updates:
        updates = cleared() | {drop: None, about: "", choice: gr.update(visible=False)}
        try:
            with reading_notices() as notices:
                table = service.receive(
                    request.session_hash, Path(upload["path"]), upload["orig_name"]
                )
        except (WassaError, OSError) as error:
            return updates | {about: views.problem(service.message_of(error))}
        size = f"{table.name} has {table.rows:,} row{'s' * (table.rows != 1)}."
        text = views.notices([size, *notices])
        try:
            found = find_text_column(table.sample(), None, table.name)
        except InputError as error:
            found = None
            text += views.problem(f"{error} On this page, that is the list below.")
        return updates | {
            about: text,
            choice: gr.update(visible=True),
            column: gr.update(choices=list(table.columns), value=found),
        }

    def score(name: str | None, request: gr.Request, bar: Any = gr.Progress()) -> Any:  # noqa: B008
        if name is None:
            return cleared() | {status: views.problem("Choose the column of essays first.")}
        try:
            with reading_notices() as notices:
                scores, report = service.score_survey(
                    request.session_hash,
                    name,
                    lambda description, done, total: bar((done, total), description, unit="rows"),
                )
        except AbandonedError:
            return gr.skip()
        except (WassaError, OSError) as error:
            return cleared() | {status: views.problem(service.message_of(error))}
        return {
            status: views.notices(notices),
            download: gr.update(value=str(scores), visible=True),
            result: views.framed(report),
        }

    results = [status, download, result]
    # Preprocessing would lose the file's own name.
    drop.upload(
        receive,
        drop,
        [drop, about, choice, column, *results],
        preprocess=False,
        show_progress_on=drop,
    )
    button.click(cleared, None, results, show_progress="hidden").then(
        score, column, results, show_progress_on=status
    )
