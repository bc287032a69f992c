"""Names what a recorded character is doing: by an attribute, its events, the input or its speed."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from statecast.arrays import F64
from statecast.errors import InputError
from statecast.scene.snapshot import Value

SOURCES = ("auto", "events", "input", "speed")
IDLE = "idle"
_ATTRIBUTE = "attribute:"
_USUAL = ("action", "animation", "anim", "state")
_EVENT_STEPS = 10
_LONGEST = 64


def check_source(source: str) -> None:
    if source not in SOURCES and not (source.startswith(_ATTRIBUTE) and source != _ATTRIBUTE):
        known = f"{', '.join(SOURCES)} or attribute:NAME"
        raise InputError(f"actions come from {known}, not from {source!r:.80}")


def check_heard(source: str, told: Iterable[Sequence[str]]) -> None:
    if source.startswith(_ATTRIBUTE) and not any(map(any, told)):
        name = source.removeprefix(_ATTRIBUTE)
        raise InputError(f"no jointed character of a recording has the attribute {name!r:.80}")


def said(source: str, attributes: Mapping[str, Value], held: Mapping[str, float]) -> str:
    """What one tick says by itself, or nothing."""
    if source == "input":
        text = "+".join(sorted(name for name, strength in held.items() if strength > 0.5)) or IDLE
    elif source == "auto":
        texts = (attributes.get(name) for name in _USUAL)
        text = next((each for each in texts if isinstance(each, str)), "")
    else:
        text = str(attributes.get(source[len(_ATTRIBUTE) :], "")) if ":" in source else ""
    return text[:_LONGEST]


def by_speed(speeds: F64, clearance: F64, size: float) -> list[str]:
    """From metres a second, and the height of its lowest box over the ground."""
    padded = np.pad(speeds, 2, mode="edge")
    pace = np.median(np.lib.stride_tricks.sliding_window_view(padded, 5), axis=1)
    pace /= np.sqrt(9.8 * size / 2)  # Animals of all sizes change gait at about the same value.
    gait = np.where(clearance > 0.2 * size, 3, (pace > 0.1) * 1 + (pace > 0.95))
    return [(IDLE, "walk", "run", "jump")[number] for number in gait]


def labelled(
    source: str, told: Sequence[str], gaits: Sequence[str], events: Sequence[tuple[int, str]]
) -> list[str]:
    """What was told of a step comes first, then an event of the last half second, then its gait."""
    guessed = list(gaits)
    for step, name in events if source in ("auto", "events") else ():
        last = min(step + _EVENT_STEPS, len(guessed))
        guessed[step:last] = [name[:_LONGEST]] * (last - step)
    return [first or second for first, second in zip(told, guessed, strict=True)]
