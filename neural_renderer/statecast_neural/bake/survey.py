"""The engine as a teacher: where to put its camera so that a look can learn the whole game.

Between pictures the game is played at random, so that things move, turn and appear.
"""

import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType

import numpy as np
from numpy.typing import NDArray

from statecast import Camera
from statecast.arrays import F32, F64, I64
from statecast.errors import InputError, StatecastError
from statecast.godot.capture import CaptureSession
from statecast.render.contract import Picture, Shot
from statecast.scene.camera import look_at
from statecast_neural import pixels
from statecast_neural.bake.autoplay import random_inputs
from statecast_neural.bake.clock import Stage
from statecast_neural.bake.resolution import typical_pixel
from statecast_neural.bake.sightings import solid_rows
from statecast_neural.bake.viewpoints import standing_by
from statecast_neural.look.model import Field
from statecast_neural.words import label_of, listed

_log = logging.getLogger("statecast.bake")

_SHAPE_VIEWS = (8, 32)  # The fewest and the most for one kind.
_SHAPE_SHARE = 0.4  # Of the survey's time, at most.
_SEARCH_SHARE = 0.3  # After this much of it with nothing new to look at, it stops.
_SKY_VIEWS = 10
_OVERVIEWS = 6
_CROWD = 40
_PORTRAIT_SIDE = 256
_WAIT_TICKS = 600  # For a game to get past its splash screen.


def first_picture(game: CaptureSession) -> Picture:
    """It compiles the game's shaders, which takes as long as it takes."""
    for _ in range(_WAIT_TICKS // 30):
        if len(game.step(30).scene.boxes):
            return game.capture()
    raise StatecastError(
        "the game shows no meshes in its first ten seconds. If it opens on a menu, start from a "
        "level with `--scene res://level.tscn`"
    )


def survey(
    game: CaptureSession,
    first: Picture,
    stage: Stage,
    include: Sequence[str] = (),
    known: Mapping[str, Field] = MappingProxyType({}),
) -> None:
    """Takes pictures for as long as `stage` lasts. The session records them.

    `include` names scenes that the game spawns only later. `known` kinds are passed over.
    """
    surveyor = _Surveyor(game, stage, typical_pixel([first]), known)
    surveyor.note_player_view(first)
    shot = game.include(include) if include else first.shot
    try:
        for ticks, actions in random_inputs(game.actions, seed=0):
            surveyor.visit(shot)
            if stage.over() or (not surveyor.taken and stage.elapsed() > _SEARCH_SHARE):
                break
            shot = game.step(ticks, actions)
    except StatecastError as error:
        if not surveyor.attention or isinstance(error, InputError):
            raise
        _log.warning("the survey ends early, with %d pictures: %s", surveyor.taken, error)
    if missed := {label for kind, label in surveyor.met.items() if kind not in surveyor.shaped}:
        _log.warning("the survey had no time to go round %s: raise --minutes", listed(missed))


@dataclass
class _Surveyor:
    game: CaptureSession
    stage: Stage
    pixel: float  # Metres a pixel, as the player sees things.
    known: Mapping[str, Field]
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))
    met: dict[str, str] = field(default_factory=dict)  # Each wanted kind's label.
    shaped: set[str] = field(default_factory=set)
    attention: dict[str, float] = field(default_factory=dict)  # How often each kind was aimed at.
    moved: set[str] = field(default_factory=set)
    poses: dict[int, bytes] = field(default_factory=dict)
    player_views: list[tuple[Camera, float]] = field(default_factory=list)  # And what it faced.
    taken: int = 0

    def note_player_view(self, picture: Picture) -> None:
        assert picture.depth is not None
        height, width = picture.depth.shape
        middle = picture.depth[height // 4 : height * 3 // 4, width // 4 : width * 3 // 4]
        if np.isfinite(middle).any():
            distance = float(np.median(middle[np.isfinite(middle)]))
            self.player_views.append((picture.shot.camera, distance))
        elif not self.player_views:
            self.player_views.append((picture.shot.camera, 10.0))

    def visit(self, shot: Shot) -> None:
        """One round of pictures while the game stands still."""
        boxes = shot.scene.boxes
        wanted = np.array([self._is_wanted(shot, name) for name in boxes.kind_names], bool)
        rows = np.flatnonzero(solid_rows(boxes.world_from_box) & wanted[boxes.kind_index])
        if not len(rows):
            return
        kinds = np.array(boxes.kind_names)[boxes.kind_index[rows]]
        for kind in np.unique(kinds).tolist():
            self.met[kind] = label_of(shot.scene, kind)
        self._note_motion(shot, rows)
        for picture in self._pictures(shot, rows, kinds):
            self.taken += 1
            self.stage.note = f"{self.taken} pictures, {len(self.shaped)} kinds"
            if self.stage.over() and picture.isolated and self.attention:
                break

    def _is_wanted(self, shot: Shot, kind: str) -> bool:
        if kind in shot.scene.skins and shot.scene.piece(kind) is None:
            return False
        return kind not in self.known or self.known[kind].is_outdated(shot.scene.kinds.get(kind))

    def _pictures(self, shot: Shot, rows: I64, kinds: NDArray[np.str_]) -> Iterator[Picture]:
        if self.taken == 0 and not self.known:
            yield from self._sky(shot)
        yield from self._new_shapes(shot, rows, kinds)
        yield from self._new_proxies(shot, rows, kinds)
        own = self.game.capture(view=int(self.rng.integers(len(self.game.shots()))))
        self.note_player_view(own)
        yield own
        yield self._nearby(shot, self._subject(rows, kinds))
        for _ in range(2):
            yield self._portrait(shot, self._subject(rows, kinds))

    def _note_motion(self, shot: Shot, rows: I64) -> None:
        boxes, before = shot.scene.boxes, self.poses
        parts = _handles(shot, rows)
        self.poses = {
            p: boxes.world_from_box[r].tobytes() for p, r in zip(parts, rows, strict=True)
        }
        for part, row in zip(parts, rows, strict=True):
            if before.get(part, self.poses[part]) != self.poses[part]:
                self.moved.add(boxes.kind_names[boxes.kind_index[row]])

    def _subject(self, rows: I64, kinds: NDArray[np.str_]) -> int:
        """A part of the kind that has had the least attention. What moves gets more."""
        names = self.rng.permutation(np.unique(kinds)).tolist()
        kind = min(names, key=lambda name: self.attention.get(name, 0.0))
        self.attention[kind] = self.attention.get(kind, 0.0) + (0.7 if kind in self.moved else 1.0)
        return int(self.rng.choice(rows[kinds == kind]))

    def _sky(self, shot: Shot) -> Iterator[Picture]:
        eye = shot.camera.world_from_camera[:3, 3]
        for direction in _directions(_SKY_VIEWS):
            pose = look_at(eye, eye + direction)
            camera = Camera.perspective(
                width=400, height=400, fov_y_degrees=100, world_from_camera=pose
            )
            yield self.game.capture(camera, depth=False, only=[])

    def _new_shapes(self, shot: Shot, rows: I64, kinds: NDArray[np.str_]) -> Iterator[Picture]:
        boxes = shot.scene.boxes
        radii = np.linalg.norm(boxes.world_from_box[rows, :, :3], axis=(1, 2))
        self.shaped.update(set(kinds.tolist()) & set(shot.scene.skins))
        new = sorted(set(kinds.tolist()) - self.shaped - set(shot.scene.proxies))
        until = self.stage.now() + _SHAPE_SHARE * (self.stage.end - self.stage.now())
        for index, kind in enumerate(new):
            if kind in self.shaped or self.stage.over():
                continue
            row = rows[kinds == kind][radii[kinds == kind].argmax()]
            group = np.array([row])
            if boxes.bones[row]:  # A skinned mesh is shown whole, so its bones share pictures.
                group = rows[(boxes.ids[rows] == boxes.ids[row]) & (boxes.bones[rows] > 0)]
            self.shaped.update(boxes.kind_names[k] for k in boxes.kind_index[group])
            ends = self.stage.now() + (until - self.stage.now()) / (len(new) - index) * len(group)
            yield from self._shape(shot, group, ends)

    def _shape(self, shot: Shot, group: I64, ends: float) -> Iterator[Picture]:
        """Depth alone, from all sides, at about two pixels a voxel."""
        centre, radius = _bounds(shot.scene.boxes.world_from_box[group])
        side = int(np.clip(round(3.5 * radius / self.pixel / 128) * 128, 256, 512))
        for count, direction in enumerate(_directions(_SHAPE_VIEWS[1])):
            if count >= _SHAPE_VIEWS[0] and self.stage.now() > ends:
                return
            camera = _facing(centre, radius, direction, side)
            yield self.game.capture(camera, color=False, only=_handles(shot, group), solid=True)

    def _new_proxies(self, shot: Shot, rows: I64, kinds: NDArray[np.str_]) -> Iterator[Picture]:
        """Each from all sides, so that what no nearer view reaches still has its own colour."""
        for kind in sorted(set(kinds.tolist()) & set(shot.scene.proxies) - self.shaped):
            if self.stage.over():
                return
            self.shaped.add(kind)
            if any(shot.scene.proxies[kind].periods):
                continue  # Any near view shows a whole period.
            group = rows[kinds == kind][:1]
            centre, radius = _bounds(shot.scene.boxes.world_from_box[group])
            for direction in _directions(_OVERVIEWS):
                camera = _facing(centre, radius, direction, _PORTRAIT_SIDE)
                yield self.game.capture(camera, only=_handles(shot, group))

    def _nearby(self, shot: Shot, row: int) -> Picture:
        """The scene as the player would see it, standing by this part and facing any way."""
        camera, distance = self.player_views[self.rng.integers(len(self.player_views))]
        return self.game.capture(standing_by(shot.scene, row, camera, distance, self.rng))

    def _portrait(self, shot: Shot, row: int) -> Picture:
        """An entity alone and turned anyhow, which tells its own colour from the light on it."""
        boxes = shot.scene.boxes
        own_centre, own_radius = _bounds(boxes.world_from_box[[row]])
        is_proxy = boxes.kind_names[boxes.kind_index[row]] in shot.scene.proxies
        if is_proxy and own_radius > self.pixel * _PORTRAIT_SIDE:
            return self._nearby(shot, row)
        group = np.flatnonzero((boxes.ids == boxes.ids[row]) & solid_rows(boxes.world_from_box))
        centre, radius = _bounds(boxes.world_from_box[group])
        if len(group) > _CROWD and not boxes.bones[row]:  # The cells of a grid are one entity.
            group, centre, radius = np.array([row]), own_centre, own_radius
        elif radius > 6 * own_radius:
            centre, radius = own_centre, 3 * own_radius
        turn = _rotation(self.rng, tilt=self.rng.choice((0.1, 0.6, math.pi)))
        staged = np.column_stack([turn, centre - turn @ centre])
        direction = self.rng.normal(size=3) + np.array([0, 0.5, 0])
        # From as far as the player stands, through a longer lens: games fade and shade by distance.
        distance = max(3 * radius, self.player_views[self.rng.integers(len(self.player_views))][1])
        half_height = np.clip(radius, 0.2 * self.pixel * _PORTRAIT_SIDE, None)
        eye = centre + direction / np.linalg.norm(direction) * distance
        camera = Camera.perspective(
            width=_PORTRAIT_SIDE,
            height=_PORTRAIT_SIDE,
            fov_y_degrees=2 * math.degrees(math.atan(half_height / distance)),
            world_from_camera=look_at(eye, centre),
            far=max(100.0, 4 * distance),
        )
        return self.game.capture(camera, only=_handles(shot, group), staged_from_world=staged)


def _handles(shot: Shot, rows: I64) -> list[int]:
    assert shot.scene.parts is not None
    return [int(part) for part in shot.scene.parts[rows]]


def _bounds(world_from_box: F32) -> tuple[F64, float]:
    """The centre and radius of a ball round some boxes."""
    signs = pixels.BOX_CORNERS.T.astype(np.float64)
    corners = np.hstack(list(world_from_box[:, :, :3] @ signs + world_from_box[:, :, 3:])).T
    centre = (corners.min(axis=0) + corners.max(axis=0)) / 2
    return centre, float(np.linalg.norm(corners - centre, axis=1).max())


def _facing(centre: F64, radius: float, direction: F64, side: int) -> Camera:
    """An orthographic view that just holds a ball."""
    return Camera.orthographic(
        width=side,
        height=side,
        size_y=2.08 * radius,
        world_from_camera=look_at(centre + 1.5 * radius * direction, centre),
        near=0.25 * radius,
        far=3 * radius,
    )


def _directions(count: int) -> F64:
    """Directions spread over the sphere, in an order in which any first few are spread too."""
    index = np.arange(count)
    y, turn = 1 - (2 * index + 1) / count, index * math.pi * (3 - math.sqrt(5))
    points = np.stack([np.sqrt(1 - y**2) * np.cos(turn), y, np.sqrt(1 - y**2) * np.sin(turn)], 1)
    order = [0]
    while len(order) < count:
        order.append(int((points @ points[order].T).max(axis=1).argmin()))
    return np.asarray(points[order])


def _rotation(rng: np.random.Generator, tilt: float) -> F64:
    """Any turn about Y, then a lean of up to `tilt` radians in any direction."""

    def about(axis: int, angle: float) -> F64:
        cos, sin = math.cos(angle), math.sin(angle)
        matrix = np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]])
        return np.roll(matrix, axis, axis=(0, 1))

    first, second = rng.uniform(0, 2 * math.pi, 2)
    return about(1, first) @ about(0, rng.uniform(0, tilt)) @ about(1, second)
