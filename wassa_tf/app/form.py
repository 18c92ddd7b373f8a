"""The controls for a survey file: what they offer for each file, and what they are set to."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import gradio as gr

from wassa_tf.analysis.questions import without_scores
from wassa_tf.analysis.study import LENGTH, is_from_chat_log
from wassa_tf.analysis.variables import MOST_CODES, naturally_sorted
from wassa_tf.app import views
from wassa_tf.app.models import Models
from wassa_tf.app.survey import Choices, Scoring
from wassa_tf.app.wording import LABELS, NONE
from wassa_tf.errors import InputError
from wassa_tf.tables.cells import folded, listed, text_of
from wassa_tf.tables.columns import find_text_column, is_text_name, prose_columns
from wassa_tf.tables.reading import Table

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
_BOT_ROLES = ("assistant", "gpt", "chatgpt", "model", "bot", "chatbot", "ai")
_MOST_VALUES = 50  # a column with more is offered neither as a filter nor for a baseline


class Form:
    """Making one inside `gr.Blocks` lays it out."""

    def __init__(self, models: Models) -> None:
        self._models = models
        self.values = gr.State({})  # of each column that has few
        self.questions = gr.CheckboxGroup(label=LABELS["text-column"], elem_id="questions")
        with gr.Accordion("Other columns", open=False) as self.more_columns:
            self.others = gr.CheckboxGroup(label="Other columns to score", elem_id="other-columns")
        with gr.Row():
            self.model = model_picker(models)
            self.by = gr.Dropdown(label=LABELS["by"], info="Optional: groups, or a number.")
            self.where = _several("where", "Optional: the rows to compare.")
        with gr.Row(visible=False) as self.context_row:
            self.conversation = gr.Dropdown(
                label=LABELS["conversation-column"], info="If earlier rows hold the earlier turns."
            )
            self.context = gr.Dropdown(
                label=LABELS["context-column"], info="Or else, if a column holds it."
            )
        with gr.Accordion("More for the comparison", open=False):
            self._lay_out_design()
        with gr.Accordion("Correct it with people's ratings", open=False):
            self._lay_out_ratings()
        formats = [(name, suffix) for suffix, name in _FORMATS.items()]
        self.suffix = gr.Radio(formats, value=".csv", label="Download as")
        self.fields = [
            *(self.questions, self.others, self.model, self.by, self.where, self.conversation),
            *(self.context, self.second, *self.baselines, self.outcomes, self.writer),
            *(self.stimulus, self.controls, *self.kinds.values(), self.rated, self.sheets),
            *(*self.labels.values(), self.suffix),
        ]
        self.outputs = [*self.fields, self.values, self.more_columns, self.context_row]
        for factor, baseline in zip((self.by, self.second), self.baselines, strict=True):
            factor.change(_baselines, [factor, self.values], baseline, **AT_ONCE)

    def _lay_out_design(self) -> None:
        with gr.Row():
            first = gr.Dropdown(label=LABELS["reference"], info="The group to compare others with.")
            self.second = gr.Dropdown(label="Second factor", info="Such as time, beside arm.")
            second = gr.Dropdown(label="Its baseline", info="Such as the time before.")
        self.baselines = first, second
        self.outcomes = _several("task", "All the model's, unless you choose scores or columns.")
        with gr.Row():
            self.writer = gr.Dropdown(
                label=LABELS["writer-column"], info="Needed if anyone has more than one row."
            )
            self.stimulus = gr.Dropdown(
                label=LABELS["stimulus-column"], info="The stimulus, if there were several."
            )
            self.controls = _several("control", "Such as age, or the answer's length.")
        with gr.Row():
            self.kinds = {
                "groups": _several("groups", "Codes, however many there are."),
                "slope": _several("slope", f"Otherwise, up to {MOST_CODES} numbers are groups."),
            }

    def _lay_out_ratings(self) -> None:
        gr.HTML(views.notices(["Draw a blind sheet, have each rater fill in a copy, and upload."]))
        with gr.Row(equal_height=True):
            self.rated = gr.Dropdown(label="What they will rate")
            self.rows = gr.Number(100, label="Answers to draw")
            with gr.Column():
                self.draw = gr.Button("Draw a sheet to rate")
                self.upload = gr.UploadButton("Upload filled sheets", file_count="multiple")
        self.about_sheets = live_region("about-sheets")
        self.sheets = gr.CheckboxGroup(label=LABELS["ratings"], visible=False, elem_id="sheets")
        gr.HTML(views.notices(["Or name a column that is filled for a random sample of the rows."]))
        with gr.Row():
            self.labels = {
                task: gr.Dropdown(label=f"{LABELS['labels']} of {task}", min_width=260)
                for task in self._models.tasks
            }

    def for_file(self, table: Table) -> Updates:
        """Every control, started afresh. A chat log gets its own model, and its bot's turns."""
        sample, values = table.sample(), _values_in(table)
        prose = {*filter(is_text_name, table.columns), *prose_columns(sample)}
        likely = []
        with suppress(InputError):  # where `wassa predict` would ask, so does the page
            likely = [find_text_column(sample, None, table.name)]

        def answers(names: list[str]) -> list[tuple[str, str]]:
            return [(views.column_title(table, name, sample), name) for name in names]

        def one_of(choices: list[tuple[str, str]], blank: str, value: str = "") -> Any:
            return gr.update(choices=[(blank, ""), *choices], value=value)

        # Long names of conditions can look like prose, so most controls offer every column.
        columns = [(views.column_title(table, name), name) for name in without_scores(sample)]
        others = [choice for choice in columns if choice[1] not in prose]
        length = [] if LENGTH in table.columns else [("The answer's length", LENGTH)]
        filters = [
            (f"{column} is {shown}", _pair(column, value))
            for column, held in values.items()
            for value, shown in held.items()
        ]
        is_chat = is_from_chat_log(table.columns)
        bots = [role for role in values.get("role", ()) if is_chat and folded(role) in _BOT_ROLES]
        model = self._models.for_chats if is_chat else self._models.first.name
        suffix = Path(table.name).suffix.lower()
        suffix = _READ_ONLY_FORMATS.get(suffix, suffix)
        updates = {
            self.values: values,
            self.questions: gr.update(
                choices=answers([column for column in table.columns if column in prose]),
                value=likely,
                visible=bool(prose),
            ),
            self.more_columns: gr.update(open=not prose, visible=bool(others)),
            self.others: gr.update(choices=answers([column for _, column in others]), value=[]),
            self.model: model,
            self.by: one_of(columns, "Nothing"),
            self.where: gr.update(choices=filters, value=[_pair("role", role) for role in bots]),
            self.conversation: one_of(others, "None", "conversation" * is_chat),
            self.context: one_of(columns, "None"),
            self.second: one_of(columns, "None"),
            **{baseline: _baselines("", values) for baseline in self.baselines},
            self.writer: one_of([(NONE["writer-column"], "none"), *columns], "Find it for me"),
            self.stimulus: one_of([(NONE["stimulus-column"], "none"), *columns], "Find it for me"),
            self.controls: gr.update(choices=[*length, *columns], value=[]),
            **{kind: gr.update(choices=others, value=[]) for kind in self.kinds.values()},
            self.sheets: gr.update(choices=[], value=[], visible=False),
            self.suffix: suffix if suffix in _FORMATS else ".csv",
        }
        updates |= self.for_model(table, model)
        for dropdown in self.labels.values():
            updates[dropdown] |= one_of(others, "None")
        return updates

    def for_model(self, table: Table, name: str) -> Updates:
        """The controls that depend on the model."""
        predictor, sample = self._models[name], without_scores(table.sample())
        tasks, prose = predictor.tasks, prose_columns(sample)
        columns = [column for column in sample if column not in prose]
        outcomes = [(task, _pair("tasks", task)) for task in tasks]
        outcomes += [(f"The column {name}", _pair("score_columns", name)) for name in columns]
        return {
            self.context_row: gr.update(visible=predictor.reads_context),
            self.outcomes: gr.update(choices=outcomes, value=[]),
            self.rated: gr.update(choices=outcomes, value=outcomes[0][1]),
            **{box: gr.update(visible=task in tasks) for task, box in self.labels.items()},
        }

    def choices(self, form: Updates) -> Choices:
        """What the `fields` are set to, leaving out any that an earlier choice has hidden."""
        predictor = self._models[form[self.model]]
        context = [form[self.conversation] or None, form[self.context] or None]
        questions = (*(form[self.questions] or ()), *(form[self.others] or ()))
        by = tuple(filter(None, (form[self.by], form[self.second])))
        controls = form[self.controls] or []
        kinds = _grouped(
            [_pair(name, kind) for kind, field in self.kinds.items() for name in form[field] or ()]
        )
        if both := [name for name, given in kinds.items() if len(given) > 1]:
            raise InputError(f"{listed(both)} cannot be both groups and amounts. Remove one.")
        baselines = _grouped([form[baseline] for baseline in self.baselines])
        design = {
            "where": _grouped(form[self.where]),
            "reference": {name: baselines[name][0] for name in by if name in baselines},
            "writer_column": form[self.writer] or None,
            "stimulus_column": form[self.stimulus] or None,
            "controls": controls,
            "by_as": {name: kinds[name][0] for name in (*by, *controls) if name in kinds},
            "labels": {
                task: column for task in predictor.tasks if (column := form[self.labels[task]])
            },
        }
        return Choices(
            Scoring(questions, form[self.model], *context[: 2 * predictor.reads_context]),
            form[self.suffix],
            by,
            tuple(form[self.sheets] or ()),
            design | _grouped(form[self.outcomes]),
        )

    def sheet_choices(self, form: Updates) -> tuple[int, str]:
        """How many answers to draw, and what will be rated."""
        if (rows := form[self.rows] or 0) < 1 or rows % 1:
            raise InputError("The answers to draw must be a whole number, from 1 up.")
        return int(rows), json.loads(form[self.rated])[1].removeprefix("llm_")


# Gradio's default drops an event while the last one runs. Here the newest always wins. And it
# would check a value against its list, which another event may be changing at that moment.
AT_ONCE: dict[str, Any] = {
    "trigger_mode": "multiple",
    "show_progress": "hidden",
    "preprocess": False,
}


def model_picker(models: Models, visible: bool = True) -> Any:
    info = "Not English: multilingual. Chats: replies."
    return gr.Dropdown(models.names, label=LABELS["model"], info=info, visible=visible)


def live_region(name: str) -> Any:
    """A place for messages, with the id `name`, which a screen reader reads out as they come."""
    return gr.HTML(elem_id=name, js_on_load="element.setAttribute('role', 'status')")


def _several(option: str, info: str) -> Any:
    return gr.Dropdown(label=LABELS[option], info=info, multiselect=True)


def _pair(name: str, value: str) -> str:
    """A list's entries must be strings."""
    return json.dumps([name, value])


def _grouped(pairs: list[str] | None) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for name, value in map(json.loads, filter(None, pairs or ())):
        values.setdefault(name, []).append(value)
    return values


def _baselines(column: str, values: dict[str, dict[str, str]]) -> Any:
    groups = [(shown, _pair(column, value)) for value, shown in values.get(column, {}).items()]
    return gr.update(choices=[("The first in order", ""), *groups], value="")


def _values_in(table: Table) -> dict[str, dict[str, str]]:
    """For each column that has few, its values and what to show for them."""
    sample = without_scores(table.sample())
    found: dict[str, set[str]] = {name: set() for name in sample}
    for chunk in table.chunks(10_000):  # the sample could miss a rare group
        for name, held in list(found.items()):
            held.update(text_of(cell).strip() for cell in chunk[name].unique().tolist())
            if len(held) > _MOST_VALUES:
                del found[name]
    values = {}
    for name, held in found.items():
        labels = {text_of(code): label for code, label in table.value_labels.get(name, {}).items()}
        # A value that every row has to itself, such as an answer or an id, picks out no group.
        if len(held) < table.rows / 2 + 1 or len(held) <= MOST_CODES:
            ordered = naturally_sorted(held - {""})
            values[name] = {value: views.short(labels.get(value, value)) for value in ordered}
    return values
