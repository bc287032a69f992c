"""Where a frame's time goes. Code marks its stages, and whoever wants the times holds a stopwatch.

A stage's time leaves out that of the stages inside it. With no stopwatch running, marks do nothing.
"""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import numpy as np

# In a frame's order. `draw` is whatever a renderer does outside its own marks. Only a client can
# know the last two.
STAGES = ("decode", "scene", "project", "march", "light", "draw", "encode", "wire", "show")

Times = Mapping[str, float]  # Milliseconds by stage.


class Stopwatch:
    def __init__(self) -> None:
        self._times: dict[str, float] = {}
        self._stage = ""
        self._since = 0.0

    @contextmanager
    def running(self) -> Iterator[None]:
        """Collects the stages that this thread passes through."""
        token = _running.set(self)
        try:
            yield
        finally:
            _running.reset(token)

    def take(self) -> Times:
        """What it has collected since it was last asked."""
        times, self._times = self._times, {}
        return times

    def add(self, name: str, milliseconds: float) -> None:
        if name:
            self._times[name] = self._times.get(name, 0.0) + milliseconds

    def _enter(self, name: str) -> str:
        left, now = self._stage, time.perf_counter()
        self.add(left, 1000 * (now - self._since))
        self._stage, self._since = name, now
        return left


_running: ContextVar[Stopwatch | None] = ContextVar("stopwatch", default=None)


@contextmanager
def stage(name: str) -> Iterator[None]:
    watch = _running.get()
    outer = watch._enter(name) if watch else ""
    try:
        yield
    finally:
        if watch:
            watch._enter(outer)


def spent(name: str, seconds: float) -> None:
    """Gives `name` some of the present stage's time, for native code that timed itself."""
    if watch := _running.get():
        watch.add(name, 1000 * seconds)
        watch.add(watch._stage, -1000 * seconds)


@dataclass(frozen=True)
class Spread:
    """Milliseconds."""

    p50: float
    p99: float

    @classmethod
    def of(cls, milliseconds: Sequence[float]) -> "Spread":
        p50, p99 = np.percentile(milliseconds, (50, 99)).round(3).tolist()
        return cls(p50, p99)


def by_stage(frames: Sequence[Times]) -> dict[str, Spread]:
    names = dict.fromkeys([*STAGES, *(name for times in frames for name in times)])
    return {
        name: Spread.of([times.get(name, 0.0) for times in frames])
        for name in names
        if any(name in times for times in frames)
    }
