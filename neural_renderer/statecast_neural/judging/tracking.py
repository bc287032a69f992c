"""Entity IoU: whether each character is drawn where its boxes are, also when it comes back."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np
from scipy.optimize import linear_sum_assignment

from statecast.media.pictures import overlap
from statecast_neural.judging.presence import Presence
from statecast_neural.judging.spotter import Spot

_AWAY, _BACK = 1.0, 1.0  # Seconds of absence that make a re-entry, and for which it lasts.


class Tracking:
    """Each spot counts for one character at most, and a character with none scores 0."""

    def __init__(self) -> None:
        self._all: list[float] = []
        self._back: list[float] = []
        self.cut()

    def cut(self) -> None:
        self._left: dict[int, float | None] = {}  # When each went out of view; None while in it.
        self._returned: dict[int, float] = {}

    def add(self, time: float, characters: Sequence[Presence], spots: Sequence[Spot]) -> None:
        seen = [each for each in characters if each.visible]
        for entity in self._left.keys() - {each.entity for each in seen}:
            if self._left[entity] is None:
                self._left[entity] = time
        table = np.zeros((len(seen), len(spots) + len(seen)))
        for row, each in enumerate(seen):
            table[row, : len(spots)] = [overlap(each.bounds, spot.bounds) for spot in spots]
        scores = table[linear_sum_assignment(table, maximize=True)].tolist()
        for each, score in zip(seen, scores, strict=True):
            if (left := self._left.get(each.entity)) is not None and time - left >= _AWAY:
                self._returned[each.entity] = time
            self._left[each.entity] = None
            self._all.append(score)
            if time - self._returned.get(each.entity, -np.inf) < _BACK:
                self._back.append(score)

    def figures(self) -> dict[str, float | None]:
        return {
            "entity_iou": fmean(self._all) if self._all else None,
            "sightings": len(self._all),
            "reentry_iou": fmean(self._back) if self._back else None,
            "reentry_sightings": len(self._back),
        }
