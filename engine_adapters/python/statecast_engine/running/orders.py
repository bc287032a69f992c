"""What can be done to a world in a tick: keys, the mouse, actions, events and camera paths."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real

import numpy as np

from statecast.errors import InputError
from statecast_engine import limits
from statecast_engine.document.findings import suggest
from statecast_engine.language.keys import KEYS, spelled
from statecast_engine.language.program import Program
from statecast_engine.language.symbols import BUILT_IN_EVENTS, Plain
from statecast_engine.state.columns import Kind, kind_of_value

Point = Sequence[float]


@dataclass(frozen=True)
class Key:
    """A key that is down in this tick. Without `player`, for whoever has it bound."""

    name: str
    player: str | None = None


@dataclass(frozen=True)
class Mouse:
    """How far it moved, in pixels, and the place on the ground that it points at from now on."""

    dx: float = 0.0
    dy: float = 0.0
    pointer_x: float | None = None
    pointer_z: float | None = None


@dataclass(frozen=True)
class Act:
    """One of the program's actions, which may be refused, or one of its events."""

    name: str
    by: str | None = None
    target: str | None = None
    values: Mapping[str, Plain] = field(default_factory=dict)


@dataclass(frozen=True)
class CameraPath:
    """Flies a camera through (seconds from now, place, what to look at). Empty gives it back."""

    waypoints: Sequence[tuple[float, Point, Point]]
    camera: str | None = None


@dataclass(frozen=True)
class Steer:
    """Overrides a jointed character for this tick: its action, its root, or both."""

    by: str
    action: str | None = None
    velocity: tuple[float, float] | None = None  # Metres a second along x and z.
    heading: float | None = None


Order = Key | Mouse | Act | CameraPath | Steer
_NUMBER = r"(-?\d*\.?\d+)"
_STEER = re.compile(
    rf"(\w+) +(?:performs +(\S+)|moves +{_NUMBER}[ ,]+{_NUMBER}|faces +{_NUMBER})", re.IGNORECASE
)
_MOUSE = re.compile(r"(mouse|pointer) +(-?\d*\.?\d+)[ ,]+(-?\d*\.?\d+)")
_FILLERS = ("a", "an", "the", "at", "to", "on", "is", "gets")


def understood(program: Program, order: Order | str) -> Order:
    """The order in full, and safe to keep. What the program has no word for is an error."""
    match order:
        case str():
            return understood(program, _sentence(program, order))
        case Key(name, player):
            if spelled(name) not in KEYS:
                raise _unknown("key", name, sorted(KEYS))
            if player is not None and player not in program.players:
                raise _unknown("player", player, list(program.players))
            return Key(spelled(name), player)
        case Mouse():
            given = (order.dx, order.dy, order.pointer_x or 0, order.pointer_z or 0)
            if not all(isinstance(v, Real) and math.isfinite(v) for v in given):
                raise InputError(f"the mouse needs finite numbers, not {order}")
            return order
        case Act(name, by, target, values):
            return Act(name, by, target, _values(program, name, values))
        case CameraPath(waypoints, camera):
            if camera is not None and camera not in program.cameras:
                raise _unknown("camera", camera, list(program.cameras))
            return CameraPath(_waypoints(waypoints), camera)
        case Steer():
            return _steering(program, order)
    raise InputError(f"an order is text, a Key, Mouse, Act, Steer or CameraPath, not {order!r}")


def _steering(program: Program, order: Steer) -> Steer:
    if not program.symbols.jointed:
        raise InputError("the world has no jointed character to steer")
    learned = program.book.learned.get(program.symbols.type_of_entity(str(order.by)) or "")
    if order.action is not None and learned is not None and order.action not in learned:
        raise _unknown(f"action of `{order.by}`:", order.action, list(learned))
    try:
        vx, vz = map(float, (0, 0) if order.velocity is None else order.velocity)
        is_usable = all(abs(number) < 1e6 for number in (vx, vz, float(order.heading or 0)))
    except (TypeError, ValueError):
        is_usable = False
    if not is_usable:
        raise InputError(f"steering needs a velocity of two numbers and a finite heading: {order}")
    velocity = None if order.velocity is None else (vx, vz)
    return Steer(str(order.by), order.action and str(order.action), velocity, order.heading)


def _unknown(what: str, name: str, known: list[str]) -> InputError:
    return InputError(
        f"unknown {what} `{name}`; {suggest(str(name), known) or 'the world has none'}"
    )


def _verbs(program: Program) -> list[str]:
    return [str(name) for name in program.symbols.events if name not in BUILT_IN_EVENTS]


def _verb(program: Program, word: str) -> str | None:
    """`opens` is `open`, and `die` is `dies`."""
    verbs = {verb.lower(): verb for verb in _verbs(program)}
    forms = [word, word.removesuffix("s"), word.removesuffix("es"), f"{word}s", f"{word}es"]
    return next((verbs[form.lower()] for form in forms if form.lower() in verbs), None)


def _sentence(program: Program, text: str) -> Order:
    """A key, or `[SUBJECT] VERB [OBJECT] [NAME=VALUE ...]`."""
    if len(text) > limits.FORMULA_LENGTH:
        raise InputError(f"an order is past the limit of {limits.FORMULA_LENGTH:,} characters")
    if spelled(text) in program.keys or (spelled(text) in KEYS and not _verb(program, text)):
        return Key(text)
    if mouse := _MOUSE.fullmatch(text.strip().lower()):
        a, b = float(mouse[2]), float(mouse[3])
        return Mouse(a, b) if mouse[1] == "mouse" else Mouse(0, 0, a, b)
    steer = _STEER.fullmatch(text.strip()) if program.symbols.jointed else None
    if steer and not _verb(program, text.split()[1]):
        velocity = (float(steer[3]), float(steer[4])) if steer[3] else None
        return Steer(steer[1], steer[2], velocity, float(steer[5]) if steer[5] else None)
    pairs = dict(re.findall(r"(\w+)=(\S+)", text))
    words = re.sub(r"\w+=\S+", "", text).strip().rstrip(".!").split()
    words = [w for w in words if w.lower() not in _FILLERS or _is_name(program, w)]
    place = (
        1 if len(words) > 1 and (_verb(program, words[1]) or not _verb(program, words[0])) else 0
    )
    if not words or len(words) > place + 2:
        raise InputError(f"cannot read `{text}`; write a key, or `SUBJECT VERB [OBJECT]`")
    verb = _verb(program, words[place])
    if verb is None:
        if program.symbols.jointed and words[place].lower() in ("performs", "moves", "faces"):
            ways = "`performs ACTION`, `moves VX VZ` or `faces DEGREES`"
            raise InputError(f"cannot read `{text}`; after the entity's name, write {ways}")
        if len(words) == 1:
            raise _unknown("key, action or event", words[0], [*program.keys, *_verbs(program)])
        raise _unknown("action or event", words[place], _verbs(program))
    defaults, values = program.symbols.events[verb], dict[str, Plain](pairs)
    for key in pairs.keys() & defaults.keys():
        if isinstance(defaults[key], bool):
            values[key] = pairs[key].lower() in ("true", "yes", "on", "1")
        elif not isinstance(defaults[key], str) and re.fullmatch(r"-?\d*\.?\d+(e\d+)?", pairs[key]):
            values[key] = float(pairs[key])
    target = words[place + 1] if len(words) > place + 1 else None
    return Act(verb, words[0] if place else None, target, values)


def _is_name(program: Program, word: str) -> bool:
    return word in program.symbols.entities or word in program.symbols.events


def _values(program: Program, name: str, given: Mapping[str, Plain]) -> dict[str, Plain]:
    if name not in _verbs(program):
        raise _unknown("action or event", name, _verbs(program))
    defaults = program.symbols.events[name]
    for key, value in given.items():
        if key not in defaults:
            raise _unknown(f"value of `{name}`:", key, list(defaults))
        kind = kind_of_value(defaults[key])
        is_number = isinstance(value, Real) and math.isfinite(value)
        if kind_of_value(value) is not kind or (kind is Kind.NUMBER and not is_number):
            raise InputError(f"`{key}` of `{name}` must be {kind}, not {value!r}")
    return {**defaults, **given}


def _waypoints(given: Sequence[tuple[float, Point, Point]]) -> list[tuple[float, Point, Point]]:
    try:
        table = np.array([[time, *at, *look_at] for time, at, look_at in given], float)
        table = table.reshape(len(given), 7)
    except (TypeError, ValueError):
        raise InputError("a waypoint is (seconds, (x, y, z), (x, y, z))") from None
    if not (np.abs(table) < 1e9).all() or (np.diff(table[:, 0]) <= 0).any():
        raise InputError("a camera path needs finite numbers, and times that rise")
    return [(row[0], row[1:4], row[4:]) for row in table.tolist()]
