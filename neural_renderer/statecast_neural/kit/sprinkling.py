"""Strews tufts over the ground near the camera. Each has a lasting place in the world."""

import numpy as np

from statecast import Camera, Projector
from statecast.arrays import F64, I64
from statecast.render.contract import Shot
from statecast_neural.kit.chance import chance
from statecast_neural.kit.fitting import Fitted
from statecast_neural.kit.poses import yawed
from statecast_neural.kit.wardrobe import Wardrobe

_CELL = 0.8  # Metres. Each has at most one tuft.
_SPOTS = 3  # Along each side of a cell.
_WHOLE, _GONE = 15.0, 27.0  # Distances between which tufts shrink away.
_CELLS = 2 * int(_GONE / _CELL + 2)
_FARTHEST = 1e7
_ASIDE = (0.0013, 0.0017)  # Or rounding would decide the spots that lie on a round-numbered edge.
_SHADOW = 1.0  # Metres outside the view from which a tuft may still shade it.


def sprinkle(wardrobe: Wardrobe, shot: Shot, ground: I64, model: I64) -> tuple[Fitted, F64]:
    """Forms whose sources are rows of the scene, and their paint. `ground` is the covered rows."""
    eye = shot.camera.world_from_camera[:3, 3].clip(-_FARTHEST, _FARTHEST)
    cells = _cells_in_reach(shot.camera, eye)
    x, z = cells.T
    keys = x * 2**26 + z
    waves = np.sin(0.43 * x + 2 * np.sin(0.31 * z)) * np.sin(0.37 * z + np.sin(0.5 * x))
    grows = chance(keys, 3) < 0.4 + 0.45 * waves
    cells, keys = cells[grows], keys[grows]
    spots = cells * _SPOTS + (chance(keys[:, None] * 2 + (0, 1), 4) * _SPOTS).astype(int)

    part, heights = _on_top(shot, ground, spots, np.ceil(eye[1] + _GONE))
    rows, level = ground[part - 1], (spots + 0.5) * (_CELL / _SPOTS)
    places = np.stack([level[:, 0], heights, level[:, 1]], axis=1)
    size = np.interp(np.linalg.norm(places - eye, axis=1), (_WHOLE, _GONE), (1, 0))
    kept = (part > 0) & (wardrobe.sprinkles[model[rows]] >= 0) & (size > 0.05)
    planes = _sides(shot.camera)
    kept &= (places @ planes[:, :3].T + planes[:, 3] > -_SHADOW).all(axis=1)
    rows, keys, tuft = rows[kept], keys[kept], wardrobe.sprinkles[model[rows[kept]]]

    poses = np.zeros((len(rows), 3, 4))
    poses[:, :, :3] = np.eye(3) * (size[kept] * (0.7 + 0.6 * chance(keys, 5)))[:, None, None]
    poses[:, :, 3] = places[kept]
    form = wardrobe.choices[tuft, 0, (chance(keys, 6) * wardrobe.choice_count[tuft, 0]).astype(int)]
    paint = wardrobe.palette[tuft, (chance(keys, 7) * wardrobe.palette_size[tuft]).astype(int)]
    return Fitted.still(rows, form, yawed(poses, 2 * np.pi * chance(keys, 8))), paint


def _cells_in_reach(camera: Camera, eye: F64) -> I64:
    """(N, 2) X and Z of the cells in which a tuft could be seen, at whatever height."""
    x, z = np.floor(eye[::2, None] / _CELL).astype(int) + np.arange(_CELLS) - _CELLS // 2
    across, along = ((x + 0.5) * _CELL)[:, None], (z + 0.5) * _CELL
    near = np.square(across - eye[0]) + np.square(along - eye[2]) < (_GONE + _CELL) ** 2
    # Each side of the view bounds the height from below or from above.
    low, high = eye[1] - _GONE, eye[1] + _GONE
    for a, b, c, d in _sides(camera):
        short = -(a * across + c * along + d + _SHADOW + _CELL)
        if b >= 0:
            low = np.maximum(low, short / max(b, 1e-9))
        else:
            high = np.minimum(high, short / min(b, -1e-9))
    columns, rows = np.nonzero(near & (low <= high))
    return np.stack([x[columns], z[rows]], axis=1)


def _on_top(shot: Shot, ground: I64, spots: I64, top: float) -> tuple[I64, F64]:
    """What lies on top at each spot, as 1 + its place in `ground`, and how high it is."""
    if not len(spots):
        return np.zeros(0, int), np.zeros(0)
    corner, end = spots.min(axis=0), spots.max(axis=0) + 1
    x, z = (corner + end) * (_CELL / _SPOTS / 2) + _ASIDE
    width, height = (end - corner).tolist()
    above = Camera.orthographic(
        width=width,
        height=height,
        size_y=height * _CELL / _SPOTS,
        world_from_camera=np.array([[1, 0, 0, x], [0, 0, 1, top], [0, -1, 0, z], [0, 0, 0, 1.0]]),
        far=2 * _GONE + 1,
    )
    boxes, proxies = shot.scene.boxes.take(ground), shot.scene.proxies
    maps = Projector(threads=1).compile(boxes, above, proxies=proxies, extras=["part"])
    assert maps.part is not None
    columns, rows = (spots - corner).T
    return maps.part[rows, columns].astype(int), top - maps.depth[rows, columns].clip(0, 4 * _GONE)


def _sides(camera: Camera) -> F64:
    """(4, 4) planes of the view, which give metres inside it."""
    x, y, _, w = camera.clip_from_camera @ camera.camera_from_world
    planes = np.array([w + x, w - x, w + y, w - y])
    return np.asarray(planes / np.linalg.norm(planes[:, :3], axis=1, keepdims=True))
