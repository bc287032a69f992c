"""Finds the stretches of a recording that give evenly spaced frames, and what lies between them."""

import hashlib
import math
from array import array
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from statecast.dataset.labels import Label
from statecast.errors import InputError
from statecast.recording import Recording
from statecast.recording.entries import Capture, Entry, NoTicksError
from statecast.recording.playback import Follower
from statecast.recording.summary import STUTTER
from statecast.recording.tally import Tally
from statecast.storage import Location

_SLOWEST_SHARE = 0.75  # Of a frame. A tick that is no longer than this is no stutter.
_LEEWAY = 0.2  # Of a frame. A tick may be this much further from its place than rounding explains.


class Cut(NamedTuple):
    """Time that no clip holds. Where clips only may not cross, it is one tick long."""

    start: float
    end: float
    reason: str


@dataclass
class Scan:
    """The ticks in which one view has a camera, as columns."""

    recording: Location
    digest: str = ""  # Of its updates, so that a copy is known under any name.
    # Of the updates up to each, so that a copy is known even if it was cut short.
    beginnings: "array[int]" = field(default_factory=lambda: array("Q"))
    indices: "array[int]" = field(default_factory=lambda: array("q"))
    times: "array[float]" = field(default_factory=lambda: array("d"))
    ticks: "array[int]" = field(default_factory=lambda: array("Q"))
    views: "array[int]" = field(default_factory=lambda: array("L"))
    pictured: bytearray = field(default_factory=bytearray)
    breaks: dict[int, str] = field(default_factory=dict)  # Why a row does not follow the last.
    labels: dict[int, set[str]] = field(default_factory=dict)  # By row.
    categories: set[str] = field(default_factory=set)
    actions: set[str] = field(default_factory=set)
    events: Counter[str] = field(default_factory=Counter)
    damage: list[str] = field(default_factory=list)

    def step(self, *, pictured: bool = False) -> float:
        """The usual seconds between ticks, or between pictures; 0 if there are none."""
        steps = Tally()
        times = (t for t, has in zip(self.times, self.pictured, strict=True) if has or not pictured)
        for earlier, later in pairwise(times):
            if later > earlier:
                steps.add(later - earlier)
        return steps.quantile(0.5)


def picture_of(entry: Entry, view: int) -> Capture | None:
    """The engine's colour and depth from the view's own camera, if the entry has them."""
    seen = next((each.camera for each in entry.update.views if each.id == view), None)
    for capture in entry.captures:
        taken = capture.captured.capture
        is_plain = taken.color and capture.captured.depth and not taken.isolate
        if seen and is_plain and taken.view == view:
            poses = zip(seen.world_from_camera, taken.camera.world_from_camera, strict=False)
            if all(math.isclose(a, b, rel_tol=1e-5, abs_tol=1e-5) for a, b in poses):
                return capture
    return None


def scan_recording(location: Location, view: int | None, labels: Sequence[Label]) -> Scan:
    """An empty recording gives a scan with no `digest`, whose `damage` says why."""
    try:
        return _scanned(location, view, labels)
    except NoTicksError as error:
        return Scan(location, damage=[str(error)])


def _scanned(location: Location, view: int | None, labels: Sequence[Label]) -> Scan:
    scan, digest, follower = Scan(location), hashlib.sha256(), Follower(view)
    recording = Recording(location, on_damage=scan.damage.append)
    scan.actions.update(recording.setup.actions)
    reason, size, found, unseen = "", None, set[str](), False
    for index, entry in recording.entries():
        update = entry.update
        digest.update(update.SerializeToString(deterministic=True))
        scan.beginnings.append(int.from_bytes(digest.digest()[:8]))
        scan.categories.update(spawn.category for spawn in update.spawns)
        scan.actions.update(action.name for action in update.input.actions)
        scan.events.update(event.name for event in update.events)
        found.update(label.text for label in labels if any(map(label.matches, update.events)))
        if entry.lost_updates or update.full:
            reason = "dropped ticks" if entry.lost_updates else "restart"
        if not (shown := follower.take(update)):
            unseen = unseen or not scan.ticks or update.tick != scan.ticks[-1]
            continue
        camera, row = shown[0].camera, len(scan.indices)
        now = (camera.width, camera.height) if camera.width else size
        changes = {"no camera": unseen, "camera cut": shown[1], "new size": now != size}
        if reason := reason or next((why for why, holds in changes.items() if holds), ""):
            scan.breaks[row] = reason
        if found:
            scan.labels[row] = found
        scan.indices.append(index)
        scan.times.append(entry.time)
        scan.ticks.append(update.tick)
        scan.views.append(shown[0].id)
        scan.pictured.append(picture_of(entry, shown[0].id) is not None)
        reason, size, found, unseen = "", now, set(), False
    scan.digest = digest.hexdigest()
    return scan


def stretches_of(scan: Scan, fps: float, pictured: bool) -> tuple[list[list[int]], list[Cut]]:
    """Runs of rows that are 1 / fps apart. Every frame is a real tick: none is interpolated."""
    step, spacing = scan.step(), scan.step(pictured=pictured)
    if spacing * fps > 1.02:
        what = "pictures" if pictured else "ticks"
        raise InputError(
            f"{scan.recording} has {1 / spacing:.4g} {what} a second, too few for --fps {fps:g}"
        )
    strides = Counter(later - earlier for earlier, later in pairwise(scan.ticks))
    stride = max(strides, key=strides.__getitem__, default=1)
    stretches: list[list[int]] = [[]]
    cuts: list[Cut] = []
    reason, last = "", None
    for row, time in enumerate(scan.times):
        if row and not reason:
            took = time - scan.times[row - 1]
            faults = {
                "dropped ticks": scan.ticks[row] - scan.ticks[row - 1] > max(stride, 1),
                "pause": took <= 0,
                "stutter": took > max(STUTTER * step, _SLOWEST_SHARE / fps),
            }
            reason = scan.breaks.get(row) or next((why for why, x in faults.items() if x), "")
        if pictured and not scan.pictured[row]:
            continue
        if (run := stretches[-1]) and not reason:
            late = time - scan.times[run[0]] - len(run) / fps
            if late < -spacing / 2 * 1.001:
                continue
            if late > spacing / 2 + _LEEWAY / fps:
                reason = "dropped pictures" if pictured else "stutter"
        if reason and last is not None:
            _add_cut(cuts, Cut(last, time, reason))
            stretches.append([])
        stretches[-1].append(row)
        reason, last = "", time
    return [run for run in stretches if run], cuts


def _add_cut(cuts: list[Cut], cut: Cut) -> None:
    if cuts and (cuts[-1].end, cuts[-1].reason) == (cut.start, cut.reason):
        cut = cut._replace(start=cuts.pop().start)
    cuts.append(cut)
