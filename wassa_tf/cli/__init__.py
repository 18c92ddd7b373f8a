"""The `wassa` command: arguments and printing only. Slow imports wait until a command runs."""

import itertools
import logging
import sys
from collections.abc import Iterator, Sequence

import typer

from wassa_tf.cli import app, evaluate, export, label, models, predict, train
from wassa_tf.errors import WassaError
from wassa_tf.progress import console

commands = typer.Typer(
    help="Measure empathy, distress and emotion in what people write.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    predict.predict,
    train.train,
    evaluate.evaluate,
    train.crossval,
    export.export,
    label.label,
    label.agreement,
    models.models,
    app.app,
):
    commands.command()(command)

_LIST_OPTIONS = ("--data", "--llm-labels", "--seeds")


@commands.callback()
def _show_notices() -> None:
    logger = logging.getLogger("wassa_tf")
    logger.handlers = [_ConsoleHandler()]
    logger.setLevel(logging.INFO)
    logger.propagate = False


class _ConsoleHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        console.print(record.getMessage())


def _one_value_each(arguments: Sequence[str]) -> Iterator[str]:
    """Turn `--data a b` into `--data a --data b`, the only form of list that typer reads."""
    option = ""
    for previous, argument in itertools.pairwise(["", *arguments]):
        if argument.startswith("-"):
            option = argument
        elif option in _LIST_OPTIONS and previous != option:
            yield option
        yield argument


def main(arguments: Sequence[str] | None = None) -> None:
    try:
        commands(
            args=list(_one_value_each(sys.argv[1:] if arguments is None else arguments)),
            prog_name="wassa",
        )
    except (WassaError, OSError) as error:
        console.print(f"Error: {error}")
        sys.exit(error.exit_status if isinstance(error, WassaError) else 1)
