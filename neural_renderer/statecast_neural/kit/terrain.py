"""Normals that make a coarse terrain look smooth, and keep its cliffs sharp."""

from weakref import WeakKeyDictionary

import numpy as np

from statecast import limits
from statecast.arrays import F32
from statecast.scene.proxy import Proxy

_CREASE = 0.8  # A cosine. A vertex stays sharp if any of its triangles leans further from it.
_known: WeakKeyDictionary[Proxy, F32] = WeakKeyDictionary()


def corner_normals(proxy: Proxy, world_from_box: F32) -> F32:
    """(T, 3, 3) in the box's axes and the order of `proxy.mesh`. The first size asked for holds."""
    if proxy not in _known:
        with np.errstate(over="ignore"):  # It is clipped.
            lengths = np.linalg.norm(world_from_box[:, :3], axis=0)
        half = lengths.astype(np.float64).clip(1e-6, limits.MAGNITUDE)
        corners = proxy.mesh.corners * half
        faces = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, None]
        # Engines split vertices at seams, so corners are matched by where they are.
        grid = np.rint((proxy.mesh.corners + 1) * 2**19).astype(np.int64) @ (1, 2**21, 2**42)
        shared = np.unique(grid, return_inverse=True)[1].reshape(-1, 3)
        sums = np.zeros((shared.max() + 1, 3))
        np.add.at(sums, shared, faces)
        smooth, flat = (
            each / np.linalg.norm(each, axis=2, keepdims=True).clip(1e-30)
            for each in (sums[shared], faces)
        )
        agreement = np.ones(len(sums))
        np.minimum.at(agreement, shared, (smooth * flat).sum(axis=2))
        is_smooth = agreement[shared, None] > _CREASE
        _known[proxy] = (np.where(is_smooth, smooth, flat) * half).astype(np.float32)
    return _known[proxy]
