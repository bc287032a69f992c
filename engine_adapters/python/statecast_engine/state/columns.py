"""The kinds of value, and the attributes that every entity has."""

from enum import StrEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

Column = NDArray[Any]


class Kind(StrEnum):
    NUMBER = "a number"
    FLAG = "true or false"
    TEXT = "text"
    """Stored as an index into `State.texts`."""
    ENTITY = "an entity"
    """Stored as a row, with 0 for none."""


DTYPES: dict[Kind, type[np.generic]] = {
    Kind.NUMBER: np.float64,
    Kind.FLAG: np.bool_,
    Kind.TEXT: np.int32,
    Kind.ENTITY: np.int64,
}

POSITION = ("x", "y", "z")
VELOCITY = ("vx", "vy", "vz")
ANGLES = ("heading", "pitch", "roll")
SIZE = ("width", "height", "depth")

BUILT_IN: dict[str, Kind] = {
    **dict.fromkeys((*POSITION, *VELOCITY, *ANGLES, *SIZE), Kind.NUMBER),
    **dict.fromkeys(("mass", "gravity", "bounce", "friction", "age", "id"), Kind.NUMBER),
    **dict.fromkeys(("solid", "fixed", "visible", "grounded"), Kind.FLAG),
    **dict.fromkeys(("type", "category", "color"), Kind.TEXT),
}
READ_ONLY = ("id", "type", "grounded")

# A colon keeps these out of the reach of formulas.
EXISTS = ":exists"
BOXED = ":boxed"
GROUP, NUMBER = ":group", ":number"  # The name: `soldier` and 3 for soldier_3, 0 for a bare name.
WALK_X, WALK_Z, PACE = ":walk_x", ":walk_z", ":pace"  # This tick's moves, and the fastest of them.
WALKING, WALKED = ":walking", ":walked"
FOOTING = ":footing"  # The fixed body that it stands on, and where that was after the last tick.
FOOTING_AT = (":footing_x", ":footing_y", ":footing_z")

HIDDEN: dict[str, Kind] = {
    **dict.fromkeys((EXISTS, BOXED, WALKING, WALKED), Kind.FLAG),
    **dict.fromkeys((NUMBER, WALK_X, WALK_Z, PACE, *FOOTING_AT), Kind.NUMBER),
    FOOTING: Kind.ENTITY,
    GROUP: Kind.TEXT,
}

# Only a program with jointed characters has the rest.
ACTION, ACTION_TIME, STRIDE = "action", "action_time", "stride"
JOINTED: dict[str, float | str] = {ACTION: "idle", ACTION_TIME: 0.0, STRIDE: 0.0}
"""The attributes that the engine keeps for them, with their first values."""
GAITS = ("idle", "walk", "run")
PLACE = ("x", "z", "heading")
ORDER, ORDER_LEFT = ":order", ":order_left"  # What `perform` asked for, and for how much longer.
LAST_ACTION, LAST_ACTION_TIME = ":last_action", ":last_action_time"
GAIT = (":gait_right", ":gait_back", ":gait_effort")  # Smoothed speeds; turning is effort too.
PLAN = (":plan_x", ":plan_z", ":plan_turn")  # The speeds of a model's present step.

HIDDEN_JOINTED: dict[str, Kind] = {
    **dict.fromkeys((ORDER, LAST_ACTION), Kind.TEXT),
    **dict.fromkeys((ORDER_LEFT, LAST_ACTION_TIME, *GAIT, *PLAN), Kind.NUMBER),
}


def kind_of(column: Column) -> Kind:
    return next(kind for kind, dtype in DTYPES.items() if column.dtype == dtype)


def kind_of_value(value: object) -> Kind:
    if isinstance(value, bool | np.bool_):
        return Kind.FLAG
    return Kind.TEXT if isinstance(value, str) else Kind.NUMBER
