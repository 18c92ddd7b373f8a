"""The columns that scoring adds to a table: their names, their order and what they mean."""

from collections.abc import Collection, Sequence

import pandas as pd

from wassa_tf.runtime import INT8
from wassa_tf.scoring.engine import Engine
from wassa_tf.tables.cells import quoted
from wassa_tf.tables.columns import find_text_column, is_text_name, prose_columns, text_candidates
from wassa_tf.tasks import Score, Task, output_names

NOTE, NOTE_CODES, EXPLANATION = "pred_note", "pred_note_codes", "pred_explanation"
TEXT_COLUMN, MODEL = "pred_text_column", "pred_model"
_INT8_MARK = " (int8)"


def choose_text_columns(
    sample: pd.DataFrame, requested: str | Sequence[str] | None, source: str
) -> list[str]:
    """The columns to score: each one that is requested, once, or else the one that holds text."""
    names = list(requested) if pd.api.types.is_list_like(requested) else [requested]  # type: ignore[arg-type]
    found = (
        find_text_column(sample, None if name is None else str(name), source)
        for name in names or [None]
    )
    return list(dict.fromkeys(found))


def is_obvious(sample: pd.DataFrame, column: str) -> bool:
    """Whether a reader of the output could tell, unaided, that `column` is what was scored."""
    named = [name for name in map(str, sample.columns) if is_text_name(name)]
    by_name = named == [column] == text_candidates(sample)
    return by_name or not set(prose_columns(sample)) - {column}


def prefix_of(column: str, text_columns: Collection[str]) -> str:
    """What comes before `pred_` in the outputs for `column`: nothing, unless there are several."""
    return f"{column}_" if len(text_columns) > 1 else ""


def outputs_of(tasks: Collection[Task]) -> list[str]:
    """The columns that the graph gives for one text column, in order and with no prefix."""
    scores = [f"pred_{name}" for name in output_names(tasks)]
    return [*scores, NOTE, NOTE_CODES]


def model_cell(engine: Engine) -> str:
    """What `pred_model` holds: each model's name and hash, and a mark if it ran in int8."""
    return engine.identity + _INT8_MARK * (engine.precision == INT8)


def identities_in(cell: str) -> list[str]:
    """Each model's name and hash, from a `pred_model` cell."""
    return [name.strip() for name in cell.strip().removesuffix(_INT8_MARK).split(" + ")]


def blank_scores(engine: Engine) -> pd.DataFrame:
    """The columns of a run on one text column, with their types and no rows."""
    tasks = engine.tasks.values()
    words = {task.predicted for task in tasks if not isinstance(task, Score)}
    words |= {NOTE, NOTE_CODES, MODEL}
    names = [*outputs_of(tasks), MODEL]
    return pd.DataFrame(
        {name: pd.Series(dtype="str" if name in words else float) for name in names}
    )


def one_question(scored: pd.DataFrame, column: str, text_columns: Sequence[str]) -> pd.DataFrame:
    """`scored` as it would be had only `column` been scored."""
    prefix = prefix_of(column, text_columns)
    own = {name: name.removeprefix(prefix) for name in scored if name.startswith(f"{prefix}pred_")}
    # The input may hold plain pred_* columns from an earlier run.
    stale = [name for name in scored if prefix and name.startswith("pred_") and name != MODEL]
    return scored.drop(columns=[name for name in stale if name not in own]).rename(columns=own)


def with_scores(chunk: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    """The input's columns, then the new ones. An earlier pred_x is kept as previous_pred_x."""
    return pd.concat([chunk.rename(columns=set_aside(chunk, scores)), scores], axis=1)


def set_aside(chunk: pd.DataFrame, scores: pd.DataFrame) -> dict[str, str]:
    """New names for the columns of `chunk` that `scores` has too."""
    names = {}
    for name in scores.columns.intersection(chunk.columns):
        names[name] = f"previous_{name}"
        while names[name] in chunk.columns:
            names[name] = f"previous_{names[name]}"
    return names


def variable_labels(tasks: Collection[Task], text_columns: Sequence[str]) -> dict[str, str]:
    """What each added column holds, for the formats that can say."""
    meanings = {
        NOTE: "Why there is no score, or what to know about it",
        NOTE_CODES: "The note as codes, joined by semicolons",
        EXPLANATION: "How far each sentence moves each score (JSON)",
    }
    for task in tasks:
        others = [f"pred_{name}" for name in task.outputs[1:]]
        meanings[task.predicted] = f"Predicted {task.name}"
        if isinstance(task, Score):
            meanings[task.predicted] += ", from {:g} to {:g}".format(*task.ends)
            for name, end in zip(others, ("Lower", "Upper"), strict=True):
                meanings[name] = f"{end} end of the 90% interval for {task.name}"
        else:
            for name in others:
                label = name.removeprefix(f"{task.predicted}_")
                meanings[name] = f"Probability of {task.name} {quoted(label)}"
    # The column comes last, since it can be a whole question and Stata keeps 80 characters.
    return {
        prefix_of(column, text_columns) + name: f"{meaning} ({column})"
        for column in text_columns
        for name, meaning in meanings.items()
    } | {TEXT_COLUMN: "The column that was scored", MODEL: "The model, and a hash of its weights"}
