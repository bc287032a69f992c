"""Balls on a floor: a look of it made from geometry, and a teacher that ray-traces it."""

import numpy as np

from statecast import Boxes, Camera, look_at
from statecast.render.contract import Picture, Shot
from statecast.scene.environment import Environment, Sun
from statecast.scene.proxy import Proxy
from statecast.scene.snapshot import Snapshot
from statecast_neural.look import model
from statecast_neural.look.model import Field, Grid, Look

DAY = Environment(sun=Sun(direction=(0.6, 0.8, 0.0), color=(0.7, 0.7, 0.6)))
FLOOR = Proxy([(-1, 0, -1), (1, 0, -1), (1, 0, 1), (-1, 0, 1)], [(0, 1, 2), (0, 2, 3)])
SKY = np.array([90, 150, 220])


def pose(centre, half=1.0, turn=0.0):
    cos, sin = np.cos(turn), np.sin(turn)
    return np.column_stack([np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]]) * half, centre])


def camera(eye=(0, 0, 5), target=(0, 0, 0), width=128, height=96, fov=40):
    return Camera.perspective(
        width=width, height=height, fov_y_degrees=fov, world_from_camera=look_at(eye, target)
    )


def shot(parts, view=None, environment=DAY, categories=None, colors=None, kinds=None):
    """`parts` are pairs of a kind and a pose. The kind "floor" has a proxy."""
    names = [kind for kind, _ in parts]
    boxes = Boxes(
        ids=np.arange(len(parts)) + 1,
        world_from_box=np.reshape([box for _, box in parts], (-1, 3, 4)),
        categories=categories or names,
        kinds=names,
        colors=colors,
    )
    return Shot(Snapshot(boxes, environment, kinds or {}, {"floor": FLOOR}), view or camera())


def floor(y=-1.0):
    return "floor", pose((0, y, 0), (4, 0.01, 4))


def ball_field(voxels=40, rng=None):
    """A unit ball: grey, or with random materials."""
    side = voxels + 7
    grid = Grid((side,) * 3, ((side - 1) / voxels,) * 3)
    offsets = np.indices(grid.shape).reshape(3, -1).T - (side - 1) / 2
    radii = np.linalg.norm(offsets, axis=1)
    distance = (radii - voxels / 2).astype(np.float32)
    keys = np.flatnonzero(np.abs(distance) <= 1.25)
    material = np.zeros((len(keys), model.CHANNELS), np.float32)
    material[:, model.ALBEDO] = 0.8
    material[:, model.NORMAL] = offsets[keys] / radii[keys, None]
    if rng:
        waves = np.sin(offsets[keys] @ rng.normal(0, 0.2, (3, model.CHANNELS)))
        material += waves * (0.2, 0.2, 0.2, 0.05, 0.05, 0.05, 0.9, 0.9)
    return Field.sparse(grid, model.encode_distance(distance.reshape(grid.shape)), keys, material)


def ball_look():
    return Look({"ball": ball_field()}, categories={"toy": "ball"})


def rays(view):
    """The eye, and a direction (H, W, 3) for each pixel that is one unit of depth long."""
    y, x = np.mgrid[: view.height, : view.width] + 0.5
    clip = view.clip_from_camera
    x, y = (2 * x / view.width - 1) / clip[0, 0], (1 - 2 * y / view.height) / clip[1, 1]
    directions = np.stack([x, y, -np.ones_like(x)], axis=-1) @ view.world_from_camera[:3, :3].T
    return view.world_from_camera[:3, 3], directions


def trace(scene, origins, directions):
    """The nearest part's row, its ray parameter, and the point in its box."""
    shape = np.broadcast_shapes(origins.shape, directions.shape)
    rows, nearest, points = np.full(shape[:-1], -1), np.full(shape[:-1], np.inf), np.zeros(shape)
    for row, box in enumerate(scene.boxes.world_from_box.astype(float)):
        inverse = np.linalg.inv(box[:, :3]).T
        o, d = np.broadcast_arrays((origins - box[:, 3]) @ inverse, directions @ inverse)
        with np.errstate(all="ignore"):
            if scene.boxes.kind_names[scene.boxes.kind_index[row]] in ("floor", "sheet"):
                t = -o[..., 1] / d[..., 1]
                t[np.abs(o + t[..., None] * d).max(axis=-1) > 1] = np.nan
            else:
                a, b = (d * d).sum(-1), (o * d).sum(-1)
                t = (-b - np.sqrt(b * b - a * ((o * o).sum(-1) - 1))) / a
            hit = (t > 0) & (t < nearest)
        rows[hit], nearest[hit], points[hit] = row, t[hit], o[hit] + t[hit, None] * d[hit]
    return rows, nearest, points


def teach(seen, **flags):
    """Balls that are red on their own +X side and white on the other, on a chequered floor."""
    boxes, light = seen.scene.boxes, seen.scene.environment
    eye, directions = rays(seen.camera)
    rows, depth, points = trace(seen.scene, eye, directions)
    is_floor = (np.array(boxes.kind_names)[boxes.kind_index] == "floor")[rows][..., None]
    chequer = (np.floor(2 * points[..., :1]) + np.floor(2 * points[..., 2:])) % 2
    ball = np.where(points[..., :1] > 0, (0.8, 0.1, 0.1), (0.8, 0.8, 0.8))
    albedo = np.where(is_floor, np.where(chequer, (0.2, 0.5, 0.2), (0.3, 0.6, 0.3)), ball)
    normal = np.einsum("hwij,hwj->hwi", boxes.world_from_box[rows, :, :3], points)
    normal = np.where(is_floor, (0, 1, 0), normal)
    normal /= np.maximum(np.linalg.norm(normal, axis=-1, keepdims=True), 1e-9)
    sun = np.array(light.sun.direction)
    lifted = eye + np.minimum(depth, 1e3)[..., None] * directions + 1e-3 * normal
    sunlit = np.maximum(normal @ sun, 0) * (trace(seen.scene, lifted, sun)[0] < 0)
    radiance = albedo * (np.array(light.ambient) + sunlit[..., None] * light.sun.color)
    rgb = np.where(rows[..., None] < 0, SKY, 255 * radiance.clip(0, 1) ** (1 / 2.2))
    return Picture(seen, rgb.round().astype(np.uint8), depth.astype(np.float32), **flags)


def orbit(rng, distance=6.0, lowest=0.15, **options):
    turn, rise = rng.uniform(0, 2 * np.pi), rng.uniform(lowest, 1.2)
    eye = distance * np.cos(rise) * np.array([np.sin(turn), np.tan(rise), np.cos(turn)])
    return camera(eye, **options)
