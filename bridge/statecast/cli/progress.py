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
    console, count, logged = Console(stderr=True), 0, time.monotonic()
    if console.is_terminal:
        with Progress(console=console) as progress:
            task = progress.add_task(verb, total=total)
            yield lambda step: progress.advance(task, step)
        return

    def advance(step: int) -> None:
        nonlocal count, logged
        count += step
        if step and (count == total or time.monotonic() - logged >= _LOG_SECONDS):
            logged = time.monotonic()
            tell(f"{verb}: {count:,} of {total:,}")

    yield advance


def with_signs_of_life(work: Callable[Arguments, Item], doing: str) -> Callable[Arguments, Item]:
    """For work that cannot say how far it has come."""

    def watched(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Item:
        done, start = threading.Event(), time.monotonic()

        def beat() -> None:
            while not done.wait(2 * _LOG_SECONDS):
                tell(f"{doing}: {time.monotonic() - start:.0f} s")

        threading.Thread(target=beat, daemon=True).start()
        try:
            return work(*arguments, **keywords)
        finally:
            done.set()

    return watched
