"""Light that depends on where a thing is, such as a cave's gloom or a reflection probe's sheen."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from statecast import Boxes
from statecast.arrays import F32, F64, Bools

# A vertex adds to what the shader's network gives: a gain on the ambient light (3) and a sheen (3),
# and to what it reads: the material's features (2).
GAIN, SHEEN, FEATURES = slice(0, 3), slice(3, 6), slice(6, 8)
CHANNELS = 8

_SAME_PLACE = 0.01  # Metres


@dataclass(frozen=True, eq=False)
class Landmarks:
    """Parts that stand still, by which a level is told from another in the same coordinates."""

    kinds: tuple[str, ...]
    centres: F32  # (L, 3)

    @np.errstate(over="ignore")  # What overflows is far from a landmark, or is compared in full.
    def found_in(self, boxes: Boxes) -> Bools:
        index = {name: place for place, name in enumerate(boxes.kind_names)}
        wanted = np.array([index.get(kind, -1) for kind in self.kinds], np.int64)
        # Few parts share a landmark's X, so only those are compared in full.
        across = np.rint(boxes.world_from_box[:, 0, 3] / (2 * _SAME_PLACE))
        rows = np.flatnonzero(self._near[np.searchsorted(self._near[:-1], across)] == across)
        close = np.abs(boxes.world_from_box[rows, :, 3, None] - self.centres.T) < _SAME_PLACE
        same = close.all(axis=1) & (boxes.kind_index[rows, None] == wanted)
        return np.asarray(same.any(axis=0))

    @cached_property
    def _near(self) -> F64:
        """In order, the rounded Xs of what may stand at a landmark. The last matches nothing."""
        near = np.rint(self.centres[:, :1] / (2 * _SAME_PLACE)) + np.array([-1, 0, 1])
        return np.append(np.unique(near), np.nan)

    def stand_in(self, boxes: Boxes) -> bool:
        return bool(2 * self.found_in(boxes).sum() > len(self.kinds))


@dataclass(frozen=True, eq=False)
class Places:
    """A coarse grid along the world's axes. It is zero on its border, and so beyond it."""

    origin: tuple[float, float, float]  # Of the first vertex.
    step: float  # Metres
    values: F32  # (X, Y, Z, CHANNELS)
    landmarks: Landmarks
