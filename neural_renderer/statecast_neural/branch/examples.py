"""Examples from a data set. Each depends only on the seed and its own number.

So any number of processes, and a run that resumes, all see the same ones.
"""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from statistics import NormalDist
from typing import Any

import numpy as np
from PIL import Image

from statecast.arrays import I64, U8
from statecast.dataset.reader import DataSet, Row
from statecast.errors import InputError
from statecast.projector import Maps
from statecast_neural.branch.bones import pose_controls
from statecast_neural.branch.cells import Cells, Guide, phrase_of, pool
from statecast_neural.branch.file import MOST_PHRASES, Settings
from statecast_neural.branch.slots import Slots

_HELD_FRAMES = 2048  # In memory. Pictures are shuffled among so many, so a clip is decoded once.
_SURVEYED_CLIPS = 256
_DROPPED = 0.1  # How often each map is hidden, so that a branch can do without any one.
_FOLLOWS, _REFERS = 0.7, 0.5  # How often a video has frames to follow on from, and a reference.
_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True, eq=False)
class Example:
    pictures: Sequence[U8]  # (H, W, 3); one, unless the backbone paints video.
    guides: Sequence[Guide]
    maps: tuple[str, ...]  # Those that the branch is shown.
    level: float  # Of noise, from 0 to 1.
    seed: int  # Of the noise.
    painted: int = 0  # Frames at the start of a video, which its backbone is shown.
    reference: U8 | None = None


class Examples:
    def __init__(
        self, data: DataSet, split: str, settings: Settings, size: tuple[int, int], span: int
    ) -> None:
        self._data, self._clips, self._settings = data, data.clips(split), settings
        self._size, self._span = size, span
        self._window = max(_HELD_FRAMES // data.frames, 1)
        self._a_clip = data.frames // settings.frames
        self._load, self._order = lru_cache(self._window)(self._read), lru_cache(2)(self._shuffle)

    def drawn(self, number: int) -> Example:
        """For training. An epoch has about every frame once."""
        settings = self._settings
        epoch, place = divmod(number, len(self._clips) * self._a_clip)
        dice = np.random.default_rng([settings.seed, 1, number])
        clip = int(self._order(epoch)[place] // self._a_clip)
        start = int(self._order(epoch)[place] % self._a_clip)
        painted, reference = 0, None
        if settings.frames > 1:
            start = int(dice.integers(self._data.frames - settings.frames + 1))
            if dice.random() < _FOLLOWS:
                painted = 1 + 4 * int(dice.integers(min(settings.frames // 4, 3)))
            if dice.random() < _REFERS:
                reference = self._load(clip)[0][0]
        # Logit-normal (Esser et al., "Scaling Rectified Flow Transformers"), and evenly spread.
        normal = NormalDist().inv_cdf(np.clip((number + 1) * _GOLDEN % 1, 1e-6, 1 - 1e-6))
        maps = tuple(name for name in settings.maps if dice.random() >= _DROPPED)
        seed, level = int(dice.integers(2**63)), float(1 / (1 + np.exp(-normal)))
        return Example(*self._frames(clip, start, seed), maps, level, seed, painted, reference)

    def spread(self, count: int) -> list[Example]:
        """For measuring: the same whatever the seed, and from all over the split."""
        starts = self._data.frames - self._settings.frames + 1
        total = len(self._clips) * starts
        count = min(count, total)
        places = ((2 * number + 1) * total // (2 * count) for number in range(count))
        maps = self._settings.maps
        return [Example(*self._frames(*divmod(n, starts), n), maps, 1.0, n) for n in places]

    def _frames(self, clip: int, start: int, seed: int) -> tuple[list[U8], list[Guide]]:
        pictures, cells = self._load(clip)
        run, slots = slice(start, start + self._settings.frames), Slots(self._settings.slots, seed)
        return pictures[run], [slots.guide(each) for each in cells[run]]

    def _shuffle(self, epoch: int) -> I64:
        dice = np.random.default_rng([self._settings.seed, 0, epoch])
        places = dice.permutation(len(self._clips))[:, None] * self._a_clip + range(self._a_clip)
        windows = np.split(places, range(self._window, len(places), self._window))
        return np.concatenate([dice.permutation(window.ravel()) for window in windows])

    def _read(self, number: int) -> tuple[list[U8], list[Cells]]:
        data, clip = self._data, self._clips[number]
        pictures = [
            np.asarray(Image.fromarray(rgb).resize(self._size, Image.Resampling.BICUBIC))
            for rgb in data.video(clip, "color")
        ]
        identity, semantic, direction = (
            data.video(clip, name) for name in ("identity", "semantic", "direction")
        )
        depth = np.broadcast_to(np.float32(np.inf), identity.shape)
        if {"depth", "bones"} & set(self._settings.maps):
            depth = data.video(clip, "box_depth")
        if semantic.max() >= len(data.categories) or direction.max() > 7:
            raise InputError(f"the maps of the clip {clip['clip']} do not fit {data.folder}")
        table, parse = data.table(clip, "entities"), lru_cache(None)(json.loads)
        table = table.filter(np.isin(table["entity"].to_numpy(), identity))
        states: list[dict[int, Any]] = [{} for _ in pictures]
        for row in table.select(["frame", "entity", "attributes"]).to_pylist():
            states[row["frame"]][row["entity"]] = parse(row["attributes"])
        size, names = (self._size[0] // self._span, self._size[1] // self._span), data.categories
        poses: Iterable[U8 | None] = [None] * len(pictures)
        if "bones" in self._settings.maps:
            poses = pose_controls(data, clip, identity, depth)
        frames = zip(identity, semantic, direction, depth, states, poses, strict=True)
        return pictures, [
            pool(Maps(who, what, way, far, tuple(names)), size, state, pose)
            for who, what, way, far, state, pose in frames
        ]


def commonest_phrases(data: DataSet, clips: Sequence[Row]) -> list[str]:
    counts: Counter[str] = Counter()
    for clip in clips[:: -(-len(clips) // _SURVEYED_CLIPS)]:
        states = data.table(clip, "entities").group_by(["category", "attributes"]).aggregate([])
        rows = states.to_pylist()
        counts.update({phrase_of(row["category"], json.loads(row["attributes"])) for row in rows})
    return sorted(counts, key=lambda phrase: (-counts[phrase], phrase))[:MOST_PHRASES] or ["thing"]
