"""Which updates each frame of a replay is drawn from. It is planned without building a scene."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from statecast.errors import InputError
from statecast.recording import Recording
from statecast.recording.playback import Follower
from statecast.recording.tally import Tally
from statecast.storage import Location

_SAME_SECONDS = 1e-6


class Cue(NamedTuple):
    """One frame."""

    update: int  # Its index.
    view: int
    seconds: float  # Into the recording.
    cut: bool
    towards: int = 0  # The update that it is `share` of the way to.
    share: float = 0.0


@dataclass(frozen=True)
class Span:
    view: int | None = None  # None is the first.
    start: float = 0.0
    end: float = math.inf
    fps: float | None = None  # None is a frame for each tick.

    def __post_init__(self) -> None:
        if not 0 <= self.start < self.end:
            raise InputError(f"there is no time from {self.start:g} to {self.end:g} seconds")
        if self.fps is not None and not 0.01 <= self.fps <= 1000:
            raise InputError(f"a video has from 0.01 to 1,000 frames a second, not {self.fps:g}")


@dataclass(frozen=True)
class Survey:
    first: Cue
    frames: int
    fps: float  # That most frames follow, kept within what video players expect.


def survey(recording: Recording, span: Span) -> Survey:
    steps, frames, first, last = Tally(), 0, None, None
    for cue in cues(recording, span):
        if last and cue.seconds > last.seconds:
            steps.add(cue.seconds - last.seconds)
        first, last, frames = first or cue, cue, frames + 1
    if first is None:
        raise InputError(_why_empty(recording.location, span))
    usual = min(max(round(1 / steps.quantile(0.5), 2), 1.0), 240.0) if steps else 30.0
    return Survey(first, frames, span.fps or usual)


def _why_empty(location: Location, span: Span) -> str:
    whose = "a camera" if span.view is None else f"a camera for view {span.view}"
    if replace(span, view=None, fps=None) == Span():
        return f"no tick of {location} has {whose}"
    damage: list[str] = []
    recording = Recording(location, on_damage=damage.append)
    start, length = recording.readable_from(span.start), recording.last.time
    if start is None and damage:
        return f"{location} cannot be read past its damage, at {length:.2f} s"
    if start is not None and start > span.start:
        return f"damage hides that part of {location}; --start {start:.2f} reads what follows"
    return f"no tick of {location} has {whose} in that time; it lasts {length:.2f} s"


def cues(recording: Recording, span: Span) -> Iterator[Cue]:
    ticks = _ticks(recording, span)
    found = _resampled(ticks, span.start, span.fps) if span.fps else ticks
    begun = (cue for cue in found if cue.seconds > span.start - _SAME_SECONDS)
    return itertools.takewhile(lambda cue: cue.seconds < span.end - _SAME_SECONDS, begun)


def _ticks(recording: Recording, span: Span) -> Iterator[Cue]:
    follower = Follower(span.view)
    for index, entry in recording.entries(span.start):
        if shown := follower.take(entry.update):
            yield Cue(index, shown[0].id, entry.time, shown[1])


def _resampled(ticks: Iterator[Cue], start: float, fps: float) -> Iterator[Cue]:
    """The last tick lasts as long as the one before it, so a replay keeps its length."""
    if (tick := next(ticks, None)) is None:
        return
    start, count, cut, step = max(start, tick.seconds), 0, False, 0.0
    for following in itertools.chain(ticks, [None]):
        step = following.seconds - tick.seconds if following else max(step, 2 * _SAME_SECONDS)
        while (passed := start + count / fps - tick.seconds) < step - _SAME_SECONDS:
            cue = Cue(tick.update, tick.view, start + count / fps, cut)
            if following and not following.cut and passed > _SAME_SECONDS:
                cue = cue._replace(towards=following.update, share=passed / step)
            yield cue
            count, cut = count + 1, False
        if following:
            tick, cut = following, cut or following.cut
