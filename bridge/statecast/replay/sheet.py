"""Draws every viewpoint with every renderer, and lays the frames side by side."""

import itertools
import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from statecast.arrays import U8
from statecast.media.pictures import fitted
from statecast.render.contract import Frame, Shot, Stream
from statecast.render.painter import Painter
from statecast.srgb import to_levels, to_linear

MOST_PANELS = 16

_LINEAR = to_linear(np.arange(256, dtype=np.float32) / 255)


def grid(viewpoints: int, painters: int) -> tuple[int, int]:
    """Columns and rows. With several of both, each viewpoint has a row."""
    count = viewpoints * painters
    across = count if count <= 3 else math.ceil(math.sqrt(count))
    across = painters if min(viewpoints, painters) > 1 else across
    return across, math.ceil(count / across)


def draw_sheets(
    shots: Iterable[Sequence[tuple[Shot, bool] | None]],
    viewpoints: int,
    painters: Sequence[Painter],
    size: tuple[int, int],
    supersampling: int,
) -> Iterator[U8]:
    """`size` is one panel's."""
    pairs = list(itertools.product(range(viewpoints), painters))
    panels = [_Panel(painter.open_stream()) for _, painter in pairs]
    (across, down), (width, height) = grid(viewpoints, len(painters)), size
    for row in itertools.chain(shots, [None]):
        for panel, (viewpoint, _) in zip(panels, pairs, strict=True):
            panel.push(row[viewpoint]) if row else panel.flush()
        while all(panel.ready for panel in panels):
            sheet = np.zeros((down * height, across * width, 3), np.uint8)
            for number, panel in enumerate(panels):
                if (rgb := panel.ready.popleft()) is not None:
                    top, left = number // across * height, number % across * width
                    shown = fitted(_averaged(rgb, supersampling), width, height)
                    sheet[top : top + height, left : left + width] = shown
            yield sheet


class _Panel:
    """Gives one picture for each shot, however late its stream answers. None is black."""

    def __init__(self, stream: Stream) -> None:
        self.ready: deque[U8 | None] = deque()
        self._stream = stream
        self._owed: deque[int] = deque()  # Ticks.
        self._last: U8 | None = None

    def push(self, given: tuple[Shot, bool] | None) -> None:
        if given is None or given[1]:
            self.flush()
            self._stream.reset()
        if given is None:
            self.ready.append(None)
        else:
            self._owed.append(given[0].tick)
            self._take(self._stream.push(given[0]))

    def flush(self) -> None:
        self._take(self._stream.flush())
        self.ready.extend([self._last] * len(self._owed))
        self._owed.clear()

    def _take(self, frames: list[Frame]) -> None:
        for frame in frames:
            while len(self._owed) > 1 and self._owed[0] != frame.tick:  # It skipped that shot.
                self._owed.popleft()
                self.ready.append(self._last)
            self._owed.popleft()
            self._last = frame.rgb
            self.ready.append(frame.rgb)


def _averaged(rgb: U8, factor: int) -> U8:
    """In linear light, so that thin bright things keep their brightness."""
    if factor == 1:
        return rgb
    height, width = rgb.shape[0] // factor, rgb.shape[1] // factor
    light = np.zeros((height, width, 3), np.float32)
    for down, across in itertools.product(range(factor), repeat=2):
        light += _LINEAR[rgb[down::factor, across::factor][:height, :width]]
    light /= factor**2
    return np.asarray(np.rint(255 * to_levels(light)), np.uint8)
