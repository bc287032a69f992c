"""Drawing a shot in another number of pixels than its camera has, and choosing how many."""

import statistics
from collections import deque
from dataclasses import replace

import numpy as np
from PIL import Image

from statecast.render.contract import Frame, Shot

# A new size costs new buffers and a renderer's history, so there are few. Each has about three
# quarters of the pixels of the one before.
SCALES = (1.0, 0.87, 0.75, 0.65, 0.56, 0.48, 0.42, 0.36, 0.3, 0.25)

_DRAWING_SHARE = 0.85  # Of a frame's time. The rest is for the wire and the game.
_SPARE = 0.9  # A larger size must be expected to fit in this share of the time.
_FRAMES_TO_SHRINK, _FRAMES_TO_GROW = 5, 20


def scaled(shot: Shot, scale: float) -> Shot:
    if scale == 1:
        return shot
    width, height = (
        max(round(scale * side), 1) for side in (shot.camera.width, shot.camera.height)
    )
    return replace(shot, camera=shot.camera.resized(width, height))


def stretched(frame: Frame, width: int, height: int) -> Frame:
    """Depth is taken from the nearest pixel, since a mean of two surfaces lies on neither."""
    if (frame.camera.width, frame.camera.height) == (width, height):
        return frame
    rgb = Image.fromarray(frame.rgb).resize((width, height), Image.Resampling.BILINEAR)
    depth = frame.depth
    for axis, side in enumerate((height, width)):
        if depth is not None:
            depth = depth.take(
                ((np.arange(side) + 0.5) * depth.shape[axis] / side).astype(int), axis
            )
    return Frame(frame.tick, frame.camera.resized(width, height), np.array(rgb), depth)


class Governor:
    """Finds the largest scale at which a view keeps up. It shrinks quickly and grows slowly."""

    def __init__(self, frames_a_second: float) -> None:
        self._budget = _DRAWING_SHARE / frames_a_second
        self._level = 0
        self._recent: deque[float] = deque(maxlen=_FRAMES_TO_GROW)

    @property
    def scale(self) -> float:
        return SCALES[self._level]

    def note(self, seconds: float) -> None:
        """Takes the time of a frame that was drawn at `scale`."""
        self._recent.append(seconds)
        if len(self._recent) < _FRAMES_TO_SHRINK:
            return
        lately = statistics.median(list(self._recent)[-_FRAMES_TO_SHRINK:])
        if lately > self._budget:
            self._move_to(self._fitting(lately, 1.0))
        elif len(self._recent) == _FRAMES_TO_GROW:
            usual = max(lately, statistics.median(self._recent))
            self._move_to(min(self._fitting(usual, _SPARE), self._level))

    def _fitting(self, seconds: float, share: float) -> int:
        """The first level that would fit, if time went by the number of pixels."""
        most = share * self._budget * self.scale**2
        fits = (level for level, scale in enumerate(SCALES) if seconds * scale**2 <= most)
        return next(fits, len(SCALES) - 1)

    def _move_to(self, level: int) -> None:
        if level != self._level:
            self._level = level
            self._recent.clear()
