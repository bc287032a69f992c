"""Runs a look's light network in ONNX Runtime, or on a device in TensorRT."""

import os
from functools import cached_property
from typing import overload

import numpy as np
import onnxruntime

from statecast.arrays import F32
from statecast.device import DeviceArray
from statecast.errors import InputError
from statecast_neural.inference.light import DeviceLightNetwork
from statecast_neural.look.marcher import CORRECTION_CHANNELS, GUIDE_CHANNELS


class LightNetwork:
    """One session serves every frame size, so a resize rebuilds nothing."""

    def __init__(self, graph: bytes) -> None:
        self._graph = graph
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        # The game shares the cores, so threads must neither spin nor outnumber them.
        options.intra_op_num_threads = min(4, os.cpu_count() or 1)
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.enable_mem_pattern = False  # It would keep a plan for every size ever seen.
        try:
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
            shape = self.correct(np.zeros((GUIDE_CHANNELS, 16, 32), np.float32)).shape
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise InputError(f"its light network is damaged ({error})") from error
        if shape != (CORRECTION_CHANNELS, 16, 32):
            raise InputError(f"its light network answers with the wrong shape, {shape}")

    @overload
    def correct(self, guide: F32) -> F32: ...
    @overload
    def correct(self, guide: DeviceArray) -> DeviceArray: ...
    def correct(self, guide: F32 | DeviceArray) -> F32 | DeviceArray:
        """The correction (CORRECTION_CHANNELS, h, w) for a guide (GUIDE_CHANNELS, h, w)."""
        if isinstance(guide, DeviceArray):
            return self._on_device.correct(guide)
        return np.asarray(self._session.run(None, {"guide": guide[None]})[0][0])

    @cached_property
    def _on_device(self) -> DeviceLightNetwork:
        return DeviceLightNetwork(self._graph, self.correct)
