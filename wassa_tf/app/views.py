"""The page's HTML. Users' text reaches the page only through here, where it is escaped."""

from collections.abc import Iterable, Mapping
from importlib.resources import files

import pandas as pd
from markupsafe import Markup

from wassa_tf.reports import plots
from wassa_tf.reports.highlights import highlighted_essay
from wassa_tf.reports.pages import templates

# The frame keeps the reports' style apart from Gradio's. It runs no script, and fits its content.
_FRAME = Markup(
    '<iframe title="Results" sandbox="allow-same-origin" srcdoc="{}" onload="'
    "const body = this.contentDocument.body; "
    "new ResizeObserver(() => this.style.height = body.offsetHeight + 'px').observe(body)"
    '"></iframe>'
)
_WORTH = Markup(
    "<p><b>What a score is worth.</b> Scores estimate what writers would report of themselves. "
    "They are not a clinical instrument, and not for decisions on individuals. "
    "The model's validation figures (1 would be perfect):</p><ul>{}</ul>"
)


def asset(name: str) -> str:
    return files("wassa_tf.app").joinpath(name).read_text(encoding="utf-8")


def framed(report: str) -> str:
    return str(_FRAME.format(report))


def worth(descriptions: Iterable[str]) -> str:
    return str(_WORTH.format(Markup().join(map(Markup("<li>{}</li>").format, descriptions))))


def notices(lines: Iterable[str]) -> str:
    return "".join(map(Markup('<p class="notice">{}</p>').format, lines))


def problem(message: str) -> str:
    return str(Markup('<p class="problem" role="alert">{}</p>').format(message))


def essay_report(row: pd.Series, scales: Mapping[str, tuple[float, float]]) -> str:
    """One row of `Predictor.predict`. A task that is absent or was not scored is left out."""
    scores = {
        name.removeprefix("pred_"): cell
        for name, cell in row.dropna().to_dict().items()
        if cell != ""
    }
    shares = {
        name.removeprefix("emotion_"): share
        for name, share in scores.items()
        if name.startswith("emotion_")
    }
    tasks = [task for task in scales if task in scores]
    return (
        templates()
        .from_string(asset("essay.html"))
        .render(
            title="The essay's scores",
            scores=scores,
            scales=scales,
            essays={
                task: highlighted_essay(row["essay"], row["pred_explanation"], task)
                for task in tasks
            },
            shares=shares,
            mix=plots.to_svg(plots.class_mix(shares, 2)) if shares else None,
        )
    )
