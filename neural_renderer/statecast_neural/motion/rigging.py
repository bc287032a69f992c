"""Finds a skeleton from how its boxes move, since a recording has no joints and no hierarchy.

Two bones share a joint if some point stays put in the frames of both (O'Brien and others, 2000).
The skeleton is the spanning tree of the pairs that fit best.
"""

from collections.abc import Sequence

import numpy as np

from statecast.arrays import F32, F64, I64
from statecast_neural.motion.rig import Rig, box_frames, frames_of, unit

_SAMPLES = 600
_LOOSE = 0.03  # Of its size: a joint that slips by more is none.
_SNAP = 0.85  # The cosine within which up and forward are taken to be a box's own axes.


def size_of(boxes: F32 | F64) -> float:
    """Twice the root's usual height over the lowest point, from (T, B, 3, 4)."""
    reach = np.abs(boxes[..., :3]).sum(axis=-1)
    low, high = (boxes[..., 3] - reach).min(axis=1), (boxes[..., 3] + reach).max(axis=1)
    height, extent = np.median(boxes[:, 0, 1, 3] - low[:, 1]), np.median((high - low).max(axis=1))
    return float(max(2 * height, 0.3 * extent, 1e-3))


def fit_rig(tracks: Sequence[F32]) -> Rig:
    """From stretches of (T, B, 3, 4)."""
    moves = np.concatenate([np.diff(track[:, 0, :, 3], axis=0) for track in tracks])
    roots = np.concatenate([track[1:, :1] for track in tracks]).astype(float)
    stride = max(len(moves) // _SAMPLES, 1)
    boxes = np.concatenate([track[::stride] for track in tracks]).astype(float)
    lengths = np.linalg.norm(boxes[..., :3], axis=2).mean(axis=0)
    axes = np.argsort(-lengths.round(5), axis=1, kind="stable")[:, :2]
    frames, size = box_frames(boxes, axes), size_of(boxes)
    shapes = (frames.mT @ boxes[..., :3]).mean(axis=0)
    parents, anchors = _tree(frames, boxes[..., 3], size)
    upright = _upright(box_frames(roots, axes[:1])[:, 0], moves * (1, 0, 1), size)
    return Rig(size, axes, parents, shapes, anchors, upright)


def _snapped(direction: F64) -> F64:
    axis = np.abs(direction).argmax()
    is_near = abs(direction[axis]) > _SNAP
    return np.asarray(np.eye(3)[axis] * np.sign(direction[axis])) if is_near else direction


def _upright(frames: F64, moves: F64, size: float) -> F64:
    """Forward is the way that it mostly goes; for one that never goes, -Z as it first stood."""
    up = _snapped(unit(frames[:, 1].mean(axis=0)))
    back = -(moves[:, None] @ frames)[:, 0].mean(axis=0)
    for guess in (back / (1e-3 * size), 3 * frames[0, 2], 3 * frames[0, 0], 3 * frames[0, 1]):
        if np.linalg.norm(back := guess - up * (guess @ up)) > 1:
            break
    return frames_of(up, _snapped(unit(back)))[:, [2, 0, 1]]


def _joints(frames: F64, centres: F64, bone: int) -> tuple[F64, F64]:
    """Between every bone and this one: (B, 2, 3) anchors, and how far each pair slips."""
    sides = np.concatenate([frames, -np.broadcast_to(frames[:, bone, None], frames.shape)], -1)
    apart = (centres[:, bone, None] - centres)[..., None]
    # A hinge fits anywhere along its axis, so the point nearest to both boxes is preferred.
    normal = (sides.mT @ sides).mean(axis=0) + 1e-5 * np.eye(6)
    anchors = np.linalg.solve(normal, (sides.mT @ apart).mean(axis=0))
    slip = np.sqrt(np.square(sides @ anchors - apart).sum(axis=(2, 3)).mean(axis=0))
    return anchors.reshape(-1, 2, 3), slip


def _tree(frames: F64, centres: F64, size: float) -> tuple[I64, F64]:
    """Prim's algorithm from the first bone."""
    count = frames.shape[1]
    parents, anchors = np.full(count, -1), np.zeros((count, 2, 3))
    costs, waiting, bone = np.full(count, np.inf), np.ones(count, bool), 0
    for _ in range(count - 1):
        waiting[bone] = False
        found, slip = _joints(frames, centres, bone)
        cost = slip + 0.01 * np.linalg.norm(found, axis=2).sum(axis=1)
        better = waiting & (cost < costs)
        costs[better], anchors[better] = cost[better], found[better]
        parents[better] = np.where(slip[better] < _LOOSE * size, bone, -1)
        bone = int(np.where(waiting, costs, np.inf).argmin())
    return parents, anchors
