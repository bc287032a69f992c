"""Reads what the state says of each part: its model, its state and its colour."""

import colorsys
import logging
import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress

import numpy as np

from statecast.arrays import F64, I64, Bools
from statecast.scene.boxes import DEFAULT_COLOR
from statecast.scene.environment import Vector
from statecast.scene.snapshot import Entity, Snapshot, Value
from statecast_neural.kit.anatomy import Rigs
from statecast_neural.kit.chance import in_turn
from statecast_neural.kit.model import USES
from statecast_neural.kit.names import CLAY, Matcher
from statecast_neural.kit.wardrobe import Wardrobe
from statecast_neural.words import label_of

_log = logging.getLogger("statecast.look")
_HASH = re.compile(r"[0-9a-f]{16}")
_MOST_TOLD, _MOST_REMEMBERED = 200, 20_000
_UNSAID = -2
_TEAMS = {
    "red": (0.62, 0.04, 0.03),
    "blue": (0.03, 0.16, 0.66),
    "green": (0.05, 0.4, 0.07),
    "yellow": (0.85, 0.6, 0.03),
    "orange": (0.85, 0.24, 0.02),
    "purple": (0.28, 0.06, 0.5),
    "pink": (0.85, 0.25, 0.45),
    "cyan": (0.04, 0.55, 0.62),
    "white": (0.9, 0.9, 0.88),
    "black": (0.03, 0.03, 0.035),
}


@dataclass(frozen=True, eq=False)
class Cast:
    """A row for each of the scene's boxes."""

    model: I64  # -1 is none.
    use: I64  # Into USES.
    paint: F64  # (N, 3)
    strafes: Bools


class Caster:
    """Remembers what it has read, and what it has reported."""

    def __init__(self, wardrobe: Wardrobe, matcher: Matcher, overrides: str = "") -> None:
        self._wardrobe, self._matcher = wardrobe, matcher
        self._overrides = matcher.read_overrides(overrides)
        self._models: dict[str, int] = {}
        self._told: set[str] = set()
        self._entities: Mapping[int, Entity] | None = None
        self._said = np.zeros((0, 7))

    def cast(self, scene: Snapshot, free: Bools, shaped: Bools, rigs: Rigs | None) -> Cast:
        """Parts that are not `free` get no model, and `shaped` ones none that has forms."""
        boxes, wardrobe = scene.boxes, self._wardrobe
        said = self._read_entities(scene.entities)
        places = np.searchsorted(said[:, 0], boxes.ids)
        said = said[np.where(said[places, 0] == boxes.ids, places, -1)]
        model = said[:, 1].astype(int)

        asked = free & (model == _UNSAID)
        if rigs:
            self._cast_by_bones(scene, rigs, model)
            asked &= model == _UNSAID
        which, rows = np.unique(boxes.category_index[asked], return_inverse=True)
        model[asked] = self._cast_by_name(
            [boxes.category_names[k] for k in which], rows, shaped[asked]
        )
        # The parts of a level may have names of their own.
        asked &= model < 0
        if rigs:
            asked[rigs.rows] = False  # The bone "chest" holds no treasure.
        which, rows = np.unique(boxes.kind_index[asked], return_inverse=True)
        labels = (label_of(scene, boxes.kind_names[k]) for k in which)
        names = [None if _HASH.fullmatch(label) else label for label in labels]
        model[asked] = self._cast_by_name(names, rows, shaped[asked])
        model[~free] = -1
        model[shaped & wardrobe.has_forms[model]] = -1

        pick = (in_turn(boxes.ids, (5**0.5 - 1) / 2) * wardrobe.palette_size[model]).astype(int)
        own, colors, team = wardrobe.palette[model, pick], boxes.colors.clip(0, 1), said[:, 4:]
        given = (boxes.colors != np.array(DEFAULT_COLOR, np.float32)).any(axis=1)
        given &= np.isfinite(colors).all(axis=1)
        # A blockout's white or grey yields to a team.
        has_team = ~np.isnan(team[:, 0]) & (~given | (np.ptp(colors, axis=1) < 0.02))
        paint = np.where(has_team[:, None], team, np.where(given[:, None], colors, own))
        paint = np.where(wardrobe.takes_paint[model, None], paint, own)
        return Cast(model, said[:, 2].astype(int), paint, said[:, 3] > 0)

    def _cast_by_bones(self, scene: Snapshot, rigs: Rigs, model: I64) -> None:
        """A character whose words name no model is a person or a wolf, by its bones."""
        which, rows = np.unique(scene.boxes.category_index[rigs.rows], return_inverse=True)
        matches = (
            self._matcher.match(scene.boxes.category_names[k], self._overrides) for k in which
        )
        unknown = np.array([match.how in ("nothing", "meaning") for match in matches])[rows]
        unknown &= model[rigs.rows] == _UNSAID
        person, wolf = (self._wardrobe.index.get(name, -1) for name in ("person", "wolf"))
        model[rigs.rows[unknown]] = np.where(rigs.on_all_fours[unknown], wolf, person)

    def _cast_by_name(self, names: Sequence[str | None], rows: I64, shaped: Bools) -> I64:
        """The model of `names[row]` for each row. Only a choice that will show is reported."""
        models = np.array([-1 if name is None else self._model(name) for name in names], int)
        shows = ~self._wardrobe.has_forms[models]
        shows[rows[~shaped]] = True
        for name in filter(None, compress(names, shows)):
            self._report(name)
        return models[rows]

    def _model(self, name: str) -> int:
        if (model := self._models.get(name)) is None:
            model = self._wardrobe.index.get(self._matcher.match(name, self._overrides).model, -1)
            if len(self._models) < _MOST_REMEMBERED:
                self._models[name] = model
        return model

    def _report(self, name: str) -> None:
        if name not in self._told and len(self._told) < _MOST_TOLD:
            self._told.add(name)
            if (match := self._matcher.match(name, self._overrides)).model not in (name, CLAY):
                _log.info("%r is drawn as %s", name, match)

    def _read_entities(self, entities: Mapping[int, Entity]) -> F64:
        """Rows by id: the id, model, use, strafing and team colour. The last says nothing."""
        if entities is not self._entities:  # Snapshots share it until an entity changes.
            rows = [(key, *self._read(e.attributes)) for key, e in entities.items() if e.attributes]
            self._said = np.array([*sorted(rows), (np.inf, *self._read({}))], float)
            self._entities = entities
        return self._said

    def _read(self, attributes: Mapping[str, Value]) -> tuple[float, ...]:
        def holds(name: str) -> bool | None:
            value = attributes.get(name)
            if isinstance(value, str):
                return {"true": True, "false": False}.get(value.strip().lower())
            return None if value is None else value > 0

        use = ""
        if holds("dead") or holds("alive") is False:
            use = "dead"
        elif holds("destroyed"):
            use = "destroyed"
        elif holds("open"):
            use = "open"
        look, team = attributes.get("look"), attributes.get("team", "")
        model = _UNSAID
        if isinstance(look, str) and look:
            is_new = look not in self._models and len(self._models) < _MOST_TOLD
            model = self._model(look)
            self._report(look)
            if is_new and model == -1 and look != CLAY:
                _log.warning("the attribute look=%.80r names no model; see `statecast names`", look)
        color = (np.nan,) * 3 if team == "" else _team_color(str(team).strip().lower())
        return model, USES.index(use), bool(holds("strafing")), *color


@lru_cache(1024)
def _team_color(team: str) -> Vector:
    for word in re.findall("[a-z]+", team):
        if word in _TEAMS:
            return _TEAMS[word]
    if team.isascii() and team.isdigit() and len(team) < 12:
        return list(_TEAMS.values())[int(team) % len(_TEAMS)]
    return colorsys.hsv_to_rgb(zlib.crc32(team.encode()) / 2**32, 0.93, 0.6)
