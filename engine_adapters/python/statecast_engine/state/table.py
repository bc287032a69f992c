"""All that a running world consists of: one table of entities, and the facts."""

import copy
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self

import numpy as np

from statecast.arrays import F64, I64, U64
from statecast_engine.state.columns import DTYPES, EXISTS, GROUP, NUMBER, Column, Kind

FIRST_ID = 3  # On the wire, 1 carries the facts and 2 is the terrain.


@dataclass
class State:
    seed: int
    columns: dict[str, Column] = field(default_factory=dict)
    """One for each attribute name, over all types. Row 0 is `none`, and is never written."""
    facts: dict[str, Column] = field(default_factory=dict)
    """Each of length 1."""
    contacts: U64 = field(default_factory=lambda: np.zeros(0, np.uint64))
    """The pairs of ids that touched in the last tick, sorted."""
    texts: list[str] = field(default_factory=lambda: [""])
    tick: int = 0
    time: float = 0.0
    rolls: int = 0
    next_id: int = FIRST_ID
    last_numbers: dict[str, int] = field(default_factory=dict)
    """For each group of names."""
    held: list[str] = field(default_factory=list)
    """The keys that were down in the last tick, each as PLAYER/KEY."""
    flights: dict[str, list[list[float]]] = field(default_factory=dict)
    """Paths given to cameras: rows of time, place and what to look at."""
    outcome: str = ""
    """`won` or `lost` once the game is over."""
    ending: str = ""
    memories: dict[str, F64] = field(default_factory=dict)
    """By id, what a motion model remembers of an entity. Each is replaced, never changed."""

    def __post_init__(self) -> None:
        self._codes = {text: code for code, text in enumerate(self.texts)}
        self._named: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self.columns[EXISTS])

    def code(self, text: str) -> int:
        if text not in self._codes:
            self._codes[str(text)] = len(self.texts)
            self.texts.append(str(text))
        return self._codes[text]

    def stacked(self, names: tuple[str, ...], rows: I64 | slice = slice(None)) -> F64:
        return np.array([self.columns[name][rows] for name in names])

    def row(self, name: str) -> int:
        """0 if no entity has that name."""
        if name not in self._named:
            group, _, number = name.rpartition("_")
            row = self._find(name, 0)
            if not row and number.isdecimal() and 0 < float(number) < 2**53:
                row = self._find(group, int(number))
            if not row:
                return 0
            self._named[name] = row
        return self._named[name]

    def _find(self, group: str, number: int) -> int:
        if not group or group not in self._codes:
            return 0
        same = (self.columns[GROUP] == self._codes[group]) & (self.columns[NUMBER] == number)
        return int(same.argmax())

    def name(self, row: int) -> str:
        return self.named(self.columns[GROUP][row], self.columns[NUMBER][row])

    def named(self, group: int, number: float) -> str:
        return f"{self.texts[group]}_{int(number)}" if number else self.texts[group]

    def plain(self, value: Any, kind: Kind) -> Any:
        """A stored value as Python's own: entities by name, and whole numbers as ints."""
        if kind is Kind.TEXT:
            return self.texts[value]
        if kind is Kind.ENTITY:
            return self.name(value) if self.columns[EXISTS][value] else None
        if kind is Kind.FLAG:
            return bool(value)
        return int(value) if abs(value) < 2**53 and value == int(value) else float(value)

    def stored(self, value: Any, kind: Kind) -> Column:
        """The inverse of `plain`, as a column of one."""
        if kind is Kind.ENTITY:
            value = self.row(value or "")
        return np.array([self.code(value) if kind is Kind.TEXT else value], DTYPES[kind])

    def append(self, count: int, values: Mapping[str, Column], group: str, numbered: bool) -> I64:
        first = len(self)
        ordinals = np.arange(count, dtype=np.float64)
        given = {**values, EXISTS: True, "id": self.next_id + ordinals, GROUP: self.code(group)}
        if numbered:
            given[NUMBER] = self.last_numbers.get(group, 0) + 1 + ordinals
            self.last_numbers[str(group)] = self.last_numbers.get(group, 0) + count
        self.next_id += count
        for name, column in self.columns.items():
            grown = np.empty(first + count, column.dtype)
            grown[:first], grown[first:] = column, given.get(name, 0)
            self.columns[name] = grown
        return np.arange(first, first + count)

    def compact(self) -> None:
        """Drops removed entities. Until then rows keep their places, and can still be read."""
        exists = self.columns[EXISTS]
        if np.count_nonzero(exists) == len(exists) - 1:
            return
        new_row = np.cumsum(exists) * exists
        kept = np.concatenate([[0], np.flatnonzero(exists)])
        for name, column in self.columns.items():
            self.columns[name] = column[kept]
        for table in (self.columns, self.facts):
            for name, column in table.items():
                if column.dtype == DTYPES[Kind.ENTITY]:
                    table[name] = new_row[column]
        self._named = {}

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.columns = {name: column.copy() for name, column in self.columns.items()}
        twin.facts = {name: fact.copy() for name, fact in self.facts.items()}
        twin.texts, twin.last_numbers = list(self.texts), dict(self.last_numbers)
        twin.held, twin.flights = list(self.held), dict(self.flights)
        twin.memories = dict(self.memories)
        twin._codes, twin._named = dict(self._codes), dict(self._named)
        return twin

    def arrays(self) -> dict[str, Column]:
        return (
            {f"column/{name}": column for name, column in self.columns.items()}
            | {f"fact/{name}": fact for name, fact in self.facts.items()}
            | {f"memory/{key}": memory for key, memory in self.memories.items()}
            | {"contacts": self.contacts}
        )

    def scalars(self) -> dict[str, Any]:
        arrays = ("columns", "facts", "contacts", "memories")
        return {f.name: getattr(self, f.name) for f in fields(self) if f.name not in arrays}

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.arrays().values())

    def digest(self) -> str:
        """The same for two states only if every bit is."""
        digest = hashlib.sha256(json.dumps(self.scalars(), sort_keys=True).encode())
        for name, array in sorted(self.arrays().items()):
            digest.update(name.encode() + array.astype(array.dtype.newbyteorder("<")).tobytes())
        return digest.hexdigest()
