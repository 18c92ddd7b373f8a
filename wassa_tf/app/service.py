"""What the page asks of the model, and how long each browser tab's files live."""

import os
import re
import shutil
import tempfile
import threading
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from wassa_tf.app.views import essay_report
from wassa_tf.errors import InputError, WassaError
from wassa_tf.progress import Listener, reporting_to
from wassa_tf.scoring.files import score_file
from wassa_tf.scoring.predictor import Predictor
from wassa_tf.tables.reading import Table, open_table
from wassa_tf.tables.writing import default_output


class AbandonedError(WassaError):
    """A file was replaced, or its tab or the app closed, while it was being scored."""


@dataclass(frozen=True)
class _Survey:
    table: Table
    results: Path


class Service:
    """Each tab has at most one survey. Everything on disk is under `folder`."""

    def __init__(self, predictor: Predictor, folder: Path) -> None:
        self.predictor, self._folder = predictor, folder.resolve()
        self._surveys: dict[str, _Survey] = {}
        self._busy = threading.Lock()  # neither building the graph nor plotting is thread-safe

    def warm_up(self) -> None:
        """Start the model, so that the first essay is quick and a missing encoder shows now."""
        with self._busy:
            self.predictor.predict("I wish I could help them.")

    def score_essay(self, essay: str) -> str:
        """The essay's report, as HTML."""
        explain = bool(self.predictor.scales)
        with self._busy:
            scores = self.predictor.predict(essay, explain=explain).iloc[0]
            return essay_report(scores, self.predictor.scales)

    def receive(self, tab: str, upload: Path, name: str) -> Table:
        """Take `upload` in place of the tab's last file, and remove it from the disk's folders."""
        self.forget(tab)
        upload = upload.resolve()
        # The browser names the path, so it could be any file.
        if not upload.is_relative_to(self._folder) or not upload.is_file():
            raise InputError(f"{name} did not arrive. Drop it in again.")
        # Messages and formats go by the user's own name, from which Gradio drops characters. A
        # table holds its file open, so from here on not even a kill can leave the upload behind.
        with tempfile.TemporaryDirectory(dir=self._folder) as holder:
            with suppress(OSError):  # too long a name keeps Gradio's form
                upload = upload.rename(Path(holder, Path(name).name))
            try:
                table = open_table(upload)
            finally:
                upload.unlink()
        self._surveys[tab] = _Survey(table, self._folder / uuid.uuid4().hex)
        return table

    def score_survey(self, tab: str, column: str, listener: Listener) -> tuple[Path, str]:
        """The file of scores, and its report as HTML."""
        if (survey := self._surveys.get(tab)) is None:
            raise InputError("The file is no longer here. Drop it in again.")

        def check_wanted() -> None:
            if self._surveys.get(tab) is not survey:
                raise AbandonedError

        def on_progress(description: str, done: int, total: int) -> None:
            check_wanted()
            listener(description, done, total)

        out, report = survey.results / default_output(survey.table), survey.results / "report.html"
        with self._busy, reporting_to(on_progress):
            try:
                check_wanted()
                score_file(
                    survey.table, lambda: self.predictor, out, text_column=column, report=report
                )
                check_wanted()
                return out, report.read_text(encoding="utf-8")
            except Exception:
                shutil.rmtree(survey.results, ignore_errors=True)
                check_wanted()  # an abandoned run may fail for want of its folder
                raise

    def forget(self, tab: str) -> None:
        """Remove the tab's files. A run that is scoring them stops after its current rows."""
        if survey := self._surveys.pop(tab, None):
            shutil.rmtree(survey.results, ignore_errors=True)

    def close(self) -> None:
        for tab in list(self._surveys):
            self.forget(tab)
        with self._busy:  # or a run could write after its folder was removed
            pass

    def message_of(self, error: Exception) -> str:
        """As on the command line, with files named without their temporary folders."""
        folders = re.escape(f"{self._folder}{os.sep}") + rf"(\w+{re.escape(os.sep)})?"
        return re.sub(folders, "", str(error))
