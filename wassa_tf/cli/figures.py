"""Printing results, as tables or as JSON."""

import json

from rich import box
from rich.console import Console
from rich.table import Table

from wassa_tf.reports import layout
from wassa_tf.tasks import Metrics


def print_results(results: Metrics, as_json: bool, title: str, audit: bool = False) -> None:
    """Print `results` as JSON, or else as tables under `title`, with the `audit` if asked."""
    if as_json:
        print(json.dumps(results, indent=2, allow_nan=False))
        return
    console = make_console()
    console.print(title, style="bold", soft_wrap=True)
    for line in filter(None, [layout.provenance(results), *layout.verdicts(results)]):
        console.print(line, soft_wrap=True)
    for table in layout.result_tables(results) + (layout.audit_tables(results) if audit else []):
        print_table(console, table)
    if note := layout.interval_note(results):
        console.print(f"\n{note}", style="dim", soft_wrap=True)


def make_console(narrowest: int = 120) -> Console:
    """Standard output, where users' text is never taken for markup."""
    console = Console(markup=False, highlight=False, emoji=False)
    console.width = max(console.width, narrowest)  # a figure is never split across lines
    return console


def print_table(console: Console, table: layout.TextTable) -> None:
    console.print()
    if table.title:
        console.print(table.title, style="bold")
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for name in table.header:
        grid.add_column(name, overflow="fold")
    for row in table.rows:
        grid.add_row(*row)
    console.print(grid)
    if table.note:
        console.print(table.note, soft_wrap=True)
