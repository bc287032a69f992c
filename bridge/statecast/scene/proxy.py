"""Triangles for a kind that a box cannot describe."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike, NDArray

from statecast import _projector, limits
from statecast.arrays import F32, U32
from statecast.device import DeviceArray, DeviceName
from statecast.errors import InputError
from statecast.scene.environment import Vector

# An adapter's rounding may leave a vertex this far outside its box. It is moved onto the box.
_ROUNDING = 0.01


class Mesh(NamedTuple):
    """A bounding volume hierarchy as plain arrays, so that any extension module can walk it."""

    nodes: U32  # (M, 8), laid out as `BvhNode` in native/shared/bvh.h.
    corners: F32  # (T, 3, 3), in the order of the leaves.
    one_sided: bool
    order: U32  # (T,) which of the proxy's triangles each of those is.


class DeviceMesh(NamedTuple):
    """What kernels read of a `Mesh`, on a device."""

    nodes: DeviceArray
    corners: DeviceArray
    one_sided: bool


@dataclass(frozen=True, eq=False, init=False)
class Proxy:
    """The arrays are read-only copies."""

    vertices: F32  # (V, 3) in the box's coordinates, within [-1, 1].
    triangles: U32  # (T, 3)
    one_sided: bool  # A triangle is seen only from where its corners run anticlockwise.
    periods: Vector  # After how far its appearance repeats along each axis of the box; 0 is never.

    def __init__(
        self,
        vertices: ArrayLike,
        triangles: ArrayLike,
        one_sided: bool = False,
        periods: Vector = (0.0, 0.0, 0.0),
    ) -> None:
        if len(periods) != 3 or not all(0 <= period < np.inf for period in periods):
            raise InputError(f"a proxy's periods must be three lengths from 0, not {periods}")
        object.__setattr__(self, "one_sided", bool(one_sided))
        object.__setattr__(self, "periods", tuple(map(float, periods)))
        points = _triples(vertices, "vertices", "iuf")
        indices = _triples(triangles, "triangles", "iu")
        limits.check(len(indices), limits.PROXY_TRIANGLES, "proxy triangles")
        limits.check(len(points), 3 * limits.PROXY_TRIANGLES, "proxy vertices")
        if indices.min() < 0 or indices.max() >= len(points):
            raise InputError(
                f"a proxy's triangles name vertices {indices.min()} to {indices.max()}, "
                f"but it has {len(points):,}"
            )
        if not np.isfinite(points).all():
            raise InputError("a proxy's vertices have a NaN or infinite number")
        reach = max(float(points.max()), -float(points.min()))
        if reach > 1 + _ROUNDING:
            raise InputError(
                f"a proxy's vertices must lie in its box, within [-1, 1], but one reaches {reach:g}"
            )
        for name, array in (
            ("vertices", points.astype(np.float32, order="C").clip(-1, 1)),
            ("triangles", indices.astype(np.uint32, order="C")),
        ):
            array.flags.writeable = False
            object.__setattr__(self, name, array)

    @cached_property
    def mesh(self) -> Mesh:
        """Built on first use."""
        nodes, corners, order = _projector.build_bvh(self.vertices, self.triangles)
        nodes.flags.writeable = corners.flags.writeable = order.flags.writeable = False
        return Mesh(nodes, corners, self.one_sided, order)

    def mesh_on(self, device: DeviceName) -> DeviceMesh:
        """Uploaded on first use, and kept there for as long as the proxy lives."""
        meshes = _UPLOADED.setdefault(self, {})
        if device not in meshes:
            nodes, corners = (DeviceArray.from_numpy(array, device) for array in self.mesh[:2])
            meshes[device] = DeviceMesh(nodes, corners, self.one_sided)
        return meshes[device]


# Not a field, so that a proxy can still be copied and pickled.
_UPLOADED: WeakKeyDictionary[Proxy, dict[DeviceName, DeviceMesh]] = WeakKeyDictionary()


def smooth_normals(vertices: F32, triangles: U32) -> F32:
    """(V, 3) of unit length. Triangles that share vertices are meant to look smooth."""
    a, b, c = vertices[triangles.T].astype(np.float64)
    sums = np.zeros((len(vertices), 3))
    np.add.at(sums, triangles, np.cross(b - a, c - a)[:, None])
    lengths = np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-30)
    return np.asarray(sums / lengths, np.float32)


def _triples(values: ArrayLike, name: str, dtype_kinds: str) -> NDArray[Any]:
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"a proxy's {name} must have shape (N, 3)") from None
    if array.size == 0:
        raise InputError(f"a proxy has no {name}")
    if array.ndim != 2 or array.shape[1] != 3:
        raise InputError(f"a proxy's {name} must have shape (N, 3), not {array.shape}")
    if array.dtype.kind not in dtype_kinds:
        raise InputError(f"a proxy's {name} cannot be of type {array.dtype}")
    return array
