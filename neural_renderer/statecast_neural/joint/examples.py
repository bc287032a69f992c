"""A split of a data set in memory: its clips with their frames, and its steps of state."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from statecast.arrays import U8
from statecast.dataset import DataSet
from statecast.dataset.reader import Row
from statecast_neural.joint import traces
from statecast_neural.joint.file import Game
from statecast_neural.joint.traces import Trace

Item = TypeVar("Item")
Meter = Callable[[str, int], AbstractContextManager[Callable[[int], object]]]


@dataclass(frozen=True, eq=False)
class Clip:
    label: str
    trace: Trace
    frames: U8  # (trace.frames, H, W, 3)


def metered(items: Sequence[Item], verb: str, meter: Meter) -> Iterable[Item]:
    with meter(verb, len(items)) as advance:
        for item in items:
            yield item
            advance(1)


def read_clips(
    data: DataSet, rows: Sequence[Row], size: tuple[int, int], meter: Meter
) -> list[Clip]:
    clips = []
    for row in metered(rows, "Reading clips", meter):
        trace = traces.of_clip(data, row)
        frames = data.video(row, "color")[: trace.frames]
        if frames.shape[2:0:-1] != size:
            smaller = (Image.fromarray(rgb).resize(size, Image.Resampling.BOX) for rgb in frames)
            frames = np.stack([np.asarray(picture) for picture in smaller])
        clips.append(Clip(row["label"], trace, frames))
    return clips


class Steps:
    """Traces end to end, a row a frame. Each row of `rows` follows from the one before it."""

    def __init__(self, played: Sequence[Trace], game: Game, device: torch.device) -> None:
        def joined(tables: Iterable[np.ndarray]) -> Tensor:
            return torch.tensor(np.concatenate(list(tables)), device=device)

        self.states = joined(each.table(each.values, game.channels) for each in played)
        self.events = joined(each.table(each.events, game.events) for each in played)
        self._keys = joined(each.table(each.keys, game.keys) for each in played)
        numbers = {text: number for number, text in enumerate(("", *game.strategies))}
        self.strategies = joined(
            np.full(each.frames, numbers.get(each.texts.get(game.text, ""), 0)) for each in played
        )
        self.rows = joined(np.arange(each.frames) for each in played).nonzero()[:, 0]

    def keys(self, rows: Tensor) -> Tensor:
        return torch.cat([self._keys[rows], self._keys[rows - 1]], dim=1)
