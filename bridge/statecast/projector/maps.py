"""The control maps of one view."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

from statecast.arrays import F32, U8, U32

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
