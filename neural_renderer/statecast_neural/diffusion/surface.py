"""Each pixel as a point in its own part's coordinates, which is what noise and memory hold on to.

The sky is one more part: a unit sphere that goes wherever the camera does, without turning.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from statecast.arrays import F64, I64
from statecast.scene.camera import Camera
from statecast_neural.controls.sight import Sight
from statecast_neural.diffusion.caption import digest, state_digest

# Odd, and near 2**64 over the golden ratio and its kin. Products wrap.
_STIR = (-0x61C8864680B583EB, -0x40A7B892E31B1A47, -0x6B2FB644ECCEEE15, 0x2545F4914F6CDD1D)
_OFF_GRID = 0.381966  # Faces lie at round coordinates, where rounding would pick their cell.

_kind_digest = lru_cache(65536)(digest)


@dataclass(frozen=True, eq=False)
class Surface:
    """Pixels are rows, top left first. The tables have a row for the sky and each part in view."""

    width: int
    height: int
    slot: Tensor  # (P,) into the tables.
    point: Tensor  # (P, 3) in its part's axes, in about metres.
    depth: Tensor  # (P,) finite for the sky too.
    footprint: Tensor  # (P,) a pixel's width at that point.
    names: Tensor  # (V,) int64, the same for a part in every frame and run.
    states: Tensor  # (V,) the same, until its entity's state changes.
    screen_from_part: Tensor  # (V, 4, 4) gives column and row times w, then w, then depth.

    def level(self, pixels: float) -> Tensor:
        """(P,) the least power of two that spans this many pixels."""
        return torch.log2(self.footprint * pixels).ceil().clamp(-40, 40)


def locate(sight: Sight, device: torch.device) -> Surface:
    camera, boxes, rows = sight.shot.camera, sight.shot.scene.boxes, sight.rows
    camera_from_part = _poses(camera, boxes.world_from_box[rows].astype(np.float64))
    inverse = np.linalg.pinv(camera_from_part[:, :3, :3])  # A flat box has no third coordinate.
    part_from_camera = np.concatenate([inverse, -inverse @ camera_from_part[:, :3, 3:]], axis=2)
    x, y, _, w = camera.clip_from_camera
    screen = [(w + x) * camera.width / 2, (w - y) * camera.height / 2, w, np.array([0, 0, -1, 0])]

    slots = np.zeros(len(boxes) + 1, np.int64)
    slots[rows] = np.arange(1, len(rows) + 1)
    slot = torch.from_numpy(slots[sight.part.ravel()]).to(device)
    seen, footprint = _unproject(camera, torch.from_numpy(sight.depth).to(device), slot == 0)
    names, states = (keys.to(device) for keys in _keys(sight))
    return Surface(
        *(camera.width, camera.height, slot),
        point=transformed(torch.from_numpy(part_from_camera).float().to(device), slot, seen),
        depth=-seen[:, 2],
        footprint=footprint,
        names=names,
        states=states,
        screen_from_part=torch.from_numpy(np.array(screen) @ camera_from_part).float().to(device),
    )


def transformed(matrices: Tensor, which: Tensor, points: Tensor) -> Tensor:
    """Each of `points` (P, 3) under its own one of `matrices` (V, R, 4)."""
    x, y, z, shift = (column.index_select(0, which) for column in matrices.unbind(2))
    shift.addcmul_(x, points[:, :1]).addcmul_(y, points[:, 1:2])
    return shift.addcmul_(z, points[:, 2:])


def cells(keys: Tensor, points: Tensor, level: Tensor) -> Tensor:
    """(P,) int64 names of the cubes, of side 2**level, that hold the points."""
    index = (points * torch.exp2(-level)[:, None] + _OFF_GRID).floor().long()
    name = keys + level.long() * _STIR[3]
    for axis in range(3):
        name += index[:, axis] * _STIR[axis]
    return scrambled(name)


def scrambled(bits: Tensor) -> Tensor:
    """A one-to-one hash of int64s: xorshifts and multiplications."""
    for factor in _STIR[1:3]:
        bits = (bits ^ ((bits >> 32) & 0xFFFFFFFF)) * factor
    return bits ^ ((bits >> 32) & 0xFFFFFFFF)


def _poses(camera: Camera, world_from_box: F64) -> F64:
    """(V, 4, 4) camera from part. Axes are scaled by powers of two, which a squash leaves alone."""
    lengths = np.linalg.norm(world_from_box[:, :, :3], axis=1, keepdims=True)
    poses = np.tile(np.eye(4), (len(world_from_box) + 1, 1, 1))
    poses[1:, :3] = world_from_box
    poses[1:, :3, :3] /= np.exp2(np.rint(np.log2(np.maximum(lengths, 1e-9))))
    if camera.is_perspective:
        poses[0, :3, 3] = camera.world_from_camera[:3, 3]
    else:  # Parallel rays all meet the same point of a sky, so it is a backdrop.
        poses[0] = camera.world_from_camera
    return camera.camera_from_world @ poses


def _unproject(camera: Camera, depth: Tensor, sky: Tensor) -> tuple[Tensor, Tensor]:
    """(P, 3) in the camera's axes, and (P,) footprints."""
    clip = camera.clip_from_camera.tolist()
    depth = depth.masked_fill(sky.view_as(depth) | ~depth.isfinite(), 1)
    x = (torch.arange(camera.width, device=depth.device) + 0.5) * (2 / camera.width) - 1
    y = 1 - (torch.arange(camera.height, device=depth.device)[:, None] + 0.5) * (2 / camera.height)
    w = clip[3][3] - clip[3][2] * depth
    u, v = x * w + clip[0][2] * depth - clip[0][3], y * w + clip[1][2] * depth - clip[1][3]
    (a, b), (c, d) = np.linalg.inv(camera.clip_from_camera[:2, :2]).tolist()
    seen = torch.stack([a * u + b * v, c * u + d * v, -depth], dim=2).view(-1, 3)
    if camera.is_perspective:
        seen /= torch.where(sky, seen.norm(dim=1), 1)[:, None]
    pixel = 2 * abs((a * d - b * c) / (camera.width * camera.height)) ** 0.5
    return seen, w.view(-1).abs() * pixel


def _keys(sight: Sight) -> tuple[Tensor, Tensor]:
    scene, rows = sight.shot.scene, sight.rows
    boxes = scene.boxes
    kinds, kind_of = np.unique(boxes.kind_index[rows], return_inverse=True)
    ids, entity_of = np.unique(boxes.ids[rows], return_inverse=True)
    kind = np.array([_kind_digest(boxes.kind_names[index]) for index in kinds], np.int64)[kind_of]
    state = np.array([state_digest(scene, each) for each in ids.tolist()], np.int64)[entity_of]
    owner = boxes.ids[rows].astype(np.int64) << 24 | _ordinals(sight)
    names = scrambled(torch.from_numpy(np.append(0, owner ^ kind)))
    return names, scrambled(names ^ torch.from_numpy(np.append(0, state)))


def _ordinals(sight: Sight) -> I64:
    """Each visible part's place among its entity's parts. Rows shift, but these do not."""
    ids = sight.shot.scene.boxes.ids
    kin = np.flatnonzero(np.isin(ids, ids[sight.rows]))
    order = np.argsort(ids[kin], kind="stable")
    ordinals = np.empty(len(kin), np.int64)
    ordinals[order] = np.arange(len(kin)) - np.searchsorted(ids[kin][order], ids[kin][order])
    return ordinals[np.searchsorted(kin, sight.rows)]
