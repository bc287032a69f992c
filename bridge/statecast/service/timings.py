"""`serve --timings`: a line every few seconds on where the frames' time goes."""

import logging
import time

import psutil

from statecast.stages import Spread, Times, by_stage

log = logging.getLogger(__name__)

EVERY_SECONDS = 2.0


class TimingLog:
    def __init__(self) -> None:
        self._frames: list[Times] = []
        self._since = 0.0

    def add(self, times: Times) -> None:
        now = time.monotonic()
        if not self._frames:
            self._since = now
        self._frames.append(times)
        if now - self._since < EVERY_SECONDS:
            return
        frames, self._frames = self._frames, []
        whole = Spread.of([sum(times.values()) for times in frames])
        log.info(
            "%.1f frames a second; ms: p50 %.1f, p99 %.1f (%s); %d MB",
            (len(frames) - 1) / (now - self._since),
            whole.p50,
            whole.p99,
            ", ".join(f"{name} {spread.p50:.2f}" for name, spread in by_stage(frames).items()),
            psutil.Process().memory_info().rss / 1e6,
        )
