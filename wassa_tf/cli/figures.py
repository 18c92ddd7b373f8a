"""Printing results, as tables or as JSON."""

import json
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from wassa_tf.reports.layout import TextTable, audit_tables, interval_note, result_tables


def print_results(results: dict[str, Any], as_json: bool, title: str, audit: bool = False) -> None:
    if as_json:
        print(json.dumps(results, indent=2, allow_nan=False))
        return
    console = make_console()
    console.print(title, style="bold", soft_wrap=True)
    for table in result_tables(results) + (audit_tables(results) if audit else []):
        print_table(console, table)
    if note := interval_note(results):
        console.print(f"\n{note}", style="dim", soft_wrap=True)


def make_console() -> Console:
    """Standard output, where users' text is never taken for markup."""
    console = Console(markup=False, highlight=False, emoji=False)
    console.width = max(console.width, 120)  # a figure is never split across lines
    return console


def print_table(console: Console, table: TextTable) -> None:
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
