"""Conversations in which a turn's label is given away only by the turn before it."""

import numpy as np
import pandas as pd
import pytest

import wassa_tf
from wassa_tf.corpora.reading import Corpus, read_corpus
from wassa_tf.corpora.splits import writer_folds
from wassa_tf.errors import InputError


def conversations(count, seed):
    said = np.random.default_rng(seed).choice(["I am so sad.", "I am so glad."], (count, 6))
    before = np.pad(said[:, :-1] == "I am so sad.", [(0, 0), (1, 0)])
    chats = np.repeat(np.arange(count), 6)
    return pd.DataFrame(
        {"chat": chats, "speaker": 1, "text": said.ravel(), "care": 1 + 4 * before.ravel()}
    )


def test_a_model_learns_from_the_turns_before(toy_encoder):
    settings = {"system": "replies", "encoder": toy_encoder, "behaviour": False}
    settings |= {"dev": conversations(10, 1), "conversation_column": "chat"}
    model = wassa_tf.train(conversations(60, 0), "care:score", **settings)
    assert model.models["care"].metrics["care"]["pearson"] > 0.9
    assert model.predict(["ok", "idk"])["pred_care"].notna().all()


def test_folds_keep_a_conversation_or_a_post_on_one_side():
    rows = conversations(10, 0).assign(post=lambda it: "Post " + (it["chat"] // 2).astype(str))
    for column, setting in (("chat", "conversation_column"), ("post", "context_column")):
        for train, held_out in writer_folds(read_corpus(Corpus(rows, **{setting: column}))):
            assert not set(rows[column][train]) & set(rows[column][held_out])


def test_a_system_that_reads_no_context_refuses_it():
    with pytest.raises(InputError, match="--system replies"):
        wassa_tf.train(conversations(10, 0), "care", system="base", conversation_column="chat")
