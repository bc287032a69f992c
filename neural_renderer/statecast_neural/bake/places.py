"""Learns the light that depends on place, from what the rest of the shader cannot explain."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from statecast.arrays import F32
from statecast.render.contract import Picture
from statecast_neural.bake.descent import Adam
from statecast_neural.bake.lookup import Blend
from statecast_neural.bake.sightings import solid_rows
from statecast_neural.bake.smoothing import relax
from statecast_neural.look.model import CELL_CORNERS
from statecast_neural.look.places import CHANNELS, Landmarks, Places
from statecast_neural.torch_device import CPU

_LANDMARKS = 15
_PIXELS_A_STEP = 60
_MOST_VERTICES = 80_000
_RATE, _DECAY, _SMOOTHING = 0.01, 0.003, 0.01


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
    """Reads a grid for batches of points, and learns it."""

    def __init__(self, places: Places, device: torch.device = CPU) -> None:
        self._places = places
        self._grid = torch.from_numpy(places.values).to(device)
        self._rows = self._grid.view(-1, CHANNELS)
        self._adam = Adam([self._rows], [_RATE], epsilon=0.01)
        nx, ny, nz, _ = places.values.shape
        self._origin = torch.tensor(places.origin)[:, None].to(device)
        self._last = torch.tensor([[nx], [ny], [nz]]).to(device) - 1.001
        self._corners = torch.from_numpy(CELL_CORNERS @ (ny * nz, nz, 1)).int().to(device)

    def locate(self, positions: Tensor) -> Blend:
        _, ny, nz, _ = self._places.values.shape
        at = (positions.T.contiguous() - self._origin) / self._places.step
        at = torch.minimum(at.nan_to_num().clamp(min=0), self._last)
        below = at.int()
        fraction = at - below
        x, y, z = torch.stack([1 - fraction, fraction], dim=1)
        weights = (x[:, None, None] * y[:, None] * z).reshape(8, -1)
        first = (below[0] * ny + below[1]) * nz + below[2]
        return Blend(first[:, None] + self._corners, weights.T.contiguous())

    def read(self, where: Blend) -> Tensor:
        """(CHANNELS, N)"""
        return where.read(self._rows)

    def learned(self) -> Places:
        return replace(self._places, values=self._grid.cpu().numpy())

    def learn(self, where: Blend, pull: Tensor, pace: float) -> None:
        gradient = torch.zeros_like(self._rows)
        where.add(gradient, pull)
        self._adam.step([gradient], pace)
        self._rows.mul_(1 - pace * _DECAY)
        for axis in range(3):
            relax(self._grid, axis, _SMOOTHING * pace)
        for axis in range(3):
            self._grid.select(axis, 0).zero_()
            self._grid.select(axis, -1).zero_()
