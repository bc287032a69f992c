"""Runs a look's light network: in our own kernels or ONNX Runtime, or on a device in TensorRT."""

import os
from collections.abc import Callable
from functools import cached_property
from typing import overload

import numpy as np
import onnxruntime

from statecast.arrays import F32
from statecast.device import DeviceArray
from statecast.errors import InputError
from statecast_neural import _marcher
from statecast_neural.inference.light import DeviceLightNetwork
from statecast_neural.look.marcher import CORRECTION_CHANNELS, GUIDE_CHANNELS
from statecast_neural.look.onnx_graph import check_plain, constants_of

_TRIAL_SIZE = (32, 48)
_TOLERANCE = 1e-4


class LightNetwork:
    """It serves every frame size, so a resize rebuilds nothing.

    The graph says what the answer is. The kernels know one architecture and are quicker at it, so
    they take over if they give that answer.
    """

    def __init__(self, graph: bytes) -> None:
        self._graph = graph
        guide = np.random.default_rng(0).random((GUIDE_CHANNELS, *_TRIAL_SIZE), np.float32)
        try:
            check_plain(graph)
            reference = in_onnx_runtime(graph)
            answer = reference(guide)
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise InputError(f"its light network is damaged ({error})") from error
        if answer.shape != (CORRECTION_CHANNELS, *_TRIAL_SIZE):
            raise InputError(f"its light network answers with the wrong shape, {answer.shape}")
        native = _in_kernels(graph)
        self.is_native = bool(native and np.abs(native(guide) - answer).max() < _TOLERANCE)
        self._on_host = native if native and self.is_native else reference

    @overload
    def correct(self, guide: F32) -> F32: ...
    @overload
    def correct(self, guide: DeviceArray) -> DeviceArray: ...
    def correct(self, guide: F32 | DeviceArray) -> F32 | DeviceArray:
        """The correction (CORRECTION_CHANNELS, h, w) for a guide (GUIDE_CHANNELS, h, w)."""
        if isinstance(guide, DeviceArray):
            return self._on_device.correct(guide)
        return self._on_host(np.ascontiguousarray(guide))

    @cached_property
    def _on_device(self) -> DeviceLightNetwork:
        return DeviceLightNetwork(self._graph, self._on_host)


def in_onnx_runtime(graph: bytes) -> Callable[[F32], F32]:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    # The game shares the cores, so threads must neither spin nor outnumber them.
    options.intra_op_num_threads = min(4, os.cpu_count() or 1)
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # Else it guesses, and might read the bytes as another format than the one that was checked.
    options.add_session_config_entry("session.load_model_format", "ONNX")
    options.enable_mem_pattern = False  # It would keep a plan for every size ever seen.
    session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    return lambda guide: np.asarray(session.run(None, {"guide": guide[None]})[0][0])


def _in_kernels(graph: bytes) -> Callable[[F32], F32] | None:
    if _marcher.instruction_set() == "portable":  # With four lanes, ONNX Runtime is quicker.
        return None
    try:
        return _marcher.Light(constants_of(graph)).correct
    except ValueError:  # It has other layers.
        return None
