"""Runs a service and a game together, until the game ends."""

import logging
import secrets
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from statecast.errors import InputError, StatecastError
from statecast.godot.display import has_display
from statecast.godot.launch import FIXED_TICKS, TICKS_A_SECOND, run_game
from statecast.godot.process import Child
from statecast.godot.project import Project, find_scene
from statecast.media.video import VideoWriter
from statecast.render.contract import Frame
from statecast.render.registry import Catalog
from statecast.service import Service

log = logging.getLogger(__name__)

_LAST_MESSAGES_SECONDS = 10.0


@dataclass(frozen=True)
class PlayOptions:
    size: tuple[int, int] | None = None  # Of the window; None leaves it to the game.
    ticks: int | None = None  # When to quit.
    seed: int | None = None  # Of Godot's global random numbers.
    video: Path | None = None
    record: Path | None = None
    record_dir: Path | None = None  # For the recordings that the game starts.
    scene: str | None = None  # To start from, in place of the main one.
    capture_interval: float = 0.0  # Above zero the game draws itself, and its frames are recorded.

    def __post_init__(self) -> None:
        if self.ticks is not None and not 1 <= self.ticks < 2**63:
            raise InputError(f"a game plays for 1 tick or more, not {self.ticks:,}")
        if self.seed is not None and not -(2**63) <= self.seed < 2**63:
            raise InputError(f"a seed must fit in 64 bits, and {self.seed} does not")
        if self.video and self.capture_interval:
            raise InputError("a capture has no video: the game draws itself")

    @property
    def lockstep(self) -> bool:
        """Whether every tick is drawn, and game time counts ticks instead of the clock's."""
        return self.ticks is not None or self.video is not None


def play_game(
    project: Project,
    renderers: Catalog,
    options: PlayOptions,
    on_line: Callable[[str], object] | None = None,
) -> int:
    """Returns how many frames were drawn. Ctrl-C ends the game, and keeps what was written.

    `on_line` is given each line of the game's output.
    """
    scene = [] if options.scene is None else [find_scene(project, options.scene)]

    def launch(environment: Mapping[str, str]) -> AbstractContextManager[Child]:
        return run_game(
            project,
            environment=environment,
            size=options.size,
            arguments=[*(FIXED_TICKS if options.lockstep else ()), *scene],
            silent=options.lockstep,  # Sound follows the clock.
            on_line=on_line,
        )

    return play_launched(launch, renderers, options)


def play_launched(
    launch: Callable[[Mapping[str, str]], AbstractContextManager[Child]],
    renderers: Catalog,
    options: PlayOptions,
) -> int:
    """As `play_game`, for any engine. `launch` is given the variables that steer its adapter."""
    frames = 0
    failed = threading.Event()

    def on_frame(frame: Frame) -> None:
        nonlocal frames
        frames += 1
        try:
            if video:
                video.write(frame.rgb)
        except StatecastError:
            failed.set()  # The service keeps the error, and raises it when it is closed.
            raise
        if options.ticks and frames % (10 * TICKS_A_SECOND) == 0:
            log.info("tick %s of %s", f"{frame.tick:,}", f"{options.ticks:,}")

    with ExitStack() as stack:
        video = None
        if options.video:
            video = stack.enter_context(VideoWriter(options.video, TICKS_A_SECOND))
        if options.lockstep:  # No tick may go undrawn.
            renderers.prepare()
        token = secrets.token_hex(16)
        service = Service(
            "tcp://127.0.0.1:*",
            renderers,
            token=token,
            record=options.record,
            record_dir=options.record_dir,
            capture_interval=options.capture_interval,
            on_frame=on_frame,
        )
        stack.enter_context(service).start()
        if not has_display() and options.ticks is None:
            log.warning("there is no display, so the game plays unseen until Ctrl-C")
        running = launch(_environment(service.endpoint, token, options))
        with suppress(KeyboardInterrupt), running as game:
            while (code := game.wait(0.2)) is None and not (failed.is_set() or service.has_failed):
                pass
            if code:
                raise game.failure(f"the game ended with exit code {code}")
        deadline = time.monotonic() + _LAST_MESSAGES_SECONDS
        while service.clients and not failed.is_set() and time.monotonic() < deadline:
            time.sleep(0.02)
        if not frames and not options.capture_interval:
            log.warning(
                "no frame was drawn. If the game opens on a menu, name a level with --scene"
            )
    return frames


def _environment(endpoint: str, token: str, options: PlayOptions) -> dict[str, str]:
    return {
        "STATECAST_ENDPOINT": endpoint,
        "STATECAST_TOKEN": token,
        "STATECAST_LOCKSTEP": str(int(options.lockstep)),
        "STATECAST_CAPTURE": str(int(options.capture_interval > 0)),
        "STATECAST_TICKS": str(options.ticks or ""),
        "STATECAST_SEED": "" if options.seed is None else str(options.seed),
    }
