import shutil

import keras
import numpy as np
import pytest
import tensorflow as tf

from tests.toy import DEPTH, SMALL_BERT, WIDTH, write_toy_encoder
from wassa_tf.encoder.checkpoint import MULTILINGUAL, ROBERTA_BASE, ROBERTA_LARGE
from wassa_tf.encoder.packing import Packing
from wassa_tf.encoder.roberta import RobertaEncoder, RobertaPreprocessor, States

TEXTS = [
    "I wish I could help them.",
    "The flood took their homes, and I felt sick with worry all day.",
]

# From transformers' RobertaModel on PyTorch, in float32: the first four values of the first text's
# first token, of the second's sixth token, and of that token after six layers.
PYTORCH = {
    ROBERTA_BASE: (
        [-0.11473, 0.13715, 0.02294, -0.12056],
        [-0.06568, 0.43345, 0.06309, 0.07084],
        [0.03802, 1.30665, 0.04781, 0.00355],
    ),
    ROBERTA_LARGE: (
        [-0.13244, -0.16079, 0.07697, 0.26756],
        [0.14865, 0.04694, -0.14998, -0.14393],
        [0.18258, -1.41337, -0.85067, 0.55821],
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", PYTORCH)
def test_hidden_states_are_pytorchs(name):
    inputs = RobertaPreprocessor(name)(tf.constant(TEXTS))
    last, sixth = RobertaEncoder(name)(inputs), RobertaEncoder(name, depth=6)(inputs)
    found = [
        last["pooled_output"][0, :4],
        last["sequence_output"][1, 5, :4],
        sixth["sequence_output"][1, 5, :4],
    ]
    np.testing.assert_allclose(found, PYTORCH[name], atol=1e-4)


# The same for the other families, but the last is a third text's sixth token after three layers.
PYTORCH_OTHER_FAMILIES = {
    SMALL_BERT: (
        [0.11802, 0.25276, 0.18582, -0.10391],
        [0.45251, 0.0146, 0.80326, -0.08451],
        [-0.52144, 0.66803, 0.47376, -0.01056],
    ),
    MULTILINGUAL: (
        [-0.03778, 0.17624, -0.01016, 0.0549],
        [-0.22551, 0.16198, -0.01185, -0.13688],
        [0.99742, 0.41808, -1.11629, -0.69772],
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", PYTORCH_OTHER_FAMILIES)
def test_hidden_states_of_bert_and_xlm_r_are_pytorchs(name):
    pytest.importorskip("tensorflow_text")
    texts = [*TEXTS, "Мне очень жаль этих людей. 这篇报道让我非常难过。"]
    inputs, encoder = RobertaPreprocessor(name)(tf.constant(texts)), RobertaEncoder(name)
    packing = Packing(inputs["input_mask"])
    states = States(encoder, packing.pack(inputs["input_word_ids"]), packing)
    last, third = (packing.pad(states.after(n), False) for n in (len(encoder.blocks), 3))
    found = [last[0, 0, :4], last[1, 5, :4], third[2, 5, :4]]
    np.testing.assert_allclose(found, PYTORCH_OTHER_FAMILIES[name], atol=1e-4)


@pytest.mark.parametrize(("family", "most"), [("bert", 514), ("xlm-roberta", 512)])
def test_the_other_families_fill_every_position_and_survive_an_export(tmp_path, family, most):
    if family == "xlm-roberta":
        pytest.importorskip("tensorflow_text")
    folder = write_toy_encoder(tmp_path / family, family=family)
    preprocess = RobertaPreprocessor(folder, max_tokens=1000)
    essays = keras.Input((), dtype="string")
    model = keras.Model(
        essays, RobertaEncoder(folder, depth=0)(preprocess(essays))["sequence_output"]
    )
    texts = tf.constant(["so sad " * 400, "жаль"])
    assert model(texts).shape == (2, most, WIDTH)
    model.export("exported", verbose=False)
    exported = tf.saved_model.load("exported")
    np.testing.assert_allclose(exported.serve(texts), model(texts), atol=1e-5)


def test_padding_changes_nothing(toy_encoder):
    preprocess, encoder = RobertaPreprocessor(toy_encoder), RobertaEncoder(toy_encoder)
    alone = encoder(preprocess(tf.constant(TEXTS[:1])))["sequence_output"][0]
    padded = encoder(preprocess(tf.constant(TEXTS)))["sequence_output"][0]
    np.testing.assert_allclose(padded[: len(alone)], alone, atol=1e-5)
    assert not padded[len(alone) :].numpy().any()


def test_the_layers_train_save_and_load_in_a_users_own_graph(toy_encoder):
    essays = keras.Input((), dtype="string")
    encoder = RobertaEncoder(toy_encoder, depth=1)
    pooled = encoder(RobertaPreprocessor(toy_encoder)(essays))["pooled_output"]
    model = keras.Model(essays, keras.layers.Dense(1)(pooled))
    assert pooled.shape == (None, WIDTH)
    before = encoder.get_weights()
    model.compile(keras.optimizers.SGD(0.01), "mse")
    model.train_on_batch(tf.constant(TEXTS), np.array([1.0, 7.0]))
    assert all((old != new).any() for old, new in zip(before, encoder.get_weights(), strict=True))

    model.save("own.keras")
    reloaded = keras.saving.load_model("own.keras")
    np.testing.assert_allclose(reloaded(tf.constant(TEXTS)), model(tf.constant(TEXTS)))


def test_the_cheap_training_gradients_are_the_true_ones(toy_encoder, tmp_path):
    config = shutil.copytree(toy_encoder, tmp_path / "steady") / "config.json"
    config.write_text(config.read_text("utf-8").replace('prob": 0.1', 'prob": 0'))
    inputs = RobertaPreprocessor(config.parent)(tf.constant(TEXTS))
    encoder = RobertaEncoder(config.parent)

    def gradients(training):
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(tf.sin(encoder(inputs, training=training)["sequence_output"]))
        return map(tf.convert_to_tensor, tape.gradient(loss, encoder.trainable_weights))

    for cheap, stock in zip(gradients(True), gradients(False), strict=True):
        np.testing.assert_allclose(cheap, stock, atol=1e-4)


def test_dropout_acts_only_in_training(toy_encoder):
    inputs = RobertaPreprocessor(toy_encoder)(tf.constant(TEXTS))
    encoder = RobertaEncoder(toy_encoder, depth=0)
    steady = encoder(inputs)["sequence_output"][1].numpy()
    dropped = encoder(inputs, training=True)["sequence_output"][1].numpy()
    kept = dropped != 0
    assert kept.mean() == pytest.approx(0.9, abs=0.04)
    np.testing.assert_allclose(dropped[kept], steady[kept] / 0.9, rtol=0.01)


def test_a_layer_read_at_a_few_tokens_gives_their_states_and_gradients(toy_encoder):
    inputs = RobertaPreprocessor(toy_encoder)(tf.constant(TEXTS))
    encoder, packing = RobertaEncoder(toy_encoder), Packing(inputs["input_mask"])
    rows = tf.reshape(tf.gather(packing.rows, [0, 3], axis=1), [-1])

    def read(function):
        with tf.GradientTape() as tape:
            found = function(States(encoder, packing.pack(inputs["input_word_ids"]), packing))
            loss = tf.reduce_sum(tf.sin(found))
        return found, *map(tf.convert_to_tensor, tape.gradient(loss, encoder.trainable_weights))

    few = read(lambda states: states.after(DEPTH, only=rows))
    every = read(lambda states: tf.gather(states.after(DEPTH), rows))
    for short_cut, plain in zip(few, every, strict=True):
        np.testing.assert_allclose(short_cut, plain, atol=1e-4)


def test_rows_that_go_on_alone_see_the_others_as_they_were(toy_encoder):
    inputs = RobertaPreprocessor(toy_encoder)(tf.constant(TEXTS))
    encoder, packing = RobertaEncoder(toy_encoder), Packing(inputs["input_mask"])
    rows = tf.reshape(tf.gather(packing.rows, [0, 3], axis=1), [-1])
    states = States(encoder, packing.pack(inputs["input_word_ids"]), packing)
    expected = states.after(0).numpy()
    for block in encoder.blocks:
        expected[rows] = block(expected, packing=packing).numpy()[rows]
    np.testing.assert_allclose(states.onward(0, DEPTH, rows)[DEPTH], expected[rows], atol=1e-4)
