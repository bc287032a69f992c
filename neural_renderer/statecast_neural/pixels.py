"""Between a camera's pixels and points in space."""

import numpy as np
from numpy.typing import ArrayLike

from statecast import Camera
from statecast.arrays import F32, F64

BOX_CORNERS = np.indices((2, 2, 2), np.float32).reshape(3, 8).T * 2 - 1  # (8, 3)


def affine(matrix: ArrayLike) -> F64:
    """A (3, 4) transform as (4, 4)."""
    return np.vstack([np.asarray(matrix, np.float64), (0, 0, 0, 1)])


def transform(matrix: F32 | F64, points: F32) -> F32:
    """`points` (..., 3) under the first three rows of `matrix`."""
    rows = matrix[:3].astype(np.float32)
    return points @ rows[:, :3].T + rows[:, 3]


def unproject(camera: Camera, depth: F32) -> F32:
    """The points (H, W, 3), in the camera's axes, that lie at `depth` behind each pixel."""
    clip = camera.clip_from_camera.astype(np.float32)
    x = (np.arange(camera.width, dtype=np.float32) + 0.5) * (2 / camera.width) - 1
    y = 1 - (np.arange(camera.height, dtype=np.float32)[:, None] + 0.5) * (2 / camera.height)
    w = clip[3, 3] - clip[3, 2] * depth
    u = x * w + clip[0, 2] * depth - clip[0, 3]
    v = y * w + clip[1, 2] * depth - clip[1, 3]
    (a, b), (c, d) = np.linalg.inv(clip[:2, :2])
    return np.stack([a * u + b * v, c * u + d * v, -depth], axis=-1)


def project(camera: Camera, world_from_local: F64, points: F32) -> tuple[F32, F32, F32]:
    """Column, row and depth of `points` (N, 3). Pixel centres are at whole numbers plus a half."""
    camera_from_local = camera.camera_from_world @ world_from_local
    x, y, _, w = camera.clip_from_camera @ camera_from_local
    rows = [(w + x) * camera.width / 2, (w - y) * camera.height / 2, w, -camera_from_local[2]]
    matrix = np.array(rows, np.float32)
    column, row, scale, depth = matrix[:, :3] @ points.T + matrix[:, 3:]
    scale = np.maximum(scale, 1e-9)
    return column / scale, row / scale, depth


def footprint(camera: Camera, depth: F32) -> F32:
    """How many metres a pixel spans at `depth`."""
    clip = camera.clip_from_camera
    w = clip[3, 3] - clip[3, 2] * depth
    return np.asarray(w * 2 / (abs(clip[1, 1]) * camera.height), np.float32)
