"""The quality `high`: each pixel is the mean of four."""

import numpy as np
from PIL import Image

from statecast import limits
from statecast.arrays import U8
from statecast.scene.camera import Camera


def can_double(camera: Camera) -> bool:
    fits = 2 * max(camera.width, camera.height) <= limits.FRAME_SIDE
    return fits and 4 * camera.width * camera.height <= limits.FRAME_PIXELS


def supersampled(doubled: U8, lit: U8, unlit: U8) -> U8:
    """A light network knows one size, so its change to a frame of that size is carried over."""
    mean = np.array(Image.fromarray(doubled).reduce(2))
    if lit is unlit:
        return mean
    return np.asarray((mean.astype(np.int16) + lit - unlit).clip(0, 255), np.uint8)
