"""Pixels to learn materials from: what the marcher finds behind each, and the teacher's colour."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from statecast.arrays import F32, F64, I32, Bools
from statecast.render.contract import Picture
from statecast.scene.environment import Environment
from statecast.scene.snapshot import Kind
from statecast_neural import pixels
from statecast_neural.bake.clock import Stage
from statecast_neural.bake.shader import Points
from statecast_neural.bake.sky import SkyMap
from statecast_neural.look import marcher
from statecast_neural.look.marcher import LoadedLook, Marcher
from statecast_neural.look.model import Look
from statecast_neural.look.places import Landmarks
from statecast_neural.torch_device import CPU

BATCH = 2**15
# What one second of training can learn on two cores, and the most that is worth the memory.
_SAMPLES_A_SECOND, _MOST_SAMPLES = 50_000, 18_000_000


@dataclass(frozen=True, eq=False)
class Batch:
    points: Points
    field: Tensor  # (N,) int32
    at: Tensor  # (N, 3) in its field's grid.
    position: Tensor  # (N, 3) in the world; NaN outside the level of the look's places.
    target: Tensor  # (3, N) sRGB in [0, 1]


class Samples:
    """Up to `capacity` of them, packed small. Batches are drawn on `device`."""

    _LAYOUT = np.dtype(
        [
            ("at", np.float32, 3),  # Half floats would not tell the voxels of a large grid apart.
            ("position", np.float32, 3),
            ("tint", np.float16, 3),
            ("probe", np.float16, marcher.PLANES),
            ("field", np.int16),
            ("picture", np.int32),
            ("target", np.uint8, 3),
        ],
        align=True,
    )

    def __init__(self, capacity: int, device: torch.device) -> None:
        self.device = device
        self._rows = np.empty(capacity, self._LAYOUT)
        self._count = 0
        self._daylight = np.zeros((len(marcher.daylight(Environment())), 0), np.float32)

    def __len__(self) -> int:
        return self._count

    def add(
        self, picture: Picture, probe: F32, field: I32, tint: F32, chosen: Bools, is_placed: bool
    ) -> None:
        """Takes the `chosen` pixels. `field` and `tint` are by part."""
        assert picture.rgb is not None
        rows, columns = (axis[: len(self._rows) - self._count] for axis in np.nonzero(chosen))
        planes = probe[:, rows, columns].T
        new = self._rows[self._count : self._count + len(rows)]
        new["at"] = planes[:, marcher.POINT]
        new["probe"] = torch.from_numpy(planes).half().numpy()
        part, camera = planes[:, marcher.PART].astype(np.int32), picture.shot.camera
        new["field"], new["tint"], new["position"] = field[part], np.sqrt(tint)[part], np.nan
        if is_placed:
            in_view = pixels.unproject(camera, np.minimum(probe[marcher.DEPTH], 1e6))[rows, columns]
            new["position"] = pixels.transform(camera.world_from_camera, in_view)
        new["picture"] = self._daylight.shape[1]
        new["target"] = picture.rgb[rows, columns]
        daylight = marcher.daylight(picture.shot.scene.environment)
        self._daylight = np.column_stack([self._daylight, daylight])
        self._count += len(rows)

    def some_positions(self) -> F32:
        return np.asarray(self._rows["position"][: self._count : 101])

    def places(self) -> Iterator[tuple[Tensor, Tensor]]:
        """Every sample's field and point, some at a time."""
        for rows in self._on_device[0].split(8 * BATCH):
            yield self._column(rows, "field")[:, 0].int(), self._column(rows, "at")

    def batch(self, rng: np.random.Generator) -> Batch:
        # In order of memory, neighbours share voxels, which the cache likes.
        chosen = torch.from_numpy(np.sort(rng.integers(self._count, size=BATCH)))
        every, daylight = self._on_device
        column = functools.partial(self._column, every.index_select(0, chosen.to(self.device)))
        probe, tint, target = (
            column(name).T.contiguous().float() for name in ("probe", "tint", "target")
        )
        field = column("field")[:, 0].int()
        light = daylight.gather(1, column("picture").T.long().expand(len(daylight), -1))
        points = Points(probe, light, field.long(), tint)
        return Batch(points, field, column("at"), column("position"), target / 255)

    @functools.cached_property
    def _on_device(self) -> tuple[Tensor, Tensor]:
        """Each sample's bytes, and each picture's daylight. Nothing may be added afterwards."""
        rows = self._rows[: self._count].view(np.uint8).reshape(self._count, -1)
        daylight = torch.from_numpy(self._daylight)
        return torch.from_numpy(rows).to(self.device), daylight.to(self.device)

    def _column(self, rows: Tensor, name: str) -> Tensor:
        """A view (N, C) of one member of `_LAYOUT`."""
        assert self._LAYOUT.fields
        member, start = self._LAYOUT.fields[name][:2]
        return rows[:, start : start + member.itemsize].view(getattr(torch, member.base.name))


def capacity_for(seconds: float) -> int:
    return int(np.clip(seconds * _SAMPLES_A_SECOND, 100_000, _MOST_SAMPLES))


def collect_samples(
    look: Look,
    learning: int,
    landmarks: Landmarks | None,
    pictures: Sequence[Picture],
    capacity: int,
    stage: Stage,
    device: torch.device = CPU,
) -> tuple[Samples, SkyMap]:
    """Finds the pixels of the sky, and those of the look's first `learning` fields."""
    loaded = LoadedLook(look)
    prober, samples, sky = Marcher(loaded), Samples(capacity, device), SkyMap()
    rng = np.random.default_rng(0)
    voxels = np.array([np.diag(f.grid.box_from_grid)[:3] for f in look.fields.values()] + [[0] * 3])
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
        by_part = loaded.field_of_parts(picture.shot)
        field = np.append(by_part, -1)[part]
        usable = (field >= 0) & (field < learning) & (probe[marcher.OPACITY] > 0.99)
        usable &= _agrees(picture, part, probe[marcher.DEPTH])
        share = (capacity - len(samples)) / (len(order) - done)
        # The ground would drown out small things and decals, so they get more than their due.
        group = np.where(probe[marcher.DECAL] >= 0, 0, field + 1)
        worth = np.where(usable, _detail(picture), np.float32(0))
        chance = _chances(group, worth, 1.3 * share)[group] * worth
        chance = np.minimum(chance, 1) * _sharpness(picture, probe, voxels[by_part])
        chosen = rng.random(part.shape, np.float32) < chance
        is_placed = landmarks is not None and landmarks.stand_in(picture.shot.scene.boxes)
        tint = loaded.tint_of_parts(picture.shot, by_part)
        samples.add(picture, probe, by_part, tint, chosen, is_placed)
    return samples, sky


def _chances(group: I32, worth: F32, total: float) -> F32:
    """For each group, the chance to take a pixel, so that takings go as the root of its worth."""
    roots = np.sqrt(np.bincount(group.ravel(), worth.ravel()))
    return np.asarray(total / max(roots.sum(), 1) / np.maximum(roots, 1), np.float32)


def _sharpness(picture: Picture, probe: F32, voxels: F64) -> F32:
    """Less than 1 where a pixel spans many voxels, whose mean would blur them.

    `voxels` (N, 3) are each part's, in its box's coordinates.
    """
    poses = np.nan_to_num(picture.shot.scene.boxes.world_from_box[:, :, :3])
    metres = (np.linalg.norm(poses, axis=1) * voxels).max(axis=1).astype(np.float32)
    voxel = np.append(metres, np.float32(0))[probe[marcher.PART].astype(np.int32)]
    pixel = pixels.footprint(picture.shot.camera, np.clip(probe[marcher.DEPTH], 1e-6, 1e6))
    return np.asarray(np.clip(3 * voxel / pixel, 0.3, 1) ** 2, np.float32)


def _detail(picture: Picture) -> F32:
    """How many plain pixels each is worth. It takes far more of them to place an edge."""
    assert picture.rgb is not None
    red, green, blue = picture.rgb.transpose(2, 0, 1).astype(np.int16)
    grey = np.pad(red + 2 * green + blue, 1, mode="edge")
    slope = np.abs(grey[2:, 1:-1] - grey[:-2, 1:-1]) + np.abs(grey[1:-1, 2:] - grey[1:-1, :-2])
    return np.asarray(np.clip(slope / np.float32(24), 1, 6), np.float32)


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
    for along, span, clear in ((depth, pixel, agrees), (depth.T, pixel.T, agrees.T)):
        clear[1:-1] &= np.abs(along[2:] + along[:-2] - 2 * along[1:-1]) < 4 * span[1:-1]
    return agrees


def _open_sky(picture: Picture, part: I32) -> Bools:
    covered = part >= 0
    if picture.depth is not None:
        covered |= np.isfinite(picture.depth)
    return np.asarray(~ndimage.maximum_filter(covered, 13))  # Things glow past their outlines.
