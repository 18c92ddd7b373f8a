import json
import logging
import subprocess
import sys

import pytest
from pytest import approx

from wassa_tf.cli import main
from wassa_tf.corpora.leaks import seen_hashes
from wassa_tf.errors import InputError
from wassa_tf.evaluation.submission import SubmissionWriter
from wassa_tf.scoring.evaluating import evaluate
from wassa_tf.tasks import SHIPPED


@pytest.fixture
def essays(corpus, tmp_path, monkeypatch):
    """The labelled essays without the writers' details, also saved as essays.csv."""
    monkeypatch.chdir(tmp_path)
    # The command takes over the logger, and would keep later tests' notices from caplog.
    monkeypatch.setattr(logging.getLogger("wassa_tf"), "handlers", [])
    monkeypatch.setattr(logging.getLogger("wassa_tf"), "propagate", True)
    essays = corpus.rename(columns=lambda name: name.removeprefix("true_"))
    essays = essays[["id", "writer", "essay", *SHIPPED]]
    essays.to_csv("essays.csv", index=False)
    return essays


@pytest.fixture
def wassa(essays, capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["evaluate", *map(str, arguments)])
        return stop.value.code, *capsys.readouterr()

    return run


class Memoriser:
    """A model that is exact on the essays it was trained on, and a point high on the others."""

    name, identity, writer_columns = "memoriser", "memoriser@12345678", ()

    def __init__(self, essays, known, task=SHIPPED["empathy"], picked_epoch=0):
        self.tasks, self.models = {task.name: task}, {task.name: self}
        self.history = {"its curve": {"loss": [2, 1]}}
        self.labels = essays.set_index("essay")["empathy"]
        self.known, self.picked = essays[:known], essays[known : known + picked_epoch]

    def arrays(self, group):
        return seen_hashes(self.known, self.picked)

    def predict(self, frame):
        assert "empathy" not in frame
        misses = ~frame["essay"].isin(self.known["essay"])
        return frame.assign(pred_empathy=frame["essay"].map(self.labels) + misses)


def test_the_llama_labels_on_the_2022_development_set(corpora, wassa):
    status, out, _ = wassa(
        corpora / "wassa2022/messages_dev_features_ready_for_WS_2022.tsv",
        *("--gold", corpora / "wassa2022/goldstandard_dev_2022.tsv", "--json", "--predictions"),
        corpora / "llm-labels/messages_dev_features_ready_for_WS_2022_llama.tsv",
    )
    figures = json.loads(out)["empathy"]
    assert (status, figures["n"], figures["writers"]) == (0, 270, 54)
    assert [round(figures[name], 3) for name in ("pearson", "ccc", "rmse")] == [0.579, 0.573, 1.728]


def test_every_form_of_predictions_gives_the_same_figures(essays, predictions, tmp_path):
    essays.join(predictions).to_csv("both.csv", index=False)
    writer = SubmissionWriter(SHIPPED.values())
    writer.add(predictions)
    writer.write(tmp_path / "entry.zip")
    predictions.iloc[:, :2].to_csv("scores.tsv", sep="\t", header=False, index=False)
    predictions["pred_emotion"].str.title().to_csv("labels.tsv", header=False, index=False)
    essays.iloc[:, 3:].to_csv("gold.tsv", sep="\t", header=False, index=False)

    expected = evaluate("both.csv")
    r = essays["empathy"].corr(predictions["pred_empathy"])
    assert expected["empathy"]["pearson"] == approx(r)
    for source in ("both.csv", "entry.zip", "scores.tsv", predictions):
        results = evaluate(essays.iloc[:, :3], gold="gold.tsv", predictions=source)
        assert results["distress"] == expected["distress"]
    assert evaluate("essays.csv", predictions="labels.tsv")["emotion"] == expected["emotion"]


@pytest.mark.parametrize(
    "spoil, message",
    [
        (lambda rows: rows[:-1], "119 rows, but there are 120"),
        (lambda rows: rows[::-1].drop(columns="essay"), "row 1, column 'id' is 'm119'"),
        (lambda rows: rows[::-1].drop(columns="id"), "row 1, column 'essay'"),
        (lambda rows: rows.assign(pred_empathy="high"), "'high' is not a number"),
        (lambda rows: rows[["id", "empathy"]], "no predictions"),
        (lambda rows: rows[["id"]].assign(pred_empathy=""), "scores none"),
    ],
)
def test_predictions_that_do_not_fit_are_refused(essays, predictions, wassa, spoil, message):
    spoil(essays.join(predictions)).to_csv("theirs.csv", index=False)
    status, out, err = wassa("essays.csv", "--predictions", "theirs.csv", "--json")
    assert (status, out) == (2, "")
    assert message in err


def test_missing_labels_and_a_report_over_an_input_are_refused(essays, predictions):
    with pytest.raises(InputError, match="--gold"):
        evaluate(essays[["essay"]], predictions=predictions)
    with pytest.raises(InputError, match=r"essays\.csv"):
        evaluate("essays.csv", predictions=predictions, report="essays.csv")


def test_a_users_own_columns_and_scale(essays):
    table = essays[["writer"]].assign(mine=essays["empathy"] * 10)
    table = table.assign(pred_empathy=table["mine"] + 2).rename(columns={"writer": "who"})
    figures = evaluate(table, label_column="mine", writer_column="who")["empathy"]
    assert (figures["rmse"], figures["writers"]) == (approx(2), 40)


def test_shared_writers_are_reported_and_the_unseen_come_first(essays, predictions, wassa):
    essays[:4].to_csv("train.csv", index=False)
    predictions.to_csv("theirs.csv", index=False)
    status, out, err = wassa(
        *("essays.csv", "--predictions", "theirs.csv", "--train", "train.csv"),
        *("--against", "theirs.csv"),
    )
    assert status == 0
    assert "2 of the 40 writers and 4 of the 120 essays" in err
    r = essays["empathy"][6:].corr(predictions["pred_empathy"][6:])
    assert out.index("Unseen") < out.index(f"{r:.3f}") < out.index("All rows") < out.index("Paired")


def test_a_model_is_judged_on_writers_it_has_not_seen(essays, tmp_path, caplog):
    caplog.set_level(logging.INFO, "wassa_tf")
    model, rival = Memoriser(essays, known=10), Memoriser(essays, known=30)
    results = evaluate("essays.csv", model=model, against=rival, report="report.html")
    assert "memoriser (first) was trained on 10 of these 120 essays" in caplog.text
    assert (results["empathy"]["n"], results["empathy"]["rmse"]) == (108, approx(1))
    assert results["all_rows"]["empathy"]["rmse"] == approx((110 / 120) ** 0.5)
    comparison = results["comparison"]["empathy"]
    assert (comparison["n"], comparison["rmse"]["difference"]) == (90, 0)
    assert "its curve" in (tmp_path / "report.html").read_text()


def test_evaluating_a_file_loads_neither_tensorflow_nor_matplotlib(essays, predictions):
    essays.join(predictions).to_csv("both.csv", index=False)
    script = (
        "import sys; from wassa_tf.scoring.evaluating import evaluate; evaluate('both.csv');"
        "assert not {'tensorflow', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
