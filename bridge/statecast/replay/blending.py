"""The scene and the camera between two ticks.

A box turns along the shortest arc, by the rotation that best carries its old axes onto its new ones
(Kabsch, 1976), and what is left over changes linearly. That holds for flat, mirrored and sheared
boxes too, and a turning box keeps its size.
"""

from dataclasses import replace

import numpy as np

from statecast.arrays import F32, F64
from statecast.scene.camera import Camera
from statecast.scene.parts import Lookup
from statecast.scene.snapshot import Snapshot

# What moves both further and faster than this has jumped, and is not shown on its way.
_JUMP_METRES, _JUMP_SPEED = 2.0, 100.0


def poses_in(scene: Snapshot, other: Snapshot) -> F32:
    """Where each box of `scene` is in `other`; where it is in `scene`, if it is not there."""
    assert scene.parts is not None and other.parts is not None
    if np.array_equal(scene.parts, other.parts) and np.array_equal(
        scene.boxes.ids, other.boxes.ids
    ):
        return other.boxes.world_from_box
    rows, found = Lookup(other.parts).find(scene.parts)
    found[found] = other.boxes.ids[rows[found]] == scene.boxes.ids[found]
    poses = scene.boxes.world_from_box.copy()
    poses[found] = other.boxes.world_from_box[rows[found]]
    return poses


def blend_scenes(first: Snapshot, second: Snapshot, share: float, seconds: float) -> Snapshot:
    """Everything but the poses is `first`'s. The two are `seconds` apart."""
    poses, targets = first.boxes.world_from_box.copy(), poses_in(first, second)
    moved = (poses != targets).any(axis=(1, 2))
    ends = poses[moved].astype(np.float64), targets[moved].astype(np.float64)
    poses[moved] = blend_poses(*ends, share, seconds)
    return replace(first, boxes=first.boxes.moved(poses))


def blend_cameras(first: Camera, second: Camera, share: float, seconds: float) -> Camera:
    if len({(c.width, c.height, c.is_perspective) for c in (first, second)}) > 1:
        return first
    poses = first.world_from_camera[None, :3], second.world_from_camera[None, :3]
    clip = first.clip_from_camera + share * (second.clip_from_camera - first.clip_from_camera)
    return Camera(first.width, first.height, blend_poses(*poses, share, seconds)[0], clip)


def blend_poses(first: F64, second: F64, share: float, seconds: float) -> F64:
    """(N, 3, 4) each."""
    old, new = first[:, :, :3], second[:, :, :3]
    spread = new @ old.mT
    # A trace of the identity settles the spin of a box that is only a line or a point.
    spread += np.eye(3) * (1e-9 * np.abs(spread).max(axis=(1, 2), keepdims=True) + 1e-300)
    u, _, v = np.linalg.svd(spread)
    u[:, :, 2] *= np.sign(np.linalg.det(u @ v))[:, None]
    turn = u @ v
    skew = (turn - turn.mT) / 2
    sine = np.sqrt((skew**2).sum(axis=(1, 2), keepdims=True) / 2)
    cosine = (np.trace(turn, axis1=1, axis2=2)[:, None, None] - 1) / 2
    cross, angle = skew / np.maximum(sine, 1e-12), share * np.arctan2(sine, cosine)
    part_turn = np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * (cross @ cross)

    travel = second[:, :, 3:] - first[:, :, 3:]
    axes = part_turn @ (old + share * (turn.mT @ new - old))
    blended = np.concatenate([axes, first[:, :, 3:] + share * travel], axis=2)
    jumped = np.linalg.norm(travel, axis=1, keepdims=True) > max(
        _JUMP_METRES, _JUMP_SPEED * seconds
    )
    flipped = (np.linalg.det(old) * np.linalg.det(new) < 0)[:, None, None]
    return np.where(jumped | flipped | ((cosine < 0) & (sine < 1e-6)), first, blended)
