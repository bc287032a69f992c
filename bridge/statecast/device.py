"""Devices that kernels run on, and arrays that stay there.

"cuda" is the first GPU that the process can see. "emulated" runs the GPU's kernels on the CPU,
slowly, to test them. "cpu" is no device: its results are NumPy arrays.
"""

import math
from dataclasses import dataclass
from typing import Any, Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from statecast import _projector
from statecast.errors import DeviceError, InputError

DeviceName = Literal["cuda", "emulated"]
_DLPACK_DEVICES = {"emulated": (1, 0), "cuda": (2, 0)}
_DLPACK_TYPE_CODES = {"i": 0, "u": 1, "f": 2}
# What DLPack calls "do not synchronize", and the legacy default stream, which is our own queue.
_STREAMS_THAT_NEED_NO_WAIT = (-1, None, 1)


@dataclass(frozen=True)
class Backend:
    name: str  # "cpu", "cuda" or "emulated".
    available: bool
    detail: str  # What it is, or why it cannot be used.


def backends() -> list[Backend]:
    """Each place that kernels can run. Where there is a GPU, this starts CUDA."""
    found = [Backend("cpu", True, _projector.instruction_set())]
    for name in get_args(DeviceName):
        try:
            found.append(Backend(name, True, describe(name)))
        except DeviceError as error:
            found.append(Backend(name, False, str(error)))
    return found


def built_with_cuda() -> bool:
    return _projector.has_cuda


def describe(device: DeviceName) -> str:
    """What the device is. Raises `DeviceError`, with the reason, if it cannot be used."""
    return _projector.describe_device(_checked(device))


def synchronize(device: DeviceName) -> None:
    """Waits for the work that has been queued. Only a timing needs this."""
    _projector.synchronize(_checked(device))


class DeviceArray:
    """A contiguous array on a device. `torch.from_dlpack(array)` shares it, with no copy."""

    __slots__ = ("_memory", "device", "dtype", "shape")

    def __init__(self, shape: tuple[int, ...], dtype: DTypeLike, device: DeviceName) -> None:
        """Its contents are arbitrary."""
        self.shape, self.dtype, self.device = tuple(shape), np.dtype(dtype), _checked(device)
        if self.dtype.kind not in _DLPACK_TYPE_CODES or not self.dtype.isnative:
            raise InputError(f"a device holds native integers and floats, not {self.dtype}")
        if min(self.shape, default=0) < 0 or self.nbytes >= 2**48:
            raise InputError(f"an array cannot have the shape {self.shape}")
        self._memory = _projector.DeviceMemory(device, self.nbytes)

    @classmethod
    def from_numpy(cls, values: ArrayLike, device: DeviceName) -> Self:
        source = np.asarray(values, order="C")
        array = cls(source.shape, source.dtype, device)
        array._memory.upload(source)
        return array

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    @property
    def address(self) -> int:
        """Of the first element, on the device."""
        return self._memory.address

    def numpy(self) -> NDArray[Any]:
        """A copy on the host. It waits for the kernels that write the array."""
        copy = _projector.recycled_array(self.dtype, self.shape)
        self._memory.download(copy)
        return copy

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        raise TypeError(f"this array is on the {self.device} device: .numpy() copies it back")

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_DEVICES[self.device]

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("a DeviceArray is only shared in place: .numpy() copies it")
        if stream not in _STREAMS_THAT_NEED_NO_WAIT:
            self._memory.hand_over(stream or 0)
        versioned = max_version is not None and max_version[0] >= 1
        code, bits = _DLPACK_TYPE_CODES[self.dtype.kind], 8 * self.dtype.itemsize
        return self._memory.lend(self.shape, code, bits, versioned)

    def __repr__(self) -> str:
        return f"<DeviceArray: {self.shape} {self.dtype} on {self.device}>"


def _checked(device: DeviceName) -> DeviceName:
    if device not in get_args(DeviceName):
        raise InputError(
            f"a device is one of {get_args(DeviceName)}, not {device!r}; `compile` uses the CPU"
        )
    return device
