"""The page's layout, and its tab for one essay."""

from collections.abc import Iterator
from typing import Any

import gradio as gr

from wassa_tf.app import views
from wassa_tf.app.service import Service
from wassa_tf.app.survey_tab import SurveyTab


def appearance() -> dict[str, Any]:
    theme = gr.themes.Default(
        primary_hue="teal",
        font=[gr.themes.Font("sans-serif")],
        font_mono=[gr.themes.Font("monospace")],
    ).set(button_primary_background_fill="*primary_700", block_info_text_color="*neutral_500")
    return {"theme": theme, "css": views.asset("page.css")}


def build_page(service: Service) -> Any:
    latest_press: dict[str, object] = {}  # by browser tab

    def score_essay(text: str | None, request: gr.Request) -> Iterator[Any]:
        press = latest_press[request.session_hash] = object()
        yield views.notices(["Scoring…"])
        report = service.score_essay(text or "")
        if latest_press.get(request.session_hash) is press:
            yield views.framed(report)
        yield gr.skip()  # Gradio sends the last value again, perhaps after a newer press

    def forget(request: gr.Request) -> None:
        latest_press.pop(request.session_hash, None)
        service.forget(request.session_hash)

    title = views.title(list(service.predictor.tasks))
    with gr.Blocks(title=title, analytics_enabled=False) as page:
        gr.HTML(views.heading(title))
        with gr.Tab("One essay"):
            # Browsers can send what they spell-check to their makers.
            unchecked = gr.InputHTMLAttributes(spellcheck=False, autocomplete="off")
            essay = gr.Textbox(
                label="Essay", placeholder="Paste an essay.", lines=5, html_attributes=unchecked
            )
            gr.Button("Score the essay", variant="primary").click(
                score_essay,
                essay,
                gr.HTML(elem_id="essay-result"),
                trigger_mode="multiple",  # the default drops a press while the last one runs
                concurrency_limit=None,
                show_progress="hidden",
            )
        with gr.Tab("A survey file"):
            SurveyTab(service)
        gr.HTML(views.worth(service.predictor.describe()), elem_id="worth")
        page.unload(forget)
    return page
