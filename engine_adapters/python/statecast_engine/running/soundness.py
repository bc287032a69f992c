"""What the engine takes for granted of a state. A save may come from anyone, so it is checked."""

from collections.abc import Iterable
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, Field

from statecast_engine import limits
from statecast_engine.language.program import Program
from statecast_engine.language.writing import LARGEST
from statecast_engine.state import columns as c
from statecast_engine.state.columns import DTYPES, Column, Kind
from statecast_engine.state.table import FIRST_ID, State

_Count = Annotated[int, Field(ge=0, lt=2**53)]
_Number = Annotated[float, Field(allow_inf_nan=False)]
_Waypoint = Annotated[list[_Number], Field(min_length=7, max_length=7)]


class Scalars(BaseModel, strict=True, extra="forbid"):
    seed: Annotated[int, Field(gt=-(2**64), lt=2**64)]
    texts: Annotated[list[str], Field(min_length=1)]
    tick: _Count
    time: Annotated[_Number, Field(ge=0)]
    rolls: Annotated[int, Field(ge=0, lt=2**63)]
    next_id: _Count
    last_numbers: dict[str, _Count]
    held: list[str]
    flights: dict[str, list[_Waypoint]]
    outcome: Literal["", "won", "lost"]
    ending: str


class Header(BaseModel, strict=True):
    program: str
    source: str
    amendments: list[tuple[str, str | None]]
    state: Scalars


def check_arrays(state: State) -> None:
    """Raises `ValueError`, as does `check_fits`."""
    missing = (c.BUILT_IN | c.HIDDEN).keys() - state.columns.keys()
    _require(not missing, f"it lacks `{min(missing, default='')}`")
    rows = state.columns[c.EXISTS].size
    _require(0 < rows <= limits.ENTITIES + 1, f"it has {rows - 1:,} entities")
    _check_columns(state, state.columns.items(), rows)
    _check_columns(state, state.facts.items(), 1)
    contacts = state.contacts
    _require(contacts.dtype == np.uint64 and contacts.ndim == 1, "its contacts are of another type")
    for memory in state.memories.values():
        _require(memory.dtype == np.float64 and np.isfinite(memory).all(), "a memory is no number")


def check_fits(state: State, program: Program) -> None:
    columns = {name: column[1:] for name, column in state.columns.items()}
    exists, ids = state.columns[c.EXISTS], columns["id"]
    _require(exists[1:].all() and not exists[0], "it holds entities that are gone")
    is_rising = (np.diff(ids, prepend=FIRST_ID - 1, append=state.next_id) >= 1).all()
    _require(is_rising and not (ids % 1).any(), "its ids are out of order")
    types = {state.texts[code] for code in np.unique(columns["type"])}
    _require(types <= program.symbols.sorts.keys(), "an entity's type is not in its program")
    for name in (*c.POSITION, *c.VELOCITY, *c.SIZE):
        _require((np.abs(columns[name]) <= 2 * LARGEST).all(), f"`{name}` is too large")


def _check_columns(state: State, columns: Iterable[tuple[str, Column]], length: int) -> None:
    ends = {Kind.TEXT: len(state.texts), Kind.ENTITY: state.columns[c.EXISTS].size}
    for name, column in columns:
        is_known = any(column.dtype == dtype for dtype in DTYPES.values())
        _require(is_known and column.shape == (length,), f"`{name}` has another type or length")
        end = ends.get(c.kind_of(column))
        is_sound = (column >= 0) & (column < end) if end else np.isfinite(column)
        _require(is_sound.all(), f"`{name}` is out of range")


def _require(holds: bool | np.bool_, fault: str) -> None:
    if not holds:
        raise ValueError(fault)
