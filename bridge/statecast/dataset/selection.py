"""Cuts stretches into clips, shares the recordings among the splits, and balances each split."""

import hashlib
from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from statecast.dataset.labels import ORDINARY
from statecast.dataset.layout import SPLITS
from statecast.dataset.scanning import Cut, Scan
from statecast.storage import Location

Key = TypeVar("Key")

TOO_SHORT = "too short for a clip"


@dataclass(frozen=True)
class Pick:
    """A clip that is yet to be written."""

    name: str
    recording: Location
    label: str
    view: int
    pictured: bool  # Its colour and depth are the engine's.
    lead: int  # The first update whose input and events count towards its first frame.
    indices: tuple[int, ...]  # Of each frame's update.


def cut_clips(
    scan: Scan, stretch: Sequence[int], length: int, order: Sequence[str], pictured: bool
) -> tuple[list[Pick], list[Cut]]:
    """No two clips share a frame. Each label in `order` gets its clips before the next does."""
    frames: dict[str, list[int]] = defaultdict(list)
    rows = sorted(scan.labels)
    for row in rows[bisect_left(rows, stretch[0]) : bisect_right(rows, stretch[-1])]:
        for label in scan.labels[row]:
            frames[label].append(bisect_left(stretch, row))
    starts: list[int] = []
    labels: dict[int, str] = {}
    for label in order:
        for frame in frames[label]:
            place = bisect_right(starts, frame)
            low = starts[place - 1] + length if place else 0
            high = starts[place] if place < len(starts) else len(stretch)
            if low <= frame and high - low >= length:
                start = min(max(frame - length // 2, low), high - length)
                insort(starts, start)
                labels[start] = label

    def free(taken: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
        low = 0
        for start, end in [*sorted(taken), (len(stretch), 0)]:
            if start > low:
                yield low, start
            low = max(low, end)

    eventful = [(frame, frame + 1) for each in frames.values() for frame in each]
    for low, high in free([*((start, start + length) for start in starts), *eventful]):
        labels |= dict.fromkeys(range(low, high - length + 1, length), ORDINARY)
    picks = [_pick(scan, stretch, s, length, labels[s], pictured) for s in sorted(labels)]
    left = free([(start, start + length) for start in labels])
    times = (
        (scan.times[stretch[low]], scan.times[stretch[min(high, len(stretch) - 1)]])
        for low, high in left
    )
    return picks, [Cut(start, end, TOO_SHORT) for start, end in times if end > start]


def _pick(
    scan: Scan, stretch: Sequence[int], start: int, length: int, label: str, pictured: bool
) -> Pick:
    indices = tuple(scan.indices[row] for row in stretch[start : start + length])
    lead = scan.indices[stretch[start - 1]] + 1 if start else indices[0]
    name = f"{scan.digest[:12]}-{indices[0]:08d}"
    return Pick(name, scan.recording, label, scan.views[stretch[start]], pictured, lead, indices)


def assign_splits(digests: Sequence[str], shares: Sequence[float], seed: int) -> dict[str, str]:
    """Each recording's split. Every split with a share gets one, as far as they go round."""
    wanted = {split: share for split, share in zip(SPLITS, shares, strict=True) if share}
    counts = _apportion(len(digests), wanted)
    for split in list(wanted)[: len(digests)]:
        if not counts[split]:
            counts[max(reversed(counts), key=counts.__getitem__)] -= 1
            counts[split] = 1
    splits = (split for split, count in counts.items() for _ in range(count))
    return dict(zip(sorted(digests, key=lambda each: _lot(each, seed)), splits, strict=True))


def balanced(
    picks: Sequence[Pick], shares: Mapping[str, float], seed: int, most: int | None = None
) -> list[Pick]:
    """As many as the scarcest label allows. A label with no clip at all is passed over."""
    drawn = sorted(picks, key=lambda pick: _lot(pick.name, seed))
    pools = {label: [pick for pick in drawn if pick.label == label] for label in shares}
    shares = {label: share for label, share in shares.items() if pools[label]}
    whole = sum(shares.values())
    total = min(
        (int(len(pools[k]) * whole / share + 1e-6) for k, share in shares.items()), default=0
    )
    total = min(total, most or total)
    kept = [pick for label, n in _apportion(total, shares).items() for pick in pools[label][:n]]
    return sorted(kept, key=lambda pick: pick.name)


def _apportion(total: int, shares: Mapping[Key, float]) -> dict[Key, int]:
    """By largest remainder."""
    exact = {key: total * share / sum(shares.values()) for key, share in shares.items()}
    counts = {key: int(amount + 1e-6) for key, amount in exact.items()}
    for key in sorted(exact, key=lambda k: counts[k] - exact[k])[: total - sum(counts.values())]:
        counts[key] += 1
    return counts


def _lot(name: str, seed: int) -> bytes:
    return hashlib.sha256(f"{seed} {name}".encode()).digest()
