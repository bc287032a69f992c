"""`statecast demo`"""

import itertools
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from statecast.cli import model_options, speed_options
from statecast.errors import InputError

if TYPE_CHECKING:
    from statecast.render.registry import Catalog
    from statecast.scene.snapshot import Value
    from statecast_engine import World

    Options = dict[str, Value]

RECORDING = Path(__file__).parents[1] / "data" / "demo.mcap"  # Of examples/godot.
WORLD = "squad.yaml"
SIZE = (640, 360)
FPS = 30
FILM_SECONDS = 12
LONGEST_SECONDS = 86_400


def demo(
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="X.mp4", help="Write a video, not a window."),
    ] = None,
    seconds: Annotated[
        float | None,
        typer.Option(help="How long to play. Else a window stays open, and a video has 12."),
    ] = None,
    quality: speed_options.Quality = None,
    target_fps: speed_options.TargetFps = None,
) -> None:
    """Play a squad fight with nothing else installed: boxes go in, and frames come back."""
    if seconds is not None and not 0 < seconds <= LONGEST_SECONDS:
        raise InputError(
            f"--seconds must be above 0 and at most {LONGEST_SECONDS:,}, not {seconds}"
        )
    options = model_options.renderer_options(None, None, quality=quality, target_fps=target_fps)
    if output is not None and target_fps:
        raise InputError("--target-fps is for a window: a video has every frame in full")
    if output is None:
        from statecast.media.window import NoDisplayError

        try:
            _show(seconds, options)
            return
        except NoDisplayError as error:
            output = _unused_path()
            print(f"{error}, so the demo goes into {output}", flush=True)
    options.pop("target_fps", None)
    _film(seconds, output, options)


def _stage(options: "Options") -> "tuple[World, Catalog]":
    from statecast.render.registry import Catalog
    from statecast_engine import World

    package = Path(__file__).parents[1]
    packaged = package / "data" / WORLD  # An editable install has it in the source tree.
    path = packaged if packaged.is_file() else package.parents[1] / "examples/worlds" / WORLD
    return World.load(path), Catalog.load(["look", "maps"], options=options)


def _show(seconds: float | None, options: "Options") -> None:
    from statecast.cli.play_world import PICTURES, screen_of
    from statecast.media.window import Window
    from statecast_engine.playing.session import Session

    with (
        Window("Statecast: drawn from entity state alone", 1280, 720) as window,
        screen_of(*_stage(options), SIZE) as screen,
    ):
        print("playing in a window: W takes over, Tab switches the picture, Esc stops", flush=True)
        Session(screen, window, PICTURES, attract=True).run(seconds or math.inf)


def _film(seconds: float | None, output: Path, options: "Options") -> None:
    from statecast.cli.play_world import screen_of
    from statecast.cli.progress import counted
    from statecast.media.video import VideoWriter
    from statecast_engine import World
    from statecast_engine.playing.policies import autoplay

    count, over = max(round((seconds or FILM_SECONDS) * FPS), 1), 0
    with VideoWriter(output, FPS) as video, screen_of(*_stage(options), SIZE) as screen:
        for _ in counted(range(count), "Drawing", count):
            video.write(screen.draw())
            world = screen.world
            for step in range(world.program.document.physics.rate // FPS):
                if step:  # Drawing sends the last.
                    screen.send()
                world.step(*autoplay(world))
            over = over + 1 if world.outcome else 0
            if over > 2 * FPS:
                screen.show(World(world.program, seed=world.state.seed + 1))
    print(f"wrote {video.frames:,} frames to {output.absolute()}")


def _unused_path() -> Path:
    endings = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    paths = (Path(f"statecast-demo{ending}.mp4") for ending in endings)
    return next(path for path in paths if not path.exists())
