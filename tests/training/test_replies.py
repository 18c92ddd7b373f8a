"""Conversations in which a turn's label is given away only by the turn before it."""

import numpy as np
import pandas as pd
import pytest

import wassa_tf
from wassa_tf.corpora.leaks import overlap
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


def test_a_copied_conversation_is_a_leak_and_a_shared_greeting_is_not():
    long = "I read it twice and cannot believe what happened to all of those families on the coast"
    chats = [
        ["Hi, how are you doing today?", f"{long}, {n}.", f"So did I. {long}."] for n in range(3)
    ]

    def read(name, *numbers):
        rows = pd.DataFrame(
            [(n, text) for n in numbers for text in chats[n]], columns=["chat", "text"]
        )
        return read_corpus(Corpus(rows, name, conversation_column="chat"))

    assert overlap(read("a", 0, 1), read("b", 1, 2)).unseen.tolist() == [False] * 3 + [True] * 3
