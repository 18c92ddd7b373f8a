"""Score Parquet to Parquet on Spark.

spark-submit examples/spark_job.py posts.parquet scored.parquet
"""

import argparse

from pyspark.sql import SparkSession

import wassa_tf.spark

parser = argparse.ArgumentParser(description="Score Parquet to Parquet on Spark.")
parser.add_argument("source", help="a Parquet file or folder that the executors can read")
parser.add_argument("out", help="a new folder for the scored rows")
parser.add_argument("--model", help="a model's name, or its folder on the driver")
parser.add_argument("--text-column", help="the column of essays")
parser.add_argument("--precision", help="float32, bfloat16 or int8")
parser.add_argument("--partitions", type=int, help="how many tasks to spread the rows over")
options = parser.parse_args()

with SparkSession.builder.appName("wassa_tf").getOrCreate() as spark:
    posts = spark.read.parquet(options.source)
    if options.partitions:
        # Spark splits by bytes, and one of its 128 MB partitions would take hours to score.
        posts = posts.repartition(options.partitions)
    scored = wassa_tf.spark.predict(posts, options.model, options.text_column, options.precision)
    scored.write.parquet(options.out)
