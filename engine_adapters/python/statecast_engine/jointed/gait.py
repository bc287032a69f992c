"""What a skeleton's animation remembers from tick to tick: its action, speed and stride."""

import numpy as np

from statecast.arrays import F64, I64
from statecast_engine.jointed.skeleton import Skeleton
from statecast_engine.state import angles
from statecast_engine.state import columns as c
from statecast_engine.state.table import State

STANDING = 0.1  # In units of `briskness`: under this it is idle.
RUNNING = 0.95
AIRBORNE = 0.05  # Metres over the terrain from which a character no longer stands on it.
_SMOOTHING = 0.12  # Seconds.
_TURNING = 0.006  # Leg lengths that the feet go for each degree that the body turns.
_FASTEST = 50.0  # Metres a second; what is faster has been put somewhere else.


def briskness(speed: F64, leg: float) -> F64:
    """The root of the Froude number: animals of all sizes change gait at about the same one."""
    return np.asarray(speed / np.sqrt(9.8 * leg))


def cycle_length(speed: F64, leg: float) -> F64:
    """Metres from one step of a foot to its next."""
    return leg * (0.9 + 1.35 * briskness(speed, leg))


def begin(state: State, rows: I64, action: c.Column) -> None:
    """Notes the action of this tick, and restarts the clock of those whose action is new."""
    columns = state.columns
    new = rows[action != columns[c.ACTION][rows]]
    columns[c.LAST_ACTION][new] = columns[c.ACTION][new]
    columns[c.LAST_ACTION_TIME][new] = columns[c.ACTION_TIME][new]
    columns[c.ACTION][rows], columns[c.ACTION_TIME][new] = action, 0


def follow(state: State, rows: I64, skeleton: Skeleton, before: F64, dt: float) -> None:
    """After a tick that began at `before`, which is (3, N): x, z and heading."""
    columns, leg = state.columns, skeleton.leg_length
    dx, dz, turn = state.stacked(c.PLACE, rows) - before
    sine, cosine = angles.sine_cosine(columns["heading"][rows])
    distance = np.minimum(np.sqrt(dx * dx + dz * dz), _FASTEST * dt)
    stepped = np.maximum(distance, _TURNING * leg * np.abs(angles.wrapped(turn)))
    now = (cosine * dx - sine * dz, sine * dx + cosine * dz, stepped)
    for name, metres in zip(c.GAIT, now, strict=True):
        wanted = np.clip(metres / dt, -_FASTEST, _FASTEST)
        columns[name][rows] += (wanted - columns[name][rows]) * (dt / (dt + _SMOOTHING))
    right, back, effort = state.stacked(c.GAIT, rows)
    speed = np.sqrt(right * right + back * back)
    stride = columns[c.STRIDE][rows] + stepped / cycle_length(speed, leg)
    # From rest it always sets off with the same foot.
    columns[c.STRIDE][rows] = (stride - np.floor(stride)) * (briskness(effort, leg) > 0.01)
    pace = briskness(distance / dt, leg)
    usual = np.array([state.code(name) for name in c.GAITS])[
        (pace > STANDING) * 1 + (pace > RUNNING)
    ]
    ordered = columns[c.ORDER][rows]
    begin(state, rows, np.where(ordered, ordered, usual))
