"""Every part of a scene, as columns. A change makes a new table that shares the other columns."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from statecast.arrays import F32, I64, U32, Bools
from statecast.errors import InputError
from statecast.scene.environment import Vector


class Lookup:
    """Finds many keys at once in an array of keys."""

    def __init__(self, keys: NDArray[np.unsignedinteger[Any]]) -> None:
        self._rows = np.argsort(keys, kind="stable")  # Near linear on keys that mostly rise.
        self._sorted = keys[self._rows]

    def repeated(self) -> list[int]:
        repeats: list[int] = self._sorted[1:][self._sorted[1:] == self._sorted[:-1]].tolist()
        return repeats

    def find(self, keys: NDArray[np.unsignedinteger[Any]]) -> tuple[I64, Bools]:
        """Each key's row, and whether it is there at all."""
        if not len(self._rows):
            return np.zeros(len(keys), np.int64), np.zeros(len(keys), np.bool_)
        places = np.searchsorted(self._sorted[:-1], keys)
        return self._rows[places], self._sorted[places] == keys


@dataclass(frozen=True, eq=False)
class Columns:
    """One row a part. An entity's parts are adjacent, in the order it gave them."""

    handles: U32
    entities: U32
    bones: U32
    kind_handles: U32  # 0 where the kind is the category.
    kind_index: U32
    category_index: U32
    colors: F32  # (N, 3)
    own_color: Bools  # The colour is not the kind's.
    world_from_box: F32  # (N, 3, 4)
    velocities: F32  # (N, 3)
    measured: Bools  # The velocity is from the last two poses, so it lasts for one update.
    finite: Bools  # The pose and the velocity have no NaN or infinity.

    @classmethod
    def unposed(cls, numbers: U32, colors: F32, own_color: Bools) -> "Columns":
        """`numbers` is (N, 6): the first six columns."""
        count = len(numbers)
        handles, entities, bones, kind_handles, kind_index, category_index = numbers.T.copy()
        return cls(
            *(handles, entities, bones, kind_handles, kind_index, category_index),
            colors=colors,
            own_color=own_color,
            world_from_box=np.full((count, 3, 4), np.nan, np.float32),
            velocities=np.zeros((count, 3), np.float32),
            measured=np.zeros(count, np.bool_),
            finite=np.zeros(count, np.bool_),
        )

    def take(self, rows: Bools | I64) -> "Columns":
        return Columns(*(getattr(self, column.name)[rows] for column in fields(self)))

    def joined(self, other: "Columns") -> "Columns":
        names = [column.name for column in fields(self)]
        return Columns(*(np.concatenate([getattr(self, n), getattr(other, n)]) for n in names))


def _no_columns() -> Columns:
    return Columns.unposed(
        np.empty((0, 6), np.uint32), np.empty((0, 3), np.float32), np.empty(0, np.bool_)
    )


@dataclass(frozen=True, eq=False)
class Parts:
    columns: Columns = field(default_factory=_no_columns)
    lookup: Lookup = field(default_factory=lambda: Lookup(np.empty(0, np.uint32)))  # By handle.

    def respawned(self, gone: U32, new: Columns | None) -> "Parts":
        """Without the parts of the entities `gone`, and with `new` as the last rows."""
        columns = self.columns
        if len(gone):
            columns = columns.take(~np.isin(columns.entities, gone))
        if new is not None:
            # A part that is replaced in place still moves from where it was.
            rows, found = self.lookup.find(new.handles)
            found[found] = self.columns.entities[rows[found]] == new.entities[found]
            new.world_from_box[found] = self.columns.world_from_box[rows[found]]
            columns = columns.joined(new)
        lookup = Lookup(columns.handles)
        if repeated := lookup.repeated():
            raise InputError(f"two parts have the id {repeated[0]}")
        return Parts(columns, lookup)

    def recolored(self, kind_colors: Mapping[int, Vector]) -> "Parts":
        """With new colours for some kinds, by handle."""
        rows, found = Lookup(np.array(list(kind_colors), np.uint32)).find(self.columns.kind_handles)
        found &= ~self.columns.own_color
        colors = self.columns.colors.copy()
        colors[found] = np.array(list(kind_colors.values()), np.float32)[rows[found]]
        return Parts(replace(self.columns, colors=colors), self.lookup)

    def rows_of(self, handles: U32) -> I64:
        rows, found = self.lookup.find(handles)
        if not found.all():
            raise InputError(f"there is a pose for part {handles[~found][0]}, which is not there")
        return rows

    def posed(self, rows: I64, poses: F32, velocities: F32 | None, elapsed: float) -> "Parts":
        """`elapsed` seconds later, with `rows` moved. Velocities not given are measured."""
        old = self.columns
        settles = elapsed > 0 and old.measured.any()
        if not len(rows) and not settles:
            return self
        all_velocities, measured = old.velocities.copy(), old.measured.copy()
        if settles:
            all_velocities[measured] = 0
            measured[:] = False
        finite = old.finite.copy()
        finite[rows] = np.isfinite(poses).all(axis=(1, 2))
        if velocities is not None:
            finite[rows] &= np.isfinite(velocities).all(axis=1)
            all_velocities[rows], measured[rows] = velocities, False
        elif elapsed > 0:
            with np.errstate(all="ignore"):
                moved = (poses[:, :, 3] - old.world_from_box[rows, :, 3]) / elapsed
            all_velocities[rows], measured[rows] = np.where(np.isfinite(moved), moved, 0), True
        else:  # No time has passed: a measured velocity stands, and a given one ends here.
            all_velocities[rows[~measured[rows]]] = 0
        world_from_box = old.world_from_box
        if len(rows):
            world_from_box = world_from_box.copy()
            world_from_box[rows] = poses
        columns = replace(
            old,
            world_from_box=world_from_box,
            velocities=all_velocities,
            measured=measured,
            finite=finite,
        )
        return Parts(columns, self.lookup)

    def resumed(self, order: U32, measured: U32, velocities: F32) -> "Parts":
        """With rows in the order of these handles, and the `measured` parts' velocities."""
        if len(order) != len(self.columns.handles) or len(measured) != len(velocities):
            raise InputError("a stored state does not list each part once")
        columns = self.columns.take(self.rows_of(order))
        parts = Parts(columns, Lookup(columns.handles))
        rows = parts.rows_of(measured)
        columns.velocities[rows], columns.measured[rows] = velocities, True
        return parts

    def poses_in(self, earlier: "Parts") -> F32:
        """Where each row was in `earlier`; where it is now, if it was not there."""
        now, then = self.columns, earlier.columns
        if self.lookup is earlier.lookup and then.finite.all():
            return then.world_from_box
        rows, found = earlier.lookup.find(now.handles)
        rows = rows[found]
        same = then.finite[rows] & (then.entities[rows] == now.entities[found])
        found[found] = same
        poses = now.world_from_box.copy()
        poses[found] = then.world_from_box[rows[same]]
        return poses
