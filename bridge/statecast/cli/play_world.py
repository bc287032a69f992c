"""The half of `statecast play` that plays world programs, which `statecast demo` shares."""

import itertools
import logging
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from statecast.cli.progress import counted, tell
from statecast.client import Client
from statecast.errors import InputError
from statecast.files import atomic_output
from statecast.godot.playing import PlayOptions
from statecast.media.video import VideoWriter
from statecast.render.contract import ModelChoice
from statecast.render.registry import Catalog
from statecast.service import Service
from statecast_engine.playing.policies import Policy, find_policy
from statecast_engine.playing.screen import Screen
from statecast_engine.playing.session import Pictures, Session, frames
from statecast_engine.running.failures import RuleError
from statecast_engine.running.saves import is_save
from statecast_engine.running.world import World

if TYPE_CHECKING:
    from statecast.media.window import Window

SIZE = (960, 540)
PICTURES: Pictures = {
    "Finished frame": ("", {}),
    "Boxes": ("maps", {"map": "entities"}),
    **{
        f"Control map: {name}": ("maps", {"map": name})
        for name in ("identity", "semantic", "direction", "depth")
    },
}
LONGEST_SECONDS = 30  # Of a video without --ticks.
ENDING_SECONDS = 1.5
_TIMEOUT_SECONDS = 3600.0  # A diffusion model on a CPU takes minutes a frame.


@contextmanager
def screen_of(
    world: World,
    renderers: Catalog,
    size: tuple[int, int],
    cameras: Sequence[str] = (),
    record: Path | None = None,
) -> Iterator[Screen]:
    """Starts a service of its own, and connects the world to it."""
    logging.getLogger("statecast").setLevel(logging.WARNING)
    renderers.prepare()
    token = secrets.token_hex(16)
    with (
        Service("tcp://127.0.0.1:*", renderers, token=token, record=record).start() as service,
        Client(service.endpoint, token=token, timeout=_TIMEOUT_SECONDS) as client,
    ):
        yield Screen(world, client, size, cameras)


def open_window(title: str, size: tuple[int, int]) -> "Window":
    from statecast.media.window import NoDisplayError, Window

    try:
        return Window(title, *size)
    except NoDisplayError as error:
        raise InputError(f"{error}; give -o X.mp4 to play it into a video") from None


def play_world(
    path: Path,
    load: Callable[[ModelChoice], Catalog],
    choice: ModelChoice,
    options: PlayOptions,
    policy_name: str | None,
    cameras: Sequence[str],
    save: Path | None,
) -> None:
    world, size = World.load(path, seed=options.seed), options.size or SIZE
    policy = find_policy(policy_name or "auto", world.program)
    for output in filter(None, (options.video, options.record, save)):
        if output.exists() and output.samefile(path) and not (output is save and is_save(path)):
            raise InputError(f"{output} is the world itself; write to another file")
    if picture := world.program.document.reference:
        choice = replace(choice, reference=path.parent / picture)
    failure = None
    with ExitStack() as stack:
        saving = stack.enter_context(atomic_output(save)) if save else None
        title = f"Statecast: {world.program.document.name}"
        window = None if options.lockstep else stack.enter_context(open_window(title, size))
        screen = stack.enter_context(screen_of(world, load(choice), size, cameras, options.record))
        if window:
            tell("playing in a window; Tab switches the picture, and Esc stops")
            source, bot = None if is_save(path) else path, policy if policy_name else None
            with suppress(KeyboardInterrupt):
                Session(screen, window, PICTURES, bot, source, tell).run()
        else:
            count, failure = film(screen, policy, options.ticks, options.video)
            print(f"drew {count:,} frames")
        world = screen.world
        if saving:
            world.save(saving)
    if world.outcome:
        print(
            f"{world.outcome} at tick {world.tick:,}", *filter(None, [world.state.ending]), sep=": "
        )
    for output in filter(None, (options.video, options.record, save)):
        print(f"wrote {output}")
    if failure:
        raise failure


def film(
    screen: Screen, policy: Policy, ticks: int | None, output: Path | None
) -> tuple[int, RuleError | None]:
    """Without `ticks`, until just after the end. Ctrl-C or a failing rule keeps what is drawn."""
    rate, count = screen.world.program.document.physics.rate, 0
    most, linger = ticks or LONGEST_SECONDS * rate, itertools.count()
    with VideoWriter(output, rate) if output else nullcontext() as video:
        try:
            for picture in counted(frames(screen, policy, most, tell), "Drawing", most):
                if video:
                    video.write(picture)
                count += 1
                if not ticks and screen.world.outcome and next(linger) > ENDING_SECONDS * rate:
                    break
        except KeyboardInterrupt:
            pass
        except RuleError as error:
            if not count:
                raise
            return count, error
    return count, None
