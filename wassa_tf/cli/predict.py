"""`wassa predict`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from rich import box
from rich.console import Console
from rich.table import Table
from typer import Argument, Option

from wassa_tf.cli.shared_options import ContextColumn, ConversationColumn, Force, Precision
from wassa_tf.errors import InputError
from wassa_tf.progress import console

if TYPE_CHECKING:
    from wassa_tf.scoring.engine import Engine
    from wassa_tf.scoring.summary import Tally


def predict(
    file: Annotated[
        str, Argument(help="A table, text file or folder of essays, or - for standard input.")
    ],
    out: Annotated[
        str | None,
        Option(
            "--out",
            "-o",
            help="A .csv, .tsv, .xlsx, .sav, .dta, .parquet or .jsonl, or - for standard output.",
        ),
    ] = None,
    model: Annotated[str | None, Option(help="A model's name or folder.")] = None,
    text_column: Annotated[
        list[str] | None, Option(help="The column of essays. Repeat it for several.")
    ] = None,
    conversation_column: ConversationColumn = None,
    context_column: ContextColumn = None,
    explain: Annotated[
        bool, Option("--explain", help="Say how far each sentence moves each score.")
    ] = False,
    precision: Precision = None,
    report: Annotated[Path | None, Option(help="Also write an HTML report here.")] = None,
    submission: Annotated[Path | None, Option(help="Also write a shared-task zip here.")] = None,
    server: Annotated[
        str | None, Option(metavar="URL", help="Score through this TF Serving server.")
    ] = None,
    force: Force = False,
) -> None:
    """Score each essay in a file."""
    from wassa_tf.scoring.files import score_file
    from wassa_tf.tables.reading import open_table

    if server is not None and (model or precision):
        raise InputError("With --server, the model and its precision are the server's.")
    with open_table(file) as table:
        summary = score_file(
            table,
            lambda: _engine(model, precision, server),
            out,
            text_column=text_column,
            explain=explain,
            report=report,
            submission=submission,
            force=force,
            conversation_column=conversation_column,
            context_column=context_column,
        )
    if out != "-":
        for tally in summary.tallies:
            _print_first_rows(tally, titled=len(summary.tallies) > 1)
    console.print(summary.describe())


def _engine(model: str | None, precision: str | None, server: str | None) -> "Engine":
    if server is not None:
        from wassa_tf.serving.client import Server

        return Server(server)
    from wassa_tf.scoring.predictor import load

    return load(model, precision)


def _print_first_rows(tally: "Tally", titled: bool) -> None:
    rows = tally.first_rows
    title = _shown(tally.text_column) if titled else None
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, title=title, expand=True)
    for name in rows.columns:
        wide = name in ("essay", "note")
        grid.add_column(
            name, no_wrap=True, max_width=44 if wide else None, ratio=1 if wide else None
        )
    for row in rows.itertuples(index=False):
        grid.add_row(*map(_shown, row))
    Console(markup=False, highlight=False, emoji=False).print(grid)


def _shown(cell: object) -> str:
    if isinstance(cell, float):
        return "" if cell != cell else f"{cell:.2f}"
    # An essay must not be able to send the terminal control codes.
    return "".join(char if char.isprintable() else " " for char in str(cell)[:200])
