"""What the commands say about a file, which the page's user has no terminal to see."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# The others speak of models and of paths, which the page shows in its own way.
_ABOUT_THE_FILE = ("tables", "scoring.stream", "analysis", "labelling")


class _Collector(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[str] = []
        self._thread = threading.get_ident()  # another thread is reading another tab's file

    def emit(self, record: logging.LogRecord) -> None:
        is_wanted = record.name.removeprefix("wassa_tf.").startswith(_ABOUT_THE_FILE)
        if is_wanted and record.thread == self._thread:
            self.lines.append(record.getMessage())


@contextmanager
def reading_notices() -> Iterator[list[str]]:
    logger, collector = logging.getLogger("wassa_tf"), _Collector()
    logger.addHandler(collector)
    try:
        yield collector.lines
    finally:
        logger.removeHandler(collector)
