"""The marcher on a device (statecast/device.py), where what it draws stays."""

from dataclasses import dataclass

import numpy as np

from statecast.arrays import I64
from statecast.device import DeviceArray, DeviceName
from statecast.render.contract import Shot
from statecast_neural import _marcher
from statecast_neural.look.light_network import LightNetwork
from statecast_neural.look.marcher import GUIDE_CHANNELS, LoadedLook, Stager


@dataclass(frozen=True, eq=False)
class DeviceFrame:
    """Later frames do not change its arrays. `torch.from_dlpack` shares any of them."""

    rgb: DeviceArray  # (H, W, 3) uint8
    depth: DeviceArray  # (H, W) float32
    traced: DeviceArray  # (H, W) int32. This and the rest are as in a `Drawing`.
    rows: I64 | None
    clay: I64 | None


class DeviceMarcher:
    """Owns the buffers of one view. Not for two threads at once."""

    def __init__(self, look: LoadedLook, device: DeviceName, names: str = "") -> None:
        self._stager, self._device = Stager(look, names), device
        self._native = _marcher.DeviceMarcher(look.native, device)
        self._size = (0, 0)

    def draw(self, shot: Shot, network: LightNetwork | None = None) -> DeviceFrame:
        stage, size = self._stager.stage(shot), (shot.camera.height, shot.camera.width)
        depth, traced = (DeviceArray(size, kind, self._device) for kind in (np.float32, np.int32))
        halved = (GUIDE_CHANNELS, *((side + 31) // 32 * 16 for side in size))
        guide = DeviceArray(halved, np.float32, self._device) if network else None
        self._native.draw(shot.camera, stage, True, depth, traced, guide)
        self._size = size
        rgb = self.finish(network.correct(guide) if network and guide else None)
        return DeviceFrame(rgb, depth, traced, stage.get("rows"), stage.get("clay"))

    def finish(self, correction: DeviceArray | None) -> DeviceArray:
        """The last drawing again, under this answer of a light network's."""
        rgb = DeviceArray((*self._size, 3), np.uint8, self._device)
        self._native.finish(correction, rgb)
        return rgb
