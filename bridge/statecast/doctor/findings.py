"""What a check finds."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

Status = Literal["ok", "missing", "failed"]

_TIMING_SECONDS, _MOST_RUNS = 0.3, 30


@dataclass(frozen=True)
class Finding:
    status: Status
    detail: str  # What it is and how it compared, or why it is missing or failed.
    ms: float | None = None
    advice: str = ""  # How to get it.


Checks = dict[str, Callable[[], Finding]]


def examined(check: Callable[[], Finding]) -> Finding:
    try:
        return check()
    except Exception as error:  # A broken driver or package is what is being looked for.
        return Finding("failed", f"{type(error).__name__}: {error}".splitlines()[0])


def judged(agrees: bool, detail: str, work: Callable[[], object]) -> Finding:
    """Times `work`, which has run once already."""
    times: list[float] = []
    while sum(times) < _TIMING_SECONDS and len(times) < _MOST_RUNS:
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return Finding("ok" if agrees else "failed", detail, round(1000 * statistics.median(times), 2))
