"""One rate limit for all the threads that send requests."""

import threading
import time
from concurrent.futures import CancelledError


class Pacer:
    def __init__(self, requests_per_minute: float | None) -> None:
        self._interval = 60 / requests_per_minute if requests_per_minute else 0.0
        self._next_turn = 0.0
        self._lock = threading.Lock()
        self._stopped = threading.Event()

    def wait_turn(self) -> None:
        while not self._stopped.is_set():
            with self._lock:
                now = time.monotonic()
                delay = self._next_turn - now
                if delay <= 0:
                    self._next_turn = now + self._interval
                    return
            self._stopped.wait(delay)
        raise CancelledError

    def pause(self, seconds: float) -> None:
        with self._lock:
            self._next_turn = max(self._next_turn, time.monotonic() + seconds)

    def stop(self) -> None:
        """Cancel every request that has not been sent yet."""
        self._stopped.set()
