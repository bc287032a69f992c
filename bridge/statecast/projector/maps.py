"""The control maps of one view."""

from dataclasses import dataclass, fields
from enum import IntEnum
from typing import Any, Literal

from statecast.arrays import F32, U8, U32
from statecast.device import DeviceArray

Extra = Literal["part", "normal", "local", "motion", "bone"]


class Direction(IntEnum):
    """Which way a part moves, in the camera's axes. `FORWARD` is the way the camera looks."""

    NONE = 0  # Background.
    STILL = 1
    FORWARD = 2
    BACKWARD = 3
    LEFT = 4
    RIGHT = 5
    UP = 6
    DOWN = 7


@dataclass(eq=False)
class Maps:
    """What each pixel's centre sees. The maps after `categories` are None unless asked for."""

    identity: U32  # (H, W) entity id; 0 is background.
    semantic: U32  # (H, W) index into `categories`.
    direction: U8  # (H, W) `Direction`.
    depth: F32  # (H, W) metres along -Z; inf is background.
    categories: tuple[str, ...]  # Entry 0 is "", for background.
    part: U32 | None = None  # (H, W) the box's row plus one; 0 is background.
    normal: F32 | None = None  # (H, W, 3) unit length, in world axes, on the side that is seen.
    local: F32 | None = None  # (H, W, 3) the point in its box's coordinates, within [-1, 1].
    motion: F32 | None = None  # (H, W, 2) pixels moved right and down since the previous poses.
    bone: U32 | None = None  # (H, W) from 1; 0 is none.


@dataclass(eq=False)
class DeviceMaps:
    """`Maps` that stay on a device."""

    identity: DeviceArray
    semantic: DeviceArray
    direction: DeviceArray
    depth: DeviceArray
    categories: tuple[str, ...]
    part: DeviceArray | None = None
    normal: DeviceArray | None = None
    local: DeviceArray | None = None
    motion: DeviceArray | None = None
    bone: DeviceArray | None = None

    def numpy(self) -> Maps:
        """A copy on the host. It waits for the kernels that draw the maps."""
        values: dict[str, Any] = {field.name: getattr(self, field.name) for field in fields(self)}
        values |= {name: v.numpy() for name, v in values.items() if isinstance(v, DeviceArray)}
        return Maps(**values)
