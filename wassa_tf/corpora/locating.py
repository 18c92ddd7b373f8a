"""From what a user gives as training data, or from nothing, to a list of corpora."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from wassa_tf.corpora import download, releases
from wassa_tf.corpora.companions import Source
from wassa_tf.corpora.reading import Corpus
from wassa_tf.errors import InputError

type Data = Source | Corpus | Sequence[Source | Corpus] | None

OPEN_CORPUS = Path("open-corpus")  # asks for it by name, whatever other data is about


def locate(
    data: Data, dev: Source | None = None, gold: Source | None = None
) -> tuple[list[Corpus], Corpus | None]:
    """The training corpora and the development set, each with a title of its own.

    Args:
        data: Files, folders, DataFrames or corpora. With none, the default data.
        dev: A development set, in place of that of the first folder that has one.
        gold: Labels that follow `dev` row by row.
    """
    if gold is not None and dev is None:
        raise InputError("--gold holds the labels of a development file. Give that with --dev.")
    given = [data] if isinstance(data, Source | Corpus) else list(data or ()) or [_default()]
    studies = []
    for source in given:
        corpus = source if isinstance(source, Corpus) else Corpus(source)
        if corpus.path == OPEN_CORPUS and not OPEN_CORPUS.exists():
            corpus = replace(corpus, source=download.open_corpus())
        elif corpus.path is not None and corpus.path.is_dir():
            train, found = releases.find_split(corpus.path)
            corpus, dev = replace(corpus, source=train), found if dev is None else dev
        studies.append(corpus)
    for path, count in Counter(study.path.resolve() for study in studies if study.path).items():
        if count > 1:
            raise InputError(f"The training data names {path} twice. Give each file once.")
    if dev is None:
        return _distinct(studies), None
    *studies, held_out = _distinct([*studies, Corpus(dev, gold=gold)])
    return studies, held_out


def _default() -> Path:
    named = os.environ.get("WASSA_DATA")
    if named and not Path(named).exists():
        raise InputError(f"WASSA_DATA is {named}, which does not exist. Correct or unset it.")
    return Path(named or "data") if named or Path("data").is_dir() else download.open_corpus()


def _distinct(corpora: Sequence[Corpus]) -> list[Corpus]:
    """a/train.csv and b/train.csv are two studies, as two DataFrames are."""

    def is_shared(corpus: Corpus, among: Sequence[Corpus]) -> bool:
        return sum(other.title == corpus.title for other in among) > 1

    placed = [
        replace(corpus, name=f"{corpus.path.resolve().parent.name}/{corpus.title}")
        if corpus.path and is_shared(corpus, corpora)
        else corpus
        for corpus in corpora
    ]
    return [
        replace(corpus, name=f"{corpus.title} ({number})") if is_shared(corpus, placed) else corpus
        for number, corpus in enumerate(placed, start=1)
    ]
