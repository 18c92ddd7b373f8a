"""A PVG network, with the scalers and word lists that make its inputs."""

import json
from collections.abc import Mapping, Sequence

import numpy as np
import tensorflow as tf
from keras import layers

from wassa_tf.encoder.pooling import FrozenPool
from wassa_tf.errors import InputError
from wassa_tf.schema import AGE_BANDS, IRI, PERSONALITY, WITHOUT_LEXICONS
from wassa_tf.systems.details import writer_columns
from wassa_tf.systems.head import Head
from wassa_tf.systems.preprocessor import Encoded
from wassa_tf.systems.pvg.network import build_network, main_output
from wassa_tf.systems.pvg.recipe import PvgRecipe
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
    def from_arrays(cls, spec: HeadSpec, arrays: Mapping[str, np.ndarray]) -> PvgHead:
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

    def outputs(self, read: Encoded, writer: tf.Tensor) -> dict[str, tf.Tensor]:
        (task,) = self.spec.tasks
        inputs = self.network_inputs(read.features[0], read.text, writer)
        variants = {task.name: inputs}
        if self.lexical:
            means = {name: tf.zeros_like(inputs[name]) for name in self.lexical}
            variants[task.name + WITHOUT_LEXICONS] = inputs | means
        output = main_output(task)
        return {
            name: self.network(inputs, training=False)[output] for name, inputs in variants.items()
        }

    def stored_layers(self) -> Sequence[layers.Layer]:
        return self.network.layers

    def arrays(self) -> dict[str, np.ndarray]:
        arrays = super().arrays()
        if self.spec.lexicons.get("source") == "official":
            words = json.dumps(self.lexical["nrc"].get_config()["lexicon"]).encode()
            arrays["nrc"] = np.frombuffer(words, np.uint8)
        return arrays
