"""A model that reads context, on the toy encoder."""

import wassa_tf
from tests.toy import EXAMPLES
from wassa_tf.tables.reading import open_table

CHATBOTS = EXAMPLES / "chatbots.jsonl"


def chat_turns():
    with open_table(CHATBOTS) as table:
        return table.frame()


def train_toy_replies(encoder, out):
    """Its label is whether a turn has one before it, so that context is sure to move the score."""
    turns = chat_turns()
    turns["support"] = (turns["role"] == "assistant") * 3 + turns.index % 3
    settings = {"system": "replies", "encoder": encoder, "behaviour": False}
    settings |= {"precision": "float32"}
    return wassa_tf.train(turns, "support", conversation_column="conversation", out=out, **settings)
