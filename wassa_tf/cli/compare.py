"""`wassa compare`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wassa_tf.cli.shared_options import ContextColumn, ConversationColumn, Force
from wassa_tf.errors import InputError
from wassa_tf.progress import console


def compare(
    file: Annotated[Path, Argument(help="A table with pred_* columns, or else one to score.")],
    by: Annotated[str, Option(metavar="COLUMN", help="The groups, or a number for a slope.")],
    where: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN=VALUE",
            help="Compare only these rows, as in role=assistant. May be repeated.",
        ),
    ] = None,
    control: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="A column to hold constant, or length. May be repeated."),
    ] = None,
    writer_column: Annotated[
        str | None,
        Option(help="The column of writers' ids, or none if every row is a different person."),
    ] = None,
    labels: Annotated[
        list[str] | None,
        Option(
            metavar="TASK=COLUMN",
            help="True ratings for a random sample of the rows, to correct by. May be repeated.",
        ),
    ] = None,
    by_as: Annotated[
        str | None,
        Option(help="groups or slope. Default: a slope for a number with more than six values."),
    ] = None,
    text_column: Annotated[
        list[str] | None, Option(help="The column of answers. May be repeated.")
    ] = None,
    conversation_column: ConversationColumn = None,
    context_column: ContextColumn = None,
    model: Annotated[
        str | None, Option(help="Score with this model, even if FILE has scores.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    report: Annotated[
        Path | None, Option(help="Write an HTML report with a plot and a methods paragraph here.")
    ] = None,
    force: Force = False,
) -> None:
    """Compare the scores of groups, with intervals and effect sizes."""
    label_columns, conditions = _label_columns(labels or []), _conditions(where or [])
    from wassa_tf.analysis import comparing, layout
    from wassa_tf.analysis.figures import META
    from wassa_tf.cli.figures import make_console, print_table

    results = comparing.compare(
        file,
        by,
        where=conditions,
        controls=control or (),
        writer_column=writer_column,
        labels=label_columns,
        by_as=by_as,
        text_columns=text_column or (),
        conversation_column=conversation_column,
        context_column=context_column,
        model=model,
        report=report,
        force=force,
    )
    if as_json:
        print(json.dumps(results, indent=2, allow_nan=False))
    else:
        output = make_console()
        output.print(layout.title(results), style="bold", soft_wrap=True)
        for table in layout.tables(results):
            print_table(output, table)
    for caution in results[META]["cautions"]:
        console.print(f"Note: {caution}")


def _conditions(pairs: list[str]) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for pair in pairs:
        column, _, value = pair.partition("=")
        if not column or not value:
            raise InputError(f"--where {pair} is not a column and a value. Give COLUMN=VALUE.")
        values.setdefault(column, []).append(value)
    return values


def _label_columns(pairs: list[str]) -> dict[str, str]:
    columns: dict[str, str] = {}
    for pair in pairs:
        task, _, column = pair.partition("=")
        if not task or not column:
            raise InputError(f"--labels {pair} is not a task and its column. Give TASK=COLUMN.")
        if columns.setdefault(task, column) != column:
            raise InputError(f"--labels names two columns for {task}. Give one.")
    return columns
