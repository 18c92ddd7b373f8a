"""The `wassa` command: arguments and printing only. Slow imports wait until a command runs."""

import logging
import sys
from collections.abc import Sequence

import typer

from wassa_tf.cli import evaluate, label
from wassa_tf.errors import WassaError
from wassa_tf.progress import console

app = typer.Typer(
    help="Measure empathy, distress and emotion in what people write.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(evaluate.evaluate)
app.command()(label.label)
app.command()(label.agreement)


@app.callback()
def _show_notices() -> None:
    logger = logging.getLogger("wassa_tf")
    logger.handlers = [_ConsoleHandler()]
    logger.setLevel(logging.INFO)
    logger.propagate = False


class _ConsoleHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        console.print(record.getMessage())


def main(arguments: Sequence[str] | None = None) -> None:
    try:
        app(args=arguments, prog_name="wassa")
    except (WassaError, OSError) as error:
        console.print(f"Error: {error}")
        sys.exit(error.exit_status if isinstance(error, WassaError) else 1)
