"""Small scenes and cameras that the projector's tests share."""

from dataclasses import fields

import numpy as np

from benchmarks.projector import CORNERS, TRIANGLES
from statecast import Boxes, Camera, Proxy, look_at

CUBE = Proxy(CORNERS[:, :3], TRIANGLES)
# A metre at a depth of one metre is 50 pixels.
SQUARE = Camera.perspective(width=100, height=100, fov_y_degrees=90, near=0.1, far=1000)
EXTRAS = ("part", "normal", "local", "motion", "bone")
POSE = look_at((1, 2, 3), (-2, 0, -4), up=(0.3, 1, 0))
FRAME = {"width": 157, "height": 93, "world_from_camera": POSE}
PERSPECTIVE = Camera.perspective(**FRAME, fov_y_degrees=75, near=0.8, far=11)
ORTHOGRAPHIC = Camera.orthographic(**FRAME, size_y=9, near=-2, far=9)


def altered(camera, row, change):
    clip = camera.clip_from_camera.copy()
    clip[row] += change
    return Camera(**FRAME, clip_from_camera=clip)


CAMERAS = {
    "perspective": PERSPECTIVE,
    "very wide": Camera.perspective(**FRAME, fov_y_degrees=150, near=0.01, far=50),
    "off-centre and skewed": altered(PERSPECTIVE, 0, (0, 0.2, 0.6, 0)),
    "eye off the origin": altered(PERSPECTIVE, 3, (0, 0, 0, 0.3)),
    "mirrored": altered(PERSPECTIVE, 1, -2 * PERSPECTIVE.clip_from_camera[1]),
    "reversed depth": altered(PERSPECTIVE, 2, -2 * PERSPECTIVE.clip_from_camera[2]),
    "oblique near plane": altered(PERSPECTIVE, 2, (0.05, -0.08, 0, 0)),
    "orthographic": ORTHOGRAPHIC,
    "cabinet": altered(ORTHOGRAPHIC, 0, (0, 0, 0.05, 0.2)),
}


def box(centre, half=(1, 1, 1), turn=None):
    axes = np.diag(np.asarray(half, float))
    return np.column_stack([axes if turn is None else turn @ axes, centre])


def scene(*poses, ids=None, categories=None, **rest):
    return Boxes(
        ids=range(1, len(poses) + 1) if ids is None else ids,
        world_from_box=poses,
        categories=categories or ["thing"] * len(poses),
        **rest,
    )


def turn_about_y(degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]])


def clutter(count, seed=0, reach=8):
    """Sheared and mirrored boxes all round the origin."""
    random = np.random.default_rng(seed)
    axes = random.normal(scale=0.5, size=(count, 3, 3))
    centres = random.uniform(-reach, reach, (count, 3, 1))
    return scene(
        *np.concatenate([axes, centres], axis=2),
        categories=[f"category {row % 7}" for row in range(count)],
        velocities=random.normal(size=(count, 3)),
    )


def terrain(cells, roughness=1.0, seed=0):
    """A height field over the whole of its box."""
    x, z = np.meshgrid(*[np.linspace(-1, 1, cells + 1)] * 2)
    y = np.random.default_rng(seed).uniform(-roughness, roughness, x.shape)
    corner = np.arange(x.size).reshape(x.shape)[:-1, :-1].reshape(-1, 1)
    quad = np.array([0, cells + 1, 1, 1, cells + 1, cells + 2])
    return Proxy(np.stack([x, y, z], axis=-1).reshape(-1, 3), (corner + quad).reshape(-1, 3))


def rectangle(top, bottom, left, right, camera=SQUARE):
    mask = np.zeros((camera.height, camera.width), bool)
    mask[top:bottom, left:right] = True
    return mask


def assert_same_maps(first, second):
    for field in fields(first):
        ours, theirs = getattr(first, field.name), getattr(second, field.name)
        np.testing.assert_array_equal(ours, theirs, err_msg=field.name)
