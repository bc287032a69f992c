"""What a recording's channels are called and what they hold. See docs/recordings.md."""

import numpy as np

from statecast import limits
from statecast.errors import InputError

VERSION = 1
VERSION_KEY = "statecast.format"  # In each channel's metadata, which MCAP tools carry along.

UPDATES = "/updates"
CAPTURED = "/captured"
PIXELS = "/captured/pixels"  # One message for each part that followed the last `Captured`.

MAGIC = b"\x89MCAP0\r\n"
CHUNK_BYTES = 2**20  # A chunk ends with the first entry that takes it past this.
LARGEST_RECORD = limits.MESSAGE_BYTES + 2 * CHUNK_BYTES


def pack_pixels(pixels: bytes, width: int, height: int) -> bytes:
    """Splits pixels into a plane for each of their bytes, and subtracts the row above from each.

    Smooth pictures become mostly zeros, which the chunk's zstd packs several times faster than PNG.
    """
    _check_size(pixels, width, height)
    planes = np.frombuffer(pixels, np.uint8).reshape(height, width, -1).transpose(2, 0, 1).copy()
    planes[:, 1:] = planes[:, 1:] - planes[:, :-1]
    return planes.tobytes()


def unpack_pixels(packed: bytes, width: int, height: int) -> bytes:
    _check_size(packed, width, height)
    planes = np.frombuffer(packed, np.uint8).reshape(-1, height, width).copy()
    for row in range(1, height):  # Whole rows at a time: `cumsum` does not vectorise this way.
        planes[:, row] += planes[:, row - 1]
    return np.stack(list(planes), axis=-1).tobytes()


def _check_size(pixels: bytes, width: int, height: int) -> None:
    if not pixels or len(pixels) not in (3 * width * height, 4 * width * height):
        raise InputError(f"{len(pixels):,} bytes are not a picture of {width}x{height} pixels")
