"""A model's README.md, generated from its own config and figures."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict

from wassa_tf.behaviour.checking import check_table
from wassa_tf.corpora.releases import each_of
from wassa_tf.labelling.ratings import in_words
from wassa_tf.models.catalogue import headline
from wassa_tf.models.folder import Model
from wassa_tf.reports.layout import (
    METRIC_NAMES,
    TextTable,
    audit_tables,
    interval_note,
    number,
    result_tables,
)
from wassa_tf.systems.recipes import SYSTEMS
from wassa_tf.systems.spec import HeadSpec

_USE_AND_LIMITS = """\
## Intended use and limits
For research on groups: comparing conditions, or describing a corpus of short texts. **It is
not a clinical instrument, and not for decisions on individuals.**

- It predicts the labels that it learnt from, which a text shows only in part. One text's score is
  uncertain: see its `_low` and `_high`.
- Accuracy falls on another study, topic or kind of text. Check it on some labelled texts of your
  own, with `wassa evaluate`."""

# Keyed by what a corpus's terms say. Models of earlier releases word theirs in the same ways.
_RESTRICTIONS = {
    "research use only|non-commercial|non-profit|BY-NC": "**Not for commercial use, which "
    "includes a company's own research.** wassa_tf's README has a command that trains a model on "
    "open data alone.",
    "EmpatheticDialogues": "EmpatheticDialogues is under CC BY-NC 4.0: give its credit with this "
    "model.",
    "EPITOME": "**EPITOME is for non-profit academic research only.** Whoever passes this model on "
    "must include EPITOME's notice (the licence in its repository, "
    "behavioral-data/Empathy-Mental-Health), cite its paper, and keep these terms.",
}

_VERDICTS = {
    "yes": "It is still rising, so more labels would help.",
    "likely": "More labels would probably help, but these are too few to be sure.",
    "unclear": "These labels are too few, or too noisy, to show whether more would help.",
    "no": "It has levelled off, so more labels would help little.",
}

_LEXICONS = {
    "emolex": "NRC features come from EmoLex, as installed with `nrclex`. The model stores only "
    "its hash. An export holds the word list, which NRC's terms forbid passing on.",
    "official": "NRC features come from the official NRC files. **This model and its exports hold "
    "those word lists, which NRC's terms forbid passing on: do not publish it.**",
}


def write_card(model: Model) -> None:
    text = "\n\n".join(_sections(model)) + "\n"
    (model.folder / "README.md").write_text(text, "utf-8")


def _sections(model: Model) -> Iterator[str]:
    config, metrics = model.config, model.metrics
    yield f"# {config['name']}"
    yield (
        f"A model for {', '.join(model.tasks)}, trained by wassa_tf {config['wassa_tf']} with seed "
        f"{config['seed']} in {config['precision']}. Its outputs name it as `{model.identity}`. "
        f"System `{config['system']}`: {SYSTEMS[config['system']].description}."
    )
    yield "\n".join(f"- {task}: {headline(model, task)}." for task in model.tasks)
    english = ["It reads English only."] * model.heads[0].recipe.reading.english_only
    limits = [*english, *_calibration(model), *metrics.get("limits", ())]
    yield "\n".join([_USE_AND_LIMITS, *(f"- {line}" for line in limits)])
    yield "## Training data\n" + "\n".join(f"- {line}" for line in _data_lines(model))
    yield from _terms(model)

    if left_out := metrics.get("left_out"):
        yield f"## What to expect\nOne run, on {left_out['measured_on']}. {interval_note(left_out)}"
        yield from map(_markdown, result_tables(left_out))
    yield f"## Figures\nOne run, on {metrics['measured_on']}. {interval_note(metrics)}"
    yield from map(_markdown, result_tables(metrics))
    if metrics.get("text_only"):
        yield "### Without the writers' details"
        yield from map(_markdown, result_tables(metrics["text_only"]))
    if studies := metrics.get("studies"):
        yield "### Within and across studies"
        yield _table(studies[0], studies[1:])
    if check := metrics.get("check"):
        yield f"## Behaviour\nIn `wassa check`, {check['passed']} pass and {check['failed']} fail."
        yield _table(*check_table(check))
    if int8 := metrics.get("int8"):
        verdict = (
            "is the default where it is quicker" if model.int8_suits else "is used only if you ask"
        )
        yield f"## In int8\nAgainst float32. int8 {verdict}."
        lines = (
            [row["change"], f"{row['found']:.3f}", f"{row['limit']:g}"] for row in int8["changes"]
        )
        yield _table(("change", "found", "limit"), lines)
    if audit := audit_tables(metrics):
        yield "## Audit"
        yield from map(_markdown, audit)

    yield "## Heads"
    rows = zip(model.heads, metrics["training_essays"], metrics["trainable_weights"], strict=True)
    header = ("tasks", "reads", "essays", "trainable weights", "encoder", "settings")
    yield _table(header, (_head_row(*row) for row in rows))
    for head in model.heads:
        if head.lexicons:
            features = ", ".join((*head.lexicons["nrc"], *head.lexicons["empath"]))
            yield f"{_LEXICONS[head.lexicons['source']]} Lexical features: {features}."
            break


def _calibration(model: Model) -> Iterator[str]:
    if studies := model.config["data"].get("calibrated_on"):
        yield (
            f"Its 90% intervals and its probabilities were set on held-out texts of "
            f"{_code(studies)}. On a study unlike those, the intervals may be too narrow."
        )


def _data_lines(model: Model) -> Iterator[str]:
    data = model.config["data"]
    yield (
        f"{data['essays']:,} texts"
        + f" by {data['writers'] or 0:,} writers" * bool(data["writers"])
        + "."
    )
    yield f"Read from {_code(data['files'])}. A development set among them was not trained on."
    if data["example"]:
        yield "**The example data is model-written and model-labelled: this is only a trial.**"
    if model.tuning is not None:
        yield "Its encoder was tuned on texts of which many are model-written or model-labelled."
    for task, count in data["labels_replaced"].items():
        yield f"{count:,} {task} labels were replaced by an LLM's, at alpha {data['alpha']:g}."
    if data["extra_essays"]:
        yield f"{data['extra_essays']:,} of the essays are model-labelled, by an LLM."
    yield from about_labels(model)


def about_labels(model: Model) -> Iterator[str]:
    """Who gave `model` its labels, and whether more of them would help."""
    data = model.config["data"]
    for source in data.get("model_labels", ()):
        yield (
            f"The {source['task']} labels of {source['study']} are model labels, from "
            f"{source['llm'] or 'an LLM'} for the construct {source['construct']}."
            + " The figures show agreement with that LLM, and not with people."
            * source["measures"]
        )
    for task, summary in data.get("ratings", {}).items():
        yield f"For {task}, {in_words(summary)} The model has {headline(model, task)}."
    for task, curve in model.metrics.get("learning_curve", {}).items():
        points = ", ".join(f"{number(value)} with {n:,}" for n, value in curve["points"])
        yield (
            f"Learning curve of {task}: {METRIC_NAMES[curve['metric']]} {points} labels. "
            f"{_VERDICTS[curve['more_labels_help']]}"
        )


def _terms(model: Model) -> Iterator[str]:
    data = model.config["data"]
    own, inherited = each_of(data["terms"]), each_of(data.get("start_terms", ""))
    yield "## Terms"
    for words, restriction in _RESTRICTIONS.items():
        if re.search(words, " ".join(own + inherited), re.IGNORECASE):
            yield restriction
    yield "\n".join(f"- {terms}." for terms in own or ["Those of the files above"])
    if "started_from" in data:
        yield f"It started from weights of {_code([data['started_from']])}, whose terms hold too:"
        yield "\n".join(f"- {terms}." for terms in inherited or ["Those on its card"])


def _head_row(head: HeadSpec, essays: int, weights: int) -> Sequence[str]:
    settings = asdict(head.recipe)
    reading = settings.pop("reading")
    settings.pop("pooling", None)
    settings = {name: reading[name] for name in ("max_tokens", "long_text")} | settings
    return (
        ", ".join(task.name for task in head.tasks),
        "text and the writer's details" if head.recipe.writer_columns else "text",
        f"{essays:,}",
        f"{weights:,}",
        f"{_code([reading['encoder']])} at {reading['revision'][:12]}",
        ", ".join(f"{name} {value}" for name, value in settings.items()),
    )


def _code(names: Iterable[str]) -> str:
    return ", ".join("`{}`".format(name.replace("`", "'")) for name in names)


def _markdown(table: TextTable) -> str:
    title = f"**{table.title}**" if table.title else ""
    return "\n\n".join(filter(None, (title, _table(table.header, table.rows), table.note)))


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (header, ["---"] * len(header), *rows)
    return "\n".join(
        "| " + " | ".join(cell.replace("\n", " ") for cell in line) + " |" for line in lines
    )
