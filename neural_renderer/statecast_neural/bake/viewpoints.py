"""Cameras that a player might have: as far off and as steep as theirs, and not inside a wall."""

import math

import numpy as np

from statecast import Camera, Projector
from statecast.arrays import F64
from statecast.scene.camera import look_at
from statecast.scene.snapshot import Snapshot
from statecast_neural import pixels

_TRIES = 16
_LIFT = 0.02  # Of the camera's distance: how far a target stands off its own surface.


def standing_by(
    scene: Snapshot, row: int, player: Camera, distance: float, rng: np.random.Generator
) -> Camera:
    """A camera like `player`'s that faces a part from any side. In a tight spot it comes closer."""
    proxied = np.array([kind in scene.proxies for kind in scene.boxes.kind_names])
    walls = Snapshot(scene.boxes.take(proxied[scene.boxes.kind_index]), proxies=scene.proxies)
    usual_rise = math.asin(np.clip(player.world_from_camera[1, 2], -1, 1))
    for attempt in range(_TRIES):
        rise = float(np.clip(usual_rise + rng.uniform(-0.25, 0.4), -0.2, 1.5))
        turn = rng.uniform(0, 2 * math.pi)
        back = np.array([math.sin(turn), math.tan(rise), math.cos(turn)]) * math.cos(rise)
        target = _point_on(scene, row, back, rng) + _LIFT * distance * back
        eye = target + back * distance * rng.uniform(0.55, 1.2) * 0.8 ** max(attempt - 8, 0)
        # Both ways, since a one-sided wall stops only one of them.
        if _is_clear(walls, eye, target) and _is_clear(walls, target, eye):
            break
    return Camera(player.width, player.height, look_at(eye, target), player.clip_from_camera)


def _point_on(scene: Snapshot, row: int, back: F64, rng: np.random.Generator) -> F64:
    """Anywhere in a box, or on a proxy by how large each triangle looks from the way `back`."""
    pose = scene.boxes.world_from_box[row].astype(np.float64)
    proxy = scene.proxies.get(scene.boxes.kind_names[scene.boxes.kind_index[row]])
    if proxy is None:
        return np.asarray(pose[:, 3] + pose[:, :3] @ rng.uniform(-0.8, 0.8, 3))
    some = proxy.triangles[rng.integers(len(proxy.triangles), size=4096)]
    a, b, c = corners = pixels.transform(pose, proxy.vertices[some.T])
    seen = np.cross(b - a, c - a) @ back * np.sign(np.linalg.det(pose[:, :3]))
    seen = (seen.clip(0) if proxy.one_sided else np.abs(seen)) + 1e-20
    chosen = rng.choice(len(seen), p=seen / seen.sum())
    return np.asarray(rng.dirichlet(np.ones(3)) @ corners[:, chosen])


def _is_clear(walls: Snapshot, start: F64, end: F64) -> bool:
    length = float(np.linalg.norm(end - start))
    ray = Camera.perspective(
        width=1, height=1, world_from_camera=look_at(start, end), near=1e-3 * length, far=length
    )
    return not Projector().compile(walls.boxes, ray, proxies=walls.proxies).identity.any()
