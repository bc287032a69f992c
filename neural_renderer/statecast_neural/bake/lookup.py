"""Reading and writing tables at points that each lie between eight rows.

On the CPU, native loops are many times faster than torch's on rows this short. On any other device
the same sums are made of torch's operations, so that a step never visits the host.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from statecast_neural import _marcher
from statecast_neural.look.marcher import LoadedLook
from statecast_neural.look.model import CELL_CORNERS, Field, Look

_FAR_CORNER = 1e-6  # Lets a far corner count when the near ones have no material.


class Blend(NamedTuple):
    rows: Tensor  # (N, 8) int32
    weights: Tensor  # (N, 8)

    def read(self, table: Tensor) -> Tensor:
        """(C, N), of a table (rows, C)."""
        mixed = functional.embedding_bag(
            self.rows, table, per_sample_weights=self.weights, mode="sum"
        )
        return mixed.T.contiguous()

    def add(self, table: Tensor, values: Tensor) -> None:
        """Shares each point's `values` (N, C) among its rows."""
        if table.is_cpu:
            arrays = self.rows.numpy(), self.weights.numpy(), values.contiguous().numpy()
            _marcher.splat(table.numpy(), *arrays)
        else:
            shares = self.weights[:, :, None] * values[:, None]
            table.index_add_(0, self.rows.flatten(), shares.flatten(0, 1))


class FieldIndex:
    """Finds points of fields among the rows of all their materials, one field after another."""

    def __init__(self, fields: Mapping[str, Field], device: torch.device) -> None:
        self._native = LoadedLook(Look(fields)).native if device.type == "cpu" else None
        if self._native:
            return
        shapes = np.array([field.grid.shape for field in fields.values()])
        starts = np.cumsum([0, *shapes.prod(axis=1)[:-1]])
        keys = [field.keys() + start for field, start in zip(fields.values(), starts, strict=True)]
        self._keys, self._starts, self._shapes, self._corners = (
            torch.from_numpy(each).to(device)
            for each in (np.concatenate(keys), starts, shapes, CELL_CORNERS)
        )

    def locate(self, field: Tensor, at: Tensor) -> Blend:
        """`field` (N,) is int32, and `at` (N, 3) is in that field's grid."""
        if self._native:
            found = self._native.locate(field.numpy(), at.contiguous().numpy())
            return Blend(*map(torch.from_numpy, found))
        shape = self._shapes[field]
        at = torch.minimum(at.nan_to_num().clamp(min=0), shape - 1)
        below = torch.minimum(at.long(), shape - 2)
        fraction = (at - below)[:, None]
        x, y, z = (below[:, None] + self._corners).unbind(2)
        keys = self._starts[field, None] + (x * shape[:, 1:2] + y) * shape[:, 2:] + z
        rows = torch.searchsorted(self._keys, keys).clamp(max=len(self._keys) - 1)
        u, v, w = torch.where(self._corners > 0, fraction, 1 - fraction).unbind(2)
        weights = (u * v + _FAR_CORNER) * w * (self._keys[rows] == keys)
        return Blend(rows.int(), weights / weights.sum(1, keepdim=True).clamp(min=1e-30))
