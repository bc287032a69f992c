"""Where each view looks from."""

import numpy as np

from statecast.arrays import F64
from statecast.scene.camera import Camera, cubic_through, look_at
from statecast_engine.document import schema
from statecast_engine.language import presentation
from statecast_engine.language.scope import Scope
from statecast_engine.language.terms import Term, present
from statecast_engine.running.failures import Blame
from statecast_engine.running.world import World
from statecast_engine.state import angles
from statecast_engine.state.columns import BOXED, EXISTS, POSITION, SIZE

_DEFAULT = schema.Camera()
_BEHIND = np.array([[0.0, 7, 10], [0, 1, 0]])


def along(path: F64, time: float) -> F64:
    """(2, 3): the eye and its target, on a cubic through rows of time, eye and target."""
    return cubic_through(path[:, 0], path[:, 1:], time).reshape(2, 3)


class Viewpoint:
    """A player's camera, or a named one. It remembers where it was, to lag behind."""

    def __init__(self, player: str | None = None, camera: str | None = None) -> None:
        self.player, self._name = player, camera
        self._sight: F64 | None = None
        self._time = 0.0

    def _rig(self, world: World) -> presentation.Camera | None:
        program = world.program
        player = program.players.get(self.player or "")
        name = self._name or (player.camera if player else None) or self.player
        return program.cameras.get(name or "") or next(iter(program.cameras.values()), None)

    def camera(self, world: World, width: int, height: int) -> Camera:
        rig, blame = self._rig(world), Blame()
        lens, flights = rig.source if rig else _DEFAULT, world.state.flights
        blame.label = f"camera `{rig.name}`" if rig else "the camera"
        with blame.catching(world.program.source, world.tick):
            flight = (flights.get(rig.name) if rig else None) or flights.get("")
            wanted = along(np.array(flight), world.time) if flight else self._wanted(world, rig)
        if wanted is None or not (np.abs(wanted) < 1e9).all() or (wanted[0] == wanted[1]).all():
            wanted = _overview(world) if self._sight is None else self._sight
        passed, self._time = world.time - self._time, world.time
        if self._sight is not None and lens.lag and not flight and 0 <= passed < 1:
            wanted = wanted + (self._sight - wanted) * np.exp(-passed / lens.lag)
        self._sight = eye, target = wanted
        upright = np.abs((target - eye)[[0, 2]]).max() > 1e-6
        pose = look_at(eye, target, (0, 1, 0) if upright else (0, 0, -1))
        if lens.orthographic:
            return Camera.orthographic(
                width=width, height=height, size_y=lens.orthographic, world_from_camera=pose
            )
        return Camera.perspective(
            width=width, height=height, fov_y_degrees=lens.fov, world_from_camera=pose
        )

    def _wanted(self, world: World, rig: presentation.Camera | None) -> F64 | None:
        state, scope = world.state, Scope(world.watch())
        player = world.program.players.get(self.player or "")
        if rig and rig.source.path:
            path = np.array([[each.time, *each.at, *each.look_at] for each in rig.source.path])
            loops = rig.source.loop and path[-1, 0] > 0
            return along(path, world.time % path[-1, 0] if loops else world.time)
        follow: Term | None = rig.follow if rig else player.controls if player else None
        if follow:
            scope.values["self"] = rows = present(scope, follow.evaluate(scope))
            if not rows[0]:
                return None
        elif not rig:
            return None
        sight = _BEHIND
        if rig:
            sight = np.array([[t.evaluate(scope)[0] for t in row] for row in (rig.at, rig.look_at)])
        if not follow:
            return sight
        if rig and rig.source.turn:
            sight = (
                sight
                @ angles.axes(state.columns["heading"][rows], np.zeros(1), np.zeros(1))[..., 0]
            )
        return np.asarray(sight + state.stacked(POSITION, rows).T)


def _overview(world: World) -> F64:
    """Takes in every entity."""
    state = world.state
    rows = np.flatnonzero(state.columns[EXISTS] & state.columns[BOXED])
    if not len(rows):
        return _BEHIND
    foot, size = state.stacked(POSITION, rows), np.abs(state.stacked(SIZE, rows))
    low, high = (
        (foot - size * [[0.5], [0], [0.5]]).min(axis=1),
        (foot + size * [[0.5], [1], [0.5]]).max(axis=1),
    )
    middle, radius = (low + high) / 2, max(float(np.linalg.norm(high - low)) / 2, 3)
    return np.array([middle + radius * np.array([0, 1.1, 1.6]), middle])


def viewpoints(world: World) -> list[Viewpoint]:
    """One for each player, except that players with the same camera share it."""
    views: dict[str, Viewpoint] = {}
    cameras = world.program.cameras
    for name, player in world.program.players.items():
        own = name if name in cameras or not cameras else ""
        views.setdefault(player.camera or own, Viewpoint(name))
    return list(views.values()) or [Viewpoint()]


def pointed_at(world: World, camera: Camera, u: float, v: float) -> tuple[float, float]:
    """x and z of the ground under a point of the picture, where (0, 0) is its top left."""
    world_from_clip = camera.world_from_camera @ np.linalg.inv(camera.clip_from_camera)
    near, far = ((p := world_from_clip @ [2 * u - 1, 1 - 2 * v, z, 1])[:3] / p[3] for z in (-1, 0))
    way, ground = (far - near) / np.linalg.norm(far - near), world.program.ground
    point, height = near, 0.0
    for _ in range(4):
        point = near + way * np.clip((height - near[1]) / min(way[1], -1e-6), 0, 1000)
        height = float(ground.height(point[:1], point[2:])[0]) if ground else 0.0
    return float(point[0]), float(point[2])
