"""The two options that give rows their context, for every command that runs a model."""

from typing import Annotated

from typer import Option

ConversationColumn = Annotated[
    str | None,
    Option(help="Read each row after the earlier rows with its id here. For --model replies."),
]
ContextColumn = Annotated[
    str | None,
    Option(help="The column with the message that each row answers. For --model replies."),
]
