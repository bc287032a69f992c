"""A driver moves jointed characters. It keeps nothing: the engine holds each one's memory.

Drivers are found through the entry-point group `statecast.motion`. Headings are degrees, turning
left from -Z.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import entry_points
from typing import Protocol

from statecast.arrays import F64, I64, Bools
from statecast.errors import StatecastError

GROUP = "statecast.motion"
MODEL_BYTES = 2**29

Heights = Callable[[F64, F64], F64]
"""The terrain at each x and z."""


@dataclass(frozen=True, eq=False)
class Body:
    """A character that a driver knows. It has a box for each name in `bones`."""

    bones: Sequence[str]
    numbers: I64  # (B,) each box's bone id.
    colors: F64  # (B, 3) linear RGB.
    actions: Sequence[str]  # Those that it has learned.
    final: Sequence[str]  # Those that it was never seen to leave. It does not choose them itself.
    resting: str  # What it does at first.


@dataclass(frozen=True, eq=False)
class Cue:
    """What the engine says of N characters before a step."""

    characters: Sequence[str]
    places: F64  # (N, 3) x, z and heading.
    moves: F64  # (N, 3) a scripted change of each over this step; NaN leaves it to the model.
    allowed: Bools  # (N, actions) those to choose among. Just one overrides the model.
    rolls: F64  # (N,) from 0 to 1, for that choice.
    caps: F64  # (N,) metres from the nearest other; `inf` for no cap.
    ground: Heights
    grounded: Bools  # (N,) False where it stands on something level instead, or is in the air.
    groups: I64 | None = None  # (N,) those of different groups do not see each other.
    rules: bool = True


@dataclass(frozen=True, eq=False)
class Step:
    memories: F64  # (N, M)
    moves: F64  # (N, 3) the change of x, z and heading, after the rules.
    actions: I64  # (N,) into `Driver.actions`.


class Driver(Protocol):
    @property
    def rate(self) -> int:
        """Steps a second."""

    @property
    def actions(self) -> Sequence[str]: ...

    @property
    def bodies(self) -> Mapping[str, Body]: ...

    def start(self, character: str) -> F64:
        """(M,) the memory of one at rest."""

    def step(self, memories: F64, cue: Cue) -> Step:
        """Where a character is not where its last step should have left it, the cue is right."""

    def boxes(self, character: str, memories: F64, share: float = 1.0) -> F64:
        """(N, B, 3, 4) in the axes of each entity, this far through the last step."""


def load_driver(model: bytes, name: str) -> Driver:
    """Raises `InputError`, which calls the model `name`, if it is no usable model."""
    found = entry_points(group=GROUP)
    if "transformer" not in found.names:
        raise StatecastError("no motion driver is installed; install Statecast again")
    load: Callable[[bytes, str], Driver] = found["transformer"].load()
    return load(model, name)
