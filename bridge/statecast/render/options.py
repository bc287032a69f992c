"""The options that mean the same to every renderer, and the refusal of those that none knows."""

import difflib
from collections.abc import Collection, Iterable, Mapping

from statecast.errors import InputError
from statecast.scene.snapshot import Value

QUALITIES = ("fast", "balanced", "high")
MOST_FPS = 1000


def quality_of(options: Mapping[str, Value]) -> str:
    given = options.get("quality", "balanced")
    if (name := str(given).strip().lower()) not in QUALITIES:
        raise InputError(f"the quality is fast, balanced or high, not {given!r:.80}")
    return name


def target_fps_of(options: Mapping[str, Value]) -> float:
    """0 if frames keep their size."""
    given = options.get("target_fps", 0)
    if isinstance(given, bool | str) or not (given == 0 or 1 <= given <= MOST_FPS):
        raise InputError(
            f"the target frame rate is a number from 1 to {MOST_FPS:,}, or 0 for none, "
            f"not {given!r:.80}"
        )
    return given


def refuse_unknown(
    options: Mapping[str, Value], renderers: Iterable[object], also: Collection[str] = ()
) -> None:
    """A renderer lists what it reads in `option_names`. One that does not may read anything."""
    quality_of(options)
    known = {"quality", *also}
    for renderer in renderers:
        if (names := getattr(renderer, "option_names", None)) is None:
            return
        known.update(names)
    for name in (name for name in options if name not in known):
        meant = difflib.get_close_matches(name.lower(), known, n=1, cutoff=0.7)
        hint = f"did you mean {meant[0]}?" if meant else f"there are {', '.join(sorted(known))}"
        raise InputError(f"there is no option {name!r:.80} here; {hint}")
