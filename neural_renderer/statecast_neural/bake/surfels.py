"""A kind's surface as small oriented discs in its grid's coordinates, from a teacher's depth."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from statecast.arrays import F32, F64, I64, Bools
from statecast_neural import pixels
from statecast_neural.bake.sightings import Sighting, solid_rows
from statecast_neural.look.model import Grid

_PER_VOXEL = 1.6  # Discs along a voxel's side, at most.
_WITNESS_GAP = 0.1  # Metres. A point that is farther than this from any surface is just wrong.


@dataclass(frozen=True, eq=False)
class Surfels:
    points: F32  # (N, 3)
    normals: F32  # (N, 3), of unit length
    radii: F32  # (N,)
    trust: F32  # (N,) how squarely it was seen; 0 where its normal is a guess.
    source: I64  # (N,) which sighting it is from.

    def take(self, rows: I64 | Bools) -> "Surfels":
        return Surfels(*(array[rows] for array in vars(self).values()))


def gather_surfels(grid: Grid, sightings: Sequence[Sighting]) -> Surfels:
    """What the sightings saw in the grid, thinned to an even spacing."""
    each = [_seen(grid, sighting, index) for index, sighting in enumerate(sightings)]
    columns = zip(*(vars(surfels).values() for surfels in each), strict=True)
    surfels = _thinned(Surfels(*(np.concatenate(arrays) for arrays in columns)))
    # A guessed normal would dent a surface, but is all that there is of a wire or a blade of grass.
    guessed = surfels.trust == 0
    if guessed.any() and not guessed.all():
        tree = KDTree(surfels.points[~guessed], balanced_tree=False, compact_nodes=False)
        apart, _ = tree.query(surfels.points[guessed], distance_upper_bound=1.0)
        guessed[guessed] = np.isfinite(apart)
        surfels = surfels.take(~guessed)
    return surfels


def owned(
    kind: str,
    grid: Grid,
    surfels: Surfels,
    sightings: Sequence[Sighting],
    witnesses: Mapping[str, Sequence[Sighting]],
) -> Bools:
    """Which surfels belong to this kind, and not to another whose box overlaps its own.

    A point is carried along with each box that holds it into other pictures. With the wrong box it
    ends up in space that those pictures saw to be empty.
    """
    box_from_grid = grid.box_from_grid
    claims: dict[str, list[tuple[I64, F32]]] = defaultdict(list)
    for index, sighting in enumerate(sightings):
        rows = np.flatnonzero(surfels.source == index)
        boxes = sighting.picture.shot.scene.boxes
        for other in _neighbours(sighting):
            other_from_world = np.linalg.inv(pixels.affine(boxes.world_from_box[other]))
            other_from_grid = other_from_world @ sighting.world_from_box @ box_from_grid
            there = pixels.transform(other_from_grid, surfels.points[rows])
            held = (np.abs(there) < 1.02).all(axis=1)
            claims[boxes.kind_names[boxes.kind_index[other]]].append((rows[held], there[held]))

    rival = np.full(len(surfels.points), np.inf, np.float32)
    for other_kind, claimed in claims.items():
        rows, there = (np.concatenate(arrays) for arrays in zip(*claimed, strict=True))
        if witnesses.get(other_kind):
            np.minimum.at(rival, rows, _stray(witnesses[other_kind], np.eye(4), there))
    contested = np.isfinite(rival)
    ours = np.ones(len(rival), bool)
    stray = _stray(witnesses.get(kind, ()), box_from_grid, surfels.points[contested])
    ours[contested] = stray <= 1.3 * rival[contested] + 0.01
    return ours


def _stray(witnesses: Sequence[Sighting], box_from_local: F64, points: F32) -> F32:
    """From 0 to 1: how much of the time each point is seen to be in empty space."""
    total = np.zeros(len(points), np.float32)
    for witness in witnesses:
        total += np.clip(witness.gaps(box_from_local, points) / _WITNESS_GAP, 0, 1)
    return total / np.float32(max(len(witnesses), 1))


def _neighbours(sighting: Sighting) -> I64:
    poses = sighting.picture.shot.scene.boxes.world_from_box
    reach = np.abs(poses[:, :, :3]).sum(axis=2)
    apart = np.abs(poses[:, :, 3] - poses[sighting.row, :, 3])
    touching = (apart <= 1.05 * (reach + reach[sighting.row])).all(axis=1) & solid_rows(poses)
    touching[sighting.row] = False
    return np.flatnonzero(touching)


def _seen(grid: Grid, sighting: Sighting, source: int) -> Surfels:
    camera, depth = sighting.picture.shot.camera, sighting.picture.depth
    assert depth is not None
    grid_from_world = pixels.affine(grid.grid_from_box) @ np.linalg.inv(sighting.world_from_box)
    grid_from_camera = grid_from_world @ camera.world_from_camera
    # Background far enough to be outside the grid and across a step, and still finite.
    in_camera = pixels.unproject(camera, np.minimum(depth, 1e5))
    image = pixels.transform(grid_from_camera, in_camera)
    held = ((image >= 0) & (image <= np.array(grid.shape) - 1)).all(axis=2)
    held[:2] = held[-2:] = held[:, :2] = held[:, -2:] = False
    at, flat = np.flatnonzero(held), image.reshape(-1, 3)
    points = flat[at]

    across, bend_across = _tangent(flat, at, 1)
    down, bend_down = _tangent(flat, at, camera.width)
    _, _, stretch, offset = camera.clip_from_camera[3]
    eye = grid_from_camera[:3] @ (0, 0, offset, -stretch)  # A direction, if it is orthographic.
    to_eye = _unit(eye.astype(np.float32) + np.float32(stretch) * points)
    normals = _unit(np.cross(down, across))
    facing = np.einsum("ij,ij->i", normals, to_eye)
    normals *= np.sign(facing)[:, None]
    spacing = np.minimum(_length(across), _length(down))
    sound = (np.maximum(bend_across, bend_down) < 0.35 * spacing) & (np.abs(facing) > 0.3)
    surfels = Surfels(
        points,
        np.where(sound[:, None], normals, to_eye),
        np.where(sound, np.clip(0.6 * spacing, 0.45, 1.5), np.float32(0.2)),
        np.where(sound, np.abs(facing) / np.maximum(spacing, 0.5), np.float32(0)),
        np.full(len(at), source),
    )
    return _thinned(surfels)


def _tangent(points: F32, at: I64, step: int) -> tuple[F32, F32]:
    """The difference to the neighbour on the flatter side, and how far from flat that side is."""
    here, ahead, behind = points[at], points[at + step], points[at - step]
    bend_ahead = _length(points[at + 2 * step] - 2 * ahead + here)
    bend_behind = _length(points[at - 2 * step] - 2 * behind + here)
    tangent = np.where((bend_ahead < bend_behind)[:, None], ahead - here, here - behind)
    return tangent, np.minimum(bend_ahead, bend_behind)


def _thinned(surfels: Surfels) -> Surfels:
    """The most trusted surfel of each small cell."""
    x, y, z = (surfels.points * _PER_VOXEL).astype(np.int64).T
    cells = (x << 36) | (y << 18) | z
    doubt = 255 - np.ceil(surfels.trust * 127).astype(np.int64)
    order = np.argsort((cells << 8) | doubt)
    return surfels.take(order[np.diff(cells[order], prepend=-1) != 0])


def _length(vectors: F32) -> F32:
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)))


def _unit(vectors: F32) -> F32:
    return np.asarray(vectors / np.maximum(_length(vectors), 1e-20)[:, None])
