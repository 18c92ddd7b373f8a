"""The model-written texts on which an encoder is calibrated for int8. A user's are never used."""

from dataclasses import replace

import pandas as pd

from wassa_tf.behaviour.teaching.wordings import texts_of
from wassa_tf.files import shipped_file
from wassa_tf.systems.job import graph_inputs
from wassa_tf.systems.reader import Reader
from wassa_tf.text.windows import Samples, Windows


def samples_for(reader: Reader) -> Samples:
    """About 5,000 tokens of long and short texts, as `reader` lays them out, cloze included."""
    # A folder's path is left out, since the encoder's revision already names it.
    return Samples(repr(replace(reader.reading, encoder="")), lambda: _windows(reader))


def _windows(reader: Reader) -> Windows:
    essays = pd.read_csv(shipped_file("examples/train.csv"))["essay"].tolist()
    if reader.reading.english_only:
        others = [*texts_of("essays")[::10], *texts_of("replies")[::25], *texts_of("stances")[::50]]
    else:
        others = [*texts_of("translations")[::29], *texts_of("stances")[::50]]
    return reader.windows(*graph_inputs(pd.DataFrame({"essay": [*essays[::6], *others]})))[1]
