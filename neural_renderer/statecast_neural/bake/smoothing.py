"""What a field's materials should be where the pictures say little or nothing."""

import numpy as np
from scipy.spatial import KDTree
from torch import Tensor

from statecast.arrays import F32, Bools
from statecast_neural.look import model
from statecast_neural.look.model import Field

_NEIGHBOUR_WORTH = 6  # In samples.
_EDGE = 0.07  # Vertices whose albedos differ by more than about this keep to themselves.
_ROUNDS = 2


def relax(table: Tensor, axis: int, amount: float) -> None:
    """Lets a little of each entry flow to its neighbours along `axis`."""
    flow = amount * table.diff(dim=axis)
    table.narrow(axis, 0, flow.shape[axis]).add_(flow)
    table.narrow(axis, 1, flow.shape[axis]).sub_(flow)


def fill_unseen(field: Field, material: F32, seen: Bools) -> None:
    """Gives each row that is not `seen` the mean of the nearest ones that are."""
    if seen.any() and not seen.all():
        at = field.grid.positions(field.keys())
        _, nearest = KDTree(at[seen]).query(at[~seen], k=list(range(1, min(4, seen.sum()) + 1)))
        material[~seen] = material[seen][nearest].mean(axis=1)


def denoised(field: Field, material: F32, samples: F32) -> F32:
    """Blends each vertex with its like neighbours, by how few `samples` (N, 1) it learned from."""
    keys, (_, ny, nz) = field.keys(), field.grid.shape
    pairs = []
    for step in (1, nz, ny * nz):
        above = np.minimum(np.searchsorted(keys, keys + step), len(keys) - 1)
        below = np.flatnonzero(keys[above] == keys + step)
        pairs.append((below, above[below]))
    smooth = material
    for _ in range(_ROUNDS):
        weights = samples + np.float32(0.1)
        sums = weights * material
        for below, above in pairs:
            low, high = smooth[below], smooth[above]
            apart = low[:, model.ALBEDO] - high[:, model.ALBEDO]
            share = _NEIGHBOUR_WORTH * np.exp(np.einsum("ij,ij->i", apart, apart) / -(_EDGE**2))
            for rows, values in ((below, high), (above, low)):
                sums[rows] += share[:, None] * values
                weights[rows, 0] += share
        smooth = sums / weights
    return smooth
