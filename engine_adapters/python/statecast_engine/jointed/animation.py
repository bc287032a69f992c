"""The built-in animation, which is also what motion models are taught by.

A pose is a function of the state. The gait plants each foot on the terrain for its share of the
stride, an action's key poses are added to it, and two-bone inverse kinematics bends the legs.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from statecast.arrays import F64, I64
from statecast_engine.jointed.gait import AIRBORNE, RUNNING, briskness, cycle_length
from statecast_engine.jointed.plans import BODY, Plan, Point
from statecast_engine.jointed.skeleton import Skeleton
from statecast_engine.language.scope import Run, Scope
from statecast_engine.state import angles
from statecast_engine.state import columns as c

_FADE = 0.15  # Seconds from one action into the next.
_BREATH = 2.4  # Seconds.
_PROBE = 0.12  # Leg lengths between the two heights that give the slope under a foot.


def _eased(share: F64) -> F64:
    share = np.clip(share, 0, 1)
    return share * share * (3 - 2 * share)


def _wave(cycles: F64) -> F64:
    """1 at whole numbers."""
    return angles.sine_cosine(360 * cycles)[1]


def _rotations(degrees: F64) -> F64:
    """(..., 3, 3) from (..., 3) of pitch, heading and roll."""
    pitch, heading, roll = degrees.reshape(-1, 3).T
    return angles.axes(heading, pitch, roll).transpose(2, 1, 0).reshape(*degrees.shape, 3)


def _unit(vectors: F64) -> F64:
    return np.asarray(vectors / np.sqrt((vectors * vectors).sum(-1, keepdims=True) + 1e-18))


def _hinged(along: F64) -> F64:
    """(..., 3, 3): a frame whose first axis is `along` and whose second is nearest to the right."""
    along = _unit(along)
    right = _unit(np.array([1.0, 0, 0]) - along * along[..., :1])
    return np.stack([along, right, np.cross(along, right)], axis=-1)


@dataclass(frozen=True)
class _Stride:
    cycle: F64  # (N,) from 0 to 1.
    reach: F64  # (N, 2) right and back: how far the body goes in a cycle.
    moving: F64  # (N,) from 0 to 1, as are the next two.
    stepping: F64
    running: F64


class Animation:
    def __init__(self, skeleton: Skeleton) -> None:
        self._skeleton, plan = skeleton, skeleton.plan
        self._channels = skeleton.index | {BODY: len(skeleton.names)}
        self._centres = (skeleton.starts + skeleton.ends) / 2
        self._pivots = skeleton.starts.copy()
        if plan is None:
            return
        self._legs = np.array([[skeleton.index[name] for name in leg.bones] for leg in plan.legs])
        self._pivots[0] = self._centres[0]  # So that it stays over the entity's position.
        self._pivots[self._legs[:, 2]] = skeleton.ends[self._legs[:, 1]]
        self._stance, self._breath = self._table(plan.stance), self._table(plan.breath)
        self._keys = {
            name: (
                np.array([0, *(time for time, _ in keys)], float),
                np.array([self._table({}), *(self._table(pose) for _, pose in keys)]),
            )
            for name, keys in plan.actions.items()
        }

    def _table(self, pose: Mapping[str, Point]) -> F64:
        table = np.zeros((len(self._channels), 3))
        for name, values in pose.items():
            table[self._channels[name]] = values
        return table

    def boxes(self, run: Run, rows: I64) -> F64:
        """(N, bones, 3, 4), in the axes of each entity."""
        skeleton, plan = self._skeleton, self._skeleton.plan
        pose = np.zeros((len(rows), len(self._channels), 3))
        scope = Scope(run, len(rows), self=rows)
        for turn in skeleton.turns:
            pose[:, turn.bone, turn.angle] = np.nan_to_num(turn.degrees.evaluate(scope))
        if plan is None:
            return self._boxed(*self._chained(_rotations(pose[:, :-1]), np.zeros(len(rows))))
        stride = self._stride(run, rows)
        pose += self._acted(run, rows, stride) + self._swayed(plan, stride)
        rise, fallen = pose[:, -1, 0] * skeleton.scale, pose[:, -1, 1]
        feet = self._legs[:, 2]
        ankles, toes = self._steps(plan, stride)
        ankles += pose[:, feet] * skeleton.scale
        under, slope, (level, ahead, aside) = self._terrain(run, rows, ankles)
        upright = 1 - fallen[:, None]
        ankles[..., 1] += under * upright
        pose[:, feet] = 0
        pose[:, feet, 0] = toes + slope * upright
        if plan.follows_slope:
            pose[:, 0, 0] += ahead * upright[:, 0]
        rise += level * upright[:, 0] + self._bob(plan, stride)
        own = _rotations(pose[:, :-1])
        turns, places = self._chained(own, rise, skip=self._legs.ravel().tolist())
        self._bend(plan, turns, places, ankles, own[:, feet])
        self._attach(own, turns, places)
        boxes = self._boxed(turns, places)
        return self._felled(boxes, fallen, ahead, aside) if fallen.any() else boxes

    def _stride(self, run: Run, rows: I64) -> _Stride:
        leg = self._skeleton.leg_length
        right, back, effort = run.state.stacked(c.GAIT, rows)
        speed = np.sqrt(right * right + back * back)
        pace = briskness(speed, leg)
        moving = _eased(pace / 0.3)
        reach = _unit(np.stack([right, back], 1)) * (cycle_length(speed, leg) * moving)[:, None]
        stepping = _eased(briskness(effort, leg) / 0.25)
        running = _eased((pace - RUNNING) / 0.6 + 0.5)
        return _Stride(run.state.columns[c.STRIDE][rows], reach, moving, stepping, running)

    def _acted(self, run: Run, rows: I64, stride: _Stride) -> F64:
        state, columns = run.state, run.state.columns
        since = columns[c.ACTION_TIME][rows]
        fade = _eased(since / _FADE)
        pose = np.tile(self._stance, (len(rows), 1, 1))
        for codes, times, weights in (
            (columns[c.ACTION][rows], since, fade),
            (columns[c.LAST_ACTION][rows], columns[c.LAST_ACTION_TIME][rows] + since, 1 - fade),
        ):
            for code in np.unique(codes[weights > 0]):
                mine, name = codes == code, state.texts[code]
                if name in self._keys:
                    marks, keys = self._keys[name]
                    key = np.clip(np.searchsorted(marks, times[mine]), 1, len(marks) - 1)
                    share = _eased((times[mine] - marks[key - 1]) / np.diff(marks)[key - 1])
                    added = keys[key - 1] + (keys[key] - keys[key - 1]) * share[:, None, None]
                elif name == c.GAITS[0]:
                    breath = _wave(times[mine] / _BREATH - 0.25) * (1 - stride.moving[mine])
                    added = self._breath * breath[:, None, None]
                else:
                    continue
                pose[mine] += added * weights[mine, None, None]
        return pose

    def _swayed(self, plan: Plan, stride: _Stride) -> F64:
        lean, swing = (np.array([getattr(s, n) for s in plan.sways]) for n in ("lean", "swing"))
        lag, beats = np.array([(sway.lag, sway.beats) for sway in plan.sways]).T
        wave = _wave((stride.cycle[:, None] - lag) * beats)
        both = lean + swing * wave[..., None, None]  # (N, sways, walk or run, 3)
        mixed = both[:, :, 0] + (both[:, :, 1] - both[:, :, 0]) * stride.running[:, None, None]
        pose = np.zeros((len(wave), len(self._channels), 3))
        pose[:, [self._channels[sway.bone] for sway in plan.sways]] = mixed
        return pose * stride.moving[:, None, None]

    def _steps(self, plan: Plan, stride: _Stride) -> tuple[F64, F64]:
        """Each ankle over level ground, (N, legs, 3), and the pitch of its foot."""
        leg, running = self._skeleton.leg_length, stride.running[:, None]
        walk, run = np.array([each.lag for each in plan.legs]).T
        cycle = stride.cycle[:, None] - (walk + (run - walk) * running)
        cycle -= np.floor(cycle)
        duty = 0.58 - 0.3 * running  # The share of a cycle on the ground.
        planted, swung = np.minimum(cycle / duty, 1), np.maximum((cycle - duty) / (1 - duty), 0)
        # On the ground it goes back just as fast as the body goes on, and so it does not slide.
        overshoot = swung * (1 - swung) * (1 - 2 * swung) * (1 - duty) * 0.6
        along = duty * (0.45 - planted + _eased(swung)) - overshoot
        heel = _eased((planted - 0.6) / 0.4) * (1 - _eased(swung / 0.7))
        arc = 6.75 * swung * (1 - swung) ** 2 * running + 4 * swung * (1 - swung) * (1 - running)
        height = arc * (0.1 + 0.32 * running) * stride.stepping[:, None]
        height += 0.1 * heel * stride.moving[:, None]
        x, z = (along * stride.reach[:, axis, None] for axis in (0, 1))
        ankles = self._pivots[self._legs[:, 2]] + np.stack([x, height * leg, z], axis=-1)
        return ankles, -(28 * heel + 30 * arc * running) * stride.moving[:, None]

    def _bob(self, plan: Plan, stride: _Stride) -> F64:
        """A walker is lowest with its feet apart, and a runner with one foot under it."""
        biped = len(plan.legs) == 2
        walk = -0.026 - (0.026 if biped else 0.01) * _wave(2 * stride.cycle - 0.08)
        run = -0.075 - 0.04 * _wave((2 if biped else 1) * stride.cycle - 0.28)
        bob = (walk + (run - walk) * stride.running) * stride.moving
        return (bob - 0.01) * self._skeleton.leg_length

    def _terrain(self, run: Run, rows: I64, ankles: F64) -> tuple[F64, F64, F64]:
        """The height and slope under each foot; and the body's drop, pitch and roll, (3, N)."""
        count, legs = ankles.shape[:2]
        if run.ground is None or run.ground.relief is None:
            return np.zeros((count, legs)), np.zeros((count, legs)), np.zeros((3, count))
        leg = self._skeleton.leg_length
        around = leg * 0.7 * np.array([(0, 0, 0), (0, 0, -1), (0, 0, 1), (1, 0, 0), (-1, 0, 0)])
        toes = ankles - (0, 0, _PROBE * leg)
        points = np.concatenate([ankles, toes, np.broadcast_to(around, (count, 5, 3))], axis=1)
        x, y, z, heading = run.state.stacked((*c.POSITION, "heading"), rows)[..., None]
        sine, cosine = angles.sine_cosine(heading)
        right, back = points[..., 0], points[..., 2]
        east, south = x + cosine * right + sine * back, z - sine * right + cosine * back
        heights = run.ground.height(east.ravel(), south.ravel()).reshape(count, -1) - y
        heights = np.clip(heights * (heights[:, -5:-4] > -AIRBORNE), -0.6 * leg, 0.6 * leg)
        under, (_, front, rear, high, low) = heights[:, :legs], heights[:, -5:].T
        rises = np.column_stack([front - rear, high - low])
        slopes = np.hstack([(heights[:, legs:-5] - under) / _PROBE, rises / 1.4]) / leg
        slopes = angles.arctangent(slopes, np.ones_like(slopes))
        drop = (front + rear) / 2 - 0.1 * np.sqrt((rises * rises).sum(axis=1))
        return under, slopes[:, :legs], np.array([drop, slopes[:, -2], slopes[:, -1]])

    def _chained(self, own: F64, rise: F64, skip: list[int] | None = None) -> tuple[F64, F64]:
        """Each bone's rotation and pivot. Those in `skip` get only a pivot that is right."""
        turns, places = own.copy(), np.tile(self._pivots, (len(own), 1, 1))
        places[..., 1] += rise[:, None]
        for bone in range(len(self._pivots)):
            if self._skeleton.parents[bone] not in (-1, *(skip or ())):
                self._hang(bone, own, turns, places)
        return turns, places

    def _hang(self, bone: int, own: F64, turns: F64, places: F64) -> None:
        parent = self._skeleton.parents[bone]
        turns[:, bone] = turns[:, parent] @ own[:, bone]
        offset = self._pivots[bone] - self._pivots[parent]
        places[:, bone] = places[:, parent] + turns[:, parent] @ offset

    def _attach(self, own: F64, turns: F64, places: F64) -> None:
        """The program's own bones, which may hang from a leg."""
        assert self._skeleton.plan
        for bone in range(len(self._skeleton.plan.bones), len(self._pivots)):
            if self._skeleton.parents[bone] >= 0:
                self._hang(bone, own, turns, places)

    def _bend(self, plan: Plan, turns: F64, places: F64, ankles: F64, soles: F64) -> None:
        upper, lower, foot = self._legs.T
        thigh = self._pivots[lower] - self._pivots[upper]
        shin = self._pivots[foot] - self._pivots[lower]
        a, b = (np.sqrt((bone * bone).sum(-1, keepdims=True)) for bone in (thigh, shin))
        hips = places[:, upper]
        line = ankles - hips
        span = np.sqrt((line * line).sum(-1, keepdims=True))
        span = np.clip(span, np.abs(a - b) + 0.1 * b, 0.999 * (a + b))
        frame = _hinged(line)
        down = (a * a - b * b + span * span) / (2 * span)
        out = np.sqrt(np.maximum(a * a - down * down, 0)) * [[leg.knee] for leg in plan.legs]
        places[:, lower] = hips + frame[..., 0] * down + frame[..., 2] * out
        places[:, foot] = hips + frame[..., 0] * span
        for bone, tip, rest in ((upper, lower, thigh), (lower, foot, shin)):
            turns[:, bone] = _hinged(places[:, tip] - places[:, bone]) @ _hinged(rest).mT
        turns[:, foot] = soles

    def _boxed(self, turns: F64, places: F64) -> F64:
        centres = places[..., None] + turns @ (self._centres - self._pivots)[..., None]
        return np.concatenate([turns @ self._skeleton.half_axes, centres], axis=-1)

    def _felled(self, boxes: F64, fallen: F64, ahead: F64, aside: F64) -> F64:
        """Rolled about its first bone until it lies on its left side."""
        degrees = np.stack([ahead, 0 * ahead, 84 + aside], axis=1) * fallen[:, None]
        middle = boxes[:, :1, :, 3].copy()
        boxes[..., 3] -= middle
        boxes = _rotations(degrees)[:, None] @ boxes
        lying = 1.3 * self._skeleton.half_axes[0, 0, 0]
        middle[:, 0, 1] += (lying - middle[:, 0, 1]) * fallen * fallen
        boxes[..., 3] += middle
        return boxes
