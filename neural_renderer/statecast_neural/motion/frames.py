"""The numbers that the networks read and write.

A frame is one step of one character:

    0, 1   the root's displacement, right and back, in the axes that it was heading along before
    2      the root's height over the terrain
    3-8    the first two columns of the root's rotation, in those same axes
    9-     the root-local vectors of its bones, as principal components

each less a mean and over a scale. A place is x, z and a heading in radians.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from statecast.arrays import F32, F64, I64
from statecast.motion.contract import Heights
from statecast.motion.rules import nearest
from statecast_neural.motion.file import ROOT, Model
from statecast_neural.motion.rig import Rig, frames_of, yaw_of, yaws

_PROBES = np.array([(0, 0), *((x, z) for x in (-0.17, 0.17) for z in (-0.7, -0.35, 0, 0.35, 0.7))])


def wrapped(radians: F64) -> F64:
    return np.asarray((radians + np.pi) % (2 * np.pi) - np.pi)


def turned(x: F64, z: F64, radians: F64) -> tuple[F64, F64]:
    """From the axes of that heading into the world's."""
    sine, cosine = np.sin(radians), np.cos(radians)
    return cosine * x + sine * z, cosine * z - sine * x


def moves_between(before: F64, after: F64) -> F64:
    """(N, 3) right, back and turn, from two lots of places."""
    x, z, turn = (after - before).T
    return np.column_stack([*turned(x, z, -before[:, 2]), wrapped(turn)])


def moved(places: F64, moves: F64) -> F64:
    x, z = turned(moves[:, 0], moves[:, 1], places[:, 2])
    return np.asarray(places + np.column_stack([x, z, moves[:, 2]]))


@dataclass(frozen=True, eq=False)
class Poses:
    """Frames taken apart, in metres."""

    moves: F64  # (N, 3) right, back and turn.
    heights: F64  # (N,)
    tilts: F64  # (N, 3, 3) the root's rotation without its heading.
    vectors: F64  # (N, B, 3, 3) in the root's axes.

    def standing(self) -> F64:
        """The vectors in the entity's axes: along its heading, from the ground under it."""
        vectors = self.vectors @ self.tilts.mT[:, None]
        vectors[:, :, :2, 1] += self.heights[:, None, None]
        return vectors


def observe(rig: Rig, boxes: F32, ground: Heights) -> tuple[F64, Poses]:
    """The places and poses of (T, B, 3, 4) recorded boxes."""
    root, turn, vectors = rig.read(boxes.astype(float))
    places = np.column_stack([root[:, 0], root[:, 2], yaw_of(turn)])
    moves = moves_between(places[:-1], places[1:])
    heights = root[:, 1] - ground(root[:, 0], root[:, 2])
    return places, Poses(
        np.vstack([moves[:1], moves]), heights, yaws(-places[:, 2]) @ turn, vectors
    )


@dataclass(frozen=True, eq=False)
class Codec:
    """Between one character's poses and its frames."""

    rig: Rig
    centre: F64  # (9 B,)
    basis: F64  # (components, 9 B)
    mean: F64  # (frame,) as are the next two.
    scale: F64
    rest: F64
    bounds: F64  # (2, 3) the least and greatest moves that it was seen to make.

    @classmethod
    def of(cls, model: Model, number: int) -> Self:
        own = {key: v.astype(float) for key, v in model.under(f"character.{number}").items()}
        told = model.settings.characters[number]
        geometry = (own[key] for key in ("shapes", "anchors", "upright"))
        rig = Rig(told.size, np.array(told.axes), np.array(told.parents), *geometry)
        return cls(rig, *(own[k] for k in ("centre", "basis", "mean", "scale", "rest", "bounds")))

    def encode(self, poses: Poses) -> F64:
        count = len(poses.heights)
        turn = (yaws(poses.moves[:, 2]) @ poses.tilts).mT[:, :2].reshape(count, 6)
        shape = (poses.vectors.reshape(count, -1) - self.centre) @ self.basis.T
        numbers = np.column_stack([poses.moves[:, :2], poses.heights, turn, shape])
        return np.asarray((numbers - self.mean) / self.scale)

    def decode(self, frames: F64) -> Poses:
        numbers = frames * self.scale + self.mean
        turn = frames_of(numbers[:, 3:6], numbers[:, 6:ROOT])
        moves = np.column_stack([numbers[:, :2], yaw_of(turn)])
        vectors = (numbers[:, ROOT:] @ self.basis + self.centre).reshape(len(frames), -1, 3, 3)
        return Poses(moves, numbers[:, 2], yaws(-moves[:, 2]) @ turn, vectors)


def sense_ground(places: F64, sizes: F64, ground: Heights) -> F64:
    """(N, 10) heights around each, from that under it."""
    x, z = turned(_PROBES[:, 0] * sizes[:, None], _PROBES[:, 1] * sizes[:, None], places[:, 2:])
    heights = ground((places[:, :1] + x).ravel(), (places[:, 1:2] + z).ravel()).reshape(x.shape)
    return np.asarray(np.clip((heights[:, 1:] - heights[:, :1]) * (8 / sizes[:, None]), -4, 4))


def sense_others(places: F64, sizes: F64, actions: I64, groups: I64 | None) -> tuple[F64, I64]:
    """(N, 7) where the nearest other is and how it faces; and its action plus one, or 0."""
    other, gap = nearest(places[:, :2], groups)
    there = np.isfinite(gap)
    right, back, turn = moves_between(places, places[other]).T
    gap = np.where(there, gap, 1) + 1e-9
    far = gap / sizes
    numbers = [right / gap, back / gap, np.sin(turn), np.cos(turn)]
    numbers += [4 * np.exp(-far), 2 * np.exp(-far / 3), np.minimum(far / 6, 2)]
    return np.column_stack(numbers) * there[:, None], (actions[other] + 1) * there


def sense_script(moves: F64, sizes: F64) -> F64:
    """(N, 5) from moves that are NaN where they are free."""
    given, numbers = ~np.isnan(moves), np.nan_to_num(moves)
    numbers = np.column_stack([numbers[:, :2] * (20 / sizes[:, None]), numbers[:, 2] * 8])
    return np.column_stack([given[:, 0], numbers[:, :2], given[:, 2], numbers[:, 2]])
