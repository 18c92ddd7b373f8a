"""What each row of a table replies to."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from wassa_tf.errors import InputError
from wassa_tf.schema import CONTEXT_CHARACTERS, CONTEXT_TURNS
from wassa_tf.tables.columns import essays_of, requested_column


def requested_context(
    columns: Iterable[object], source: str, conversation: str | None, context: str | None
) -> tuple[str | None, str | None]:
    """Those of the `columns` of `source` that the user named, as `Context` takes them."""
    if conversation is not None and context is not None:
        raise InputError(
            "Give --conversation-column, if earlier rows hold the turns before each row, or "
            "--context-column, if a column holds the message that it answers. Not both."
        )
    if conversation is not None:
        conversation = requested_column(columns, conversation, "--conversation-column", source)
    if context is not None:
        context = requested_column(columns, context, "--context-column", source)
    return conversation, context


class Context:
    """Gives the messages before each row. Call it on a table's chunks in order.

    Args:
        conversation_column: Rows with the same id here are one conversation's turns, in order.
        context_column: This holds the message that each row answers.
    """

    def __init__(
        self, conversation_column: str | None = None, context_column: str | None = None
    ) -> None:
        self.conversation_column, self.context_column = conversation_column, context_column
        # Conversations may be interleaved, so each one's last turns are kept to the end.
        self._last_turns: dict[str, tuple[str, ...]] = {}

    def __call__(self, chunk: pd.DataFrame, texts: Sequence[str]) -> np.ndarray:
        """[rows, CONTEXT_TURNS] strings for `chunk`, whose own are `texts`: the latest first."""
        context = np.full((len(chunk), CONTEXT_TURNS), "", object)
        if self.context_column is not None:
            context[:, 0] = [_end_of(message) for message in essays_of(chunk, self.context_column)]
        elif self.conversation_column is not None:
            ids = map(str.strip, essays_of(chunk, self.conversation_column))
            for row, (conversation, text) in enumerate(zip(ids, texts, strict=True)):
                before = self._last_turns.get(conversation, ())
                context[row, : len(before)] = before
                if conversation and text.strip():  # a row with no id stands alone
                    self._last_turns[conversation] = (_end_of(text), *before)[:CONTEXT_TURNS]
        return context


def _end_of(text: str) -> str:
    """All that the graph reads of an earlier message."""
    return text[-CONTEXT_CHARACTERS:]
