"""The jointed entities of a world through one tick, on either side of its physics.

A model plans a step every few ticks. Its root then walks like any other body, so walls stop it,
and the next step is told where it really got to.
"""

from collections.abc import Sequence

import numpy as np

from statecast.arrays import F64, I64
from statecast.errors import InputError
from statecast.motion.contract import Cue, Driver
from statecast.motion.rules import confined
from statecast_engine import limits
from statecast_engine.document.findings import suggest
from statecast_engine.jointed import gait
from statecast_engine.jointed.driven import Driven
from statecast_engine.language.program import Program
from statecast_engine.language.scope import Failure, Run
from statecast_engine.physics.ground import Ground
from statecast_engine.state import angles
from statecast_engine.state import columns as c
from statecast_engine.state.table import State

_LEVEL = Ground(0, 0, fenced=False)


def members(state: State, type_name: str) -> I64:
    mine = state.columns["type"] == state.code(type_name)
    return np.flatnonzero(mine & state.columns[c.EXISTS])


def memories(state: State, rows: I64, parts: Sequence[Driven]) -> F64:
    """One that has not yet had a step is at rest."""
    at_rest = [part.driver.start(part.character) for part in parts]
    pairs = zip(_keys(state, rows), at_rest, strict=True)
    found = [state.memories.get(key, rest) for key, rest in pairs]
    if [each.shape for each in found] != [each.shape for each in at_rest]:
        raise InputError("what this world remembers of an entity's motion does not fit its model")
    return np.array(found)


def _keys(state: State, rows: I64) -> list[str]:
    return [str(int(number)) for number in state.columns["id"][rows]]


class Tick:
    """Made before the tick's orders, to see what they and the rules do to each entity."""

    def __init__(self, program: Program, run: Run) -> None:
        self._program, self._run, self._state = program, run, run.state
        self._ground = program.ground or _LEVEL
        self._first = run.state.stacked(c.PLACE)

    def _at_first(self, rows: I64) -> F64:
        """(3, N). What has been spawned since is where it is."""
        late = self._state.stacked(c.PLACE, slice(self._first.shape[1], None))
        return np.hstack([self._first, late])[:, rows]

    def drive(self) -> None:
        """Before physics: those that no rule has moved or turned go as their models say."""
        state, columns = self._state, self._state.columns
        found = [(part, members(state, name)) for name, part in self._program.driven.items()]
        self._parts = [part for part, rows in found for _ in rows]
        self._rows = rows = np.concatenate([np.zeros(0, np.int64), *(rows for _, rows in found)])
        if len(rows) > limits.DRIVEN:
            raise Failure(f"drives {len(rows):,} entities, past the limit of {limits.DRIVEN}")
        state.memories = {k: state.memories[k] for k in _keys(state, rows) if k in state.memories}
        if not len(rows):
            return
        self._from = state.stacked(("x", "z"), rows).T
        self._stands = columns["y"][rows] - self._ground.height(*self._from.T) < gait.AIRBORNE
        self._stands &= self._program.ground is not None
        turn = angles.wrapped(columns["heading"][rows] - self._at_first(rows)[2])
        walks = columns[c.WALKING][rows]
        turns = walks | (turn != 0)
        velocity = state.stacked((c.WALK_X, c.WALK_Z), rows)
        speed = np.maximum(np.sqrt((velocity * velocity).sum(axis=0)), 1e-30)
        velocity *= np.minimum(columns[c.PACE][rows] / speed, 1)
        script = np.vstack([velocity, turn / self._run.dt]).T
        script[~np.column_stack([walks, walks, turns])] = np.nan
        due = [p.driver for p in self._parts if state.tick % p.ticks == 0]
        for driver in dict.fromkeys(due):
            mine = np.flatnonzero([part.driver is driver for part in self._parts])
            self._plan(driver, mine, script[mine], turn[mine])
        free = rows[~walks]
        vx, vz = state.stacked(c.PLAN[:2], free)
        columns[c.WALK_X][free], columns[c.WALK_Z][free] = vx, vz
        columns[c.PACE][free], columns[c.WALKING][free] = np.sqrt(vx * vx + vz * vz), True
        free = rows[~turns]
        heading = columns["heading"][free] + columns[c.PLAN[2]][free] * self._run.dt
        columns["heading"][free] = angles.wrapped(heading)

    def _plan(self, driver: Driver, mine: I64, script: F64, turned: F64) -> None:
        state, rows, parts = self._state, self._rows[mine], [self._parts[n] for n in mine]
        places = state.stacked(c.PLACE, rows).T
        places[:, 2] -= turned
        cue = Cue(
            characters=[part.character for part in parts],
            places=places,
            moves=script / driver.rate,
            allowed=np.array([self._allowed(*each) for each in zip(parts, rows, strict=True)]),
            rolls=self._run.roll(len(rows)),
            caps=np.array([part.cap for part in parts]),
            ground=self._ground.height,
            grounded=self._stands[mine],
        )
        step = driver.step(memories(state, rows, parts), cue)
        if not (np.isfinite(step.memories).all() and np.isfinite(step.moves).all()):
            raise Failure("gives a pose that is not a number", "train the model again")
        state.memories |= zip(_keys(state, rows), step.memories, strict=True)
        plan = step.moves * driver.rate
        plan[~np.isnan(script[:, 2]), 2] = 0  # A scripted turn ends with its script.
        for name, values in zip(c.PLAN, plan.T, strict=True):
            state.columns[name][rows] = values
        gait.begin(state, rows, np.array([state.code(driver.actions[n]) for n in step.actions]))

    def _allowed(self, part: Driven, row: int) -> c.Column:
        if not (order := self._state.texts[self._state.columns[c.ORDER][row]]):
            return part.allowed
        if order not in part.body.actions:
            cause = f"has not learned `{order}` for `{part.character}`"
            raise Failure(cause, suggest(order, part.body.actions))
        return np.asarray(np.array(part.driver.actions) == order)

    def follow(self) -> None:
        """After physics: the rules on roots hold in every tick, and the clocks go on."""
        state, columns, dt = self._state, self._state.columns, self._run.dt
        if len(rows := self._rows):
            height, caps = self._ground.height, np.array([part.cap for part in self._parts])
            got = state.stacked(("x", "z"), rows).T
            kept = confined(self._from, got, caps, height, self._stands)
            if (kept != got).any():
                rise = height(*kept.T) - height(*got.T)
                columns["y"][rows] += rise * self._stands
                columns["x"][rows], columns["z"][rows] = kept.T
            columns[c.ACTION_TIME][rows] += dt
        for name, skeleton in self._program.skeletons.items():
            if name not in self._program.driven and len(taught := members(state, name)):
                gait.follow(state, taught, skeleton, self._at_first(taught), dt)
                columns[c.ACTION_TIME][taught] += dt
        left = columns[c.ORDER_LEFT]
        left[:] = np.where(left > 1.001 * dt, left - dt, 0)
        over = left == 0
        # An order waits for the model's next step, however short it is.
        over[rows] &= np.array([state.tick % part.ticks == 0 for part in self._parts], bool)
        columns[c.ORDER][over] = 0
