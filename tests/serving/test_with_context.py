"""A real graph that reads context: in this process, exported, and behind a server."""

import json

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf

from tests.serving.ops import lacking
from tests.serving.stand_in import serving
from tests.toy_replies import chat_turns, train_toy_replies
from wassa_tf.serving.export import export_model

TURNS = chat_turns()[:40].assign(conversation=np.arange(40) % 3)[["conversation", "text"]]
TURNS.loc[4:6, "text"] = ["", "ok", "It all went so wrong for them. " * 40]


@pytest.fixture(scope="module")
def model(toy_encoder, tmp_path_factory):
    return train_toy_replies(toy_encoder, tmp_path_factory.mktemp("replies") / "model")


@pytest.fixture(scope="module")
def saved(model, tmp_path_factory):
    export = export_model(model, tmp_path_factory.mktemp("serving"))
    assert lacking(export) == set()
    return tf.saved_model.load(str(export))


@pytest.fixture(scope="module")
def scores(model):
    return model.predict(TURNS, conversation_column="conversation")["pred_support"]


def test_earlier_turns_move_a_score_and_later_ones_do_not(model, scores):
    alone = model.predict(TURNS)["pred_support"]
    np.testing.assert_allclose(scores[:3], alone[:3], atol=1e-4)
    assert (scores - alone)[3:].abs().median() > 0.01
    for count in (1, 4, 10):
        so_far = model.predict(TURNS[:count], conversation_column="conversation")
        np.testing.assert_allclose(so_far["pred_support"], scores[:count], atol=1e-4)


@pytest.mark.parametrize("signature", ["with_context", "strict_with_context"])
def test_a_live_client_gets_the_files_scores(saved, scores, signature):
    said = TURNS["text"][TURNS["conversation"] == 0]
    inputs = {"essay": said, "context_1": said.shift(1), "context_2": said.shift(2)}
    outputs = saved.signatures[signature](
        **{name: tf.constant(texts.fillna("").tolist()) for name, texts in inputs.items()}
    )
    assert (outputs["support"].dtype == tf.string) == signature.startswith("strict")
    found = outputs["support"].numpy().astype(float)
    np.testing.assert_allclose(found, scores[said.index], atol=1e-4)


def test_an_odd_message_fails_no_batch(saved):
    odd = tf.constant([b"", b"\x80\x80", b"\xff\xf0" * 300, b"\x80so sad" * 99, b"sad " * 50_000])
    essays = tf.fill(odd.shape, "I am so sorry.")
    outputs = saved.signatures["with_context"](essay=essays, context_1=odd, context_2=odd)
    assert np.isfinite(outputs["support"]).all()


def test_a_server_reads_context_as_the_local_model_does(saved, scores, wassa):
    (about,) = saved.signatures["describe"](essay=tf.constant([""]))["about"].numpy()
    assert json.loads(about)["context_turns"] == 2
    TURNS.to_csv("turns.csv", index=False)
    with serving(saved) as server:
        options = ["--server", server.url, "--conversation-column", "conversation"]
        assert wassa("predict", "turns.csv", *options).status == 0
    found = pd.read_csv("turns.predictions.csv")["pred_support"]
    np.testing.assert_allclose(found, scores, atol=1e-4)
