"""Changes to a recorded scene: entities that are hidden, or given another category."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from statecast.arrays import U32, Bools
from statecast.scene.boxes import Boxes
from statecast.scene.snapshot import Entity, Snapshot
from statecast.scene.who import whose


@dataclass(frozen=True)
class Edits:
    hidden: tuple[str, ...] = ()  # Each is an id, a name or a category, as recorded.
    categories: tuple[tuple[str, str], ...] = ()  # Who, and what they become.


class Editor:
    """It looks through the entities only when they have changed."""

    def __init__(self, edits: Edits) -> None:
        self._edits = edits
        self._seen: Mapping[int, Entity] | None = None
        self._entities: dict[int, Entity] = {}
        self._hidden: list[int] = []
        self._recast: list[tuple[list[int], str]] = []

    def apply(self, scene: Snapshot) -> Snapshot:
        if self._edits == Edits():
            return scene
        if scene.entities is not self._seen:
            self._look_through(scene.entities)
        assert scene.parts is not None
        shown = ~np.isin(scene.boxes.ids, self._hidden)
        boxes = scene.boxes.take(shown)
        for ids, category in self._recast:
            boxes = _recast(boxes, ids, category, scene)
        return replace(scene, boxes=boxes, parts=scene.parts[shown], entities=self._entities)

    def _look_through(self, entities: Mapping[int, Entity]) -> None:
        self._seen, self._entities = entities, dict(entities)
        self._hidden = [key for who in self._edits.hidden for key in whose(who, entities)]
        self._recast = [(whose(who, entities), new) for who, new in self._edits.categories]
        for ids, category in self._recast:
            self._entities |= {key: replace(entities[key], category=category) for key in ids}
        for key in self._hidden:
            self._entities.pop(key, None)


def _recast(boxes: Boxes, ids: list[int], category: str, scene: Snapshot) -> Boxes:
    """The kind follows the category, so that the appearance does, unless it carries triangles."""
    rows = np.isin(boxes.ids, ids)
    is_plain = [key not in scene.proxies and key not in scene.skins for key in boxes.kind_names]
    plain = rows & np.array(is_plain, np.bool_)[boxes.kind_index]
    categories, category_index = _named(boxes.category_names, boxes.category_index, rows, category)
    kinds, kind_index = _named(boxes.kind_names, boxes.kind_index, plain, category)
    return Boxes.indexed(
        ids=boxes.ids,
        world_from_box=boxes.world_from_box,
        velocities=boxes.velocities,
        bones=boxes.bones,
        colors=boxes.colors,
        category_names=categories,
        category_index=category_index,
        kind_names=kinds,
        kind_index=kind_index,
    )


def _named(
    names: tuple[str, ...], index: U32, rows: Bools, name: str
) -> tuple[tuple[str, ...], U32]:
    names = names if name in names else (*names, name)
    return names, np.where(rows, np.uint32(names.index(name)), index)
