"""The model-written texts on which an encoder is calibrated for int8. A user's are never used."""

from dataclasses import replace

import pandas as pd

from wassa_tf.behaviour.teaching.wordings import texts_of
from wassa_tf.encoder.windows import Samples, Windows
from wassa_tf.files import shipped_file
from wassa_tf.systems.job import graph_inputs
from wassa_tf.systems.preprocessor import Preprocessor


def samples_for(preprocessor: Preprocessor) -> Samples:
    """About 5,000 tokens of long and short texts, laid out by `preprocessor`."""
    # A folder's path is left out, since the encoder's revision already names it.
    return Samples(repr(replace(preprocessor.reading, encoder="")), lambda: _windows(preprocessor))


def _windows(preprocessor: Preprocessor) -> Windows:
    essays = pd.read_csv(shipped_file("examples/train.csv"))["essay"].tolist()
    if preprocessor.reading.english_only:
        others = [*texts_of("essays")[::10], *texts_of("replies")[::25], *texts_of("stances")[::50]]
    else:
        others = [*texts_of("translations")[::29], *texts_of("stances")[::50]]
    return preprocessor.windows(*graph_inputs(pd.DataFrame({"essay": [*essays[::6], *others]})))[1]
