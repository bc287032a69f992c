"""Arrays as FFV1 video in Matroska, which gives back every bit.

A 32-bit number is held as one BGRA pixel, with its lowest byte in B.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
from numpy.typing import DTypeLike, NDArray

from statecast.errors import InputError
from statecast.files import OutputError


@contextmanager
def lossless_video(path: Path, fps: float) -> Iterator[Callable[[NDArray[Any]], None]]:
    """Gives a function that adds a frame: (H, W, 3) or (H, W) of uint8, or (H, W) of 32 bits."""
    rate = Fraction(fps).limit_denominator(1001)

    def write(array: NDArray[Any]) -> None:
        frame = _frame_of(array)
        if not container.streams.video:
            # Every frame is a key frame, so that a reader can start anywhere.
            stream = container.add_stream("ffv1", rate, options={"g": "1", "threads": "1"})
            codec = stream.codec_context
            codec.width, codec.height, codec.thread_count = frame.width, frame.height, 1
            codec.pix_fmt = "bgr0" if array.ndim == 3 else frame.format.name
        container.mux(container.streams.video[0].encode(frame))

    try:
        with av.open(str(path), "w", "matroska", options={"fflags": "+bitexact"}) as container:
            yield write
            for stream in container.streams.video:
                container.mux(stream.encode(None))
    except av.FFmpegError as error:
        raise OutputError(path, error.strerror or str(error)) from error


def read_lossless(path: Path, dtype: DTypeLike) -> Iterator[NDArray[Any]]:
    """(H, W) frames. `read_video` reads colour."""
    kind = np.dtype(dtype).newbyteorder("<")
    try:
        with av.open(str(path.absolute())) as container:
            for frame in container.decode(video=0):
                if frame.format.name != ("gray" if kind.itemsize == 1 else "bgra"):
                    raise InputError(f"{path} has been encoded again, as {frame.format.name}")
                pixels = frame.to_ndarray()
                yield np.ascontiguousarray(pixels).view(kind).reshape(frame.height, frame.width)
    except av.FFmpegError as error:
        raise InputError(f"cannot read the video {path}: {error.strerror}") from None


def _frame_of(array: NDArray[Any]) -> av.VideoFrame:
    array = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
    if array.itemsize == 4:
        return av.VideoFrame.from_ndarray(array[..., None].view(np.uint8), format="bgra")
    return av.VideoFrame.from_ndarray(array, format="rgb24" if array.ndim == 3 else "gray")
