"""Conversations in which a turn's label is given away only by the turn before it."""

import numpy as np
import pandas as pd
import pytest

import wassa_tf
from wassa_tf.corpora.leaks import overlap
from wassa_tf.corpora.reading import Corpus, read_corpus
from wassa_tf.corpora.splits import writer_folds
from wassa_tf.errors import InputError
from wassa_tf.tasks import Score
from wassa_tf.tasks.shipped import FIT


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


@pytest.fixture(scope="module")
def fitting_model(toy_encoder, tmp_path_factory):
    rows = conversations(20, 0).assign(fit=lambda turns: turns["care"] // 5)
    settings = {"system": "replies", "encoder": toy_encoder, "precision": "float32"}
    settings |= {"conversation_column": "chat", "out": tmp_path_factory.mktemp("fit") / "model"}
    return wassa_tf.train(rows, [FIT, Score("care", (1, 5))], **settings)


def test_a_reply_with_no_message_has_no_fit_and_says_so(fitting_model, wassa):
    rows = {"message": ["My dog died.", "", "?"], "reply": ["I am so sad."] * 3}
    scores = fitting_model.predict(rows, context_column="message")
    assert scores.filter(like="pred_fit").isna().all(axis=1).tolist() == [False, True, True]
    assert scores["pred_note_codes"].str.contains("no_context").tolist() == [False, True, True]
    assert scores["pred_care"].notna().all()

    pd.DataFrame(rows)[["reply"]].to_csv("alone.csv", index=False)
    options = "--model", fitting_model.models["fit"].folder, "--explain", "--report", "page.html"
    result = wassa("predict", "alone.csv", "-o", "out.csv", *options)
    assert result.status == 0, result.err
    assert pd.read_csv("out.csv")["pred_care"].notna().all()
    assert "nan" not in (result.out + result.err).lower()


def test_markdown_moves_no_score(fitting_model):
    plain = "That hurts\nI am so sorry, and here are two ideas:\nRest.\nCall a friend."
    marked = (
        "## That hurts\n\nI am **so** _sorry_, and here are two ideas:\n\n---\n"
        "1. *Rest.*\n> - Call [a friend](https://example.org)."
    )
    rows = {"message": ["I **failed**.", "I failed.", "I failed."], "reply": [marked, plain, "Ok"]}
    scores = fitting_model.predict(rows, context_column="message")["pred_care"]
    assert scores[0] == pytest.approx(scores[1], abs=1e-5)
    assert scores[0] != pytest.approx(scores[2], abs=1e-3)


def test_the_check_reads_each_reply_with_its_message(fitting_model):
    kinds = wassa_tf.check(fitting_model)["tasks"]["fit"]
    assert {"wrong message", "parroting"} <= kinds.keys()
    assert "capitals" not in kinds  # whose essays answer no message
    assert kinds["wrong message"]["unscored"] == 0
