"""Marionette's pose-control picture: height in red, bone id in green and depth in blue.

No range follows the scene or the camera, so a surface that keeps still keeps its red and green.
docs/reference/conventions.md has the formulas.
"""

from collections.abc import Mapping

import numpy as np

from statecast.arrays import F32, U8, U32
from statecast.errors import InputError
from statecast.scene.camera import Camera
from statecast.scene.snapshot import Value

_LEVELS_A_METRE = 8
_MID_GREY_METRES = 10.0
# A prime number of greens, all far from terrain's 0. The step sets a bone's neighbours far from it.
_FIRST_GREEN, _GREENS, _GREEN_STEP = 65, 191, 73


def encode_pose_control(camera: Camera, depth: F32, bone: U32, datum: float = 0.0) -> U8:
    """(H, W, 3) from two of the projector's maps. `datum` is the world's Y that is mid red."""
    seen = np.isfinite(depth)
    above = _heights(camera, np.where(seen, depth, 0), datum)
    picture = np.zeros((*depth.shape, 3), np.uint8)
    picture[..., 0] = np.rint(128 + _LEVELS_A_METRE * above).clip(1, 255) * seen
    boned = bone > 0
    picture[boned, 1] = _FIRST_GREEN + bone[boned] % _GREENS * _GREEN_STEP % _GREENS
    picture[..., 2] = depth_levels(depth)
    return picture


def depth_levels(depth: F32) -> U8:
    """Nearer is brighter, on a scale that never changes. Only background is 0."""
    level = np.maximum(depth, 0)
    level += _MID_GREY_METRES
    np.divide(255 * _MID_GREY_METRES, level, out=level)
    return np.ceil(level, out=level).astype(np.uint8)


def parse_datum(options: Mapping[str, Value]) -> float:
    datum = options.get("datum", 0.0)
    if isinstance(datum, bool | str) or not abs(datum) < 1e9:
        raise InputError(f"the option datum is a height in metres, not {datum!r:.80}")
    return datum


def _heights(camera: Camera, depth: F32, datum: float) -> F32:
    """Of the point at `depth` behind each pixel's centre."""
    clip, up = camera.clip_from_camera, camera.world_from_camera[1]
    a, b = up[:2] @ np.linalg.inv(clip[:2, :2])
    x = (np.arange(camera.width) + 0.5) * (2 / camera.width) - 1
    y = 1 - (np.arange(camera.height)[:, None] + 0.5) * (2 / camera.height)
    slant = (a * x).astype(np.float32) + (b * y).astype(np.float32)
    # Along a ray, height is linear in depth.
    start = slant * float(clip[3, 3]) + float(up[3] - datum - a * clip[0, 3] - b * clip[1, 3])
    slope = float(a * clip[0, 2] + b * clip[1, 2] - up[2]) - slant * float(clip[3, 2])
    return np.asarray(start + slope * depth, np.float32)
