"""Which column gives a table's rows their context: the messages that each one follows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from wassa_tf.corpora.companions import Source, frame_of
from wassa_tf.errors import InputError
from wassa_tf.tables.cells import quoted
from wassa_tf.tables.columns import essays_of, find_column, first_column
from wassa_tf.tables.context import Context, requested_context
from wassa_tf.tables.reading import open_table

_CONVERSATION_NAMES = tuple(
    word + end
    for word in ("conversation", "conv", "dialogue", "dialog", "chat", "thread")
    for end in ("_id", "")
)
# Not speaker_id: the shared task's files of essays have that, and conversation_id too.
_TURN_NAMES = (
    *(word + end for word in ("turn", "utterance") for end in ("", "_id", "_idx", "_index")),
    *("turn_number", "role", "speaker", "sender"),
)


@dataclass(frozen=True)
class ContextColumns:
    """Where the rows' context is. At most one of the two columns is set.

    Args:
        conversation_column: Rows with the same id here are one conversation's turns, in order.
        context_column: This holds the message that each row answers.
        asked: The user named the column, so it must not go unread. A chat log's may.
    """

    conversation_column: str | None = None
    context_column: str | None = None
    asked: bool = False

    @classmethod
    def find(
        cls,
        columns: Iterable[object],
        source: str,
        conversation_column: str | None,
        context_column: str | None,
        of_chat_log: str | None = None,
    ) -> Self:
        """The one that the user named among the `columns` of `source`, else `of_chat_log`."""
        named = requested_context(columns, source, conversation_column, context_column)
        return cls(of_chat_log) if named == (None, None) else cls(*named, asked=True)

    @property
    def column(self) -> str | None:
        return self.conversation_column or self.context_column

    @property
    def option(self) -> str:
        return "--conversation-column" if self.conversation_column else "--context-column"

    def read_by(self, model: str, reads_context: bool) -> ContextColumns:
        """What `model` will read of these columns. Naming one that it ignores is refused."""
        if self.asked and not reads_context:
            raise InputError(
                f"{model} reads each text alone, so {self.option} would change nothing. Leave it "
                "out, or use a model that reads context, such as --model replies."
            )
        return self if reads_context else NO_CONTEXT

    def candidates(self, frame: pd.DataFrame, named: str | Sequence[str] | None) -> pd.DataFrame:
        """The columns of `frame` in which to look for the text to score, which may be `named`."""
        if self.column is None:
            return frame
        names = [named] if isinstance(named, str) else list(named or ())
        if self.column in (find_column(frame.columns, name) for name in names):
            raise InputError(
                f"Column {quoted(self.column)} is both the --text-column and the {self.option}. "
                "Give --text-column the column of replies, and the other option another."
            )
        return frame.loc[:, [str(name) != self.column for name in frame.columns]]

    def reader(self) -> Context:
        """What gives the context of one column of texts, from the table's first row on."""
        return Context(self.conversation_column, self.context_column)

    def grouped_rows(self, chunk: pd.DataFrame) -> np.ndarray:
        """The positions in `chunk`, with rows that share their context next to each other."""
        if self.column is None:
            return np.arange(len(chunk))
        groups = pd.factorize(np.array(essays_of(chunk, self.column), object))[0]
        return np.argsort(groups, kind="stable")


NO_CONTEXT = ContextColumns()


def frame_with_context(
    data: Source, conversation_column: str | None, context_column: str | None
) -> tuple[pd.DataFrame, ContextColumns]:
    """All the rows of `data`, and where their context is."""
    if isinstance(data, pd.DataFrame):
        frame, source, of_chat_log = frame_of(data), "the table", None
    else:
        with open_table(data) as table:
            frame, source, of_chat_log = table.frame(), table.name, table.conversation_column
    return frame, ContextColumns.find(
        frame.columns, source, conversation_column, context_column, of_chat_log
    )


def conversation_advice(
    columns: Sequence[str], context: ContextColumns, reads_context: bool
) -> list[str]:
    """What to tell a user whose table of `columns` holds turns that were each scored alone."""
    column = first_column(columns, _CONVERSATION_NAMES)
    has_turns = first_column(columns, _TURN_NAMES)
    if column is None or not has_turns or (reads_context and context.column):
        return []
    option = f"--conversation-column {quoted(column)}"
    if reads_context:
        return [
            f"This looks like a conversation, and each turn was scored alone. {option} gives each "
            "one the turns before it."
        ]
    options = "--model replies" if context.column else f"--model replies {option}"
    return [
        "This looks like a conversation, and this model reads each text as an essay. To score "
        f"what each turn shows to the other person, use {options}."
    ]
