import shutil
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import wassa_tf
from tests.toy import EXAMPLES, ROOT
from wassa_tf.app import survey
from wassa_tf.app.service import Service, StoppedError
from wassa_tf.app.survey import Choices
from wassa_tf.errors import InputError, WassaError
from wassa_tf.progress import progress
from wassa_tf.scoring.predictor import Predictor

ESSAY = "I wish I could help those families. It breaks my heart."


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "private/upload").mkdir(parents=True)
    return tmp_path / "private"


@pytest.fixture(scope="module")
def predictor(toy_model):
    return wassa_tf.load(toy_model, "float32")


@pytest.fixture
def service(predictor, folder):
    service = Service(predictor, folder)
    frame = pd.read_csv(EXAMPLES / "survey.csv", skiprows=[1, 2])
    frame["And then?"] = frame["Q4"][::-1].array  # no name for SPSS or Stata
    frame.to_csv(folder / "upload/survey.csv", index=False)
    frame.to_csv("survey.csv", index=False)
    service.receive("tab", str(folder / "upload/survey.csv"), "survey.csv")
    yield service
    service.close()
    assert files_in(folder) == []


def files_in(folder):
    return [path.name for path in folder.rglob("*") if path.is_file()]


def results_of(service, choices):
    return service.start("tab", choices).future.result()


@pytest.mark.slow
@pytest.mark.parametrize("task", ["distress", "emotion"])
def test_a_model_with_one_task_shows_only_that(predictor, folder, task):
    service = Service(Predictor({task: predictor.models[task]}, "float32"), folder)
    report = service.score_essay(ESSAY)
    assert report.count('class="card tile') == 1
    assert task.capitalize() in report and "It breaks my heart." in report
    assert ("<mark" in report) == (task == "distress")

    unscored = service.score_essay("")
    assert "not scored: no words" in unscored
    assert 'class="card tile' not in unscored


@pytest.mark.slow
@pytest.mark.parametrize(
    ("suffix", "questions"),
    [(".xlsx", ("And then?",)), (".sav", ("Q4",)), (".dta", ("And then?", "Q4"))],
)
def test_the_comparison_is_the_librarys_in_any_format(service, predictor, suffix, questions):
    options = {"by": "condition", "controls": ("length",), "labels": {"empathy": "concern"}}
    results = results_of(service, Choices(questions, suffix, **options))
    assert results.scores.name == f"survey.predictions{suffix}"
    wassa_tf.compare(
        "survey.csv", text_columns=questions, model=predictor, report="r.html", **options
    )
    tables = [
        path.read_text(encoding="utf-8").partition("<h2>Corrected estimates")[2]
        for path in (results.comparison, Path("r.html"))
    ]
    assert tables[0] == tables[1] != ""


@pytest.mark.slow
def test_a_comparison_that_fails_keeps_the_scores(service):
    choices = Choices(("Q4",), by="condition")
    with pytest.raises(InputError, match="over the limit of 20"):
        results_of(service, replace(choices, by="ResponseId"))
    first = results_of(service, choices)
    second = results_of(service, replace(choices, controls=("condition",)))
    assert "cannot be told" in second.not_compared and second.comparison is None
    assert second.scores == first.scores and second.scores.exists()


@pytest.mark.slow
def test_closing_in_mid_run_stops_it_and_leaves_nothing(service, folder, monkeypatch):
    begun = threading.Event()

    def score_for_ever(table, start_engine, out, **options):
        with progress("Scoring", table.rows) as advance:
            while True:
                advance(0)
                out.parent.mkdir(parents=True, exist_ok=True)
                out.touch()
                begun.set()

    monkeypatch.setattr(survey, "score_file", score_for_ever)
    run = service.start("tab", Choices(("Q4",)))
    assert begun.wait(30)
    service.close()
    assert isinstance(run.future.exception(), StoppedError)
    assert files_in(folder) == []


@pytest.mark.slow
def test_a_failed_run_leaves_nothing_and_names_no_temporary_folder(service, folder, monkeypatch):
    def fill_the_disk(table, start_engine, out, **options):
        out.parent.mkdir(parents=True)
        out.touch()
        raise WassaError(f"Could not finish {out}. Name another with --out.")

    monkeypatch.setattr(survey, "score_file", fill_the_disk)
    with pytest.raises(WassaError) as failed:
        results_of(service, Choices(("Q4",)))
    assert service.for_the_page(failed.value) == "Could not finish survey.predictions.csv."
    assert files_in(folder) == ["survey.csv"]


def test_a_message_loses_its_options_and_keeps_the_users_words(folder):
    found = "a --b.csv has 'Sad. So --very sad. Yes'. Use one model."
    assert Service(None, folder).for_the_page(f"{found} --model NAME does that.") == found


def test_a_file_that_was_not_uploaded_is_neither_read_nor_removed(folder):
    own = Path(shutil.copy(EXAMPLES / "essays.csv", folder.parent))
    with pytest.raises(InputError, match="did not arrive"):
        Service(None, folder).receive("tab", str(folder / "upload/../.." / own.name), own.name)
    assert own.exists()


def test_without_gradio_the_command_says_what_to_install(wassa, monkeypatch):
    monkeypatch.setitem(sys.modules, "gradio", None)
    ran = wassa("app")
    assert ran.status == 1
    assert "pip install '.[app]'" in ran.err


def test_help_imports_nothing_slow():
    command = [sys.executable, "-X", "importtime", "-m", "wassa_tf", "app", "--help"]
    ran = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8", check=True)
    imported = {line.split("|")[-1].strip() for line in ran.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"gradio", "tensorflow", "pandas"}
