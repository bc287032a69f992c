"""The curve from light to colour that the teacher and the built-in look share."""

import numpy as np

from statecast.arrays import F32, U8
from statecast.srgb import to_levels
from statecast_neural.look.model import TONE_KNOTS, Lighting

_EXPOSURE = 0.72


def film() -> Lighting:
    """Narkowicz's fit to ACES, with its toe lifted so that shade keeps its detail."""
    knots = np.linspace(0, 0.999, TONE_KNOTS) ** 2
    x = _EXPOSURE * knots / (1 - knots)
    shown = np.minimum(x * (2.51 * x + 0.17) / (x * (2.43 * x + 0.8) + 0.2), 1)
    return Lighting(tone=to_levels(shown).astype(np.float32), edge_squarings=np.ones(1, np.float32))


def develop(radiance: F32) -> U8:
    light = radiance.clip(1e-4)
    shown = np.interp(np.sqrt(light / (1 + light)), np.linspace(0, 1, TONE_KNOTS), film().tone)
    return np.asarray(np.rint(255 * shown), np.uint8)
