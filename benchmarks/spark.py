"""Warm scoring on Spark beside predict.py's, Parquet to Parquet, in turns on the same two cores.

python benchmarks/spark.py CORPORA [MODEL]
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import ROOT, distinct_texts, seconds

import wassa_tf.spark
from wassa_tf.scoring.files import score_file
from wassa_tf.tables.reading import open_table

sys.path.append(str(ROOT))
from tests.spark.cluster import local_cluster

CORES, TURNS, TURN_SECONDS, TRIAL_TEXTS = 2, 3, 12, 64
POSTS, GOAL = 100_000_000, 0.7


def main(scratch: Path, corpora: str, model: str | None = None) -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])  # Spark inherits this
    predictor = wassa_tf.load(model)

    def file_seconds(texts: list[str]) -> float:
        source, out = scratch / "texts.parquet", scratch / "scores.parquet"
        pd.DataFrame({"essay": texts}).to_parquet(source)
        return seconds(lambda: score_file(open_table(source), lambda: predictor, out))

    def spark_seconds(texts: list[str]) -> float:
        source = Path(tempfile.mkdtemp(dir=scratch))
        for part in range(CORES):  # a file, and so a task, for each core
            pd.DataFrame({"essay": texts[part::CORES]}).to_parquet(source / f"{part}.parquet")

        def job() -> None:
            frame = spark.read.parquet(str(source))
            scored = wassa_tf.spark.predict(frame, model, "essay", predictor.precision)
            scored.write.parquet(f"{source}-scored")

        return seconds(job)

    kinds = {kind: distinct_texts(corpora, kind, 10_000) for kind in ("essays", "tweets")}
    file_seconds(kinds["essays"][:TRIAL_TEXTS])
    print(f"{predictor.name}, {predictor.precision}, {CORES} cores, medians of {TURNS} turns")
    with local_cluster(scratch) as spark:
        cold = spark_seconds(kinds["essays"][:TRIAL_TEXTS])
        print(f"Spark's first job, which ships and loads the model: {cold:.0f} s", flush=True)
        spark_seconds(kinds["tweets"][:TRIAL_TEXTS])
        for kind, texts in kinds.items():
            turn = texts[:TRIAL_TEXTS]
            for aim in (TURN_SECONDS / 4, TURN_SECONDS):  # a short trial is mostly fixed costs
                turn = texts[: max(round(aim * len(turn) / file_seconds(turn)), TRIAL_TEXTS)]
            timings = [(file_seconds(turn), spark_seconds(turn)) for _ in range(TURNS)]
            alone, on_spark = len(turn) / np.array(timings).T
            words = np.mean([len(text.split()) for text in turn])
            print(
                f"{len(turn):,} {kind} of {words:.0f} words: predict.py {np.median(alone):.1f}/s, "
                f"Spark {np.median(on_spark):.1f}/s, which is {np.median(on_spark / alone):.0%} "
                f"(goal: {GOAL:.0%}). {POSTS:,} would take "
                f"{POSTS / np.median(on_spark) * CORES / 3600:,.0f} core-hours.",
                flush=True,
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), *sys.argv[1:])
