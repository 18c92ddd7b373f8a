"""PVG (Kulkarni et al., WASSA 2021). `build_network` follows the paper's Figures 1 and 2."""

import json
from collections.abc import Mapping, Sequence

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from wassa_tf.encoder.pooling import FrozenPool
from wassa_tf.errors import InputError
from wassa_tf.schema import AGE_BANDS, DEMOGRAPHICS, IRI, PERSONALITY, WITHOUT_LEXICONS
from wassa_tf.systems.head import Head, writer_columns
from wassa_tf.systems.recipes import PvgRecipe
from wassa_tf.systems.spec import HeadSpec
from wassa_tf.text import lexicons

# Table 2. EmoLex, which stands in when the official NRC files are not given, lacks valence,
# arousal and dominance.
TABLE_2 = {
    "empathy": {
        "official": "sadness fear arousal joy valence dominance",
        "emolex": "sadness fear joy anticipation positive negative",
        "empath": "domestic_work death home sadness suffering help party family shame celebration "
        "leisure negative_emotion air_travel violence pain",
    },
    "distress": {
        "official": "fear sadness disgust arousal anger dominance",
        "emolex": "fear sadness disgust anger negative anticipation",
        "empath": "suffering death torment hate negative_emotion sadness aggression fight help "
        "pain kill horror violence war ugliness",
    },
}


def build_network(spec: HeadSpec, recipe: PvgRecipe, width: int) -> keras.Model:
    inputs, outputs = {}, {}

    def dense(units: int, name: str, x: keras.KerasTensor, l2: bool = False) -> keras.KerasTensor:
        penalty = keras.regularizers.L2(5e-4) if l2 else None
        return layers.Dense(units, "tanh", kernel_regularizer=penalty, name=name)(x)

    def numeric(name: str, units: int) -> keras.KerasTensor:
        inputs[name] = keras.Input((len(spec.scalers[name][0]),), name=name)
        return dense(units, f"{name}_dense", inputs[name])

    def embedded(name: str) -> keras.KerasTensor:
        inputs[name] = keras.Input((), dtype="int32", name=name)
        size = len(AGE_BANDS) + 1 if name == "age" else len(spec.codes[name])
        return layers.Embedding(size, 3, name=f"{name}_embedding")(inputs[name])

    inputs["text"] = keras.Input((width,), name="text")
    H = dense(128, "H", layers.Dropout(0.2, name="dropout")(inputs["text"]), l2=True)
    views = []
    if spec.tasks != ("emotion",):
        views.append(T1 := dense(16, "T1", H, l2=True))
        if recipe.high_low_task:
            outputs["high"] = layers.Dense(1, name="high")(T1)
    if recipe.emotion_task:
        views.append(T2 := dense(16, "T2", H, l2=True))
        outputs["emotion"] = layers.Dense(len(spec.emotions), name="emotion")(T2)
    if recipe.demographics:
        entities = layers.concatenate([embedded(name) for name in DEMOGRAPHICS])
        views.append(dense(16, "C", dense(32, "entities_dense", entities, l2=True), l2=True))
    if recipe.traits:
        traits = layers.concatenate([numeric("personality", 8), numeric("iri", 8)])
        views.append(dense(32, "N", traits, l2=True))
    if recipe.lexicons:
        lexical = layers.concatenate([numeric("nrc", 8), numeric("empath", 16)])
        views.append(dense(48, "L", lexical, l2=True))
    if spec.tasks != ("emotion",):
        F = layers.concatenate(views) if len(views) > 1 else views[0]
        outputs["score"] = layers.Dense(1, name="score")(dense(16, "F_dense", F))
    return keras.Model(inputs, outputs, name="pvg")


def lexical_scorers(
    nrc: lexicons.Lexicon, empath: lexicons.Lexicon
) -> dict[str, lexicons.LexiconScorer]:
    return {
        "nrc": lexicons.LexiconScorer(nrc),
        "empath": lexicons.LexiconScorer(empath, percentage=True),
    }


class PvgHead(Head):
    def __init__(self, spec: HeadSpec, official_nrc: lexicons.Lexicon | None = None) -> None:
        super().__init__(spec)
        assert isinstance(spec.recipe, PvgRecipe)
        self.pool = FrozenPool.of(spec.recipe.pooling, spec.recipe.reading, self.checkpoint)
        self.network = build_network(spec, spec.recipe, self.pool.size)
        self.lexical = {}
        if spec.recipe.lexicons:
            nrc = lexicons.select(official_nrc or lexicons.emolex(), spec.lexicons["nrc"])
            empath = lexicons.select(lexicons.empath_categories(), spec.lexicons["empath"])
            if lexicons.digest(nrc, empath) != spec.lexicons["sha256"]:
                raise InputError(
                    "The installed lexicons are not those that this model was trained with. "
                    "Install the versions of nrclex and empath that wassa_tf requires."
                )
            self.lexical = lexical_scorers(nrc, empath)

    @classmethod
    def from_arrays(cls, spec: HeadSpec, arrays: Mapping[str, np.ndarray]) -> "PvgHead":
        return cls(spec, json.loads(arrays["nrc"].tobytes()) if "nrc" in arrays else None)

    def network_inputs(
        self, features: tf.Tensor, text: tf.Tensor, writer: tf.Tensor
    ) -> dict[str, tf.Tensor]:
        inputs = {name: scorer(text) for name, scorer in self.lexical.items()}
        if "iri" in self.spec.scalers:
            inputs["personality"] = writer_columns(writer, PERSONALITY)
            inputs["iri"] = writer_columns(writer, IRI)
        for name, (means, deviations) in self.spec.scalers.items():
            inputs[name] = (inputs[name] - means) / deviations
        for name, codes in self.spec.codes.items():
            matches = writer_columns(writer, [name]) == tf.constant(codes, tf.float32)
            inputs[name] = tf.argmax(matches, axis=1, output_type=tf.int32)
        if self.spec.codes:
            older = writer_columns(writer, ["age"]) > tf.constant(AGE_BANDS, tf.float32)
            inputs["age"] = tf.reduce_sum(tf.cast(older, tf.int32), axis=1)
        return inputs | {"text": features}

    def outputs(
        self, features: tf.Tensor, text: tf.Tensor, writer: tf.Tensor
    ) -> dict[str, tf.Tensor]:
        (task,) = self.spec.tasks
        inputs = self.network_inputs(features, text, writer)
        if task == "emotion":
            return {task: self.network(inputs, training=False)["emotion"]}
        variants = {task: inputs}
        if self.lexical:
            means = {name: tf.zeros_like(inputs[name]) for name in self.lexical}
            variants[task + WITHOUT_LEXICONS] = inputs | means
        return {
            name: self.network(it, training=False)["score"][:, 0] for name, it in variants.items()
        }

    def stored_layers(self) -> Sequence[layers.Layer]:
        return self.network.layers

    def arrays(self) -> dict[str, np.ndarray]:
        arrays = super().arrays()
        if self.spec.lexicons.get("source") == "official":
            words = json.dumps(self.lexical["nrc"].get_config()["lexicon"]).encode()
            arrays["nrc"] = np.frombuffer(words, np.uint8)
        return arrays
