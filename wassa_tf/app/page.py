"""The page's layout, and its tab for one essay."""

from collections.abc import Iterator
from typing import Any

import gradio as gr

from wassa_tf.app import views
from wassa_tf.app.form import AT_ONCE, live_region, model_picker
from wassa_tf.app.service import Service
from wassa_tf.app.survey_tab import SurveyTab
from wassa_tf.errors import WassaError


def appearance() -> dict[str, Any]:
    theme = gr.themes.Default(
        primary_hue="teal",
        font=[gr.themes.Font("sans-serif")],
        font_mono=[gr.themes.Font("monospace")],
    ).set(button_primary_background_fill="*primary_700", block_info_text_color="*neutral_500")
    script = f"<script>{views.asset('page.js')}</script>"
    return {"theme": theme, "css": views.asset("page.css"), "head": script}


def build_page(service: Service) -> Any:
    title = views.title(list(service.models.first.tasks))
    with gr.Blocks(title=title, analytics_enabled=False) as page:
        gr.HTML(views.heading(title))
        with gr.Tab("One essay"):
            essay_tab = EssayTab(service)
        with gr.Tab("A survey file"):
            SurveyTab(service)

        def forget(request: gr.Request) -> None:
            essay_tab.latest_press.pop(request.session_hash, None)
            service.forget(request.session_hash)

        page.unload(forget)
    return page


class EssayTab:
    """Making one inside `gr.Blocks` lays it out. The choice of model waits for a first score."""

    def __init__(self, service: Service) -> None:
        self._service, first = service, service.models.first
        self.latest_press: dict[str, object] = {}  # by browser tab
        # Browsers can send what they spell-check to their makers.
        unchecked = gr.InputHTMLAttributes(spellcheck=False, autocomplete="off")
        message = gr.Textbox(
            label="Message that it answers",
            lines=2,
            visible=first.reads_context,
            html_attributes=unchecked,
        )
        essay = gr.Textbox(
            label="Essay", placeholder="Paste an essay.", lines=5, html_attributes=unchecked
        )
        button = gr.Button("Score the essay", variant="primary")
        model = model_picker(service.models, visible=False)
        shown = [model, live_region("essay-status"), gr.HTML(elem_id="essay-result")]
        worth = gr.HTML(views.worth(first.describe()), elem_id="worth", elem_classes="worth")
        button.click(self._score, [essay, message, model], shown, concurrency_limit=None, **AT_ONCE)
        model.change(self._change_model, model, [message, worth], **AT_ONCE)

    def _change_model(self, name: str) -> tuple[Any, str]:
        try:
            predictor = self._service.models[name]
        except WassaError as error:
            return gr.skip(), views.problem(self._service.for_the_page(error))
        return gr.update(visible=predictor.reads_context), views.worth(predictor.describe())

    def _score(self, essay: str, message: str, model: str, request: gr.Request) -> Iterator[Any]:
        service = self._service
        press = self.latest_press[request.session_hash] = object()
        yield gr.skip(), views.working("Scoring…"), ""
        try:
            report, lines = service.score_essay(essay or "", model, message or "")
            shown = views.notices(map(service.for_the_page, lines)), views.framed(report)
        except (WassaError, OSError) as error:  # such as an encoder that cannot be downloaded
            shown = views.problem(service.for_the_page(error)), ""
        if self.latest_press.get(request.session_hash) is press:
            yield gr.update(visible=True), *shown
        yield gr.skip()  # Gradio sends the last value again, perhaps after a newer press
