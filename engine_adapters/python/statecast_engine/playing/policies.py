"""What plays when no person does."""

import re
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from statecast.errors import InputError
from statecast_engine.document.findings import suggest
from statecast_engine.document.reading import line_of, read_text
from statecast_engine.language.program import Program
from statecast_engine.running.failures import Blame
from statecast_engine.running.orders import CameraPath, Key, Order, understood
from statecast_engine.running.world import World
from statecast_engine.state import dice

Policy = Callable[[World], Sequence[Order]]

_HOLD_TICKS = 20
_LINE = re.compile(r"(\d{1,12})(?:\s*-\s*(\d{1,12}))?\s*:?\s+(?:(\w+):\s*)?(.+)")
_FLIGHT = re.compile(r"camera\s+(.+?)\s+looks?\s+at\s+(.+)", re.IGNORECASE)


def idle(world: World) -> list[Order]:
    return []


def random_keys(world: World, players: Collection[str] | None = None) -> list[Order]:
    """Holds each key a third of the time, as the world's seed decides."""
    everyone = world.program.players.items()
    keys = [Key(key, name) for name, player in everyone for key in player.keys]
    rolls = dice.uniform(world.state.seed + 1, world.tick // _HOLD_TICKS * len(keys), len(keys))
    held = (key for key, roll in zip(keys, rolls, strict=True) if roll < 1 / 3)
    return [key for key in held if players is None or key.player in players]


def autoplay(world: World, players: Collection[str] | None = None) -> list[Order]:
    """Each player's `autoplay`, or random keys for a player without one."""
    orders: list[Order] = []
    run, blame = world.watch(), Blame()
    with blame.catching(world.program.source, world.tick):
        for name, player in world.program.players.items():
            if players is not None and name not in players:
                continue
            if not player.autoplay:
                orders += random_keys(world, [name])
            blame.label, blame.line = f"the autoplay of `{name}`", line_of(name)
            scope = player.scope(run)
            orders += [Key(key, name) for key, test in player.autoplay if test.evaluate(scope)[0]]
    return orders


BUILT_IN: dict[str, Policy] = {"auto": autoplay, "random": random_keys, "idle": idle}


class Script:
    """Lines of `TICK ORDER` or `FIRST-LAST ORDER`; docs/reference/worlds.md has the details."""

    def __init__(self, text: str, program: Program, source: str = "script") -> None:
        self._spans: list[tuple[int, int, Order]] = []
        self._start: int | None = None
        waypoints = []
        for number, line in enumerate(text.splitlines(), 1):
            if not (line := line.partition("#")[0].strip()):
                continue
            try:
                if not (match := _LINE.fullmatch(line)):
                    raise InputError("write `TICK ORDER` or `FIRST-LAST ORDER`, such as `0-60 w`")
                first, last = int(match[1]), int(match[2] or match[1])
                if last < first:
                    raise InputError(f"tick {last} comes before tick {first}")
                if flight := _FLIGHT.fullmatch(match[4]):
                    waypoints.append((first * program.dt, _point(flight[1]), _point(flight[2])))
                    understood(program, CameraPath(waypoints[-2:]))
                    continue
                order = understood(program, Key(match[4], match[3]) if match[3] else match[4])
                if isinstance(order, Key) and order.name not in program.keys:
                    raise InputError(f"no player has the key `{order.name}`")
                self._spans.append((first, last, order))
            except InputError as error:
                raise InputError(f"{source}:{number}: {error}") from None
        if waypoints:
            self._spans.append((0, 0, CameraPath(waypoints)))

    def __call__(self, world: World) -> list[Order]:
        """Its ticks count from the one at which it is first asked."""
        self._start = world.tick if self._start is None else min(self._start, world.tick)
        tick = world.tick - self._start
        return [order for first, last, order in self._spans if first <= tick <= last]


def _point(text: str) -> list[float]:
    try:
        x, y, z = map(float, text.replace(",", " ").split())
    except ValueError:
        raise InputError(f"`{text}` should be three numbers") from None
    return [x, y, z]


def find_policy(name: str, program: Program) -> Policy:
    if name.lower() in BUILT_IN:
        return BUILT_IN[name.lower()]
    if not Path(name).is_file():
        raise InputError(f"`{name}` is neither a policy nor a file; {suggest(name, BUILT_IN)}")
    return Script(read_text(Path(name)), program, name)
