"""The `wassa` command: arguments and printing only. Slow imports wait until a command runs."""

import itertools
import logging
import sys
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

import typer

from wassa_tf import __version__
from wassa_tf.cli import (
    app,
    check,
    compare,
    evaluate,
    export,
    label,
    models,
    plan,
    predict,
    sample,
    train,
)
from wassa_tf.errors import InputError, WassaError
from wassa_tf.progress import console
from wassa_tf.runtime import own_process

commands = typer.Typer(
    help="Measure empathy, distress and emotion in what people write.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    predict.predict,
    compare.compare,
    plan.plan,
    train.train,
    evaluate.evaluate,
    check.check,
    train.crossval,
    export.export,
    label.label,
    label.agreement,
    sample.sample,
    models.models,
    app.app,
):
    commands.command()(command)

_LIST_OPTIONS = ("--data", "--llm-labels", "--ratings", "--seeds")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"wassa_tf {__version__}")
        raise typer.Exit


_VERSION = typer.Option("--version", callback=_print_version, is_eager=True, help="Print ours.")


@commands.callback()
def _show_notices(version: Annotated[bool, _VERSION] = False) -> None:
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


def _refuse_repeats(program: Any, arguments: Sequence[str]) -> None:
    """typer would keep the last of `--model a --model b`, without a word."""
    if not arguments or arguments[0] not in program.commands:
        return
    words = itertools.takewhile(lambda word: word != "--", arguments[1:])
    # A value can be joined to its option, as in --model=a and -oa.csv.
    given = [word.partition("=")[0] if word.startswith("--") else word[:2] for word in words]
    for option in program.commands[arguments[0]].params:
        names = [name for name in option.opts if name.startswith("-")]
        if sum(map(given.count, names)) > 1 and not (option.multiple or option.is_flag):
            raise InputError(f"{names[0]} is given more than once, and takes one value. Keep one.")


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command in `arguments`, which by default are the process's own."""
    own_process()
    arguments = list(_one_value_each(sys.argv[1:] if arguments is None else arguments))
    program = typer.main.get_command(commands)
    try:
        _refuse_repeats(program, arguments)
        program(args=arguments, prog_name="wassa")
    except (WassaError, OSError) as error:
        console.print(f"Error: {error}")
        sys.exit(error.exit_status if isinstance(error, WassaError) else 1)
