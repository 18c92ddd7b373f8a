"""The options that several commands take, in the same words."""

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
Force = Annotated[
    bool, Option("--force", help="Replace a file even if it is not an unedited output.")
]
Precision = Annotated[
    str | None, Option(help="float32, bfloat16 or int8. By default, the quickest that suits.")
]
