"""Frames for a slow link: colour as JPEG, and depth as half floats under Zstandard."""

import io

import numpy as np
import zstandard
from PIL import Image

from statecast.arrays import F32, U8
from statecast.errors import InputError
from statecast.wire.codec import Buffer


def pack_color(rgb: U8, quality: int) -> Buffer:
    packed = io.BytesIO()
    # Colour keeps its full resolution, since games have saturated outlines.
    Image.fromarray(rgb).save(packed, "JPEG", quality=min(quality, 100), subsampling=0)
    return packed.getbuffer()


def unpack_color(data: Buffer, width: int, height: int) -> U8:
    try:
        with Image.open(io.BytesIO(data), formats=["JPEG"]) as image:
            if image.size == (width, height):
                return np.array(image if image.mode == "RGB" else image.convert("RGB"))
    except (OSError, Image.DecompressionBombError):
        pass
    raise InputError(f"the colour part is no JPEG of {width}x{height}")


def pack_depth(depth: F32) -> Buffer:
    with np.errstate(over="ignore"):  # Past 65 km it is background.
        return zstandard.compress(np.ascontiguousarray(depth, "<f2").data, 1)


def unpack_depth(data: Buffer, width: int, height: int) -> F32:
    size = 2 * width * height
    try:  # A stream, because the size in a header is not to be trusted.
        halves = zstandard.ZstdDecompressor().stream_reader(bytes(data)).read(size + 1)
    except zstandard.ZstdError:
        halves = b""
    if len(halves) != size:
        raise InputError(f"the depth part does not unpack to {width}x{height}")
    return np.frombuffer(halves, "<f2").astype(np.float32).reshape(height, width)
