"""IUCL's sentences on the writer (Chen, Ju and Kübler, WASSA 2022).

Numbers get a value and a band. Gender and ethnicity get words that carry no stereotype. The
sentence forms are the paper's; the band edges and their names are ours.
"""

import tensorflow as tf

from wassa_tf.schema import AGE_BANDS
from wassa_tf.systems.details import writer_columns

_NUMBERS = ("one", "two", "three", "four", "five", "six")
_ELEMENTS = ("hydrogen", "helium", "lithium", "beryllium", "boron")
_PLANETS = ("Mercury", "Venus", "Earth", "Mars", "Jupiter", "Saturn")

# For each column: its name in the sentence, the upper edges of its bands, and their words.
_BANDED = {
    "age": ("Age", AGE_BANDS, ("young adult", "adult", "middle-aged", "senior")),
    "income": ("Income", (30_000, 100_000), ("low income", "middle income", "high income, rich")),
    "education": ("Education", (3, 5), ("basic education", "some college", "university degree")),
}
_CODED = {"gender": ("Gender", _ELEMENTS), "race": ("Ethnicity", _PLANETS)}


def writer_sentences(writer: tf.Tensor) -> tf.Tensor:
    """One string for each row. It is empty unless every detail is there."""
    sentences = []
    for column, (title, edges, words) in _BANDED.items():
        value = writer_columns(writer, [column])[:, 0]
        band = tf.reduce_sum(tf.cast(value[:, None] > tf.constant(edges, tf.float32), tf.int32), 1)
        parts = [f" {title} is ", tf.strings.as_string(value, 0), ", ", tf.gather(words, band), "."]
        sentences.append(tf.strings.join(parts))
    for column, (title, names) in _CODED.items():
        value = writer_columns(writer, [column])
        choices = [
            f" {title} is {title.lower()} {number}, {name}."
            for number, name in zip(_NUMBERS, names, strict=False)
        ]
        chosen = tf.where(value == tf.range(1.0, len(names) + 1), choices, "")
        sentences.append(tf.strings.reduce_join(chosen, axis=1))
    missing = tf.math.is_nan(writer_columns(writer, [*_BANDED, *_CODED]))
    return tf.where(tf.reduce_any(missing, axis=1), "", tf.strings.join(sentences))
