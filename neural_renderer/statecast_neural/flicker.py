"""How still a video holds on its surfaces, and whether it has paid for that with blur.

It shares no code with the renderers' own warping, so that it cannot forgive their mistakes.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from statecast.arrays import F32, U8, Bools
from statecast_neural import pixels
from statecast_neural.controls.sight import Sight

_SAME_SURFACE = 0.05  # Of the depth.


def warp_error(frames: Sequence[U8], sights: Sequence[Sight]) -> float:
    """1000 x the mean squared difference between each frame and the one before, warped onto it.

    Colours run from 0 to 1. The sky is left out, and so is whatever was hidden or out of view.
    """
    errors = []
    for (earlier, then), (later, now) in pairwise(zip(frames, sights, strict=True)):
        warped, seen = _warp(earlier, then, now)
        errors.append(np.square((warped[seen] - later[seen]) / 255).ravel())
    return 1000 * _mean(errors)


def edge_sharpness(frames: Sequence[U8], sights: Sequence[Sight]) -> float:
    """The mean step in colour, from 0 to 1, between neighbours on either side of an outline."""
    steps = []
    for rgb, sight in zip(frames, sights, strict=True):
        for axis in (0, 1):
            step = np.abs(np.diff(rgb / np.float32(255), axis=axis)).mean(axis=2)
            steps.append(step[np.diff(sight.part, axis=axis) != 0])
    return _mean(steps)


def detail(frames: Sequence[U8]) -> float:
    """The mean step in colour between any two neighbours."""
    video = np.array(frames, np.float32) / 255
    return float(np.mean([np.abs(np.diff(video, axis=axis)).mean() for axis in (1, 2)]))


def _mean(pieces: Sequence[F32]) -> float:
    """NaN of none, as in frames of nothing but sky."""
    values = np.concatenate(pieces)
    return float(values.mean(dtype=np.float64)) if len(values) else np.nan


def _warp(picture: U8, then: Sight, now: Sight) -> tuple[F32, Bools]:
    camera, solid = now.shot.camera, now.part >= 0
    points = pixels.unproject(camera, np.where(solid, now.depth, np.float32(1)))
    was, rows = np.full((3, *solid.shape), -1, np.float32), np.full(solid.shape, -2)
    earlier_rows = {handle: row for row, handle in enumerate(_handles(then))}
    handles = _handles(now)
    for row in now.rows:
        if (earlier := earlier_rows.get(handles[row])) is not None:
            before = pixels.affine(then.shot.scene.boxes.world_from_box[earlier])
            after = pixels.affine(now.shot.scene.boxes.world_from_box[row])
            back = before @ np.linalg.pinv(after) @ camera.world_from_camera
            own = now.part == row
            was[:, own], rows[own] = pixels.project(then.shot.camera, back, points[own]), earlier

    x, y, depth = was[0] - 0.5, was[1] - 0.5, was[2]
    height, width = then.part.shape
    seen = (x >= 0) & (x < width - 1) & (y >= 0) & (y < height - 1)
    left, top = x.clip(0, width - 2).astype(int), y.clip(0, height - 2).astype(int)
    warped = np.zeros((*solid.shape, 3), np.float32)
    for row, column in ((top, left), (top, left + 1), (top + 1, left), (top + 1, left + 1)):
        weight = (1 - np.abs(x - column)) * (1 - np.abs(y - row))
        warped += weight[..., None] * picture[row, column]
        seen &= then.part[row, column] == rows
        seen &= np.abs(then.depth[row, column] - depth) < _SAME_SURFACE * depth
    return warped, seen


def _handles(sight: Sight) -> list[int]:
    scene = sight.shot.scene
    return list(range(len(scene.boxes))) if scene.parts is None else scene.parts.tolist()
