"""A light network for guides that are on a device, where its answers stay."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import numpy as np

from statecast.arrays import F32
from statecast.device import DeviceArray, describe
from statecast_neural.inference.engines import Engine, Recipe, Shape, Sizes
from statecast_neural.inference.trial import Trial

_TOLERANCE = 2 / 255  # At any pixel.
_LEAST_SIDE, _USUAL_MOST_SIDE = 16, 1024  # Of a guide. One engine serves frames up to 2,048 wide.
_KERNELS_STREAM = 0  # The marcher's queue is CUDA's default stream.


class DeviceLightNetwork:
    """Without TensorRT, or if that fails, each guide visits the host for `reference`."""

    def __init__(self, graph: bytes, reference: Callable[[F32], F32]) -> None:
        self._graph, self._reference = graph, reference
        self._engines: dict[int, Engine] = {}  # By the longest side that each takes.
        self.trial = Trial("the light network", _difference, _TOLERANCE)

    def correct(self, guide: DeviceArray) -> DeviceArray:
        return self.trial.answer(
            guide.shape,
            lambda: self._run(guide),
            lambda: DeviceArray.from_numpy(self._reference(guide.numpy()), guide.device),
        )

    def _run(self, guide: DeviceArray) -> DeviceArray:
        shape = (1, *guide.shape)
        most = max(1 << (max(shape[2:]) - 1).bit_length(), _USUAL_MOST_SIDE)
        if most not in self._engines:
            sizes = Sizes((*shape[:2], _LEAST_SIDE, _LEAST_SIDE), shape, (*shape[:2], most, most))
            model, gpu = hashlib.sha256(self._graph).hexdigest(), describe(guide.device)
            recipe = Recipe("the light network", model, gpu, {"guide": sizes}, self._write)
            self._engines[most] = Engine(recipe)
        answers = []

        def allocate(_name: str, size: Shape) -> int:
            answers.append(DeviceArray(size[1:], np.float32, guide.device))
            return answers[-1].address

        self._engines[most].run({"guide": (guide.address, shape)}, allocate, _KERNELS_STREAM)
        return answers[0]

    def _write(self, path: Path) -> None:
        from statecast_neural.inference.halving import halved  # Only the extra brings onnx.

        path.write_bytes(halved(self._graph))


def _difference(answer: DeviceArray, expected: DeviceArray) -> float:
    return float(np.abs(answer.numpy() - expected.numpy()).max())
