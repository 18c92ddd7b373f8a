"""Spark with two one-core executors in their own processes, on loopback, inside one folder."""

import os
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import pyspark
from pyspark.sql import SparkSession

PATIENCE_SECONDS = 600


def cluster_environment(folder):
    """Executors work under SPARK_HOME, so it is a folder of links and not the installed package."""
    home = folder / "spark-home"
    home.mkdir()
    for part in ("bin", "jars", "python"):
        (home / part).symlink_to(Path(pyspark.__file__).with_name(part))
    return {
        "SPARK_HOME": str(home),
        "SPARK_LOCAL_DIRS": str(folder),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "PYSPARK_PYTHON": sys.executable,
    }


@contextmanager
def local_cluster(folder, settings=None):
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.executorEnv.HF_HUB_OFFLINE": "1",
        "spark.executorEnv.HF_HUB_CACHE": str(folder / "empty-hub-cache"),
        "spark.scheduler.minRegisteredResourcesRatio": "1",
        "spark.scheduler.maxRegisteredResourcesWaitingTime": f"{PATIENCE_SECONDS}s",
        "spark.network.timeout": f"{PATIENCE_SECONDS}s",
        "spark.python.authenticate.socketTimeout": f"{PATIENCE_SECONDS}s",
        **(settings or {}),
    }
    with mock.patch.dict(os.environ, cluster_environment(folder)):
        builder = SparkSession.builder.master("local-cluster[2,1,2048]")
        session = builder.config(map=settings).getOrCreate()
    gateway = session.sparkContext._gateway
    try:
        yield session
    finally:
        session.stop()
        # The JVM would otherwise live as long as this process. It ends when its input closes.
        gateway.shutdown()
        gateway.proc.stdin.close()
        gateway.proc.wait(PATIENCE_SECONDS)
        pyspark.SparkContext._gateway = pyspark.SparkContext._jvm = None
