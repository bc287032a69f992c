"""Playing a world: in a window with keyboard and mouse, or by a policy into frames."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from statecast.arrays import U8
from statecast.errors import InputError
from statecast.scene.snapshot import Value
from statecast_engine.document.findings import ProgramError
from statecast_engine.document.reading import read_text
from statecast_engine.language.keys import KEYS, spelled
from statecast_engine.language.program import Program
from statecast_engine.playing.hud import Item
from statecast_engine.playing.policies import Policy, autoplay
from statecast_engine.playing.screen import Screen
from statecast_engine.running.failures import RuleError
from statecast_engine.running.orders import Key, Mouse, Order
from statecast_engine.running.world import World

if TYPE_CHECKING:
    from statecast.media.window import Input, Window

LONGEST_FRAME = 0.25  # Seconds that one frame may catch up; past it the game slows down.
PAUSE = 3.0  # Seconds between two games that nobody plays.
SWITCH = "tab"

Pictures = Mapping[str, tuple[str, Mapping[str, Value]]]
"""What the switch key goes through: a title, then a renderer and its options."""


def frames(screen: Screen, policy: Policy, ticks: int, tell: Callable[[str], None]) -> Iterator[U8]:
    """One picture for each tick. After the game's end they show its last state."""
    world = screen.world
    for _ in range(ticks):
        yield screen.draw()
        orders = policy(world)
        report = world.step(*orders)
        if not all(isinstance(order, Key) for order in orders):
            for refusal in report.refusals:
                tell(f"tick {world.tick}: {refusal}")


class Session:
    """A world in a window. With `file`, saving the file changes the running world.

    With `attract`, the computer plays for the first player too, game after game, until a key.
    """

    def __init__(
        self,
        screen: Screen,
        window: "Window",
        pictures: Pictures,
        policy: Policy | None = None,
        file: Path | None = None,
        tell: Callable[[str], None] = print,
        attract: bool = False,
    ) -> None:
        self._screen, self._window, self._policy, self._tell = screen, window, policy, tell
        self._pictures, self._shown = list(pictures.items()), 0
        self._file, self._stamp = file, _stamp(file)
        self._people = set(list(screen.world.program.players)[: not attract])
        self._attract, self._played = attract, time.monotonic()
        self._halted = ""

    def run(self, seconds: float = float("inf")) -> int:
        """Until the window is closed. Gives the number of frames."""
        self._capture_mouse()
        count, owed = 0, 0.0
        start = last = time.monotonic()
        while self._window.show(self._screen.draw(*self._captions())) and last - start < seconds:
            count, dt = count + 1, self._screen.world.program.dt
            time.sleep(max(dt - owed - (time.monotonic() - last), 0))
            now = time.monotonic()
            owed, last = min(owed + now - last, max(LONGEST_FRAME, dt)), now
            ticks, given = max(int(owed / dt), 1), self._window.take_input()
            owed -= ticks * dt
            self._reload()
            self._command(given)
            self._advance(given, ticks, now + LONGEST_FRAME)
        return count

    def _capture_mouse(self) -> None:
        if {"mouse_dx", "mouse_dy"} & self._screen.world.program.book.inputs:
            self._window.capture_mouse()

    def _captions(self) -> list[Item]:
        captions = [Item(self._halted, color="tomato")] if self._halted else []
        if self._screen.world.outcome:
            captions.append(Item("Enter plays again"))
        if self._attract and not self._people:
            captions.append(Item("W takes over, Tab shows the boxes"))
        if self._shown:
            captions.append(Item(self._pictures[self._shown][0]))
        return captions

    def _command(self, given: "Input") -> None:
        world, pressed = self._screen.world, set(map(spelled, given.pressed))
        bound = world.program.keys
        if pressed & ({SWITCH, "f12"} - bound):
            self._shown = (self._shown + 1) % len(self._pictures)
            renderer, options = self._pictures[self._shown][1]
            self._screen.client.choose(renderer=renderer, options=options)
        self._played = self._played if world.outcome else time.monotonic()
        if self._attract and not self._people and time.monotonic() - self._played > PAUSE:
            pressed.add("enter")
        if (world.outcome and "enter" in pressed) or "backspace" in pressed - bound:
            self._halted = ""
            self._screen.show(World(world.program, seed=(world.state.seed + 1) % 2**63))
        # The computer plays for the others until someone touches their keys.
        self._people |= {n for n, p in world.program.players.items() if pressed & set(p.keys)}

    def _advance(self, given: "Input", ticks: int, deadline: float) -> None:
        screen, world = self._screen, self._screen.world
        keys = [Key(key) for key in sorted(set(map(spelled, given.keys)) & KEYS)]
        pointer = screen.pointed_at(*given.pointer) if world.program.book.inputs else (0, 0)
        mouse = Mouse(given.motion[0] / ticks, given.motion[1] / ticks, *pointer)
        bots = [n for n, p in world.program.players.items() if p.autoplay and n not in self._people]
        for tick in range(ticks):
            if self._halted or world.outcome or (tick and time.monotonic() > deadline):
                return
            if tick:
                screen.send()
            try:
                others: list[Order] = [
                    *(self._policy(world) if self._policy else autoplay(world, bots))
                ]
                world.step(*keys, mouse, *others)
            except RuleError as error:
                self._halted = f"Stopped: {error.finding.cause}"
                self._tell(str(error))

    def _reload(self) -> None:
        if self._file is None or (stamp := _stamp(self._file)) in (self._stamp, None):
            return
        self._stamp = stamp
        try:
            outcome = self._follow(Program(read_text(self._file), str(self._file)))
        except InputError as error:
            self._screen.notify(f"{self._file.name} has a mistake; the old rules still run")
            self._tell(str(error))
        else:
            self._halted = ""
            self._capture_mouse()
            self._screen.notify(f"{self._file.name} {outcome}")

    def _follow(self, program: Program) -> str:
        """Goes on if it can. A change to how the world starts shows only in a new start."""
        world = self._screen.world
        old, new = world.program.document, program.document
        starts = ((getattr(old, n), getattr(new, n)) for n in ("entities", "facts", "timers"))
        is_same = all(now.get(key) == value for was, now in starts for key, value in was.items())
        if is_same and not world.outcome:
            with suppress(ProgramError):
                world.change(program)
                if (old.players, old.cameras) != (new.players, new.cameras):
                    self._screen.show(world)
                return "reloaded"
        self._screen.show(World(program, seed=world.state.seed if old.seed == new.seed else None))
        return "started again"


def _stamp(file: Path | None) -> tuple[int, int] | None:
    try:
        status = file.stat() if file else None
    except OSError:  # Editors save by replacing the file.
        return None
    return (status.st_mtime_ns, status.st_size) if status and status.st_size else None
