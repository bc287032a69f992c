"""The control maps at a backbone's own resolution, with nothing left out.

A cell is the patch of pixels under one latent. Taking its middle pixel would lose a distant
soldier, and an average would drown him. So a cell lists every *mark* (an entity with a phrase and a
direction) that any of its pixels shows, with two weights: the mark's share of the cell, and its
prominence, which is higher the more of the whole entity lies in this cell.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from statecast import Projector
from statecast.arrays import F32, I32, I64, U8, U32
from statecast.projector import Maps
from statecast.projector.pose_control import encode_pose_control
from statecast.render.contract import Shot
from statecast.scene.snapshot import Value
from statecast_neural.diffusion.caption import state_words
from statecast_neural.words import words_of

_MOST_WORDS = 6  # Of a category, and of a state.
_HALF_NEAR = 8.0  # Metres at which nearness is a half. It is fixed, or frames would flicker.
_PIXELS = 4  # The fewest across a cell, when maps are compiled for play.


@dataclass(frozen=True, eq=False)
class Cells:
    entities: U32  # (M,) of each mark; 0 is background.
    phrases: tuple[str, ...]  # (M,) "" is background.
    directions: U8  # (M,)
    marks: I32  # (P,) those of each cell in turn.
    starts: I32  # (h * w,) where each cell's begin in `marks`.
    weights: F32  # (2, P) share and prominence. Each adds up to 1 in a cell.
    nearness: F32  # (2, h, w) a cell's mean and its greatest, from 0 (background) to 1.
    # (4, h, w) of the pose-control picture: mean red and blue, the share that is bone, and the
    # green of the nearest bone, however thin.
    pose: U8 | None = None


@dataclass(frozen=True, eq=False)
class Guide:
    """What a branch is given for one frame."""

    cells: Cells
    slots: I64  # (M,) of each mark, from 1; 0 is background.


def phrase_of(category: str, attributes: Mapping[str, Value]) -> str:
    """Such as "soldier, dead, red"."""
    noun = " ".join(words_of(category)[-_MOST_WORDS:]) or "thing"
    return ", ".join([noun, *state_words(attributes)[:_MOST_WORDS]])


def cells_of_shot(shot: Shot, size: tuple[int, int], span: int) -> Cells:
    """For a picture of `size`, whose latents each `span` some pixels."""
    width, height, fine, scene = size[0] // span, size[1] // span, max(span, _PIXELS), shot.scene
    camera = shot.camera.resized(width * fine, height * fine)
    maps = Projector().compile(scene.boxes, camera, proxies=scene.proxies, extras=["bone"])
    assert maps.bone is not None
    seen = (key for key in np.unique(maps.identity).tolist() if key in scene.entities)
    attributes = {key: scene.entities[key].attributes for key in seen}
    return pool(
        maps, (width, height), attributes, encode_pose_control(camera, maps.depth, maps.bone)
    )


def pool(
    maps: Maps,
    size: tuple[int, int],
    attributes: Mapping[int, Mapping[str, Value]],
    pose_control: U8 | None = None,
) -> Cells:
    """`size` is the cells across and down. The maps may have any size."""
    width, height = size
    keys = maps.identity.astype(np.int64) << 31 | maps.semantic.astype(np.int64) << 3
    keys, depth = _enlarged([keys | maps.direction, maps.depth], size)
    rows = np.arange(keys.shape[0]) * height // keys.shape[0]
    columns = np.arange(keys.shape[1]) * width // keys.shape[1]
    cell, keys = (rows[:, None] * width + columns).ravel(), keys.ravel()

    # Runs of like pixels are far fewer to sort than pixels.
    runs = np.flatnonzero(np.r_[True, (keys[1:] != keys[:-1]) | (cell[1:] != cell[:-1])])
    found, mark_of_run = np.unique(keys[runs], return_inverse=True)
    pairs, pair_of_run = np.unique(cell[runs] * len(found) + mark_of_run, return_inverse=True)
    pixels = np.bincount(pair_of_run, np.diff(runs, append=len(keys)))
    owners, marks = np.divmod(pairs, len(found))

    entities, semantic = found >> 31, found >> 3 & (2**28 - 1)
    whose = np.unique(entities, return_inverse=True)[1][marks]
    weights = [pixels, pixels / np.bincount(whose, pixels)[whose]]
    phrases = (
        phrase_of(maps.categories[index], attributes.get(key, {})) if key else ""
        for key, index in zip(entities.tolist(), semantic.tolist(), strict=True)
    )
    near = _HALF_NEAR / (_HALF_NEAR + np.maximum(depth, 0))
    mean = np.bincount(cell, near.ravel()) / np.bincount(cell)
    for axis, places in enumerate((rows, columns)):
        near = np.maximum.reduceat(near, np.flatnonzero(np.diff(places, prepend=-1)), axis)
    return Cells(
        entities.astype(np.uint32),
        tuple(phrases),
        (found & 7).astype(np.uint8),
        marks.astype(np.int32),
        np.searchsorted(owners, np.arange(width * height)).astype(np.int32),
        np.array([each / np.bincount(owners, each)[owners] for each in weights], np.float32),
        np.array([mean.reshape(height, width), near], np.float32),
        None if pose_control is None else _pooled_pose(pose_control, size),
    )


def _pooled_pose(picture: U8, size: tuple[int, int]) -> U8:
    red, green, blue = _enlarged([*picture.transpose(2, 0, 1).astype(np.int32)], size)
    sums = np.stack([red, blue, 255 * (green > 0), np.ones_like(red)])
    nearest = (blue << 8 | green) * (green > 0)
    for axis, cells in enumerate(size[::-1]):
        starts = -(-np.arange(cells) * red.shape[axis] // cells)
        sums = np.add.reduceat(sums, starts, axis + 1)
        nearest = np.maximum.reduceat(nearest, starts, axis)
    return np.array([*np.rint(sums[:3] / sums[3]), nearest & 255], np.uint8)


def _enlarged(maps: Sequence[NDArray[Any]], size: tuple[int, int]) -> list[NDArray[Any]]:
    """So that no cell is empty."""
    down, across = -(-size[1] // maps[0].shape[0]), -(-size[0] // maps[0].shape[1])
    if down == across == 1:
        return list(maps)
    return [each.repeat(down, 0).repeat(across, 1) for each in maps]
