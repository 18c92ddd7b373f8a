"""Progress bars, on standard error so that standard output carries only results."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)

Listener = Callable[[str, int, int], None]
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def reporting_to(listener: Listener) -> Iterator[None]:
    """Give `listener` the description, steps done and total of each bar that this thread moves.

    An exception that `listener` raises stops the work, which is how a run is cancelled.
    """
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def is_watched() -> bool:
    """Whether anyone would see a bar move, so that work is worth doing in small steps."""
    return _listener.get() is not None or console.is_terminal


@contextmanager
def progress(
    description: str, total: int, done: int = 0, hidden: bool = False
) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a bar. Nothing is drawn unless a terminal is watching."""
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
    )
    hidden = hidden or not console.is_terminal
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=hidden
    ) as bar:
        task = bar.add_task(description, total=total, completed=done)
        listener = _listener.get()

        def advance(steps: int) -> None:
            bar.advance(task, steps)
            if listener is not None:
                listener(description, int(bar.tasks[0].completed), total)

        advance(0)
        yield advance
