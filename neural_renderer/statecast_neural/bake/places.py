"""Learns the light that depends on place, from what the rest of the shader cannot explain."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from statecast.arrays import F32, I32
from statecast.render.contract import Picture
from statecast_neural import _marcher
from statecast_neural.bake.descent import Adam
from statecast_neural.bake.sightings import solid_rows
from statecast_neural.bake.smoothing import relax
from statecast_neural.look.places import CHANNELS, Landmarks, Places

_LANDMARKS = 15
_PIXELS_A_STEP = 60
_MOST_VERTICES = 80_000
_RATE, _DECAY, _SMOOTHING = 0.01, 0.003, 0.01
_CORNERS = np.indices((2, 2, 2)).reshape(3, 8).T


def find_landmarks(pictures: Sequence[Picture]) -> Landmarks | None:
    """Large parts that stand still, in the level that most pictures show."""
    whole = [picture.shot.scene.boxes for picture in pictures if not picture.isolated]
    some = whole[:: len(whole) // 8 + 1]
    best, most = None, 0
    for boxes in some:
        rows = np.flatnonzero(solid_rows(boxes.world_from_box))
        sizes = np.linalg.norm(boxes.world_from_box[rows, :, :3], axis=(1, 2))
        rows = rows[np.argsort(-sizes, kind="stable")[: 4 * _LANDMARKS]]
        large = Landmarks(boxes.take(rows).kinds, boxes.world_from_box[rows, :, 3])
        stays = np.sum([large.found_in(other) for other in some], axis=0)
        rows = rows[stays == stays.max(initial=0)][:_LANDMARKS]
        if stays.max(initial=0) > most:
            most = stays.max()
            best = Landmarks(boxes.take(rows).kinds, boxes.world_from_box[rows, :, 3])
    return best


def plan_places(landmarks: Landmarks | None, positions: F32, pixel: float) -> Places | None:
    """A blank grid round nearly all of `positions` (N, 3). Those that are NaN have no place."""
    positions = positions[np.isfinite(positions[:, 0])]
    if landmarks is None or not len(positions):
        return None
    low, high = np.percentile(positions, (0.5, 99.5), axis=0)
    step = _PIXELS_A_STEP * pixel
    while np.prod(shape := np.ceil((high - low) / step).astype(int) + 3) > _MOST_VERTICES:
        step *= 1.05
    x, y, z = map(float, low - step)
    return Places((x, y, z), step, np.zeros((*shape, CHANNELS), np.float32), landmarks)


class PlaceTable:
    """Reads a grid for batches of points, and learns it in place."""

    def __init__(self, places: Places) -> None:
        self._places = places
        self._grid = torch.from_numpy(places.values)
        self._rows = self._grid.view(-1, CHANNELS)
        self._adam = Adam([self._rows], [_RATE], epsilon=0.01)

    def locate(self, positions: F32) -> tuple[I32, F32]:
        """The rows (N, 8) round each point, and their weights."""
        nx, ny, nz, _ = self._places.values.shape
        origin = np.array(self._places.origin, np.float32)[:, None]
        at = (positions.T - origin) / np.float32(self._places.step)
        at = np.minimum(np.fmax(at, 0), np.array([[nx], [ny], [nz]], np.float32) - 1.001)
        below = at.astype(np.int32)
        fraction = at - below.astype(np.float32)
        x, y, z = np.stack([1 - fraction, fraction], axis=1)
        weights = (x[:, None, None] * y[:, None] * z).reshape(8, -1)
        first = (below[0] * ny + below[1]) * nz + below[2]
        rows = first[:, None] + (_CORNERS @ (ny * nz, nz, 1)).astype(np.int32)
        return rows, np.ascontiguousarray(weights.T)

    def read(self, rows: I32, weights: F32) -> Tensor:
        """(CHANNELS, N)"""
        index, share = torch.from_numpy(rows), torch.from_numpy(weights)
        mixed = functional.embedding_bag(index, self._rows, per_sample_weights=share, mode="sum")
        return mixed.T.contiguous()

    def learn(self, rows: I32, weights: F32, pull: F32, pace: float) -> None:
        gradient = torch.zeros_like(self._rows)
        _marcher.splat(gradient.numpy(), rows, weights, pull)
        self._adam.step([gradient], pace)
        self._rows.mul_(1 - pace * _DECAY)
        for axis in range(3):
            relax(self._grid, axis, _SMOOTHING * pace)
        for axis in range(3):
            self._grid.select(axis, 0).zero_()
            self._grid.select(axis, -1).zero_()
