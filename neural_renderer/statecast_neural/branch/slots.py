"""Gives each entity one of a branch's identity slots, for good."""

from collections import OrderedDict

import numpy as np

from statecast.render.contract import Shot
from statecast_neural.branch.cells import Cells, Guide, cells_of_shot

REMEMBERED = 65_536  # Entities. Past that, the one longest out of view is forgotten.


class Slots:
    """A slot is never taken from its entity. When there are too few, they are shared.

    A newcomer joins the slot with the fewest entities in view, and of those the longest unseen.
    """

    def __init__(self, count: int, seed: int) -> None:
        self._order = np.random.default_rng(seed % 2**64).permutation(count) + 1
        self._places: OrderedDict[int, int] = OrderedDict()  # In `_order`, by entity.
        self._last_seen = np.zeros(count, np.int64)
        self._frame = 0

    def guide(self, cells: Cells) -> Guide:
        """Takes the frames of one clip or view, in order."""
        self._frame += 1
        ids, which = np.unique(cells.entities, return_inverse=True)
        seen, places = ids[ids > 0].tolist(), self._places
        held = np.array([places[key] for key in seen if key in places], np.int64)
        crowd = np.bincount(held, minlength=len(self._order))
        for key in seen:
            if key not in places:
                places[key] = int((crowd * self._frame + self._last_seen).argmin())
                crowd[places[key]] += 1
            places.move_to_end(key)
        self._last_seen[crowd > 0] = self._frame
        slots = np.zeros(len(ids), np.int64)
        slots[ids > 0] = self._order[[places[key] for key in seen]]
        while len(places) > max(REMEMBERED, len(seen)):
            places.popitem(last=False)
        return Guide(cells, slots[which])

    def guide_for(self, shot: Shot, size: tuple[int, int], span: int) -> Guide:
        return self.guide(cells_of_shot(shot, size, span))
