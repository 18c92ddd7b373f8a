import gzip
import json
import os
import socket
import subprocess
import sys
import zipfile
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import wassa_tf
from tests.toy import CASES, EXAMPLES, ROOT

TRAIN = EXAMPLES / "train.csv"


def read(source):
    return pd.read_csv(source, dtype=str, keep_default_na=False)


@pytest.fixture
def predict(wassa, toy_pvg, monkeypatch):
    """`wassa predict`, on a toy model whose graph is already traced."""
    monkeypatch.setattr("wassa_tf.scoring.predictor.load", lambda *_: toy_pvg)
    return lambda *arguments: wassa("predict", *arguments)


@pytest.fixture
def scored(predict):
    def run(case):
        ran = predict(CASES / case, "-o", "-")
        assert ran.status == 0, ran.err
        return read(StringIO(ran.out))

    return run


@pytest.mark.parametrize("file", sorted(path.name for path in (CASES / "same").iterdir()))
def test_the_same_answers_give_the_same_rows_however_they_were_saved(scored, file):
    found, clean = scored(f"same/{file}"), scored("same/clean.csv")
    assert found.iloc[:, 0].tolist() == ["007", "008", "009", "010", "011", "012"]
    assert found.iloc[:, 1].tolist() == clean["essay"].tolist()
    assert found["pred_distress"].tolist() == clean["pred_distress"].tolist()
    assert (found["pred_distress"] == "").tolist() == (clean["essay"] == "None").tolist()


@pytest.mark.parametrize(
    "file",
    [
        *("surveymonkey.csv", "kobo-hxl.csv", "r-na.csv", "reddit-deleted.jsonl", "entities.csv"),
        *("export.zip", "comments.zst", "array.json", "wrapped.json", "jspsych.csv", "texts"),
    ],
)
def test_an_export_gives_the_scores_of_the_answers_in_it(scored, file):
    found = [float(score) for score in scored(f"exports/{file}")["pred_distress"] if score]
    clean = scored("same/clean.csv")["pred_distress"][:3].astype(float)
    np.testing.assert_allclose(found, clean, atol=1e-4)


def test_writers_details_as_typed_reach_the_full_head(scored):
    clean, typed = scored("writers/clean.csv"), scored("writers/typed.csv")
    assert typed["pred_distress"].tolist() == clean["pred_distress"].tolist()
    assert set(typed["pred_note"]) == {""}
    assert typed["Gender"].tolist() == ["Female", "male"]


@pytest.mark.parametrize(
    ("file", "has_score"),
    [
        ("open-quote.tsv", [True] * 3),
        ("one-column.csv", [True] * 2),
        ("empty-answers.csv", [True, False, False, False, True]),
        ("formula.csv", [True] * 2),
        ("mask-literal.csv", [True]),
        ("not-english.csv", [False, True, False]),
        ("non-answers.csv", [True, *[False] * 8, True, True]),
    ],
)
def test_tricky_files(scored, file, has_score):
    rows = scored(f"tricky/{file}")
    assert (rows["pred_distress"] != "").tolist() == has_score
    assert (~rows["pred_note"].str.startswith("not scored")).tolist() == has_score
    assert not rows["essay"].str.startswith("=").any()


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ([CASES / "refuse/two-text-columns.csv"], ["Q4", "Q7", "--text-column"]),
        ([CASES / "refuse/no-text.csv"], ["id", "age", "text"]),
        ([CASES / "refuse/trait-off-scale.csv"], ["row 2", "iri_fantasy", "23", "1 to 5"]),
        (["nowhere.csv"], ["nowhere.csv"]),
        ([EXAMPLES / "essays.csv", "-o", EXAMPLES / "essays.csv"], ["never overwritten"]),
        ([EXAMPLES / "essays.csv", "--report", "report.txt"], [".html"]),
        ([EXAMPLES / "essays.csv", "--submission", "out.zip"], ["both empathy and distress"]),
    ],
)
def test_a_refusal_is_one_message_and_leaves_nothing(predict, arguments, named):
    ran = predict(*arguments)
    assert (ran.status, ran.out, ran.err.count("Error:")) == (2, "", 1)
    assert [part for part in named if part not in ran.err] == []
    assert list(Path().iterdir()) == []


def test_the_default_output_the_first_rows_and_the_report(predict):
    text = "id,essay\n1,So sad \x1b[2J [red]news\n2,\n"
    Path("wave 1.csv.gz").write_bytes(gzip.compress(text.encode()))
    ran = predict("wave 1.csv.gz", "--report", "report.html")
    rows = read("wave 1.predictions.csv")
    assert f"{float(rows['pred_distress'][0]):.2f}" in ran.out
    assert "\x1b" not in ran.out
    assert "1 (50%): not scored: no words" in ran.err
    assert "[red]news" in Path("report.html").read_text(encoding="utf-8")


def test_the_default_name_is_replaced_only_for_the_same_essays(predict):
    essays = read(TRAIN)["essay"].tolist()

    def status(wave, *options):
        rows = essays[4 * wave :]
        pd.DataFrame({"essay": rows[:2], "Q7": rows[2:4]}).to_csv("survey.csv", index=False)
        return predict("survey.csv", *options).status

    assert [status(1), status(1, "--explain"), status(2)] == [0, 0, 2]
    assert read("survey.predictions.csv")["essay"][0] == essays[4]
    q7 = ["--text-column", "Q7"]
    assert [status(1, *q7), status(1, *q7, "--force"), status(1, *q7), status(1)] == [2, 0, 0, 2]
    assert [status(1, *q7, "--text-column", "essay"), status(1, *q7)] == [0, 2]


@pytest.mark.parametrize("out", ["out.csv", "out.xlsx"])
def test_offsets_fit_each_cell_as_it_is_written(predict, out):
    answers = {"Q4": ["=I feel so sad.", "They lost it all."], "Q7": ["It is awful.", "I cried."]}
    pd.DataFrame({name: [" ".join(it)] for name, it in answers.items()}).to_csv("in.csv")
    columns = ["--text-column", "Q4", "--text-column", "Q7"]
    assert predict("in.csv", *columns, "--explain", "-o", out).status == 0
    row = (read(out) if out == "out.csv" else pd.read_excel(out, engine="calamine")).iloc[0]
    for name, sentences in answers.items():
        parts = [it for it in json.loads(row[f"{name}_pred_explanation"]) if "start" in it]
        assert [row[name][part["start"] : part["end"]] for part in parts] == sentences


def test_a_report_has_a_part_for_each_question(predict):
    answers = {"Q4": ["I cried for those families."], "Q7": ["The flood was a dull story."]}
    pd.DataFrame(answers).to_csv("in.csv", index=False)
    for _ in range(2):
        ran = predict("in.csv", "--text-column", "Q4", "--text-column", "Q7", "--report", "r.html")
        assert ran.status == 0, ran.err
    page = Path("r.html").read_text(encoding="utf-8")
    assert [name for name, (answer,) in answers.items() if answer not in page] == []


def test_the_summary_says_when_no_row_got_a_score(predict):
    Path("in.csv").write_text("Q4,Q7\nI feel so sad for them.,...\n", encoding="utf-8")
    ran = predict("in.csv", "--text-column", "Q4", "--text-column", "Q7")
    assert (ran.status, ran.err.count("No row got a score")) == (0, 1)
    assert "No row got a score. Check that column 'Q7'" in ran.err


@pytest.mark.parametrize("suffix", ["sav", "dta"])
def test_spss_and_stata_keep_the_inputs_labels_and_get_ours(predict, suffix):
    frame = pd.DataFrame({"arm.1": [1.0, 2.0], "essay": read(TRAIN)["essay"][:2]})
    arms = {1: "Control", 2: "Film"}
    labels = ["Condition", "How do you feel?"]
    pyreadstat.write_sav(frame, "in.sav", "", labels, variable_value_labels={"arm.1": arms})
    for _ in range(2):
        assert predict("in.sav", "-o", f"out.{suffix}").status == 0
    rows, about = getattr(pyreadstat, f"read_{suffix}")(f"out.{suffix}")
    assert about.column_labels[:3] == [*labels, "Predicted distress, from 1 to 7 (essay)"]
    assert all(about.column_labels)
    assert list(about.variable_value_labels.values()) == [arms]
    assert rows["pred_distress"].between(1, 7).all()


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["--task", "joy"], "no joy labels"),
        (["--system", "bert"], "pvg-text"),
        (["--train-layers", "2"], "does not apply to pvg"),
        (["--alpha", "4"], "--llm-labels"),
        (["--scale", "1", "5"], "1 to 5"),
        (["--epochs", "0"], "above 0"),
        (["--precision", "int8"], "For training, the precision is float32 or bfloat16"),
        (["--task", "empathy", "--nrc", "."], "pvg-lexicons"),
        (["nowhere.csv"], "nowhere.csv"),
    ],
)
def test_training_refuses_bad_options(wassa, arguments, named):
    ran = wassa("train", "--data", TRAIN, *arguments)
    assert ran.status == 2
    assert named in ran.err
    assert list(Path().iterdir()) == []


def test_crossval_prints_one_json_object(wassa, toy_encoder):
    system = ["--system", "pvg-text", "--encoder", toy_encoder, "--precision", "float32"]
    ran = wassa("crossval", "--task", "empathy", "--data", TRAIN, *system, "--folds", 2, "--json")
    assert json.loads(ran.out)["empathy"]["n"] == 150


def test_models_lists_models_and_systems(wassa):
    out = wassa("models").out
    assert [name for name in ("pvg", "(default)", "iucl-dem", "llmpathy") if name not in out] == []


@pytest.mark.parametrize(
    "arguments",
    [
        ["predict.py", "--help"],
        ["predict.py", CASES / "refuse/trait-off-scale.csv", "--model", "pvg"],
        ["train.py", "--data", CASES / "refuse/no-text.csv"],
    ],
)
def test_help_and_refusals_do_not_wait_for_heavy_imports(arguments):
    command = [sys.executable, "-X", "importtime", ROOT / arguments[0], *arguments[1:]]
    ran = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert ran.returncode == (0 if "--help" in arguments else 2)
    imported = {line.split("|")[-1].strip() for line in ran.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"tensorflow", "keras", "sklearn", "scipy", "matplotlib"}


def test_no_network_for_the_first_download_is_one_message(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}", "HF_HOME": "hub"}
        command = [sys.executable, ROOT / "predict.py", EXAMPLES / "essays.csv"]
        environment = os.environ | hub | {"HF_HUB_CACHE": "hub", "HF_HUB_OFFLINE": "1"}
        ran = subprocess.run(command, capture_output=True, encoding="utf-8", env=environment)
    assert ran.returncode == 2
    assert "could not be downloaded" in ran.stderr
    assert "--model fast" in " ".join(ran.stderr.split())
    assert "Traceback" not in ran.stderr
    assert [path.name for path in tmp_path.iterdir() if path.name != "hub"] == []


@pytest.mark.slow
def test_the_script_works_offline_and_writes_a_submission(shipped_pvg):
    expected = shipped_pvg.predict(pd.read_csv(EXAMPLES / "essays.csv"))
    options = ["--model", "pvg", "--precision", "float32", "--submission", "task.zip", "-o", "-"]
    ran = subprocess.run(
        [sys.executable, ROOT / "predict.py", "-", *options],
        input=(EXAMPLES / "essays.csv").read_bytes(),
        capture_output=True,
        env=os.environ | {"HF_HUB_OFFLINE": "1"},
        check=True,
    )
    found = pd.read_csv(StringIO(ran.stdout.decode()))
    assert list(found.columns) == list(expected.columns)
    np.testing.assert_allclose(found["pred_empathy"], expected["pred_empathy"], atol=1e-4)
    assert b"oneDNN" not in ran.stderr
    with zipfile.ZipFile("task.zip") as archive:
        assert archive.read("predictions_EMO.tsv").decode().split() == list(found["pred_emotion"])


@pytest.mark.slow
def test_an_export_after_training_one_task_still_has_all_three(wassa, toy_encoder, monkeypatch):
    import tensorflow as tf

    monkeypatch.setattr("wassa_tf.models.catalogue.DEFAULT_MODEL", "fast")  # a smaller export
    options = ["--system", "pvg-text", "--encoder", toy_encoder, "--epochs", 1, "--export"]
    assert wassa("train", "--task", "empathy", "--data", TRAIN, *options).status == 0
    saved = tf.saved_model.load("saved_models/serving/1")
    served = saved.signatures["serving_default"](essay=tf.constant(["So sad."]))
    expected = wassa_tf.load("empathy-1", "float32").predict("So sad.")["pred_empathy"]
    np.testing.assert_allclose(served["empathy"], expected, atol=1e-4)
    assert {"distress", "emotion"} <= set(served)
