"""The jointed characters of a recording, at the model's rate."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from statecast.arrays import F32, I64
from statecast.errors import InputError
from statecast.recording import Moment, Recording
from statecast.scene.snapshot import Entity, Snapshot
from statecast.storage import Location
from statecast_neural.motion import labels
from statecast_neural.motion.file import MOST_BONES, RATE
from statecast_neural.motion.rigging import size_of
from statecast_neural.motion.terrain import HeightMap, survey
from statecast_neural.words import label_of

SHORTEST = 40  # Steps of a stretch that is of any use.
_GAP = 0.26  # Seconds between two ticks past which what lies between them is unknown.
_LEAP = 25.0  # Character sizes a second; what is faster has been put somewhere else.


@dataclass(frozen=True)
class Build:
    """What tells one character from another."""

    category: str
    bones: tuple[str, ...]
    numbers: tuple[int, ...]
    scale: int  # Of its first box, in thirds of an octave.
    colors: tuple[tuple[float, float, float], ...] = field(compare=False)


@dataclass(frozen=True, eq=False)
class Track:
    """One character through an unbroken stretch."""

    build: Build
    first: int  # The step at which it begins, on the clock of its take.
    boxes: F32  # (T, B, 3, 4)
    actions: list[str]  # What it did in the step up to each.


@dataclass(frozen=True, eq=False)
class Take:
    """A recording, or as much of one as lies between two restarts of its scene."""

    tracks: list[Track]
    ground: HeightMap


@dataclass
class _Stretch:
    build: Build
    times: list[float] = field(default_factory=list)
    boxes: list[F32] = field(default_factory=list)
    told: list[str] = field(default_factory=list)
    events: list[tuple[float, str]] = field(default_factory=list)


def read_takes(path: Location | Path | str, source: str) -> Iterator[Take]:
    """`source` is where actions come from."""
    watch = _Watch(source)
    for moment in Recording(path):
        if moment.entry.update.full:
            yield from watch.take()
            watch = _Watch(source)
        watch.see(moment)
    yield from watch.take()


class _Watch:
    def __init__(self, source: str) -> None:
        self._source = source
        self._stretches: list[_Stretch] = []
        self._open: dict[int, tuple[Hashable, _Stretch]] = {}
        self._scene: Snapshot | None = None

    def see(self, moment: Moment) -> None:
        scene, boxes = moment.scene, moment.scene.boxes
        jointed = np.flatnonzero(boxes.bones)
        jointed = jointed[np.lexsort((boxes.bones[jointed], boxes.ids[jointed]))]
        ids, starts = np.unique(boxes.ids[jointed], return_index=True)
        for entity, rows in zip(ids.tolist(), np.split(jointed, starts[1:]), strict=False):
            if len(rows) < 2:
                continue
            self._scene, key = scene, boxes.kind_index[rows].tobytes()
            known, stretch = self._open.get(entity, (None, None))
            if stretch and known == key and moment.time <= stretch.times[-1]:
                continue
            if not stretch or known != key or moment.time - stretch.times[-1] > _GAP:
                self._stretches.append(stretch := _Stretch(_build(scene, rows)))
                self._open[entity] = key, stretch
            attributes = scene.entities.get(entity, Entity("")).attributes
            stretch.times.append(moment.time)
            stretch.boxes.append(boxes.world_from_box[rows])
            stretch.told.append(labels.said(self._source, attributes, scene.input))
            stretch.events += [(moment.time, e.name) for e in moment.events if e.entity == entity]

    def take(self) -> Iterator[Take]:
        pieces = [piece for stretch in self._stretches for piece in _resampled(stretch)]
        if not pieces or self._scene is None:
            return
        labels.check_heard(self._source, (each.told for each in self._stretches))
        sizes = [size_of(boxes) for _, _, boxes in pieces]
        ground = survey(self._scene, [boxes for _, _, boxes in pieces], min(sizes))
        tracks = [self._track(*p, size, ground) for p, size in zip(pieces, sizes, strict=True)]
        yield Take(tracks, ground)

    def _track(
        self, whole: _Stretch, first: int, boxes: F32, size: float, ground: HeightMap
    ) -> Track:
        times = (first + np.arange(len(boxes))) / RATE
        ticks = np.minimum(np.searchsorted(whole.times, times - 1e-6), len(whole.times) - 1)
        x, _, z = boxes[:, 0, :, 3].T.astype(float)
        speeds = np.hypot(np.gradient(x), np.gradient(z)) * RATE
        lowest = (boxes[..., 1, 3] - np.abs(boxes[..., 1, :3]).sum(axis=-1)).min(axis=1)
        gaits = labels.by_speed(speeds, lowest - ground(x, z), size)
        steps = ((math.ceil(time * RATE - 1e-4) - first, name) for time, name in whole.events)
        events = [(step, name) for step, name in steps if 0 <= step < len(boxes)]
        told = [whole.told[tick] for tick in ticks]
        return Track(whole.build, first, boxes, labels.labelled(self._source, told, gaits, events))


def _build(scene: Snapshot, rows: I64) -> Build:
    boxes = scene.boxes
    category = boxes.category_names[boxes.category_index[rows[0]]]
    if len(rows) > MOST_BONES:
        raise InputError(f"a {category} has {len(rows):,} bones; the limit is {MOST_BONES}")
    keys = (boxes.kind_names[kind] for kind in boxes.kind_index[rows])
    names = tuple(label_of(scene, k).rpartition("/")[2] for k in keys)
    scale = round(3 * math.log2(float(np.linalg.norm(boxes.world_from_box[rows[0], :, :3])) + 1e-9))
    colors = tuple((r, g, b) for r, g, b in np.nan_to_num(boxes.colors[rows]).tolist())
    return Build(category, names, tuple(boxes.bones[rows].tolist()), scale, colors)


def _resampled(stretch: _Stretch) -> Iterator[tuple[_Stretch, int, F32]]:
    """Cut where it leaps. Each piece comes with its first step."""
    times, boxes = np.array(stretch.times), np.array(stretch.boxes, np.float32)
    speeds = np.linalg.norm(np.diff(boxes[:, 0, :, 3], axis=0), axis=1) / np.diff(times)
    for rows in np.split(
        np.arange(len(times)), 1 + np.flatnonzero(speeds > _LEAP * size_of(boxes))
    ):
        first = math.ceil(times[rows[0]] * RATE - 1e-4)
        steps = np.arange(first, math.floor(times[rows[-1]] * RATE + 1e-4) + 1)
        if len(steps) >= SHORTEST:
            at = np.interp(steps / RATE, times[rows], rows)
            before = np.minimum(at.astype(int), rows[-1] - 1)
            share = (at - before).astype(np.float32)[:, None, None, None]
            yield stretch, first, boxes[before] + (boxes[before + 1] - boxes[before]) * share
