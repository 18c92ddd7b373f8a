"""What the page asks of the model, and how long each browser tab's files live."""

import os
import re
import shutil
import threading
import uuid
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from wassa_tf.app.survey import Choices, Results, Survey
from wassa_tf.app.views import essay_report
from wassa_tf.errors import InputError, WassaError
from wassa_tf.progress import reporting_to
from wassa_tf.scoring.predictor import Predictor
from wassa_tf.tables.reading import Table, open_table
from wassa_tf.tasks import Score

# A message's last sentence, if it names an option. Users' own words are quoted, and come earlier.
_ADVICE_FOR_A_TERMINAL = re.compile(r"(?<=\.) [^.']*(?<= )--[a-z][^.']*\.$")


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

    def __init__(self, predictor: Predictor, folder: Path) -> None:
        self.predictor, self._folder = predictor, folder.resolve()
        self._tabs: dict[str, _Tab] = {}
        self._changing = threading.Lock()
        # Neither building the graph nor plotting is thread-safe.
        self._worker = ThreadPoolExecutor(max_workers=1)

    def warm_up(self) -> None:
        """Do all that an essay needs, so that the first is quick and a missing encoder shows."""
        self.score_essay("It is so sad. I wish I could help them.")

    def score_essay(self, essay: str) -> str:
        """The essay's report, as HTML."""
        tasks = list(self.predictor.tasks.values())
        explain = any(isinstance(task, Score) for task in tasks)

        def score() -> str:
            return essay_report(self.predictor.predict(essay, explain=explain).iloc[0], tasks)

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
        if not self.is_upload(upload):
            raise InputError(f"{name} did not arrive. Drop it in again.")
        tab = _Tab(self._folder / "tabs" / uuid.uuid4().hex)
        try:
            with tab.in_use:
                self._tabs[tab_id] = tab
                (tab.folder / "upload").mkdir(parents=True)
                path = Path(upload).rename(tab.folder / "upload" / Path(upload).name)
                # Messages and formats go by the user's own name, which Gradio strips of some
                # characters. A name that this system cannot hold keeps Gradio's form.
                with suppress(OSError, ValueError):
                    path = path.rename(path.with_name(Path(name).name))
                tab.survey = Survey(open_table(path), tab.folder, self.predictor)
                return tab.survey.table
        except BaseException:
            self.forget(tab_id)
            raise

    def start(self, tab_id: str, choices: Choices) -> Run:
        """Begin to score the tab's file, in place of any earlier run."""
        with self._changing:
            tab = self._tabs.get(tab_id)
            if tab is None or (survey := tab.survey) is None:
                raise InputError("The file is no longer here. Drop it in again.")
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
        """A command's message, without its advice on options or the temporary folders' names."""
        folders = re.escape(f"{self._folder}{os.sep}") + rf"(\w+{re.escape(os.sep)})*"
        return _ADVICE_FOR_A_TERMINAL.sub("", re.sub(folders, "", str(message)))
