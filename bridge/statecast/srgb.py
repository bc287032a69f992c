"""The sRGB transfer curve, between linear light and levels from 0 to 1."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def to_linear(levels: ArrayLike) -> NDArray[np.floating]:
    levels = np.asarray(levels)
    return np.asarray(np.where(levels > 0.04045, ((levels + 0.055) / 1.055) ** 2.4, levels / 12.92))


def to_levels(light: ArrayLike) -> NDArray[np.floating]:
    light = np.asarray(light)
    return np.asarray(
        np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, 12.92 * light)
    )
