"""What a game may change while it plays. None of it loads anything."""

import difflib
import logging
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Any

from statecast import limits
from statecast.errors import InputError
from statecast.projector.pose_control import parse_datum
from statecast.render.options import quality_of
from statecast.scene.snapshot import Value
from statecast_neural.controls.renderer import parse_white

_log = logging.getLogger("statecast.diffusion")

PROMPT_CHARACTERS = 4096
_WHOLE = {
    "seed": (-(2**63), 2**63 - 1),
    "steps": (1, 100),
    "resolution": (16, 2048),
    "chunk": (5, 241),
    "overlap": (1, 237),
}
_REAL = {"strength": (0, 1), "guidance": (1, 30), "memory": (0, 0.98)}


@dataclass(frozen=True)
class Options:
    """None leaves it to the model."""

    prompt: str = ""
    negative: str = ""
    describe: bool = True  # Adds what is in view to the prompt.
    seed: int = 0
    strength: float | None = None
    steps: int | None = None
    guidance: float | None = None
    resolution: int | None = None  # The side of a square with as many pixels as the model paints.
    memory: float = 0.85  # The share of a pixel that comes from its past.
    white: float | None = None
    chunk: int = 81  # Frames that a video model paints at once.
    overlap: int = 9  # Those of them that the chunk before has painted.

    quality: str = "balanced"
    datum: float = 0.0  # The height that is mid red in the control `bones`.

    def steps_or(self, usual: int) -> int:
        """Unless they are given, the quality halves or doubles the model's `usual` steps."""
        return self.steps or {"fast": (usual + 1) // 2, "high": 2 * usual}.get(self.quality, usual)


NAMES = tuple(each.name for each in fields(Options))


def parse(given: Mapping[str, Value]) -> Options:
    known: dict[str, Any] = {"white": parse_white(given), "quality": quality_of(given)}
    known["datum"] = parse_datum(given)
    for name, value in given.items():
        if name in ("prompt", "negative"):
            known[name] = str(value)
            limits.check(len(known[name]), PROMPT_CHARACTERS, "characters in a prompt")
        elif name == "describe":
            if not isinstance(value, bool):
                raise InputError(f"the option describe is true or false, not {value!r:.80}")
            known[name] = value
        elif name in _WHOLE or name in _REAL:
            known[name] = _number(name, value)
        elif name not in known:
            _warn_if_misspelt(name)
    options = Options(**known)
    if options.chunk % 4 != 1 or options.overlap % 4 != 1 or options.overlap >= options.chunk:
        raise InputError(
            "chunk and overlap are each 1 more than a multiple of 4, and overlap is the smaller; "
            f"not {options.chunk} and {options.overlap}"
        )
    return options


@lru_cache(1024)  # Once a name, though every view parses the options.
def _warn_if_misspelt(name: str) -> None:
    """Any other name may be meant for another of the service's renderers."""
    for meant in difflib.get_close_matches(name.lower(), NAMES, n=1, cutoff=0.75):
        _log.warning("the option %r is ignored; did you mean %s?", name, meant)


def _number(name: str, value: Value) -> float:
    whole = name in _WHOLE
    low, high = _WHOLE[name] if whole else _REAL[name]
    if isinstance(value, bool | str) or not low <= value <= high or (whole and value % 1):
        kind = "a whole number" if whole else "a number"
        raise InputError(f"the option {name} is {kind} from {low} to {high}, not {value!r:.80}")
    return int(value) if whole else float(value)
