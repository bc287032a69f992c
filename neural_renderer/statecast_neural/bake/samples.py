"""Pixels to learn materials from: what the marcher finds behind each, and the teacher's colour."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from statecast.arrays import F32, I32, Bools
from statecast.render.contract import Picture
from statecast.scene.snapshot import Kind
from statecast_neural import pixels
from statecast_neural.bake.clock import Stage
from statecast_neural.bake.shader import Points
from statecast_neural.bake.sky import SkyMap
from statecast_neural.look import marcher
from statecast_neural.look.marcher import LoadedLook, Marcher
from statecast_neural.look.model import Look

BATCH = 2**15
_PLANES = marcher.DECAL_POINT.stop


@dataclass(frozen=True, eq=False)
class Batch:
    points: Points
    field: I32  # (N,)
    at: F32  # (N, 3) in its field's grid.
    target: Tensor  # (3, N) sRGB in [0, 1]


class Samples:
    """Up to `capacity` of them, packed small."""

    _LAYOUT = np.dtype(
        [
            ("at", np.float32, 3),  # Half floats would not tell the voxels of a large grid apart.
            ("probe", np.float16, _PLANES),
            ("field", np.uint16),
            ("picture", np.uint16),
            ("target", np.uint8, 4),
        ]
    )

    def __init__(self, capacity: int) -> None:
        self._rows = np.empty(capacity, self._LAYOUT)
        self._count = 0
        self._daylight: list[F32] = []
        self._rng = np.random.default_rng(0)

    def __len__(self) -> int:
        return self._count

    def add(self, picture: Picture, probe: F32, field: I32, chosen: Bools) -> None:
        assert picture.rgb is not None
        rows, columns = (axis[: len(self._rows) - self._count] for axis in np.nonzero(chosen))
        planes = probe[:, rows, columns].T
        new = self._rows[self._count : self._count + len(rows)]
        new["at"] = planes[:, marcher.POINT]
        new["probe"] = torch.from_numpy(planes).half().numpy()
        new["field"] = field[rows, columns]
        new["picture"] = len(self._daylight)
        new["target"][:, :3] = picture.rgb[rows, columns]
        self._daylight.append(marcher.daylight(picture.shot.scene.environment))
        self._count += len(rows)

    def batches(self) -> Iterator[Batch]:
        """Endless random batches."""
        daylight = torch.from_numpy(np.array(self._daylight).T.copy())
        while True:
            # In order of memory, neighbours share voxels, which the cache likes.
            rows = self._rows.take(np.sort(self._rng.integers(self._count, size=BATCH)))
            field = rows["field"].astype(np.int32)
            points = Points(
                torch.from_numpy(rows["probe"].T.copy()).float(),
                daylight.index_select(1, torch.from_numpy(rows["picture"].astype(np.int64))),
                torch.from_numpy(field).long(),
            )
            target = torch.from_numpy(rows["target"][:, :3].T.copy()) / 255
            yield Batch(points, field, np.ascontiguousarray(rows["at"]), target)


def collect_samples(
    look: Look, pictures: Sequence[Picture], capacity: int, stage: Stage
) -> tuple[Samples, SkyMap]:
    """Sorts the pictures' pixels into those of surfaces and those of the sky."""
    loaded = LoadedLook(look)
    prober, samples, sky = Marcher(loaded), Samples(capacity), SkyMap()
    rng = np.random.default_rng(0)
    # Pictures of the sky alone come first: they are few, and all that there is of most of it.
    order = sorted(
        rng.permutation(len(pictures)), key=lambda i: len(pictures[i].shot.scene.boxes) > 0
    )
    for done, index in enumerate(order):
        if stage.over(done / len(order)) and len(samples):
            break
        picture = pictures[index]
        probe = prober.probe(picture.shot)
        part = probe[marcher.PART].astype(np.int32)
        sky.add(picture, _open_sky(picture, part))
        field = np.append(loaded.field_of_parts(picture.shot), -1)[part]
        usable = (field >= 0) & _agrees(picture, part, probe[marcher.DEPTH])
        share = (capacity - len(samples)) / (len(order) - done)
        # Small things and decals would be drowned out by the ground, so they get more than their due.
        group = np.where(probe[marcher.DECAL] >= 0, 0, field + 1)
        chance = _chances(np.bincount(group[usable], minlength=len(look.fields) + 1), 1.5 * share)
        samples.add(picture, probe, field, usable & (rng.random(part.shape) < chance[group]))
    return samples, sky


def _chances(counts: I32, total: float) -> F32:
    """For each group, the chance to take a pixel, so that takings go as the root of its size."""
    roots = np.sqrt(counts)
    return np.asarray(total / max(roots.sum(), 1) / np.maximum(roots, 1), np.float32)


def _agrees(picture: Picture, part: I32, depth: F32) -> Bools:
    """Where the teacher shows the same surface, away from outlines, which it may have blurred."""
    depth = np.minimum(depth, 1e6)
    pixel = pixels.footprint(picture.shot.camera, depth)
    agrees = part >= 0
    if picture.depth is not None:
        scene = picture.shot.scene
        casts = [scene.kinds.get(kind, Kind()).casts_shadow for kind in scene.boxes.kind_names]
        # Blended surfaces write no depth, and they are among those that cast no shadow.
        blended = ~np.append(np.array(casts, bool)[scene.boxes.kind_index], True)[part]
        behind, slack = picture.depth - depth, 0.05 + 3 * pixel
        agrees &= (behind > -slack) & ((behind < slack) | blended)
    for axis in (0, 1):
        along, span, clear = (np.moveaxis(a, axis, 0) for a in (depth, pixel, agrees))
        clear[1:-1] &= np.abs(along[2:] + along[:-2] - 2 * along[1:-1]) < 4 * span[1:-1]
    return agrees


def _open_sky(picture: Picture, part: I32) -> Bools:
    covered = part >= 0
    if picture.depth is not None:
        covered |= np.isfinite(picture.depth)
    return np.asarray(~ndimage.maximum_filter(covered, 13))  # Things glow past their outlines.
