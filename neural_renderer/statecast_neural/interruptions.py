"""Lets a training end its step, and keep it, when it is told to stop."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def interruptions() -> Iterator[threading.Event]:
    """A third signal is not held back. A launcher passes on the first, so it may come twice."""
    asked, count = threading.Event(), 0

    def note(*_: object) -> None:
        nonlocal count
        asked.set()
        if (count := count + 1) > 2:
            raise KeyboardInterrupt

    is_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if is_main else ()
    before = {number: signal.signal(number, note) for number in numbers}
    try:
        yield asked
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
