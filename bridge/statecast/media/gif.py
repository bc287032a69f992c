"""A looping GIF, a frame at a time: Pillow's own writer holds every frame until the end."""

import struct

from PIL import GifImagePlugin, Image

from statecast.arrays import U8

MOST_FPS = 50  # Viewers slow down a frame that lasts under two hundredths of a second.
USUAL_FPS = 25
ENDING = b";"
_LOOP_FOR_EVER = b"!\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00"


def opening(width: int, height: int) -> bytes:
    return b"GIF89a" + struct.pack("<HHBBB", width, height, 0x70, 0, 0) + _LOOP_FOR_EVER


def frame(rgb: U8, number: int, fps: float) -> bytes:
    """It has its own palette. Its length is rounded so that the errors do not add up."""
    hundredths = round(100 * (number + 1) / fps) - round(100 * number / fps)
    picture = Image.fromarray(rgb).quantize(256, Image.Quantize.MEDIANCUT)
    return b"".join(
        GifImagePlugin.getdata(picture, duration=10 * hundredths, include_color_table=True)
    )
