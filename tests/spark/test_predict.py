"""wassa_tf.spark.predict on a real cluster, whose executors see no model or encoder folder."""

import os
import shutil
import signal
import sys
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest

import wassa_tf.spark
from tests.toy import EXAMPLES, write_toy_encoder
from tests.toy_replies import chat_turns, train_toy_replies
from tests.toy_student import train_toy_student
from wassa_tf.errors import InputError
from wassa_tf.schema import WRITER_COLUMNS
from wassa_tf.scoring.files import score_file
from wassa_tf.tables.reading import open_table

pyspark = pytest.importorskip("pyspark", reason="install the spark extra")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform == "win32", reason="the cluster is put together from links"),
    pytest.mark.skipif(shutil.which("java") is None, reason="Spark needs Java 17 or later"),
]

ODD = [None, "", "...", "这很难过", "😢 I felt <mask>", "So sad. " * 400, "x" * 200_000]


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    from tests.spark.cluster import local_cluster

    quick_start = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    settings = {
        "spark.driver.extraJavaOptions": quick_start,
        "spark.executor.extraJavaOptions": quick_start,
        "spark.executorEnv.TF_NUM_INTRAOP_THREADS": "8",  # more than a task is given
        "spark.sql.execution.arrow.maxRecordsPerBatch": "16",
    }
    with local_cluster(tmp_path_factory.mktemp("spark"), settings) as session:
        yield session


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    """Its encoder has the name of toy_pvg's but other weights, and is links, as the hub's are."""
    home = tmp_path_factory.mktemp("base") / "home"
    blobs = write_toy_encoder(home / "blobs", seed=1)
    (home / "toy").mkdir()
    for blob in blobs.iterdir():
        (home / "toy" / blob.name).symlink_to(f"../blobs/{blob.name}")
    settings = {"system": "base", "encoder": home / "toy", "precision": "float32"}
    return wassa_tf.train(EXAMPLES / "train.csv", out=home / "model", **settings).folders[0]


@pytest.fixture
def originals_hidden(base, toy_pvg, toy_encoder):
    @contextmanager
    def hidden():
        folders = [base.parent, toy_pvg.folders[0], toy_encoder]
        moved = [folder.rename(folder.with_suffix(".hidden")) for folder in folders]
        try:
            yield
        finally:
            for place, folder in zip(moved, folders, strict=True):
                place.rename(folder)

    return hidden


@pytest.fixture
def essays():
    """Some rows lack a writer's detail, and one detail is in words, under another name."""
    rows = pd.read_csv(EXAMPLES / "train.csv")[["essay", *WRITER_COLUMNS]]
    rows.loc[: len(ODD) - 1, "essay"] = ODD
    rows["age"] = rows["age"].astype("Int64").mask(rows.index % 7 == 0)
    rows["Sex"] = rows.pop("gender").map({1: "male", 2: "female"})
    return rows.assign(id=rows.index, pred_distress=0.5)


def read(spark, rows):
    rows.to_parquet("essays.parquet")
    return spark.read.parquet(str(Path("essays.parquet").resolve()))


def assert_matches_predict_py(found, model):
    score_file(open_table("essays.parquet"), lambda: wassa_tf.load(model, "float32"), "out.parquet")
    expected = pd.read_parquet("out.parquet")
    assert list(found.columns) == list(expected.columns)
    names = [name for name in expected if "pred_" in name]
    found = found.sort_values("id", ignore_index=True)
    assert found["id"].tolist() == expected["id"].tolist()
    pd.testing.assert_frame_equal(found[names], expected[names], atol=1e-4, rtol=0)


def test_two_models_in_one_session_each_match_predict_py(
    spark, base, toy_pvg, essays, originals_hidden
):
    frame = read(spark, essays).repartition(4)
    for model in (base, toy_pvg.folders[0], base):
        scored = wassa_tf.spark.predict(frame, model, precision="float32")
        with originals_hidden():
            table = scored.toArrow()
        assert_matches_predict_py(table.to_pandas(), model)
        assert table["pred_distress"].null_count == 5  # null, and not NaN
    assert len(spark.sparkContext.listArchives) == 2


def test_a_model_that_holds_its_encoder_matches_predict_py(spark, essays, tmp_path):
    model = train_toy_student(tmp_path)
    scored = wassa_tf.spark.predict(read(spark, essays), model, precision="float32")
    hidden = model.rename("hidden")
    assert_matches_predict_py(scored.toArrow().to_pandas(), hidden)


def test_input_columns_are_untouched(spark, base, originals_hidden):
    frame = spark.sql(
        """SELECT * FROM VALUES
        (9007199254740993, timestamp'2021-03-28 01:30:00.000001Z', map('a', array(1, null)),
         named_struct('x', 1.10), double('nan'), 'I feel so sad for them.'),
        (null, null, null, null, null, concat('I feel so sad ', string(x'ff'), ' for them.'))"""
    ).toDF("a.b", "`when`", "same", "same", "SAME", "How do you feel?")
    scored = wassa_tf.spark.predict(frame, base, precision="float32")
    with originals_hidden():
        rows = scored.collect()
    assert scored.schema.fields[:6] == frame.schema.fields
    assert repr([row[:6] for row in rows]) == repr([row[:] for row in frame.collect()])
    assert all(1 <= row.pred_empathy <= 7 for row in rows)


def test_an_empty_frame_gets_the_columns(spark, base):
    scored = wassa_tf.spark.predict(spark.sql("SELECT 'a' AS essay WHERE false"), base)
    assert scored.collect() == []
    assert scored.columns == list(wassa_tf.load(base).predict([]).columns)


def test_a_filter_on_a_score_does_not_run_the_model_twice(spark, base, essays, capsys):
    scored = wassa_tf.spark.predict(read(spark, essays), base, "essay")
    scored.where("pred_empathy > 4").explain()
    assert capsys.readouterr().out.count("ArrowEvalPython") == 1


def test_a_worker_loads_once_and_keeps_to_its_core(spark, base, essays, originals_hidden):
    def describe_worker(batches):
        from wassa_tf.spark.worker import loaded

        cache, threads = loaded.cache_info(), os.environ["TF_NUM_INTRAOP_THREADS"]
        for _ in batches:
            yield pa.record_batch({"hits": [cache.hits], "threads": [threads]})

    scored = wassa_tf.spark.predict(read(spark, essays).repartition(12), base, "essay", "float32")
    with originals_hidden():
        scored.collect()
    tasks = spark.range(24, numPartitions=24)
    workers = tasks.mapInArrow(describe_worker, "hits long, threads string").collect()
    assert {worker.threads for worker in workers if worker.hits} == {"1"}


def test_bad_input_is_refused_on_the_driver(spark, base, toy_pvg, essays):
    frame = read(spark, essays.assign(iri_fantasy=essays["iri_fantasy"].mask(essays.id == 149, 28)))
    for arguments, message in [
        ((essays, base), "takes a Spark DataFrame"),
        ((spark.range(3), base), "none of them holds text"),
        ((frame, base, "answer"), "no column 'answer'"),
        ((spark.sql("SELECT array('so sad') AS essay"), base), "array<string>"),
        ((frame, "absent"), "There is no model absent"),
        ((frame, base, None, "float8"), "The precision is"),
        ((frame, toy_pvg.folders[0]), "row 150, column 'iri_fantasy'"),
    ]:
        with pytest.raises(InputError, match=message):
            wassa_tf.spark.predict(*arguments)


def test_context_matches_a_files_whatever_the_order_of_the_rows(spark, base, toy_encoder, tmp_path):
    model = train_toy_replies(toy_encoder, tmp_path / "replies")
    turns = chat_turns()[:40][["role", "text"]].assign(id=range(40), chat=[*"abc", None] * 10)
    turns.loc[4:6, "text"] = [None, "\u00a0", "It all went so wrong for them. " * 40]
    turns["post"] = turns["text"].shift(3)
    frame = read(spark, turns.sample(frac=1, random_state=0, ignore_index=True)).repartition(3)

    def predict(model=model.folders[0], **options):
        return wassa_tf.spark.predict(frame, model, "text", "float32", **options)

    for options, order in [
        ({"conversation_column": "chat"}, "id"),
        ({"context_column": "post"}, None),
    ]:
        # A filter on the result must not take turns out of the context.
        found = predict(**options, order_column=order).where("id % 3 > 0").toArrow().to_pandas()
        expected = model.predict(turns, "text", **options).query("id % 3 > 0")
        pd.testing.assert_frame_equal(
            found.set_index("id").sort_index(), expected.set_index("id"), atol=1e-4, rtol=0
        )
    frame = frame.repartition(7, "chat")  # the user's own number of tasks is kept
    assert predict(conversation_column="chat", order_column="id").rdd.getNumPartitions() == 7
    for options, message in [
        ({"conversation_column": "chat"}, "order_column together"),
        ({"order_column": "id"}, "order_column together"),
        ({"conversation_column": "chat", "order_column": "role"}, "Cast it to a number"),
        ({"model": base, "context_column": "post"}, "reads each text alone"),
    ]:
        with pytest.raises(InputError, match=message):
            predict(**options)


def test_without_pyspark_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark", None)
    with pytest.raises(InputError, match=r"pip install '\.\[spark\]'"):
        wassa_tf.spark.predict(None)


def test_an_older_spark_is_refused(monkeypatch):
    monkeypatch.setattr(pyspark, "__version__", "4.0.1")
    with pytest.raises(InputError, match=r"Spark 4\.0\.1.*needs 4\.1"):
        wassa_tf.spark.predict(None)


@pytest.mark.skipif(sys.platform != "linux", reason="finds the executor through /proc")
def test_every_row_is_written_once_after_an_executor_is_killed(
    spark, base, essays, originals_hidden, tmp_path
):
    killed = tmp_path / "killed"

    def kill_own_executor_once(batches):
        # This worker's parent is Spark's Python daemon, whose parent is the executor.
        daemon = Path(f"/proc/{os.getppid()}/stat").read_text("utf-8")
        executor = int(daemon.rpartition(")")[2].split()[1])
        doomed = pyspark.TaskContext.get().partitionId() == 2
        for number, batch in enumerate(batches):
            if doomed and number == 1 and not killed.exists():
                assert b"ExecutorBackend" in Path(f"/proc/{executor}/cmdline").read_bytes()
                killed.write_text(str(executor))
                os.kill(executor, signal.SIGKILL)
            # Not the attempt's number, which starts again if Spark has to redo the whole stage.
            yield batch.append_column("redone_by", pa.array([executor * doomed] * len(batch)))

    scored = wassa_tf.spark.predict(read(spark, essays).repartition(4), base, "essay", "float32")
    schema = pyspark.sql.types.StructType([*scored.schema]).add("redone_by", "long")
    with originals_hidden():
        scored.mapInArrow(kill_own_executor_once, schema).write.parquet(str(tmp_path / "scored"))

    found = pd.read_parquet(tmp_path / "scored")
    assert not Path("/proc", killed.read_text("utf-8")).exists()
    assert found.pop("redone_by").max() not in (0, int(killed.read_text("utf-8")))
    assert_matches_predict_py(found, base)
