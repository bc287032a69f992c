"""The Python face of the native projector."""

import warnings
from collections.abc import Collection, Mapping
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from statecast import _projector, limits
from statecast.arrays import U32
from statecast.device import DeviceArray, DeviceName
from statecast.errors import InputError
from statecast.projector.maps import DeviceMaps, Extra, Maps
from statecast.scene.boxes import Boxes
from statecast.scene.camera import Camera
from statecast.scene.proxy import Proxy

_ALWAYS = ("identity", "semantic", "direction", "depth")
_EXTRAS = get_args(Extra)
# Each map's element type, and its shape after (H, W).
_LAYOUTS: dict[str, tuple[np.dtype[Any], tuple[int, ...]]] = {
    "identity": (np.dtype(np.uint32), ()),
    "semantic": (np.dtype(np.uint32), ()),
    "direction": (np.dtype(np.uint8), ()),
    "depth": (np.dtype(np.float32), ()),
    "part": (np.dtype(np.uint32), ()),
    "normal": (np.dtype(np.float32), (3,)),
    "local": (np.dtype(np.float32), (3,)),
    "motion": (np.dtype(np.float32), (2,)),
    "bone": (np.dtype(np.uint32), ()),
}
_ENTITIES_NAMED = 32


class Projector:
    """Draws boxes and proxies into control maps. Several threads may use one at once."""

    def __init__(self, *, threads: int | None = None) -> None:
        """`threads` is the most that one call uses; the default is one for each core."""
        if threads is not None and (not isinstance(threads, int | np.integer) or threads < 1):
            raise InputError(f"threads must be a whole number from 1, not {threads!r}")
        self._threads = min(threads or 0, 1024)
        self._left_out: U32 = np.empty(0, np.uint32)

    @property
    def instruction_set(self) -> str:
        """Which kernels run: "avx512", "avx2" or "portable"."""
        return _projector.instruction_set()

    def compile(
        self,
        boxes: Boxes,
        camera: Camera,
        *,
        proxies: Mapping[str, Proxy] | None = None,
        out: Maps | None = None,
        extras: Collection[Extra] = (),
        previous_world_from_box: ArrayLike | None = None,
        previous_camera: Camera | None = None,
    ) -> Maps:
        """The maps of `boxes` as `camera` sees them.

        A box whose kind is a key of `proxies` is drawn as those triangles. `out`, from an earlier
        call at this size, is overwritten and returned. `extras` names further maps to compute.
        "motion" is measured from the two `previous_` arguments, which default to the present.
        """
        targets = _targets(camera, extras, out)
        self._draw("cpu", targets, boxes, camera, proxies, previous_world_from_box, previous_camera)
        categories = ("", *boxes.category_names)
        if out is None:
            return Maps(categories=categories, **targets)
        out.categories = categories
        for name in _EXTRAS:
            setattr(out, name, targets.get(name))
        return out

    def compile_on(
        self,
        device: DeviceName,
        boxes: Boxes,
        camera: Camera,
        *,
        proxies: Mapping[str, Proxy] | None = None,
        extras: Collection[Extra] = (),
        previous_world_from_box: ArrayLike | None = None,
        previous_camera: Camera | None = None,
    ) -> DeviceMaps:
        """What `compile` gives, drawn on a device and left there. It does not wait for a GPU.

        There is no `out`, since the device recycles the memory of maps that have been let go.
        """
        layouts = _layouts(camera, extras)
        targets = {name: DeviceArray(shape, dtype, device) for name, dtype, shape in layouts}
        self._draw(
            device, targets, boxes, camera, proxies, previous_world_from_box, previous_camera
        )
        return DeviceMaps(categories=("", *boxes.category_names), **targets)

    def _draw(
        self,
        device: DeviceName | Literal["cpu"],
        targets: Mapping[str, NDArray[Any] | DeviceArray],
        boxes: Boxes,
        camera: Camera,
        proxies: Mapping[str, Proxy] | None,
        previous_poses: ArrayLike | None,
        previous_camera: Camera | None,
    ) -> None:
        before = previous_camera.resized(camera.width, camera.height) if previous_camera else camera
        meshes = {
            kind: proxy.mesh if device == "cpu" else proxy.mesh_on(device)
            for kind, proxy in _used(boxes, proxies or {}).items()
        }
        left_out = _projector.project(
            boxes=boxes,
            meshes=meshes,
            camera=camera,
            previous_world_from_box=_previous_poses(boxes, previous_poses),
            previous_camera=before,
            targets=targets,
            threads=self._threads,
            device=device,
        )
        self._warn(left_out)

    def _warn(self, left_out: U32) -> None:
        """Names an entity when it goes wrong, not on every frame that it stays so."""
        known, self._left_out = self._left_out, left_out
        if len(left_out) and len(new := np.setdiff1d(left_out, known)):
            names = ", ".join(map(str, new[:_ENTITIES_NAMED]))
            if len(new) > _ENTITIES_NAMED:
                names += f" and {len(new) - _ENTITIES_NAMED:,} more"
            noun = "entity" if len(new) == 1 else "entities"
            message = f"{noun} {names}: a box with a NaN or infinite number is left out"
            warnings.warn(message, RuntimeWarning, stacklevel=4)


def _layouts(
    camera: Camera, extras: Collection[Extra]
) -> list[tuple[str, np.dtype[Any], tuple[int, ...]]]:
    """The name, element type and shape of each map to draw."""
    if isinstance(extras, str) or not set(extras).issubset(_EXTRAS):
        raise InputError(f"extras must be a collection of {_EXTRAS}, not {extras!r}")
    return [
        (name, _LAYOUTS[name][0], (camera.height, camera.width, *_LAYOUTS[name][1]))
        for name in (*_ALWAYS, *extras)
    ]


def _targets(
    camera: Camera, extras: Collection[Extra], out: Maps | None
) -> dict[str, NDArray[Any]]:
    """The arrays to draw into, by name."""
    if out is not None and not isinstance(out, Maps):
        raise InputError(f"out must be the Maps of an earlier call, not {type(out).__name__}")
    targets = {}
    for name, dtype, shape in _layouts(camera, extras):
        array = getattr(out, name, None)
        if array is None:
            array = _projector.recycled_array(dtype, shape)
        elif array.shape != shape:
            raise InputError(f"out.{name} has shape {array.shape}, but the camera needs {shape}")
        elif array.dtype != dtype or not array.flags.carray:
            raise InputError(f"out.{name} must be a writable, contiguous array of {dtype}")
        targets[name] = array
    return targets


def _used(boxes: Boxes, proxies: Mapping[str, Proxy]) -> dict[int, Proxy]:
    """The proxy of each kind that has one, by kind index."""
    if not proxies:
        return {}
    used = {row: proxies[key] for row, key in enumerate(boxes.kind_names) if key in proxies}
    triangles = sum(len(proxy.triangles) for proxy in set(used.values()))
    limits.check(triangles, limits.PROXY_TRIANGLES, "proxy triangles")
    return used


def _previous_poses(boxes: Boxes, poses: ArrayLike | None) -> NDArray[np.float32]:
    return (boxes if poses is None else boxes.moved(poses)).world_from_box
