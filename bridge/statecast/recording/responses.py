"""How long a game takes to answer a press, as far as its state can tell.

Control latency runs to the first tick in which something changes its motion or its attributes, and
consequence latency to an outcome: an event, a changed attribute or a despawn. A recording shows
what followed a press, not what the press caused, so the share of all ticks that would have counted
is kept too.
"""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from statecast.arrays import F32, U32
from statecast.recording.reader import Moment
from statecast.recording.tally import Tally
from statecast.scene.parts import Lookup
from statecast.scene.who import whose

CONTROL_SECONDS, CONSEQUENCE_SECONDS = 0.5, 2.0  # What comes later is no answer.
# A velocity changes abruptly if it does so by this much, and by three times its recent most.
_LEAST_CHANGE, _ABRUPT, _HALF_LIFE = 0.02, 3.0, 0.05
_CAMERA = np.array([2**32], np.uint64)  # No part has this handle.
_MOST_PAIRS = 4096
_FRAME_SECONDS = 10.0  # The longest wait for a frame that is counted.


class _Motion:
    """Tells when a box or the camera leaves the course that it was on."""

    def __init__(self) -> None:
        self.ticks = 0
        self._keys: NDArray[np.uint64] = np.empty(0, np.uint64)
        self._poses: F32 = np.empty((0, 12), np.float32)
        self._velocities: F32 = self._poses
        self._recent: F32 = np.empty(0, np.float32)

    def has_changed(self, parts: U32, poses: F32, camera: F32 | None, step: float) -> bool:
        keys, poses = parts.astype(np.uint64), poses.reshape(-1, 12)
        if camera is not None:
            keys, poses = np.append(keys, _CAMERA), np.vstack([poses, camera.reshape(1, 12)])
        if not np.array_equal(keys, self._keys):
            self._follow(keys)
        with np.errstate(all="ignore"):
            velocities = (poses - self._poses) / np.float32(step)
            change = np.abs(velocities - self._velocities).max(axis=1)
            abrupt = change > _ABRUPT * self._recent + _LEAST_CHANGE
            self._recent = np.fmax(self._recent * np.float32(0.5 ** (step / _HALF_LIFE)), change)
        self._poses, self._velocities, self.ticks = poses, velocities, self.ticks + 1
        return bool(abrupt.any())

    def _follow(self, keys: NDArray[np.uint64]) -> None:
        """What is new has no past, which NaN stands for."""
        rows, found = Lookup(self._keys).find(keys)
        carried: list[F32] = []
        for old in (self._poses, self._velocities, self._recent):
            carried.append(np.full((len(keys), *old.shape[1:]), np.nan, np.float32))
            carried[-1][found] = old[rows[found]]
        self._keys, (self._poses, self._velocities, self._recent) = keys, carried


@dataclass
class _Press:
    action: str
    time: float
    answered: bool = False
    outcomes: set[str] = field(default_factory=set)


class Responses:
    """With `who`, only those entities can answer a press. Any can bear its consequence."""

    def __init__(self, who: str | None = None) -> None:
        self.presses: dict[str, int] = defaultdict(int)
        self.to_state, self.to_frame, self.to_outcome = Tally(), Tally(), Tally()
        self.by_outcome: dict[tuple[str, str], Tally] = {}  # By action and outcome.
        self.restless_ticks = 0  # Those that would have counted as an answer.
        self._who, self._motion = who, _Motion()
        self._ids: list[int] = []
        self._last: Moment | None = None
        self._changed: set[tuple[int, str]] = set()
        self._open: list[_Press] = []
        self._unseen: list[tuple[int, float]] = []  # Answers not drawn yet: tick, time of press.
        self._times: dict[int, float] = {}  # Of the ticks since the oldest of those.

    def take(self, moment: Moment) -> None:
        last, self._last, update = self._last, moment, moment.entry.update
        if self._who and (last is None or update.full or update.spawns or update.despawns):
            self._ids = whose(self._who, moment.scene.entities)
        if last is None or update.full or moment.entry.lost_updates:
            self._motion, self._open, self._unseen, last = _Motion(), [], [], None
        # An attribute that changes on every tick, such as a clock, answers nothing.
        changed = {(each.id, a.name) for each in update.changes for a in each.attributes}
        fresh, self._changed = changed - self._changed, changed
        step = moment.time - last.time if last else 1.0
        has_course = self._motion.ticks >= 2  # Before that, a later change would get the credit.
        answers = step > 0 and self._has_swerved(moment, step)
        answers |= any(not self._who or key in self._ids for key, _ in fresh)
        self.restless_ticks += answers
        if last:
            self._open = [p for p in self._open if moment.time - p.time <= CONSEQUENCE_SECONDS]
            for action, strength in moment.scene.input.items():
                if strength and not last.scene.input.get(action):
                    self.presses[action] += 1
                    self._open.append(_Press(action, moment.time, answered=not has_course))
            outcomes = {f"event {event.name}" for event in update.events}
            outcomes |= {f"attribute {name}" for _, name in fresh}
            self._settle(moment, answers, outcomes | ({"despawn"} if update.despawns else set()))
        self._see_frames(moment)

    def _has_swerved(self, moment: Moment, step: float) -> bool:
        parts, boxes, camera = moment.scene.parts, moment.scene.boxes, None
        assert parts is not None
        rows = np.isin(boxes.ids, self._ids) if self._who else slice(None)
        if not self._who and moment.state.views:
            pose = moment.state.camera(min(moment.state.views)).world_from_camera
            camera = pose[:3].astype(np.float32)
        return self._motion.has_changed(parts[rows], boxes.world_from_box[rows], camera, step)

    def _settle(self, moment: Moment, answers: bool, outcomes: set[str]) -> None:
        for press in self._open:
            waited = moment.time - press.time
            if answers and not press.answered and waited <= CONTROL_SECONDS:
                press.answered = True
                self.to_state.add(waited)
                self._unseen.append((moment.tick, press.time))
            if outcomes and not press.outcomes:
                self.to_outcome.add(waited)
            for outcome in outcomes - press.outcomes:
                pair = press.action, outcome
                if pair in self.by_outcome or len(self.by_outcome) < _MOST_PAIRS:
                    self.by_outcome.setdefault(pair, Tally()).add(waited)
            press.outcomes |= outcomes

    def _see_frames(self, moment: Moment) -> None:
        self._times = {
            t: s for t, s in self._times.items() if self._unseen and t >= self._unseen[0][0]
        }
        if self._unseen:
            self._times[moment.tick] = moment.time
        for drawn in moment.entry.drawn:
            while self._unseen and self._unseen[0][0] <= drawn.tick and drawn.tick in self._times:
                self.to_frame.add(self._times[drawn.tick] - self._unseen.pop(0)[1] + drawn.age)
        self._unseen = [each for each in self._unseen if moment.time - each[1] < _FRAME_SECONDS]
