"""What runs in an executor's Python worker."""

import functools
import os
from collections.abc import Iterator

import pandas as pd
import pyarrow as pa
from pyspark import TaskContext

from wassa_tf.schema import CONTEXT_TURNS
from wassa_tf.scoring.engine import no_context
from wassa_tf.scoring.inputs import ESSAY
from wassa_tf.scoring.predictor import Predictor
from wassa_tf.scoring.rows import RowScorer
from wassa_tf.spark.shipping import Shipment, unpacked
from wassa_tf.tables.context import Context

BEFORE = tuple(f"before_{turn + 1}" for turn in range(CONTEXT_TURNS))  # the latest first


def score_batches(
    batches: Iterator[pa.StructArray], shipment: Shipment, precision: str | None
) -> Iterator[pa.StructArray]:
    """From each batch of essays, writers' details and earlier messages to its pred_* columns."""
    score = RowScorer(loaded(shipment, precision), [ESSAY])
    for batch in batches:
        chunk = pd.DataFrame(pa.RecordBatch.from_struct_array(batch).to_pydict())
        context = no_context(len(chunk))
        for turn, name in enumerate(BEFORE):
            if name in chunk:
                context[:, turn] = Context(context_column=name)(chunk, ())[:, 0]
        scores = score(chunk, context)
        # On the way from pandas, NaN becomes null.
        yield pa.RecordBatch.from_pandas(scores, preserve_index=False, nthreads=1).to_struct_array()


# Spark keeps a worker from task to task. Two models can take turns, and more would fill memory.
@functools.lru_cache(maxsize=2)
def loaded(shipment: Shipment, precision: str | None) -> Predictor:
    # Spark sets only OMP_NUM_THREADS, and TensorFlow would take every core of the machine.
    os.environ["TF_NUM_INTRAOP_THREADS"] = str(TaskContext.get().cpus())
    os.environ["TF_NUM_INTEROP_THREADS"] = "1"
    with unpacked(shipment) as models:
        predictor = Predictor(models, precision)
        predictor.predict([])  # builds the graph while its encoders can be found
    return predictor
