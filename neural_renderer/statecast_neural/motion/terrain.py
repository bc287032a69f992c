"""The ground of a recording as a height map, which the projector draws from above."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from statecast.arrays import F32, F64, Bools
from statecast.projector import Projector
from statecast.scene.camera import Camera, look_at
from statecast.scene.snapshot import Snapshot

_CELLS = 512
_MARGIN = 8  # Character sizes around where they went.
_WIDE = 4  # Character sizes from which a box is ground even if nobody stood on its top.
_SAMPLES = 300
_CANDIDATES = 20_000


@dataclass(frozen=True, eq=False)
class HeightMap:
    """Past its edges it goes on in mirror image, so that a long rollout never leaves the hills."""

    heights: F32  # (rows along z, columns along x)
    corner: tuple[float, float]  # Where the first height is.
    cell: float

    def __call__(self, x: F64, z: F64) -> F64:
        last = len(self.heights) - 1
        grid = np.nan_to_num(np.array([x - self.corner[0], z - self.corner[1]]) / self.cell)
        grid = last - np.abs(grid % (2 * last) - last)
        cells = np.minimum(grid.astype(int), last - 1)
        (column, row), (u, v), heights = cells, grid - cells, self.heights
        near = heights[row, column] * (1 - u) + heights[row, column + 1] * u
        far = heights[row + 1, column] * (1 - u) + heights[row + 1, column + 1] * u
        return np.asarray(near * (1 - v) + far * v)


def survey(scene: Snapshot, tracks: Sequence[F32], size: float) -> HeightMap:
    """With nothing under the characters, it is level with where their feet usually are."""
    feet = np.concatenate([_feet(track) for track in tracks])
    low, high = feet.min(axis=0) - _MARGIN * size, feet.max(axis=0) + _MARGIN * size
    (x, _, z), span = (low + high) / 2, float((high - low)[::2].max())
    eye = look_at((x, high[1], z), (x, high[1] - 1, z), up=(0, 0, -1))
    camera = Camera.orthographic(
        width=_CELLS, height=_CELLS, size_y=span, world_from_camera=eye, near=-1e3, far=1e4
    )
    floors = scene.boxes.take(_floors(scene, feet[:: max(len(feet) // _SAMPLES, 1)], size))
    heights = high[1] - Projector().compile(floors, camera, proxies=scene.proxies).depth
    if not np.isfinite(heights).any():
        heights[:] = np.median(feet[:, 1])
    cell = span / _CELLS
    corner = float(x - (span - cell) / 2), float(z - (span - cell) / 2)
    return HeightMap(_filled(_filled(heights.astype(np.float32)).T).T, corner, cell)


def _feet(boxes: F32) -> F64:
    """(T, 3): under the root, as low as its lowest box."""
    feet = boxes[:, 0, :, 3].astype(float)
    feet[:, 1] = (boxes[..., 1, 3] - np.abs(boxes[..., 1, :3]).sum(axis=-1)).min(axis=1)
    return feet


def _floors(scene: Snapshot, feet: F64, size: float) -> Bools:
    """Wide boxes that are not overhead, and those of the kinds that were stood on."""
    boxes = scene.boxes
    centre, reach = boxes.world_from_box[..., 3], np.abs(boxes.world_from_box[..., :3]).sum(axis=2)
    below = ~np.isin(boxes.ids, boxes.ids[boxes.bones > 0]) & ~boxes.velocities.any(axis=1)
    below &= centre[:, 1] - reach[:, 1] < feet[:, 1].max() + 0.1 * size
    rows = np.flatnonzero(below)[:_CANDIDATES]
    over = (np.abs(feet[:, None, ::2] - centre[rows, ::2]) < reach[rows, ::2]).all(axis=2)
    level = np.abs(feet[:, 1, None] - centre[rows, 1] - reach[rows, 1]) < 0.05 * size
    trodden = rows[(over & level).sum(axis=0) > np.maximum(0.5 * over.sum(axis=0), 1)]
    wide = 2 * reach[:, ::2].min(axis=1) > _WIDE * size
    return np.asarray(below & (wide | np.isin(boxes.kind_index, boxes.kind_index[trodden])))


def _filled(heights: F32) -> F32:
    """Each gap in a row takes the height before it, or else the row's first."""
    known = np.isfinite(heights)
    source = np.maximum.accumulate(np.where(known, np.arange(heights.shape[1]), 0), axis=1)
    return np.take_along_axis(heights, np.maximum(source, known.argmax(axis=1)[:, None]), axis=1)
