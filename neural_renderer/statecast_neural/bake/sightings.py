"""Where each kind appears in a teacher's pictures, and what their depth says about it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from statecast.arrays import F32, F64, Bools
from statecast.render.contract import Picture
from statecast_neural import pixels


@dataclass(frozen=True, eq=False)
class Sighting:
    """One part, in view in one picture."""

    picture: Picture
    row: int  # Of `picture.shot.scene.boxes`.
    size: float  # Its box's radius in pixels.

    @property
    def world_from_box(self) -> F64:
        return pixels.affine(self.picture.shot.scene.boxes.world_from_box[self.row])

    def gaps(self, box_from_local: F64, points: F32) -> F32:
        """Metres of seen empty space behind each point: 0 or less where the picture saw none."""
        camera, depth = self.picture.shot.camera, self.picture.depth
        assert depth is not None
        column, row, z = pixels.project(camera, self.world_from_box @ box_from_local, points)
        inside = (z > 0) & (column > 0.5) & (row > 0.5)
        inside &= (column < camera.width - 0.5) & (row < camera.height - 0.5)
        left = np.where(inside, column - 0.5, 0).astype(np.int32)
        top = np.where(inside, row - 0.5, 0).astype(np.int32)
        # The nearest of the four pixels round it, so that no slope or outline carves the shape.
        flat, at = depth.ravel(), top * camera.width + left
        nearest = flat.take(at)
        for step in (1, camera.width, camera.width + 1):
            np.minimum(nearest, flat.take(at + step, mode="clip"), out=nearest)
        return np.where(inside, nearest - z, np.float32(0))


def solid_rows(world_from_box: F32) -> Bools:
    """Which boxes (N, 3, 4) have coordinates of their own: the finite ones that are not flat."""
    finite = np.isfinite(world_from_box).all(axis=(1, 2), keepdims=True)
    axes = np.where(finite, world_from_box[:, :, :3], 0).astype(np.float64)
    return np.asarray(np.abs(np.linalg.det(axes)) > 1e-15)


def find_sightings(pictures: Sequence[Picture]) -> dict[str, list[Sighting]]:
    """Each kind's sightings, largest first: in each picture, its largest part that is in view."""
    found: dict[str, list[Sighting]] = defaultdict(list)
    for picture in pictures:
        boxes, camera = picture.shot.scene.boxes, picture.shot.camera
        rows = np.flatnonzero(solid_rows(boxes.world_from_box))
        poses = boxes.world_from_box[rows]
        column, row, depth = pixels.project(camera, np.eye(4), poses[:, :, 3])
        radius = np.linalg.norm(poses[:, :, :3], axis=(1, 2))
        size = radius / pixels.footprint(camera, np.maximum(depth, radius))
        in_view = (depth > 0) & (np.abs(column - camera.width / 2) < camera.width / 2 + size / 2)
        in_view &= np.abs(row - camera.height / 2) < camera.height / 2 + size / 2
        in_view |= np.linalg.norm(poses[:, :, 3] - camera.world_from_camera[:3, 3], axis=1) < radius
        order = np.flatnonzero(in_view)[np.argsort(-size[in_view], kind="stable")]
        kinds, first = np.unique(boxes.kind_index[rows[order]], return_index=True)
        for kind, index in zip(kinds, order[first], strict=True):
            sighting = Sighting(picture, int(rows[index]), float(size[index]))
            found[boxes.kind_names[kind]].append(sighting)
    return {kind: sorted(seen, key=lambda s: -s.size) for kind, seen in found.items()}


def spread(sightings: Sequence[Sighting], count: int) -> list[Sighting]:
    """Up to `count` of the larger sightings, from directions as different as can be."""
    pool = sightings[: 5 * count]
    if len(pool) <= count:
        return list(pool)
    towards = np.array(
        [s.picture.shot.camera.world_from_camera[:3, 2] @ s.world_from_box[:3, :3] for s in pool]
    )
    towards /= np.linalg.norm(towards, axis=1, keepdims=True)
    chosen, likeness = [0], towards @ towards[0]
    while len(chosen) < count:
        likeness[chosen] = np.inf
        chosen.append(int(likeness.argmin()))
        likeness = np.maximum(likeness, towards @ towards[chosen[-1]])
    return [pool[index] for index in chosen]
