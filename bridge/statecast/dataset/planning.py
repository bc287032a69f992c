"""Decides which clips a data set has, from the scans of its recordings."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from statecast import limits
from statecast.dataset.labels import ORDINARY, Label, shares_of
from statecast.dataset.layout import SPLITS
from statecast.dataset.scanning import Scan, stretches_of
from statecast.dataset.selection import Pick, assign_splits, balanced, cut_clips
from statecast.errors import InputError

log = logging.getLogger(__name__)

USUAL_FPS = 30
MOST_FRAMES = 10_000  # Of one clip.


@dataclass(frozen=True)
class Wishes:
    frames: int = 60  # Of each clip.
    fps: float | None = None  # None is up to `USUAL_FPS`, as divides the slowest recording's rate.
    view: int | None = None
    pictured: bool | None = None  # Whether colour is the engine's. None: where it has enough.
    labels: tuple[Label, ...] = ()
    splits: tuple[float, ...] = (80, 10, 10)
    seed: int = 0
    most_clips: tuple[int, ...] = ()  # Of each split. Empty is no limit.

    def __post_init__(self) -> None:
        limits.check(self.frames, MOST_FRAMES, "frames a clip")
        if self.fps is not None and not 0.01 <= self.fps <= 1000:
            raise InputError(f"a clip has from 0.01 to 1,000 frames a second, not {self.fps:g}")
        is_sound = all(0 <= share < math.inf for share in self.splits) and any(self.splits)
        if len(self.splits) != len(SPLITS) or not is_sound:
            raise InputError("--split takes three shares, for train, validation and test: 80,10,10")
        if self.most_clips and (len(self.most_clips) != len(SPLITS) or min(self.most_clips) < 1):
            raise InputError("--most-clips takes a count from 1, or one for each split: 200,50,50")


@dataclass(frozen=True)
class Plan:
    fps: float
    picks: dict[str, list[Pick]]  # By split.
    categories: tuple[str, ...]
    actions: tuple[str, ...]
    recordings: list[dict[str, Any]]  # What was made of each, as plain data.
    left_out: int  # Clips, for the sake of balance.


def plan_clips(scans: Sequence[Scan], wishes: Wishes) -> Plan:
    if empty := [scan.damage[0] for scan in scans if not scan.digest]:
        if len(empty) == len(scans):
            raise InputError(empty[0])
        for reason in empty:
            log.warning("%s, and is left out", reason)
    scans = _distinct([scan for scan in scans if scan.digest])
    fps = wishes.fps or _usual_fps(scans, bool(wishes.pictured))
    counts = Counter(label for scan in scans for each in scan.labels.values() for label in each)
    if missing := [label.text for label in wishes.labels if not counts[label.text]]:
        events = sorted({name for scan in scans for name in scan.events})[:20]
        raise InputError(
            f"no recording has the event {missing[0]!r}; they have {', '.join(events) or 'none'}"
            ". If it is rare, record more, as with --episodes and --seconds"
        )
    rarest_first = sorted(counts, key=lambda label: (counts[label], label))
    found, reports = {}, []
    for scan in scans:
        found[scan.digest], report = _clips_of(scan, wishes, fps, rarest_first)
        reports.append(report)
    if not any(found.values()):
        reasons = Counter(cut["reason"] for report in reports for cut in report["cuts"])
        raise InputError(
            f"no recording has {wishes.frames:,} unbroken frames at {fps:g} a second; lower "
            f"--frames. Cuts: {', '.join(f'{n} {why}' for why, n in reasons.items()) or 'none'}"
        )
    splits = assign_splits([key for key in found if found[key]], wishes.splits, wishes.seed)
    picks, shares = {}, shares_of(wishes.labels)
    for split in (split for split in SPLITS if split in splits.values()):
        pool = [pick for key in splits if splits[key] == split for pick in found[key]]
        most = wishes.most_clips[SPLITS.index(split)] if wishes.most_clips else None
        picks[split] = balanced(pool, shares, wishes.seed, most)
        for label in sorted(shares.keys() - {pick.label for pick in picks[split]}):
            what = "ordinary play" if label == ORDINARY else label
            if any(pick.label == label for pick in pool):
                log.warning("the %s split is too small for a share of %s to be a clip", split, what)
            else:
                log.warning("the %s split has no clip of %s, so its other shares grow", split, what)
    for report in reports:
        report["split"] = splits.get(report["digest"])
    return Plan(
        fps=fps,
        picks=picks,
        categories=("", *sorted({name for scan in scans for name in scan.categories})),
        actions=tuple(sorted({name for scan in scans for name in scan.actions})),
        recordings=reports,
        left_out=sum(map(len, found.values())) - sum(map(len, picks.values())),
    )


def _distinct(scans: Sequence[Scan]) -> list[Scan]:
    """A copy in another split would leak."""
    ends = {end for scan in scans for end in scan.beginnings[-1:]}
    holders: dict[int, Scan] = {}
    for scan in sorted(scans, key=lambda each: -len(each.beginnings)):
        for end in ends.intersection(scan.beginnings):
            holders.setdefault(end, scan)
    kept = []
    for scan in scans:
        for damage in scan.damage:
            log.warning("%s", damage)
        if scan.beginnings and (holder := holders[scan.beginnings[-1]]) is not scan:
            log.warning("%s repeats %s, and is left out", scan.recording, holder.recording)
        else:
            kept.append(scan)
    return kept


def _usual_fps(scans: Sequence[Scan], pictured: bool) -> float:
    step = max(scan.step(pictured=pictured) for scan in scans)
    rate = float(f"{1 / step:.3g}") if step else USUAL_FPS
    return rate / math.ceil(rate / USUAL_FPS / 1.05)


def _clips_of(
    scan: Scan, wishes: Wishes, fps: float, order: Sequence[str]
) -> tuple[list[Pick], dict[str, Any]]:
    pictured, spacing = wishes.pictured, scan.step(pictured=True)
    if pictured and not spacing:
        raise InputError(f"{scan.recording} has no pictures of the engine's; record with --capture")
    if pictured is None:
        pictured = 0 < spacing * fps <= 1.02
        if spacing and not pictured:
            rate = f"{1 / spacing:.3g}"
            log.warning("%s has only %s pictures a second, so it is drawn", scan.recording, rate)
    stretches, cuts = stretches_of(scan, fps, pictured)
    picks: list[Pick] = []
    for stretch in stretches:
        clips, unused = cut_clips(scan, stretch, wishes.frames, order, pictured)
        picks, cuts = picks + clips, cuts + unused
    return picks, {
        "recording": scan.recording.name,
        "digest": scan.digest,
        "seconds": scan.times[-1] if scan.times else 0.0,
        "color": "engine" if pictured else "renderer",
        "damage": scan.damage[0].replace(str(scan.recording), "it") if scan.damage else None,
        "cuts": [cut._asdict() for cut in sorted(cuts)],
    }
