"""Names that keep the index they were first given."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from statecast import limits
from statecast.arrays import U32


@dataclass(frozen=True)
class Names:
    limit: int
    what: str
    names: tuple[str, ...] = ()
    index: dict[str, int] = field(default_factory=dict)

    def including(self, names: Sequence[str]) -> "Names":
        """This table if it has them all, else a longer copy."""
        new = [name for name in dict.fromkeys(names) if name not in self.index]
        if not new:
            return self
        limits.check(len(self.names) + len(new), self.limit, self.what)
        index = self.index | {name: row for row, name in enumerate(new, len(self.names))}
        return Names(self.limit, self.what, (*self.names, *new), index)

    def find(self, names: Sequence[str]) -> U32:
        return np.fromiter(map(self.index.__getitem__, names), np.uint32, len(names))
