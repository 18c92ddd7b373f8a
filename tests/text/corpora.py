"""The corpora's texts, read without the project's own readers."""

import pandas as pd


def read_texts(path, column):
    separator = "\t" if path.suffix == ".tsv" else ","
    return pd.read_csv(path, sep=separator, keep_default_na=False)[column].tolist()


def wassa_essays(corpora):
    files = sorted(corpora.glob("wassa202[23]/*_*_*_*.tsv"))
    essays = [essay for file in files for essay in read_texts(file, "essay")]
    assert len(essays) == 3447
    return essays
