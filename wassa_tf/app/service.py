"""What the page asks of the model, and how long each browser tab's files live."""

import os
import re
import shutil
import threading
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from wassa_tf.app.models import Models
from wassa_tf.app.survey import Choices, Results, Survey
from wassa_tf.app.views import essay_report
from wassa_tf.app.wording import with_controls
from wassa_tf.errors import InputError, WassaError
from wassa_tf.progress import reporting_to
from wassa_tf.scoring.summary import Tally, language_advice
from wassa_tf.tables.reading import Table, open_table
from wassa_tf.tasks import Score

_GONE = "The file is no longer here. Drop it in again."


class StoppedError(WassaError):
    """A run was cancelled or replaced, or its tab or the app closed."""


class Run:
    """One press of the button, which the page watches while the worker does it."""

    future: Future[Results]

    def __init__(self) -> None:
        self.progress = ("Waiting", 0, 0)  # the step, and the rows done of how many
        self.stopped = False
        self.replaced = False  # if so, the page now shows something else: leave it alone

    def report(self, step: str, done: int, total: int) -> None:
        if self.stopped:
            raise StoppedError
        self.progress = step, done, total

    def stop(self, replaced: bool) -> None:
        self.replaced |= replaced
        self.stopped = True
        self.future.cancel()  # if it has not begun


class _Tab:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.survey: Survey | None = None
        self.run: Run | None = None
        self.in_use = threading.Lock()  # held while its files may be open


class Service:
    """Each tab has at most one survey and one run. Everything on disk is under `folder`."""

    def __init__(self, models: Models, folder: Path) -> None:
        self.models, self._folder = models, folder.resolve()
        self._tabs: dict[str, _Tab] = {}
        self._changing = threading.Lock()
        # Neither building the graph nor plotting is thread-safe.
        self._worker = ThreadPoolExecutor(max_workers=1)

    def warm_up(self) -> None:
        """Do all that an essay needs, so that the first is quick and a missing encoder shows."""
        self.score_essay("It is so sad. I wish I could help them.")

    def score_essay(
        self, essay: str, model: str | None = None, message: str = ""
    ) -> tuple[str, list[str]]:
        """The report on `essay`, which may answer `message`, as HTML, and what to say of it."""
        predictor = self.models[model]
        tasks = list(predictor.tasks.values())
        explain = any(isinstance(task, Score) for task in tasks)
        context = "message" if predictor.reads_context else None

        def score() -> tuple[str, list[str]]:
            table = {"essay": [essay], "message": [message]}
            rows = predictor.predict(table, "essay", explain, context_column=context)
            tally = Tally("essay", tasks)
            tally.add(rows)
            done = f"{'Scored' if tally.scored else 'Not scored'} by {predictor.name}."
            return essay_report(rows.iloc[0], tasks), [done, *language_advice([tally], tasks)]

        return self._worker.submit(score).result()

    def is_upload(self, path: object) -> bool:
        """Whether `path` is a file that was just uploaded. The browser could name anything."""
        if not isinstance(path, str):
            return False
        # By its name first: on Windows, even looking at a path can call another computer.
        named = Path(os.path.normpath(path))
        return named.parent.parent == self._folder and named.is_file()

    def receive(self, tab_id: str, upload: str, name: str) -> Table:
        """Take `upload` in place of the tab's last file."""
        self.forget(tab_id)
        tab = _Tab(self._folder / "tabs" / uuid.uuid4().hex)
        try:
            with tab.in_use:
                self._tabs[tab_id] = tab
                path = self._moved(upload, name, tab.folder / "upload")
                tab.survey = Survey(open_table(path), tab.folder, self.models)
                return tab.survey.table
        except BaseException:
            self.forget(tab_id)
            raise

    def receive_sheets(
        self, tab_id: str, uploads: Sequence[tuple[str, str]]
    ) -> tuple[list[str], list[str]]:
        """Keep each upload, a path and a name, as a sheet. Returns the new names, and the old."""
        try:
            with self.using(tab_id) as survey:
                folder = self._tabs[tab_id].folder / "sheets"
                paths = [self._moved(*upload, folder / uuid.uuid4().hex) for upload in uploads]
                earlier = list(survey.sheets)
                survey.sheets |= {path.name: path for path in paths}
                return [path.name for path in paths], earlier
        finally:
            for upload, _ in uploads:  # one that was not taken must not outlive its tab
                if self.is_upload(upload):
                    Path(upload).unlink()

    def _moved(self, upload: str, name: str, folder: Path) -> Path:
        if not self.is_upload(upload):
            raise InputError(f"{name} did not arrive. Drop it in again.")
        folder.mkdir(parents=True)
        path = Path(upload).rename(folder / Path(upload).name)
        # Messages and formats go by the user's own name, which Gradio strips of some characters.
        # A name that this system cannot hold keeps Gradio's form.
        with suppress(OSError, ValueError):
            path = path.rename(path.with_name(Path(name).name))
        return path

    def survey(self, tab_id: str) -> Survey:
        return self._with_survey(tab_id)[1]

    @contextmanager
    def using(self, tab_id: str) -> Iterator[Survey]:
        """The tab's survey, once no run is using it. Its files stay until the block ends."""
        tab, survey = self._with_survey(tab_id)
        with tab.in_use:
            if self._tabs.get(tab_id) is not tab:
                raise InputError(_GONE)
            yield survey

    def _with_survey(self, tab_id: str) -> tuple[_Tab, Survey]:
        if (tab := self._tabs.get(tab_id)) is None or tab.survey is None:
            raise InputError(_GONE)
        return tab, tab.survey

    def start(self, tab_id: str, choices: Choices) -> Run:
        """Begin to score the tab's file, in place of any earlier run."""
        with self._changing:
            tab, survey = self._with_survey(tab_id)
            if tab.run is not None:
                tab.run.stop(replaced=True)
            run = tab.run = Run()

            def work() -> Results:
                with tab.in_use, reporting_to(run.report):
                    run.report("Starting", 0, 0)
                    return survey.results(choices, run.report)

            run.future = self._worker.submit(work)
        return run

    def cancel(self, tab_id: str) -> None:
        with self._changing:
            if (tab := self._tabs.get(tab_id)) and tab.run:
                tab.run.stop(replaced=False)

    def forget(self, tab_id: str) -> None:
        """Stop the tab's run, and remove its files once they are closed, as Windows needs."""
        with self._changing:
            if (tab := self._tabs.pop(tab_id, None)) is None:
                return
            if tab.run is not None:
                tab.run.stop(replaced=True)
        with tab.in_use:
            if tab.survey is not None:
                tab.survey.table.close()
            shutil.rmtree(tab.folder, ignore_errors=True)

    def close(self) -> None:
        for tab_id in list(self._tabs):
            self.forget(tab_id)
        self._worker.shutdown(cancel_futures=True)

    def for_the_page(self, message: object) -> str:
        """A command's message, with controls for its options, and no temporary folder's name."""
        folders = re.escape(f"{self._folder}{os.sep}") + rf"(\w+{re.escape(os.sep)})*"
        return with_controls(re.sub(folders, "", str(message)))
