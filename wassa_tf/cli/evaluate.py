"""`wassa evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wassa_tf.cli.shared_options import ContextColumn, ConversationColumn, Force, Precision


def evaluate(
    file: Annotated[Path, Argument(help="The essays, with their labels unless --gold has them.")],
    gold: Annotated[Path | None, Option(help="Labels that follow FILE row by row.")] = None,
    model: Annotated[str | None, Option(help="A model's name or folder.")] = None,
    predictions: Annotated[
        Path | None, Option(help="A table with pred_* columns, or a shared-task submission.")
    ] = None,
    against: Annotated[
        str | None, Option(help="A second model or predictions file, for a paired comparison.")
    ] = None,
    train: Annotated[
        list[Path] | None,
        Option(help="A training file, to check for shared writers and essays. May be repeated."),
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
    audit: Annotated[bool, Option("--audit", help="Also print each group's figures.")] = False,
    report: Annotated[Path | None, Option(help="Write a self-contained HTML report here.")] = None,
    text_column: Annotated[str | None, Option(help="The column of essays.")] = None,
    label_column: Annotated[str | None, Option(help="The column of --task's labels.")] = None,
    writer_column: Annotated[str | None, Option(help="The column of writers' ids.")] = None,
    conversation_column: ConversationColumn = None,
    context_column: ContextColumn = None,
    task: Annotated[
        list[str] | None,
        Option(help="Only this task: NAME, or NAME:score, :class or :labels. May be repeated."),
    ] = None,
    scale: Annotated[
        tuple[float, float] | None, Option(metavar="LOW HIGH", help="The range of the labels.")
    ] = None,
    precision: Precision = None,
    force: Force = False,
) -> None:
    """Measure a model, or anyone's predictions, against labelled essays."""
    from wassa_tf.cli.figures import print_results
    from wassa_tf.evaluation import run

    results = run.evaluate(
        file,
        gold=gold,
        model=model,
        predictions=predictions,
        against=against,
        train=train,
        report=report,
        text_column=text_column,
        label_column=label_column,
        writer_column=writer_column,
        conversation_column=conversation_column,
        context_column=context_column,
        task=task,
        scale=scale,
        precision=precision,
        force=force,
    )
    print_results(results, as_json, f"{results['evaluated']} on {results['data']}", audit)
