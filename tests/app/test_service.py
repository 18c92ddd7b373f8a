import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pandas as pd
import pytest

import wassa_tf
from tests.toy import EXAMPLES, ROOT
from wassa_tf.app import survey
from wassa_tf.app.models import Models
from wassa_tf.app.service import Service, StoppedError
from wassa_tf.app.survey import Choices, Scoring
from wassa_tf.app.views import essay_report
from wassa_tf.app.wording import with_controls
from wassa_tf.errors import InputError, WassaError
from wassa_tf.progress import progress
from wassa_tf.scoring.files import score_file
from wassa_tf.scoring.predictor import Predictor
from wassa_tf.tables.reading import open_table
from wassa_tf.tasks import Score

Q4 = Scoring(("Q4",))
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
    service = Service(Models(predictor), folder)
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
    service = Service(Models(Predictor({task: predictor.models[task]}, "float32")), folder)
    report, _ = service.score_essay(ESSAY)
    assert report.count('class="card tile') == 1
    assert task.capitalize() in report and "It breaks my heart." in report
    assert ("<mark" in report) == (task == "distress")

    unscored, _ = service.score_essay("")
    assert "not scored: no words" in unscored
    assert 'class="card tile' not in unscored


def test_a_score_that_an_essay_lacks_is_left_out():
    fit, advice = Score("fit", (0, 1)), Score("advice", (0, 2))
    row = {f"pred_{name}": None for name in fit.outputs} | {"pred_note": "", "essay": ESSAY}
    row |= {f"pred_{name}": 1 for name in advice.outputs} | {"pred_explanation": ""}
    report = essay_report(pd.Series(row), [fit, advice])
    assert report.count('class="card tile') == 1 and "Advice, from 0 to 2" in report


@pytest.mark.slow
@pytest.mark.parametrize(
    ("suffix", "questions"),
    [(".xlsx", ("And then?",)), (".sav", ("Q4",)), (".dta", ("And then?", "Q4"))],
)
def test_another_format_is_the_commands_and_scores_nothing_again(
    service, predictor, monkeypatch, suffix, questions
):
    results_of(service, Choices(Scoring(questions)))
    with open_table("survey.csv") as table:
        score_file(table, lambda: predictor, f"expected{suffix}", text_column=questions)
    monkeypatch.delattr(Predictor, "run")
    options = {"controls": ("length",), "labels": {"empathy": "concern"}}
    results = results_of(service, Choices(Scoring(questions), suffix, ("condition",), (), options))
    assert "Corrected" in results.comparison.read_text(encoding="utf-8")
    written = service.survey("tab").scores_as(suffix)
    assert written.name == f"survey.predictions{suffix}"
    with open_table(written) as found, open_table(f"expected{suffix}") as expected:
        assert found.column_labels == expected.column_labels
        frames = (table.frame().map(number_or_text) for table in (found, expected))
        pd.testing.assert_frame_equal(*frames, atol=1e-4)


def number_or_text(cell):
    try:
        return float(cell)
    except TypeError, ValueError:
        return cell


@pytest.mark.slow
def test_a_comparison_that_fails_keeps_the_scores(service, caplog):
    caplog.set_level("INFO", "wassa_tf")
    first = results_of(service, Choices(Q4, by=("ResponseId",)))
    assert "over the limit of 20" in first.not_compared and first.comparison is None
    second = results_of(service, Choices(Q4, by=("condition",)))
    assert second.comparison.exists() and second.report == first.report
    assert second.notices == first.notices
    assert service.survey("tab").scores_as(".csv").exists()


@pytest.mark.slow
def test_a_model_that_was_asked_for_stays_and_no_other_folder_can_be_named(predictor, toy_model):
    assert Models(predictor, named=False).for_chats == "replies"
    assert Models(predictor).for_chats == predictor.name
    with pytest.raises(InputError, match="not here"):
        Models(predictor)[str(toy_model.parent)]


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
    run = service.start("tab", Choices(Q4))
    assert begun.wait(30)
    service.close()
    assert isinstance(run.future.exception(), StoppedError)
    assert files_in(folder) == []


@pytest.mark.slow
def test_a_failed_run_leaves_nothing_and_names_no_temporary_folder(service, folder, monkeypatch):
    def fill_the_disk(table, start_engine, out, **options):
        out.parent.mkdir(parents=True, exist_ok=True)
        out.touch()
        raise WassaError(f"Could not finish {out}. Name another with --out.")

    monkeypatch.setattr(survey, "score_file", fill_the_disk)
    with pytest.raises(WassaError) as failed:
        results_of(service, Choices(Q4))
    assert service.for_the_page(failed.value) == "Could not finish survey.predictions.csv."
    assert files_in(folder) == ["survey.csv"]


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("a --b.csv has 'So --by sad'. Add --force to replace it.", "a --b.csv has 'So --by sad'."),
        ("Give --where one of its values.", "Give “Only rows where” one of its values."),
        ("--task names 'x'.", "“Outcomes” names 'x'."),
        (
            "A writer's codes: give --by-as my age=groups.",
            "A writer's codes: choose 'my age' under “Numbers that are groups”.",
        ),
        (
            "So give --stimulus-column film no.2.",
            "So choose 'film no.2' under “What each writer read or saw”.",
        ),
        (
            "Use --model replies --conversation-column 'chat'.",
            "Use 'replies' under “Model” and 'chat' under “Conversation of each row”.",
        ),
    ],
)
def test_a_message_names_controls_and_keeps_the_users_words(message, shown):
    assert with_controls(message) == shown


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
