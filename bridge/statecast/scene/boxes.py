"""The parts of a scene, as arrays with a row for each oriented box."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from statecast import limits
from statecast.arrays import F32, U32
from statecast.errors import InputError

DEFAULT_COLOR = (0.6, 0.6, 0.6)


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Boxes:
    """A box is the cube [-1, 1]^3 under its `world_from_box`. The arrays are read-only copies."""

    ids: U32  # (N,) from 1; the parts of one entity repeat its id.
    world_from_box: F32  # (N, 3, 4): three half-axes and the centre, as columns.
    velocities: F32  # (N, 3) metres a second, in world axes.
    bones: U32  # (N,) from 1; 0 is none.
    colors: F32  # (N, 3) linear RGB.
    category_names: tuple[str, ...]
    category_index: U32  # (N,) into `category_names`.
    kind_names: tuple[str, ...]
    kind_index: U32  # (N,) into `kind_names`.

    def __init__(
        self,
        ids: ArrayLike,
        world_from_box: ArrayLike,
        categories: Sequence[str] | NDArray[np.str_],
        velocities: ArrayLike | None = None,
        kinds: Sequence[str] | NDArray[np.str_] | None = None,
        bones: ArrayLike | None = None,
        colors: ArrayLike | None = None,
    ) -> None:
        """Without `kinds`, a part's kind is its category."""
        ids = _whole_numbers(ids, "ids", lowest=1)
        count = len(ids)
        category_names, category_index = _name_table(categories, "categories", count)
        kind_names, kind_index = category_names, category_index
        if kinds is not None:
            kind_names, kind_index = _name_table(kinds, "kinds", count)
        if velocities is None:
            velocities = np.broadcast_to(np.float32(0), (count, 3))
        if colors is None:
            colors = np.broadcast_to(DEFAULT_COLOR, (count, 3))
        bones = np.zeros_like(ids) if bones is None else _whole_numbers(bones, "bones", lowest=0)
        if len(bones) != count:
            raise InputError(f"there are {count:,} ids but {len(bones):,} bones")
        self._fill(
            ids=ids,
            world_from_box=_floats(world_from_box, "world_from_box", (count, 3, 4)),
            velocities=_floats(velocities, "velocities", (count, 3)),
            bones=bones,
            colors=_floats(colors, "colors", (count, 3)),
            category_names=category_names,
            category_index=category_index,
            kind_names=kind_names,
            kind_index=kind_index,
        )

    @classmethod
    def indexed(
        cls,
        *,
        ids: U32,
        world_from_box: F32,
        velocities: F32,
        bones: U32,
        colors: F32,
        category_names: tuple[str, ...],
        category_index: U32,
        kind_names: tuple[str, ...],
        kind_index: U32,
    ) -> Self:
        """Wraps arrays that are already valid, with no copy. The caller must not change them."""
        boxes = cls.__new__(cls)
        boxes._fill(
            ids=np.ascontiguousarray(ids, np.uint32),
            world_from_box=np.ascontiguousarray(world_from_box, np.float32),
            velocities=np.ascontiguousarray(velocities, np.float32),
            bones=np.ascontiguousarray(bones, np.uint32),
            colors=np.ascontiguousarray(colors, np.float32),
            category_names=tuple(category_names),
            category_index=np.ascontiguousarray(category_index, np.uint32),
            kind_names=tuple(kind_names),
            kind_index=np.ascontiguousarray(kind_index, np.uint32),
        )
        return boxes

    @property
    def categories(self) -> tuple[str, ...]:
        """Each box's category."""
        return tuple(np.array(self.category_names, object)[self.category_index])

    @property
    def kinds(self) -> tuple[str, ...]:
        """Each box's kind."""
        return tuple(np.array(self.kind_names, object)[self.kind_index])

    def take(self, rows: ArrayLike | slice) -> Self:
        """The boxes that `rows` (indices, a mask or a slice) picks. Names keep their indices."""
        if not isinstance(rows, slice):
            rows = np.atleast_1d(rows) if np.size(rows) else slice(0)
        picked: dict[str, Any] = {
            name: value[rows] if isinstance(value, np.ndarray) else value
            for name, value in self._fields().items()
        }
        return self.indexed(**picked)

    def moved(self, world_from_box: ArrayLike) -> Self:
        """The same parts in other poses."""
        poses = _floats(world_from_box, "world_from_box", (len(self), 3, 4))
        changed: dict[str, Any] = {**self._fields(), "world_from_box": poses}
        return self.indexed(**changed)

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<Boxes: {len(self):,} parts, {len(self.category_names):,} categories>"

    def _fields(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def _fill(self, **values: object) -> None:
        for name, value in values.items():
            if isinstance(value, np.ndarray):
                value = value.view()
                value.flags.writeable = False
            object.__setattr__(self, name, value)


def _array(values: ArrayLike, name: str) -> NDArray[Any]:
    try:
        return np.asarray(values)
    except ValueError:
        raise InputError(f"{name} must be an array whose rows are all the same length") from None


def _whole_numbers(values: ArrayLike, name: str, *, lowest: int) -> U32:
    array = _array(values, name)
    if array.ndim != 1:
        raise InputError(f"{name} must have shape (N,), not {array.shape}")
    limits.check(len(array), limits.PARTS, "parts")
    rule = f"{name} must be whole numbers from {lowest} to 2**32 - 1"
    if array.dtype.kind not in "iuf":
        raise InputError(f"{rule}, not of type {array.dtype}")
    wide = array.astype(np.float64)
    valid = (wide >= lowest) & (wide < 2**32) & (wide == np.floor(wide))
    if not valid.all():
        row = int(valid.argmin())
        raise InputError(f"{rule}, but {name}[{row}] is {array[row]}")
    return array.astype(np.uint32)


def _floats(values: ArrayLike, name: str, shape: tuple[int, ...]) -> F32:
    array = _array(values, name)
    if array.size == 0 and shape[0] == 0:
        return np.empty(shape, np.float32)
    if array.dtype.kind not in "iuf":
        raise InputError(f"{name} must hold real numbers, not {array.dtype}")
    if array.shape != shape:
        raise InputError(f"{name} must have shape {shape} for {shape[0]:,} ids, not {array.shape}")
    with np.errstate(over="ignore"):  # It becomes infinite, and the projector names the box.
        return array.astype(np.float32, order="C")


def _name_table(
    values: Sequence[str] | NDArray[np.str_], name: str, count: int
) -> tuple[tuple[str, ...], U32]:
    """The distinct names, sorted so that the order of entities has no effect, and each row's."""
    rule = f"{name} must be a sequence of strings, one for each box"
    if isinstance(values, str):
        raise InputError(f"{rule}, not one string")
    try:
        texts = values.tolist() if isinstance(values, np.ndarray) else list(values)
        distinct = set(texts)
    except TypeError:
        raise InputError(rule) from None
    if len(texts) != count:
        raise InputError(f"there are {count:,} ids but {len(texts):,} {name}")
    if not all(isinstance(text, str) for text in distinct):
        raise InputError(rule)
    names = tuple(sorted(map(str, distinct)))
    index = {text: row for row, text in enumerate(names)}
    return names, np.fromiter(map(index.__getitem__, texts), np.uint32, count)
