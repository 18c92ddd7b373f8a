"""The page's HTML. Users' text reaches the page only through here, where it is escaped."""

from collections.abc import Iterable, Sequence
from importlib.resources import files
from typing import Any

import pandas as pd
from markupsafe import Markup

from wassa_tf.analysis.display import in_a_sentence
from wassa_tf.reports import plots
from wassa_tf.reports.highlights import highlighted_essay
from wassa_tf.reports.pages import templates
from wassa_tf.scoring.columns import EXPLANATION, NOTE
from wassa_tf.tables.columns import essays_of
from wassa_tf.tables.reading import Table
from wassa_tf.tasks import Score, Task

_LONGEST_WORDING = 140
_MOST_TASKS_IN_A_TITLE = 3

# The frame keeps the reports' style apart from Gradio's. It runs no script, and fits its content.
_FRAME = Markup(
    '<iframe title="Results" sandbox="allow-same-origin allow-downloads" srcdoc="{}" onload="'
    "const body = this.contentDocument.body; "
    "new ResizeObserver(() => this.style.height = body.offsetHeight + 'px').observe(body)"
    '"></iframe>'
)
_WORTH = Markup(
    "<p><b>What a score is worth.</b> Scores estimate the ratings that the model learnt from. "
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


def working(message: str) -> str:
    """A notice that page.js takes away if the app stops."""
    return str(Markup('<p class="notice working">{}</p>').format(message))


def problem(message: str) -> str:
    return str(Markup('<p class="problem" role="alert">{}</p>').format(message))


def title(tasks: Sequence[str]) -> str:
    names = [task.replace("_", " ") for task in tasks]
    shown = names if len(names) <= _MOST_TASKS_IN_A_TITLE else [names[0], "more"]
    return f"{in_a_sentence(shown).capitalize()} in what people write"


def heading(text: str) -> str:
    promise = "Nothing that you paste or drop leaves this computer."
    return str(Markup("<h1>{}</h1><p>{}</p>").format(text, promise))


def progress(questions: Sequence[str], step: str, done: int, total: int) -> str:
    """A bar, which has no fixed length for a step that counts no rows."""
    count = f", {done:,} of {total:,} rows" if total else "…"
    value = Markup(' value="{}" max="{}"').format(done, total) if total else ""
    doing = f"{', '.join(questions)}: {step.lower()}" if questions else step
    bar = Markup('<label class="notice working">{}{}<progress{}></progress></label>')
    return str(bar.format(doing, count, value))


def column_title(table: Table, column: str, sample: pd.DataFrame | None = None) -> str:
    """A column's name and question, and with `sample` an answer. Gradio shows it as plain text."""
    wording = table.column_labels.get(column, column)
    shown = column if wording == column else f"{column}: {short(wording)}"
    if sample is None:
        return shown
    # One of middling length is neither "n/a" nor an outlier.
    answers = sorted(filter(str.strip, essays_of(sample, column)), key=len)
    return f"{shown}\n“{short(answers[len(answers) // 2])}”" if answers else f"{shown}\n(empty)"


def short(text: str) -> str:
    line = " ".join(text[: 10 * _LONGEST_WORDING].split())
    return line if len(line) <= _LONGEST_WORDING else f"{line[: _LONGEST_WORDING - 1]}…"


def essay_report(row: pd.Series, tasks: Sequence[Task]) -> str:
    """One row of `Predictor.predict`. It shows its essay, so it cannot pass for another's."""
    scored = [
        _of_task(row, task, position)
        for position, task in enumerate(tasks)
        if pd.notna(row[f"pred_{task.outputs[1]}"])
    ]
    page = templates().from_string(asset("essay.html"))
    return page.render(
        title="The essay's scores", scored=scored, note=row[NOTE], essay=row["essay"]
    )


def _of_task(row: pd.Series, task: Task, position: int) -> dict[str, Any]:
    name = task.name.replace("_", " ").capitalize()
    value, *others = (row[f"pred_{output}"] for output in task.outputs)
    shown = {"name": name, "position": position, "essay": None, "mix": None}
    if isinstance(task, Score):
        return shown | {
            "label": "{}, from {:g} to {:g}".format(name, *task.ends),
            "value": f"{value:.2f}",
            "detail": "90% interval {:.2f} to {:.2f}".format(*others),
            "essay": highlighted_essay(row["essay"], row[EXPLANATION], task.name, scale=task.scale),
        }
    classes = (output.removeprefix(f"{task.name}_") for output in task.outputs[1:])
    shares = dict(zip(classes, others, strict=True))
    return shown | {
        "label": name,
        "value": value or "none",
        "detail": f"probability {shares[value]:.0%}" if value in shares else "",
        "mix": plots.to_svg(plots.class_mix(shares, position)),
    }
