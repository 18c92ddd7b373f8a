"""`wassa compare`."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from wassa_tf.cli.shared_options import ContextColumn, ConversationColumn, Force, Precision
from wassa_tf.errors import InputError
from wassa_tf.progress import console

Several = list[str] | None


def _repeated(metavar: str, meaning: str) -> Any:
    return Option(metavar=metavar, help=f"{meaning} May be repeated.")


def compare(
    file: Annotated[Path, Argument(help="A table with pred_* columns, or else one to score.")],
    by: Annotated[
        list[str],
        Option(
            metavar="COLUMN", help="The groups, or a number for a slope. Twice for two factors."
        ),
    ],
    task: Annotated[Several, _repeated("NAME", "An outcome, as in empathy. Default: all.")] = None,
    score: Annotated[Several, _repeated("COLUMN", "Compare this column of numbers.")] = None,
    reference: Annotated[
        Several, _repeated("COLUMN=LEVEL", "The baseline of a --by column, as in time=pre.")
    ] = None,
    where: Annotated[
        Several, _repeated("COLUMN=VALUE", "Compare only these rows, as in role=assistant.")
    ] = None,
    control: Annotated[Several, _repeated("COLUMN", "A column, or length, held constant.")] = None,
    writer_column: Annotated[
        str | None,
        Option(help="The column of writers' ids, or none if every row is a different person."),
    ] = None,
    stimulus_column: Annotated[
        str | None,
        Option(help="The column of what each writer read, or none for a result about these alone."),
    ] = None,
    labels: Annotated[
        Several, _repeated("TASK=COLUMN", "True ratings of a random sample of rows, to correct by.")
    ] = None,
    ratings: Annotated[
        list[Path] | None, _repeated("SHEET", "Or a filled sheet from `wassa sample`.")
    ] = None,
    by_as: Annotated[
        Several,
        _repeated("[COLUMN=]KIND", "groups or slope. Default: a slope for over six numbers."),
    ] = None,
    text_column: Annotated[Several, _repeated("COLUMN", "The column of answers.")] = None,
    conversation_column: ConversationColumn = None,
    context_column: ContextColumn = None,
    model: Annotated[
        str | None, Option(help="Score with this model, even if FILE has scores.")
    ] = None,
    precision: Precision = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    report: Annotated[
        Path | None, Option(help="Write an HTML report with figures and a methods paragraph here.")
    ] = None,
    force: Force = False,
) -> None:
    """Compare the scores of groups, with intervals and effect sizes."""
    conditions = _pairs(where, "--where", "COLUMN=VALUE")
    label_columns = _one_each(labels, "--labels", "TASK=COLUMN")
    baselines = _one_each(reference, "--reference", "COLUMN=LEVEL")
    for_all = by_as is not None and len(by_as) == 1 and "=" not in by_as[0]
    kinds = by_as[0] if by_as and for_all else _one_each(by_as, "--by-as", "COLUMN=KIND")
    from wassa_tf.analysis import comparing, layout
    from wassa_tf.analysis.display import for_display
    from wassa_tf.analysis.figures import META
    from wassa_tf.analysis.findings import findings
    from wassa_tf.cli.figures import make_console, print_table

    results = comparing.compare(
        file,
        by,
        task=task or (),
        score=score or (),
        reference=baselines,
        where=conditions,
        controls=control or (),
        writer_column=writer_column,
        stimulus_column=stimulus_column,
        labels=label_columns,
        ratings=ratings or (),
        by_as=kinds,
        text_columns=text_column or (),
        conversation_column=conversation_column,
        context_column=context_column,
        model=model,
        precision=precision,
        report=report,
        force=force,
    )
    assumed = "\n".join(results[META]["assumed"])
    if as_json:
        console.print(assumed)
        print(json.dumps(results, indent=2, allow_nan=False))
    else:
        output = make_console()
        output.print(layout.title(results), style="bold", soft_wrap=True)
        output.print(assumed, soft_wrap=True)
        for result, more in findings(for_display(results)):
            output.print(f"\n{result} {more}".rstrip(), soft_wrap=True)
        for table in layout.tables(for_display(results, keep_signs=True)):
            print_table(output, table)
    for caution in results[META]["cautions"]:
        console.print(f"Note: {caution}")


def _pairs(pairs: Several, option: str, form: str) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for pair in pairs or ():
        name, _, value = pair.partition("=")
        if not name or not value:
            raise InputError(f"{option} {pair} lacks a name or a value. Give {form}.")
        # Names are matched without their punctuation, so a!=1 would be read as a=1.
        if name.rstrip().endswith(("!", "<", ">", "~")):
            raise InputError(f"{option} {pair}: this option takes only =. Give {form}.")
        values.setdefault(name, []).append(value)
    return values


def _one_each(pairs: Several, option: str, form: str) -> dict[str, str]:
    values = _pairs(pairs, option, form)
    if repeated := [name for name, given in values.items() if len(set(given)) > 1]:
        raise InputError(f"{option} gives two values for {repeated[0]}. Give one.")
    return {name: given[0] for name, given in values.items()}
