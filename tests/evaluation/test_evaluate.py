import html
import json
import logging
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from pytest import approx
from sklearn.metrics import f1_score, jaccard_score, precision_score, roc_auc_score
from sklearn.preprocessing import MultiLabelBinarizer

from wassa_tf import __version__
from wassa_tf.cli import main
from wassa_tf.corpora.leaks import seen_hashes
from wassa_tf.errors import InputError
from wassa_tf.evaluation import entrants
from wassa_tf.evaluation.run import evaluate
from wassa_tf.scoring.submission import SubmissionWriter
from wassa_tf.tasks import SHIPPED, Score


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
    reads_context = False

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
    assert (
        out.index("Unseen") < out.index(f"{r:.3f} [") < out.index("All rows") < out.index("Paired")
    )


def test_a_model_is_judged_on_writers_it_has_not_seen(essays, tmp_path, caplog):
    caplog.set_level(logging.INFO, "wassa_tf")
    model, rival = Memoriser(essays, known=10), Memoriser(essays, known=30)
    results = evaluate("essays.csv", model=model, against=rival, report="report.html")
    assert "memoriser (first) was trained on 10 of these 120 essays" in caplog.text
    assert (results["empathy"]["n"], results["empathy"]["rmse"]) == (108, approx(1))
    assert results["all_rows"]["empathy"]["rmse"] == approx((110 / 120) ** 0.5)
    comparison = results["comparison"]["empathy"]
    assert (comparison["n"], comparison["rmse"]["difference"]) == (90, 0)
    assert "its curve" in (tmp_path / "report.html").read_text("utf-8")


def page(name):
    return html.unescape(Path(name).read_text("utf-8"))


@pytest.mark.parametrize("column", ["emotion", "pred_emotion"])
@pytest.mark.parametrize("label", ["Hope", "fear/anger", "Hope/Anger", "bliss; awe", "refused"])
def test_no_row_is_dropped_for_its_label(column, label):
    table = pd.DataFrame(
        {"emotion": ["joy", "sadness"] * 60, "pred_emotion": ["joy", "sadness"] * 60}
    )
    table.loc[:19, column] = label
    figures = evaluate(table)["emotion"]
    if (column, label) == ("emotion", "refused"):  # the writer gave no label
        assert (figures["n"], figures["accuracy"]) == (100, 1)
    else:
        assert (figures["n"], figures["unscored"]) == (120, 0)
        assert figures["accuracy"] == approx(100 / 120) and figures["macro_f1"] < 0.91


def test_joined_labels_are_binarised(essays):
    gold = ["Hope/Sadness", "Sadness", "Anger/Disgust", "Neutral", "Hope", "Anger"] * 5
    given = ["sadness", "Sadness/Hope", "anger", "sadness", "neutral", "anger"] * 5
    results = evaluate(pd.DataFrame({"emotion": gold, "pred_emotion": given}), report="r.html")
    sides = [[label.lower().split("/") for label in side] for side in (gold, given)]
    binarised = list(map(MultiLabelBinarizer().fit(sides[0]).transform, sides))
    for average in ("macro", "micro"):
        assert results["emotion"][f"{average}_f1"] == approx(f1_score(*binarised, average=average))
    assert results["tasks"][0]["kind"] == "labels"
    assert results["emotion"]["never_predicted"] == ["disgust"]
    assert "That of 2022 counts 1" in page("r.html")


@pytest.mark.filterwarnings("ignore:unknown class")
@pytest.mark.parametrize("first", ["Hope/Sadness", "Hope"])
def test_the_2023_track_is_scored_over_its_gold_classes(first):
    gold = [first, "Sadness", "Anger", "Neutral", "Anger"]
    given = ["Sadness", "Sadness", "Fear", "Neutral", "Anger"]
    table = pd.DataFrame({"essay_id": range(5), "speaker_id": range(5), "emotion": gold})
    figures = evaluate(table.assign(pred_emotion=given))["emotion"]
    sides = [[label.split("/") for label in side] for side in (gold, given)]
    hot = list(map(MultiLabelBinarizer().fit(sides[0]).transform, sides))
    assert figures["macro_f1"] == approx(f1_score(*hot, average="macro"))
    precision = precision_score(*hot, average="macro", zero_division=0)
    assert figures["macro_precision"] == approx(precision)
    assert figures["micro_jaccard"] == approx(jaccard_score(*hot, average="micro"))


def test_classes_with_probabilities_get_an_auc():
    random = np.random.default_rng(0)
    classes, true = ["a", "b", "c"], random.integers(3, size=60)
    counts = random.integers(1, 4, (60, 3)) + np.eye(3)[true]  # few values, so many ties
    shares = counts / counts.sum(axis=1, keepdims=True)
    table = pd.DataFrame(shares, columns=[f"pred_kind_{name}" for name in classes])
    table = table.assign(kind=np.take(classes, true), pred_kind=np.take(classes, shares.argmax(1)))
    figures = evaluate(table)["kind"]
    assert figures["auc"] == approx(roc_auc_score(true, shares, multi_class="ovr"))
    assert figures["intervals"]["auc"][0] < figures["auc"] < figures["intervals"]["auc"][1]
    assert "auc" not in evaluate(table[["kind", "pred_kind"]])["kind"]


def test_the_audit_names_groups_as_the_file_does():
    table = pd.DataFrame({"gender": [1, 2] * 6, "education": [4, 1, 4] * 4, "age": [1, 2, 2] * 4})
    table = table.assign(race=["Māori", "māori ", "White", ""] * 3, empathy=3.0)
    table["pred_empathy"] = 3.0 + (table["gender"] == 1)

    def biases(source, detail, **options):
        groups = evaluate(source, **options)["audit"]["empathy"][detail]
        return {group["group"]: group["bias"] for group in groups}

    labels = {"gender": {1: "Female", 2: "Male"}, "education": {1: "School", 4: "Postgraduate"}}
    labels["age"] = {1: "18-29", 2: "30 or more"}
    pyreadstat.write_sav(table, "study.sav", variable_value_labels=labels)
    assert biases("study.sav", "gender") == {"Female": 1, "Male": 0}
    assert biases("study.sav", "gender", gold=table[["empathy"]]) == {"Female": 1, "Male": 0}
    assert list(biases("study.sav", "education")) == ["School", "Postgraduate"]
    assert list(biases("study.sav", "age")) == ["18-29", "30 or more"]
    assert biases(table, "gender") == {"code 1": 1, "code 2": 0}
    assert list(biases(table, "race")) == ["White", "Māori", "unknown"]
    table.to_csv("messages_train_ready_for_WS.tsv", sep="\t", index=False)
    assert biases("messages_train_ready_for_WS.tsv", "gender") == {"male": 1, "female": 0}


def test_a_slash_in_a_class_name_joins_nothing():
    table = pd.DataFrame({"topic": ["friends/family", "work"] * 5, "pred_topic": "work"})
    assert evaluate(table)["topic"]["macro_f1"] == approx(1 / 3)


def test_any_tasks_and_no_writer_column(essays, wassa):
    table = pd.DataFrame({"PHQ_9": range(20), "level": ["low", "high"] * 10, "sure": [0, 1] * 10})
    table = table.join(table.add_prefix("pred_")).assign(pred_PHQ_9=range(3, 23))
    table.to_csv("own.csv", index=False)
    status, out, _ = wassa("own.csv", "--task", "phq_9", "--task", "sure:class", "--json")
    results = json.loads(out)
    assert [task["name"] for task in results["tasks"]] == ["PHQ_9", "sure"]
    assert (results["PHQ_9"]["rmse"], results["sure"]["macro_f1"]) == (3, 1)
    assert (status, results["by_writer"], results["version"]) == (0, False, __version__)

    _, out, _ = wassa("own.csv", "--report", "r.html")
    for text in (out, page("r.html")):
        assert "level" in text and "resampling essays" in text and "writers" not in text
    assert "and not worry" in wassa("own.csv", "--task", "worry")[2]
    with pytest.raises(InputError, match="no level labels"):
        evaluate(table.drop(columns="level"), task=["sure", "level"])


def test_one_of_several_questions(essays):
    table = essays.rename(columns={"essay": "Q4"}).assign(Q7=essays["essay"], pred_model="")
    for question, error in (("Q4", 1), ("Q7", 2)):
        table[f"{question}_pred_empathy"] = essays["empathy"] + error
        table[f"{question}_pred_note"] = ""
    assert evaluate(table, text_column="Q7")["empathy"]["rmse"] == approx(2)
    with pytest.raises(InputError, match="scores for 'Q4', 'Q7'"):
        evaluate(table)


def test_a_models_own_label_column_is_remembered(essays):
    model = Memoriser(essays, known=0, task=Score("empathy", (0, 10), column="Q3"))
    results = evaluate(essays.assign(Q3=essays["empathy"] + 1), model=model)
    assert (results["empathy"]["rmse"], results["warnings"]) == (approx(0), [])
    (warning,) = evaluate(essays, model=model)["warnings"]
    assert "from the column 'Q3', and is measured against 'empathy'" in warning


@pytest.mark.parametrize("saved", [False, True])
def test_a_rival_cannot_win_on_its_training_essays(essays, predictions, wassa, monkeypatch, saved):
    rival = Memoriser(essays, known=120)
    monkeypatch.setattr(entrants, "load", lambda *_: rival)
    monkeypatch.setattr(entrants, "model_with", lambda identity: rival)
    rival.predict(essays[["essay"]]).assign(pred_model=rival.identity).to_csv("rival.csv")
    essays.join(predictions).to_csv("ours.csv")
    arguments = "ours.csv", "--against", "rival.csv" if saved else "memoriser"

    results = json.loads(wassa(*arguments, "--json")[1])
    rmse = results["comparison"]["empathy"]["rmse"]
    assert (rmse["b"], rmse["better"]) == (0, None)
    assert results["compared"] == {"of": 120, "seen_by_a": 0, "seen_by_b": 120, "fair": False}
    assert results["models"]["against"] == [rival.identity]
    assert "was trained on 120 of these 120" in results["warnings"][0]
    for text in (wassa(*arguments, "--report", "r.html")[1], page("r.html")):
        assert "No winner is named" in text and rival.identity in text and "is better" not in text


def test_saved_scores_say_when_their_training_essays_cannot_be_checked(essays, monkeypatch):
    model = Memoriser(essays, known=30)
    table = essays.rename(columns={"essay": "Q4"}).assign(Q7=essays["essay"] + " More.")
    table = table.assign(pred_empathy=essays["empathy"], pred_model=model.identity)
    assert "was not found" in evaluate(table)["warnings"][0]
    monkeypatch.setattr(entrants, "model_with", lambda identity: model)
    assert "No column of essays" in evaluate(table)["warnings"][0]
    assert evaluate(table.assign(pred_text_column="Q4"))["seen_rows"] == 30


def test_a_comparison_leads_with_its_verdict_and_tells_its_sides_apart(essays, predictions):
    for folder, scores in (("old", predictions["pred_empathy"]), ("new", essays["empathy"])):
        Path(folder).mkdir()
        scores.rename("pred_empathy").to_csv(f"{folder}/scores.csv")
    old, new = Path("old/scores.csv"), Path("new/scores.csv")
    evaluate(essays, predictions=old, against=new, train=essays[:30], report="r.html")
    text = page("r.html")
    assert text.index(f"{new} is better (Pearson r 1.000") < text.index('class="tiles"')
    assert "on 90 of the 120 essays" in text and f"{old} was trained on 30 of the 120" in text


def test_warnings_reach_the_report(essays):
    model = Memoriser(essays, known=0, picked_epoch=7)
    results = evaluate(essays, model=model, scale=(0, 100), report="r.html")
    picked, scale = results["warnings"]
    assert picked.startswith("7 of these essays picked") and "run from 0 to 100" in scale
    for line in (picked, scale, model.identity, f"wassa_tf {__version__}"):
        assert line in page("r.html")


def test_only_an_earlier_report_is_replaced_unasked(essays, wassa):
    essays[["empathy"]].assign(pred_empathy=4)[:3].to_csv("both.csv")
    Path("mine.html").write_text("mine", "utf-8")
    assert (wassa("both.csv", "--report", "mine.html")[0], page("mine.html")) == (2, "mine")
    assert wassa("both.csv", "--report", "mine.html", "--force")[0] == 0
    assert wassa("both.csv", "--report", "mine.html")[0] == 0


def test_evaluating_a_file_loads_neither_tensorflow_nor_matplotlib(essays, predictions):
    essays.join(predictions).to_csv("both.csv", index=False)
    script = (
        "import sys; from wassa_tf.evaluation.run import evaluate; evaluate('both.csv');"
        "assert not {'tensorflow', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
