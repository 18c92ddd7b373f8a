import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import wassa_tf
from tests.toy import CASES, ROOT
from wassa_tf.app.service import AbandonedError, Service
from wassa_tf.errors import InputError, WassaError
from wassa_tf.scoring.predictor import Predictor

ESSAY = "I wish I could help those families. It breaks my heart."


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "private").mkdir()
    return tmp_path / "private"


@pytest.fixture(scope="module")
def predictor(toy_model):
    return wassa_tf.load(toy_model, "float32")


@pytest.fixture
def service(predictor, folder):
    service = Service(predictor, folder)
    upload = shutil.copy(CASES / "same/qualtrics.csv", folder)
    service.receive("tab", Path(upload), "qualtrics.csv")
    return service


@pytest.mark.slow
@pytest.mark.parametrize("task", ["distress", "emotion"])
def test_a_model_with_one_task_shows_only_that(predictor, folder, task):
    service = Service(Predictor({task: predictor.models[task]}, "float32"), folder)
    report = service.score_essay(ESSAY)
    assert report.count('class="card tile') == report.count(f'class="card tile {task}"') == 1
    assert ("<mark" in report) == (task == "distress")

    unscored = service.score_essay("")
    assert "not scored: no words" in unscored
    assert 'class="card' not in unscored


@pytest.mark.slow
def test_a_run_stops_and_leaves_nothing_when_its_tab_closes(service, folder):
    heard = []

    def close_the_tab(*progress):
        heard.append(progress)
        service.forget("tab")

    with pytest.raises(AbandonedError):
        service.score_survey("tab", "Q4", close_the_tab)
    assert heard == [("Scoring", 0, 6)]
    assert list(folder.iterdir()) == []


@pytest.mark.slow
def test_a_failed_run_leaves_nothing_and_names_no_temporary_folder(service, folder):
    def fill_the_disk(description, done, total):
        if description == "Writing":
            raise OSError("No space left on device")

    with pytest.raises(WassaError) as failed:
        service.score_survey("tab", "Q4", fill_the_disk)
    assert service.message_of(failed.value).startswith("Could not finish qualtrics.predictions.csv")
    assert list(folder.iterdir()) == []


def test_a_file_that_was_not_uploaded_is_neither_read_nor_removed(folder):
    own = Path(shutil.copy(CASES / "same/clean.csv", folder.parent))
    with pytest.raises(InputError, match="did not arrive"):
        Service(None, folder).receive("tab", folder / ".." / own.name, own.name)
    assert own.exists()


def test_without_gradio_the_command_says_what_to_install(wassa, monkeypatch):
    monkeypatch.setitem(sys.modules, "gradio", None)
    ran = wassa("app")
    assert ran.status == 1
    assert "pip install '.[app]'" in ran.err


def test_help_imports_nothing_slow():
    command = [sys.executable, "-X", "importtime", "-m", "wassa_tf", "app", "--help"]
    ran = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in ran.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"gradio", "tensorflow", "pandas"}
