"""The jointed entities of a world through one tick, on either side of its physics."""

import numpy as np

from statecast.arrays import F64, I64
from statecast_engine.jointed import gait
from statecast_engine.language.program import Program
from statecast_engine.state import columns as c
from statecast_engine.state.table import State


def members(state: State, type_name: str) -> I64:
    return np.flatnonzero(
        (state.columns["type"] == state.code(type_name)) & state.columns[c.EXISTS]
    )


def places(state: State) -> F64:
    """(3, N) for all rows: x, z and heading."""
    return state.stacked(c.PLACE)


def follow(program: Program, state: State, before: F64) -> None:
    """After physics. What was spawned since `before` has not moved."""
    columns, dt = state.columns, program.dt
    before = np.hstack([before, places(state)[:, before.shape[1] :]])
    for name, skeleton in program.skeletons.items():
        if len(rows := members(state, name)):
            gait.follow(state, rows, skeleton, before[:, rows], dt)
            columns[c.ACTION_TIME][rows] += dt
    left = columns[c.ORDER_LEFT]
    left[:] = np.where(left > 1.001 * dt, left - dt, 0)
    columns[c.ORDER][left == 0] = 0
