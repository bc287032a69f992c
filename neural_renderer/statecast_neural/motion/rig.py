"""A skeleton as a model knows it: each box as three vectors, and back.

The vectors are the two ends of a box's longest axis, which are its joints, and its second axis,
which gives its twist. The root is the centre of the first box.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from statecast.arrays import F64, I64


def unit(vectors: F64) -> F64:
    return np.asarray(vectors / np.sqrt((vectors * vectors).sum(-1, keepdims=True) + 1e-18))


def frames_of(first: F64, second: F64) -> F64:
    """(..., 3, 3) rotations from their first two columns, by Gram and Schmidt."""
    first = unit(first)
    second = unit(second - first * (first * second).sum(-1, keepdims=True))
    ahead, behind = [1, 2, 0], [2, 0, 1]
    third = first[..., ahead] * second[..., behind] - first[..., behind] * second[..., ahead]
    return np.stack([first, second, third], axis=-1)


def box_frames(boxes: F64, axes: I64) -> F64:
    """(..., B, 3, 3) from (..., B, 3, 4), and each box's two longest axes."""
    columns, rows = boxes.mT, np.arange(len(axes))
    return frames_of(columns[..., rows, axes[:, 0], :], columns[..., rows, axes[:, 1], :])


def yaws(radians: F64) -> F64:
    sine, cosine = np.sin(radians), np.cos(radians)
    turns = np.zeros((*radians.shape, 3, 3))
    turns[..., 0, 0] = turns[..., 2, 2] = cosine
    turns[..., 0, 2], turns[..., 2, 0], turns[..., 1, 1] = sine, -sine, 1
    return turns


def yaw_of(turns: F64) -> F64:
    """Of the nearest rotation about the vertical, which a body lying down has too."""
    sine, cosine = turns[..., 0, 2] - turns[..., 2, 0], turns[..., 0, 0] + turns[..., 2, 2]
    return np.asarray(np.arctan2(sine, cosine))


@dataclass(frozen=True, eq=False)
class Rig:
    size: float  # About its height, in metres.
    axes: I64  # (B, 2) each box's longest axis, and its second.
    parents: I64  # (B,) -1 for the root, and for a box that is joined to nothing.
    shapes: F64  # (B, 3, 3) each box's half-axes, in its bone's frame.
    anchors: F64  # (B, 2, 3) the joint with its parent: in its own frame, and in the parent's.
    upright: F64  # (3, 3) the root's right, up and back, in the first bone's frame.

    @cached_property
    def reach(self) -> F64:
        """(B, 1) half of each bone's length."""
        return np.asarray(self.shapes[np.arange(len(self.axes)), 0, self.axes[:, 0], None])

    @cached_property
    def _lineage(self) -> F64:
        """(B, B): 1 for each bone itself and for its ancestors."""
        lineage, above = np.eye(len(self.parents)), self.parents
        for _ in self.parents:
            rows = np.flatnonzero(above >= 0)
            lineage[rows, above[rows]] = 1
            above = np.where(above >= 0, self.parents[above], -1)
        return lineage

    def vectors(self, frames: F64, centres: F64) -> F64:
        """(..., B, 3, 3): the two joints and the twist, as rows."""
        along = frames[..., 0] * self.reach
        return np.stack([centres - along, centres + along, frames[..., 1] * self.size / 12], -2)

    def bones(self, vectors: F64) -> tuple[F64, F64]:
        """Frames and centres, with each bone moved back onto its parent's joint."""
        head, tail = vectors[..., 0, :], vectors[..., 1, :]
        frames, centres = frames_of(tail - head, vectors[..., 2, :]), (head + tail) / 2
        own = frames @ self.anchors[:, 0, :, None]
        parents = frames[..., self.parents, :, :] @ self.anchors[:, 1, :, None]
        steps = np.where(self.parents[:, None] < 0, centres, (parents - own)[..., 0])
        return frames, self._lineage @ steps

    def boxes(self, frames: F64, centres: F64) -> F64:
        return np.concatenate([frames @ self.shapes, centres[..., None]], axis=-1)

    def read(self, boxes: F64) -> tuple[F64, F64, F64]:
        """From (T, B, 3, 4): the root's position and rotation, and the vectors in its axes."""
        frames, centres = box_frames(boxes, self.axes), boxes[..., 3]
        turn, root = frames[:, 0] @ self.upright, centres[:, 0]
        return root, turn, self.vectors(frames, centres - root[:, None]) @ turn[:, None]
