"""What the tests of reading share."""

import csv
from pathlib import Path

from wassa_tf.tables.columns import essays_of, find_text_column
from wassa_tf.tables.reading import open_table

CASES = Path(__file__).parents[1] / "cases"
EXPORTS = CASES / "exports"
with (CASES / "same/clean.csv").open(encoding="utf-8", newline="") as file:
    ESSAYS = [row["essay"] for row in csv.DictReader(file)]
ABC = ESSAYS[:3]
SAD = "I felt so sad for all of them"


def essays(path, column=None):
    with open_table(path) as table:
        return essays_of(table.frame(), find_text_column(table.sample(), column, table.name))


def grid(path):
    with open_table(path) as table:
        return [table.columns, *table.frame().to_numpy().tolist()]
