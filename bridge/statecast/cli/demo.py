"""`statecast demo`"""

import itertools
import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from statecast.errors import InputError

if TYPE_CHECKING:
    from statecast.render.contract import Frame

RECORDING = Path(__file__).parents[1] / "data" / "demo.mcap"  # Made by tools/make-demo.
FPS = 30
LONGEST_SECONDS = 86_400


def demo(
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="X.mp4", help="Write a video, not a window."),
    ] = None,
    seconds: Annotated[
        float | None,
        typer.Option(help="How long to play. Else a window loops, and a video plays once."),
    ] = None,
) -> None:
    """See the whole loop with nothing else installed: state goes in, frames come back."""
    if seconds is not None and not 0 < seconds <= LONGEST_SECONDS:
        raise InputError(
            f"--seconds must be above 0 and at most {LONGEST_SECONDS:,}, not {seconds}"
        )
    ticks = None if seconds is None else max(round(seconds * FPS), 1)
    logging.getLogger("statecast").setLevel(logging.WARNING)
    if output is None:
        from statecast.media.window import NoDisplayError

        try:
            _show(ticks)
            return
        except NoDisplayError as error:
            output = _unused_path()
            print(f"{error}, so the demo goes into {output}", flush=True)
    _film(ticks, output)


def _show(ticks: int | None) -> None:
    from statecast.media.window import Window

    with (
        Window("Statecast: drawn from entity state alone", 1280, 720) as window,
        _playing(ticks, real_time=True) as frames,
    ):
        print("playing in a window; close it or press Esc to stop", flush=True)
        for frame in frames:
            if not window.show(frame.rgb):
                break


def _film(ticks: int | None, output: Path) -> None:
    from statecast.cli.progress import counted
    from statecast.media.video import VideoWriter
    from statecast.recording.playback import read_shot_times

    ticks = ticks or len(read_shot_times(RECORDING))
    with VideoWriter(output, FPS) as video, _playing(ticks, real_time=False) as frames:
        for frame in counted(frames, "Drawing", ticks):
            video.write(frame.rgb)
    print(f"wrote {video.frames:,} frames to {output.absolute()}")


@contextmanager
def _playing(ticks: int | None, *, real_time: bool) -> "Iterator[Iterator[Frame]]":
    """Starts a service with the built-in look, and sends it the recording over its socket."""
    from statecast.recording import read_updates
    from statecast.recording.stand_in import looped, send_updates
    from statecast.render.registry import Catalog
    from statecast.service import Service

    updates = itertools.islice(looped(list(read_updates(RECORDING)), FPS), ticks)
    with (
        Service("tcp://127.0.0.1:*", Catalog.load(["look"])).start() as service,
        closing(send_updates(service.endpoint, updates, real_time=real_time)) as frames,
    ):
        yield frames


def _unused_path() -> Path:
    endings = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
    paths = (Path(f"statecast-demo{ending}.mp4") for ending in endings)
    return next(path for path in paths if not path.exists())
