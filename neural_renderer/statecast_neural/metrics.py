"""How near frames come to a teacher's pictures of the same shots.

A whole frame's PSNR flatters: it hardly notices a missing character. So two figures stand beside
it, for moving entities alone and for the worst tiles. Each pools the errors of all the frames.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from statecast.arrays import F32, I32, U8, U32, Bools
from statecast.render.contract import Picture, Shot
from statecast_neural import pixels

TILE = 20
_WORST = 0.01
_MOVED = 1e-3  # Metres


@dataclass(frozen=True, eq=False)
class Comparison:
    picture: Picture  # The teacher's, with colour.
    rgb: U8  # Ours.
    part: I32  # (H, W) the row of the boxes that we drew at each pixel; -1 is sky.

    def errors(self) -> F32:
        """(H, W) mean squared error, for colours from 0 to 1."""
        assert self.picture.rgb is not None
        difference = (self.rgb.astype(np.float32) - self.picture.rgb) / np.float32(255)
        return np.asarray(np.square(difference).mean(axis=2))


@dataclass(frozen=True)
class Figures:
    """PSNR in dB. None where there was nothing to measure."""

    frames: int
    whole: float | None
    moving: float | None
    worst_tiles: float | None
    moving_by_category: dict[str, float | None]

    def __str__(self) -> str:
        whole, moving, worst = (
            "not seen" if value is None else f"{value:.1f} dB"
            for value in (self.whole, self.moving, self.worst_tiles)
        )
        return f"whole frame {whole}, moving entities {moving}, worst 1% of tiles {worst}"


def measure(comparisons: Sequence[Comparison]) -> Figures:
    """An entity is moving in a frame if its pose differs in the frame before or the one after."""
    shots = [comparison.picture.shot for comparison in comparisons]
    whole, moving, tiles = [], [], [np.zeros(0, np.float32)]
    by_category: dict[str, list[F32]] = defaultdict(list)
    for index, comparison in enumerate(comparisons):
        errors, boxes = comparison.errors(), shots[index].scene.boxes
        whole.append(errors.ravel())
        tiles.append(tile_errors(errors).ravel())
        movers = np.isin(boxes.ids, _moving_ids(shots[index], shots[max(index - 1, 0) : index + 2]))
        moving.append(errors[_covered(comparison, movers)])
        for category in np.unique(boxes.category_index[movers]):
            covered = _covered(comparison, movers & (boxes.category_index == category))
            by_category[boxes.category_names[category]].append(errors[covered])
    ranked = np.sort(np.concatenate(tiles))[::-1]
    return Figures(
        frames=len(comparisons),
        whole=psnr(whole),
        moving=psnr(moving),
        worst_tiles=psnr([ranked[: math.ceil(_WORST * len(ranked))]]),
        moving_by_category={name: psnr(each) for name, each in sorted(by_category.items())},
    )


def psnr(errors: Sequence[F32]) -> float | None:
    count = sum(each.size for each in errors)
    total = sum(float(each.sum(dtype=np.float64)) for each in errors)
    return -10 * math.log10(max(total / count, 1e-10)) if count else None


def tile_errors(errors: F32) -> F32:
    rows, columns = errors.shape[0] // TILE, errors.shape[1] // TILE
    whole_tiles = errors[: rows * TILE, : columns * TILE]
    return np.asarray(whole_tiles.reshape(rows, TILE, columns, TILE).mean(axis=(1, 3)))


def _moving_ids(shot: Shot, others: Sequence[Shot]) -> U32:
    def handles(of: Shot) -> U32:
        count = len(of.scene.boxes)
        return np.arange(count, dtype=np.uint32) if of.scene.parts is None else of.scene.parts

    boxes, moved = shot.scene.boxes, []
    for other in others:
        _, here, there = np.intersect1d(handles(shot), handles(other), return_indices=True)
        change = np.abs(boxes.world_from_box[here] - other.scene.boxes.world_from_box[there])
        moved.append(boxes.ids[here][change.max(axis=(1, 2), initial=0) > _MOVED])
    return np.concatenate(moved)


def _covered(comparison: Comparison, chosen: Bools) -> Bools:
    """Where either picture shows a chosen part, so that leaving one out does not escape notice."""
    covered = np.append(chosen, False)[comparison.part]
    shot, depth = comparison.picture.shot, comparison.picture.depth
    if depth is None:
        return covered
    solid = np.isfinite(depth)
    points = pixels.unproject(shot.camera, np.where(solid, depth, np.float32(0)))
    for pose in shot.scene.boxes.world_from_box[chosen]:
        if np.isfinite(pose).all():
            box_from_camera = np.linalg.pinv(pixels.affine(pose)) @ shot.camera.world_from_camera
            near = _window(shot, pose)
            inside = (np.abs(pixels.transform(box_from_camera, points[near])) <= 1).all(axis=2)
            covered[near] |= inside & solid[near]
    return covered


def _window(shot: Shot, world_from_box: F32) -> tuple[slice, slice]:
    """The rows and columns in which a box may be seen."""
    column, row, depth = pixels.project(
        shot.camera, pixels.affine(world_from_box), pixels.BOX_CORNERS
    )
    if depth.min() <= 0:
        return np.s_[:, :] if depth.max() > 0 else np.s_[:0, :0]
    top, bottom, left, right = np.clip(
        [row.min(), row.max() + 1, column.min(), column.max() + 1], 0, 1e6
    ).astype(int)
    return np.s_[top:bottom, left:right]
