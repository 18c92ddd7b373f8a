"""Reading the files in this folder, which README.md describes."""

import csv
import functools
from importlib.resources import files

import pandas as pd


@functools.cache
def wordings(name: str) -> pd.DataFrame:
    """The table `name`.tsv, in which a quote is an ordinary character. Do not change it."""
    with (files(__package__) / f"{name}.tsv").open("rb") as file:
        return pd.read_csv(file, sep="\t", quoting=csv.QUOTE_NONE)


@functools.cache
def texts_of(name: str, column: str = "text") -> list[str]:
    """One `column` of the table `name`."""
    return wordings(name)[column].tolist()
