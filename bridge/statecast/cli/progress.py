"""Progress on stderr: a bar in a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import track

_LOG_SECONDS = 10.0

Item = TypeVar("Item")


def counted(items: Iterable[Item], verb: str, total: int) -> Iterator[Item]:
    console = Console(stderr=True)
    if console.is_terminal:
        yield from track(items, verb, total, console=console)
        return
    logged = time.monotonic()
    for count, item in enumerate(items, start=1):
        yield item
        if count == total or time.monotonic() - logged >= _LOG_SECONDS:
            logged = time.monotonic()
            print(f"{verb}: {count:,} of {total:,}", file=sys.stderr, flush=True)
