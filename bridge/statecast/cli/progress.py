"""Progress on stderr: a bar in a terminal, and a line now and then in a log."""

import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import ParamSpec, TypeVar

from rich.console import Console
from rich.progress import Progress

_LOG_SECONDS = 10.0

Item = TypeVar("Item")
Arguments = ParamSpec("Arguments")


def tell(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def counted(items: Iterable[Item], verb: str, total: int) -> Iterator[Item]:
    with meter(verb, total) as advance:
        for item in items:
            yield item
            advance(1)


@contextmanager
def meter(verb: str, total: int) -> Iterator[Callable[[int], None]]:
    """For work that is told of in steps of any size."""
    console, count = Console(stderr=True), 0
    if console.is_terminal:
        with Progress(console=console) as progress:
            task = progress.add_task(verb, total=total)
            yield lambda step: progress.advance(task, step)
        return

    def line() -> str:
        return f"{verb}: {count:,} of {total:,}"

    def advance(step: int) -> None:
        nonlocal count
        count += step
        if step and count == total:
            tell(line())

    with _telling(line, _LOG_SECONDS):  # By the clock, since one step may take minutes.
        yield advance


def with_signs_of_life(work: Callable[Arguments, Item], doing: str) -> Callable[Arguments, Item]:
    """For work that cannot say how far it has come."""

    def watched(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Item:
        start = time.monotonic()
        with _telling(lambda: f"{doing}: {time.monotonic() - start:.0f} s", 2 * _LOG_SECONDS):
            return work(*arguments, **keywords)

    return watched


@contextmanager
def _telling(line: Callable[[], str], seconds: float) -> Iterator[None]:
    done = threading.Event()

    def beat() -> None:
        while not done.wait(seconds):
            tell(line())

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        done.set()
