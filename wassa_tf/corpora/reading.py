"""One study's file, as a frame with the same columns whatever its layout."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from wassa_tf.corpora import releases
from wassa_tf.corpora.companions import ID_NAMES, Source, frame_of, name_of, with_gold, with_writers
from wassa_tf.corpora.details import check_coding, has_columns, parse_details
from wassa_tf.corpora.groups import group_names
from wassa_tf.corpora.writers import find_writer_column, writer_ids
from wassa_tf.schema import CONTEXT_COLUMNS, DEMOGRAPHICS, TRAITS, WRITER_COLUMNS
from wassa_tf.tables import columns
from wassa_tf.tables.cells import quoted
from wassa_tf.tables.columns import texts_of
from wassa_tf.tables.context import Context, requested_context
from wassa_tf.tasks import Task

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Corpus:
    """One study's labelled essays. Give `wassa_tf.train` several, where they need own settings.

    Args:
        source: A file or a DataFrame.
        name: What messages and the model's card call it. By default, the file's name.
        text_column: The column of essays, if it cannot be found unasked.
        writer_column: The column of writers' ids, if it cannot be found unasked.
        conversation_column: Rows with the same id here are one conversation's turns, in order.
        context_column: This holds the message that each row answers.
        label_columns: For a task's name, the column that holds its labels here, if that differs.
        gold: A file or a DataFrame of labels that follow `source` row by row.
        weight: What each of its essays counts for in our own systems: one number, or one a row.
        related: Its labels are only kin to the tasks, as anxiety is to distress. They then shape
            what the model attends to, but not its level, its scale, its intervals or its figures.
        terms: Its credit and terms of use, for the model's card.

    Example:
        >>> diaries = wassa_tf.Corpus("diaries.csv", label_columns={"worry": "q3"}, related=True)
        >>> wassa_tf.train(["survey.csv", diaries], "worry", system="base")
    """

    source: Source
    name: str | None = None
    text_column: str | None = None
    writer_column: str | None = None
    conversation_column: str | None = None
    context_column: str | None = None
    label_columns: Mapping[str, str] = field(default_factory=dict)
    gold: Source | None = None
    weight: float | Sequence[float] = 1.0
    related: bool = False
    terms: str = ""

    @property
    def path(self) -> Path | None:
        return None if isinstance(self.source, pd.DataFrame) else Path(self.source)

    @property
    def title(self) -> str:
        return self.name or name_of(self.source)


def with_columns_found(corpus: Corpus, table: pd.DataFrame, names: Mapping[str, Any]) -> Corpus:
    """`corpus` with the settings in `names`, such as `text_column`, whose column `table` has."""
    unset = {key: name for key, name in names.items() if name and not getattr(corpus, key)}
    found = {key: name for key, name in unset.items() if columns.find_column(table.columns, name)}
    return replace(corpus, **found)


def read_corpus(
    corpus: Corpus, tasks: Sequence[Task] = (), details: Sequence[str] = ()
) -> pd.DataFrame:
    """The columns `essay`, `id`, `writer` and `study`, details, groups and each `Task.true`.

    With a column of conversations or of context, also `CONTEXT_COLUMNS` and `thread`.

    Args:
        corpus: What to read.
        tasks: Those whose labels to parse. One that the file lacks gets empty labels.
        details: The writers' details that a model will read, whose coding is therefore checked.
    """
    essays, table = read_essays(corpus, frame_of(corpus.source), tasks, details)
    for task in tasks:
        essays[task.true] = task.parse(label_cells(corpus, table, task), corpus.title)
    return essays


def read_essays(
    corpus: Corpus,
    table: pd.DataFrame,
    tasks: Sequence[Task],
    details: Sequence[str],
    need_text: bool = True,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`read_corpus` without the labels, and `table` joined to the files that come with it.

    Without `need_text`, a file of labels alone passes, with empty essays.
    """
    gold, source = corpus.gold, corpus.title
    if corpus.path is not None:
        table = with_writers(table, releases.writers_beside(corpus.path))
        gold = releases.gold_beside(corpus.path) if gold is None else gold
    text = (
        columns.find_text_column(table, corpus.text_column, source)
        if need_text
        else columns.find_column(table.columns, corpus.text_column or "essay")
    )
    ids = columns.first_column(table.columns, ID_NAMES)
    writers = writer_ids(table, find_writer_column(table, corpus.writer_column, source))
    if corpus.path is not None and releases.renumbers_writers(corpus.path):
        writers = writers.mask(writers != "", f"{corpus.path.name}:" + writers)
    essays = pd.DataFrame({"essay": texts_of(table, text), "id": texts_of(table, ids)})
    essays = essays.assign(writer=writers, study=source)
    if corpus.conversation_column or corpus.context_column:
        essays = essays.join(_threads(corpus, table, essays["essay"]))
    if gold is not None:
        wanted = [corpus.label_columns.get(task.name) or task.column or task.name for task in tasks]
        table = with_gold(table, source, gold, wanted)
    for branch in (DEMOGRAPHICS, TRAITS):
        read = [name for name in branch if name in details]
        if read and has_columns(table.columns, branch):
            check_coding([table], read, source)
    groups = group_names(table, published=bool(releases.terms_of(corpus.path)))
    return essays.join(parse_details(table, WRITER_COLUMNS, None)).join(groups), table


def label_cells(corpus: Corpus, table: pd.DataFrame, task: Task) -> pd.Series:
    """The cells of `corpus`'s `table` that hold `task`'s labels, or empty ones if none do."""
    source = corpus.title
    if requested := corpus.label_columns.get(task.name):
        named = columns.requested_column(table.columns, requested, "--label-column", source)
        return columns.cells_of(table, named)
    name = task.column or task.name  # as typed, it tells Q1_1 from Q11
    column = name if name in table.columns else columns.only_column(table.columns, name, source)
    if task.column and not column and (column := columns.find_column(table.columns, task.name)):
        notice = "%s has no column %s, so its labels are taken from %s."
        log.info(notice, source, quoted(task.column), quoted(column))
    return texts_of(table, None) if column is None else columns.cells_of(table, column)


def _threads(corpus: Corpus, table: pd.DataFrame, essays: pd.Series) -> pd.DataFrame:
    """What each row replies to, and its `thread`: the conversation or the message that it is in."""
    named = corpus.conversation_column or None, corpus.context_column or None
    conversation, message = requested_context(table.columns, corpus.title, *named)
    turns = Context(conversation, message)(table, essays.tolist())
    threads = texts_of(table, conversation or message).str.strip()
    # Two files number their conversations separately, but one message is one thread anywhere.
    threads = threads.mask((threads != "") & bool(conversation), f"{corpus.title}:" + threads)
    return pd.DataFrame(turns, table.index, list(CONTEXT_COLUMNS), str).assign(thread=threads)
