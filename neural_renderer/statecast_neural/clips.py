"""Streams the clips of `statecast export` into torch."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.data import IterableDataset, get_worker_info

from statecast.dataset.reader import STREAMS, DataSet, Row
from statecast.errors import InputError

Sample = dict[str, Any]


class ClipStream(IterableDataset[Sample]):
    """Reads one clip at a time, and shares the clips among a loader's workers.

    With `world_size` processes, each `rank` gets as many clips as the others, so a few may come
    twice. Leave both out under accelerate, which shares a loader's batches itself.
    """

    def __init__(
        self,
        folder: Path | str,
        split: str = "train",
        *,
        streams: Sequence[str] = STREAMS,
        state: Sequence[str] = (),
        shuffle: bool = True,
        seed: int = 0,
        rank: int = 0,
        world_size: int = 1,
    ) -> None:
        if not 0 <= rank < world_size:
            raise InputError(f"there is no rank {rank} among {world_size} processes")
        self.data = DataSet(folder)
        self._clips = self.data.clips(split)
        self._streams = (streams,) if isinstance(streams, str) else tuple(streams)
        self._state = (state,) if isinstance(state, str) else tuple(state)
        self.data.check_state(self._state)
        self._shuffle, self._seed, self._rank, self._world_size = shuffle, seed, rank, world_size
        # Shared, so that it reaches a loader's persistent workers.
        self._epoch = torch.zeros((), dtype=torch.int64).share_memory_()

    def set_epoch(self, epoch: int) -> None:
        """Each epoch has an order of its own."""
        self._epoch.fill_(epoch)

    def __len__(self) -> int:
        return -(-len(self._clips) // self._world_size)

    def __iter__(self) -> Iterator[Sample]:
        order = np.arange(len(self._clips))
        if self._shuffle:
            np.random.default_rng([self._seed, int(self._epoch)]).shuffle(order)
        order = np.resize(order, len(self) * self._world_size)[self._rank :: self._world_size]
        if worker := get_worker_info():
            order = order[worker.id :: worker.num_workers]
        return (self._sample(self._clips[number]) for number in order)

    def _sample(self, clip: Row) -> Sample:
        arrays = self.data.arrays(clip) | {n: self.data.video(clip, n) for n in self._streams}
        if self._state:
            arrays["state"] = self.data.state(clip, self._state)
        sample: Sample = {
            name: clip[name] or "" for name in ("clip", "label", "slot_caption", "semantic_caption")
        }
        for name, array in arrays.items():  # Torch can do little with wide unsigned numbers.
            is_wide = array.dtype in (np.uint32, np.uint64)
            sample[name] = torch.from_numpy(array.astype(np.int64) if is_wide else array)
        return sample
