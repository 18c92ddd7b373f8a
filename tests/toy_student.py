"""A toy model that holds its whole encoder."""

import shutil
from dataclasses import replace
from unittest import mock

import numpy as np

import wassa_tf
from tests.toy import EXAMPLES, write_toy_encoder
from wassa_tf.encoder.checkpoint import find_checkpoint
from wassa_tf.encoder.configs import Pooling, PreprocessorConfig
from wassa_tf.encoder.storing import store_encoder
from wassa_tf.systems.cloze.recipe import ClozeRecipe
from wassa_tf.systems.recipes import SYSTEMS


def tuned_weights(checkpoint):
    random = np.random.default_rng(0)
    weights = {name: checkpoint.tensor(name) for name in checkpoint.names}
    return {
        name: weight + 0.05 * random.standard_normal(weight.shape, np.float32)
        for name, weight in weights.items()
    }


def fast_on(encoder, revision):
    """Within the block, `fast` is a linear head on this encoder's mean state."""
    recipe = ClozeRecipe(PreprocessorConfig(encoder, revision), Pooling())
    return mock.patch.dict(SYSTEMS, fast=SYSTEMS["fast"]._replace(recipe=lambda *_: recipe))


def train_toy_student(home):
    """Gives the model's folder. All else that it was made from is deleted."""
    source = write_toy_encoder(home / "source", family="bert")
    bert = find_checkpoint(str(source))
    tuning = store_encoder(bert, tuned_weights(bert), source / "student.safetensors")

    def tuned(_, recipe):
        return replace(recipe, reading=replace(recipe.reading, tuning=tuning))

    with fast_on(bert.name, bert.revision), mock.patch("wassa_tf.training.plan._tuned_as", tuned):
        settings = {"system": "fast", "behaviour": False, "precision": "float32"}
        wassa_tf.train(EXAMPLES / "train.csv", "empathy", out=home / "model", **settings)
    shutil.rmtree(source)
    return home / "model"
