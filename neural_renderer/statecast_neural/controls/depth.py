"""Inverse depth with near white and the sky black, as MiDaS gives it.

MiDaS stretches each picture to its own extremes, which in a video pumps with whatever is nearest.
Here white is set by the first picture, and gives way only slowly and only when it must.
"""

import numpy as np

from statecast.arrays import U8
from statecast_neural.controls.sight import Sight

_NEAREST = 0.01  # The share of the surfaces in view that may be nearer than white.
_DIMMEST, _BRIGHTEST = 0.4, 1.25  # White holds while those have a level between these.
_EASING = 0.02  # A frame.


class DepthEncoder:
    def __init__(self, white: float | None = None) -> None:
        """`white` fixes the depth that is white, in metres."""
        self._white, self._is_fixed = white, white is not None

    def __call__(self, sight: Sight) -> U8:
        if not self._is_fixed:
            self._follow(sight)
        if self._white is None:
            return np.zeros((*sight.depth.shape, 3), np.uint8)
        reach = _reach(sight, self._white)
        level = 255 * reach / (reach + np.maximum(sight.depth - self._white, 0))
        return np.repeat(np.rint(level).astype(np.uint8)[..., None], 3, axis=2)

    def _follow(self, sight: Sight) -> None:
        some = sight.depth[:: max(len(sight.depth) // 64, 1)]
        if not (some := some[np.isfinite(some)]).size:
            return
        nearest = float(np.quantile(some, _NEAREST, method="lower"))
        if self._white is None:
            self._white = nearest
        reach = _reach(sight, self._white)
        darkness = 1 + (nearest - self._white) / reach
        if darkness * _BRIGHTEST < 1:
            self._white -= _EASING * reach
        elif darkness * _DIMMEST > 1:
            self._white += _EASING * reach


def _reach(sight: Sight, white: float) -> float:
    """How far behind white lies mid grey. An orthographic eye has no distance to go by."""
    if (camera := sight.shot.camera).is_perspective:
        return max(white, 1e-3)
    return float(2 / np.hypot(*camera.clip_from_camera[1, :2]))
