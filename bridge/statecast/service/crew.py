"""Keeps a loop turning while a call that it made is slow, or never returns.

Whichever thread holds the baton turns the loop. It puts the baton down for a call and picks it up
afterwards, so a quick call involves no second thread. If the baton lies there for long, a stand-in
takes it until the caller is back. A renderer thus stays on its thread, with its handles and caches.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_LONGEST_STEP = (
    1.0  # Seconds. Between two looks, more than this means that the process stood still.
)


class Crew:
    """`turn` is one round of the loop, and `wake` cuts its wait short."""

    def __init__(self, turn: Callable[[], None], wake: Callable[[], None]) -> None:
        self.clock = 0.0  # Seconds for which `run` has watched.
        self.is_stopping = False
        self._turn, self._wake = turn, wake
        self._baton = threading.Lock()
        self._call: object = None  # The one for which the baton lies idle.
        self._returned: set[object] = set()
        self._threads: list[threading.Thread] = []
        self._ended = threading.Event()
        self._failure: BaseException | None = None

    @property
    def is_wanted_back(self) -> bool:
        """Whether a call has returned, and its thread waits for this turn to end."""
        return bool(self._returned)

    def run(self, patience: Callable[[], float]) -> None:
        """Until `stop`, or a turn raises. A call is stood in for after one or two `patience`s."""
        self._baton.acquire()
        self._start_thread()
        seen, looked_at = None, time.monotonic()
        while not self._ended.wait(patience()) and not self.is_stopping:
            now = time.monotonic()
            self.clock, looked_at = self.clock + min(now - looked_at, _LONGEST_STEP), now
            if seen is not None and seen is self._call and self._baton.acquire(blocking=False):
                self._call = None
                self._start_thread()
            seen = self._call

    def stop(self) -> None:
        """Safe from any thread, or a signal handler."""
        self.is_stopping = True
        self._wake()

    def finish(self, seconds: float | None, give_up: Callable[[], None]) -> None:
        """Waits this long for calls, has the rest given up, and raises what a turn raised."""
        self.stop()
        deadline = time.monotonic() + (seconds or 0)
        try:
            for thread in self._threads:
                thread.join(None if seconds is None else max(deadline - time.monotonic(), 0))
        finally:
            with self._baton:
                give_up()
        failure, self._failure = self._failure, None
        if failure:
            raise failure

    @contextmanager
    def calling(self) -> Iterator[None]:
        """Inside it, touch nothing that the loop does: further turns may be made meanwhile."""
        call = self._call = object()
        self._baton.release()
        try:
            yield
        finally:
            if not self._baton.acquire(blocking=False):
                self._returned.add(call)
                self._wake()
                self._baton.acquire()
                self._returned.remove(call)
            self._call = None

    def _start_thread(self) -> None:
        """It inherits the baton."""
        thread = threading.Thread(target=self._work, name="statecast loop", daemon=True)
        try:
            thread.start()
        except RuntimeError:
            self._baton.release()
            raise
        self._threads = [each for each in (*self._threads, thread) if each.is_alive()]

    def _work(self) -> None:
        try:
            while not (self.is_stopping or self._returned):
                self._turn()
        except BaseException as error:
            self._failure = self._failure or error
            self.is_stopping = True
        finally:
            self._baton.release()
            if self.is_stopping:
                self._ended.set()
