"""`statecast replay`"""

from pathlib import Path
from typing import Annotated

import typer

from statecast.errors import InputError


def replay(
    recording: Annotated[Path, typer.Argument(help="An .mcap file from --record.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The .mp4 file to write.")],
    renderer: Annotated[str, typer.Option(help="What draws it: look or maps.")] = "look",
    look: Annotated[
        Path | None, typer.Option(help="A baked look; the built-in one if left out.")
    ] = None,
    option: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="For the renderer, such as map=depth. Repeatable."),
    ] = None,
    view: Annotated[
        int | None, typer.Option(help="The view to draw; the first one if left out.")
    ] = None,
) -> None:
    """Render a recording again, as a video with a frame for every tick."""
    from statecast.cli.progress import counted
    from statecast.media.video import VideoWriter
    from statecast.recording.playback import read_shot_times, read_shots_and_cuts
    from statecast.recording.replay import draw_shots, usual_rate
    from statecast.render.contract import RendererConfig
    from statecast.render.registry import load_renderer, parse_options

    config = RendererConfig(look=look, options=parse_options(option or []))
    times = read_shot_times(recording, view=view)
    if not times:
        whose = "a camera" if view is None else f"a camera for view {view}"
        raise InputError(f"no tick of {recording} has {whose}")
    with VideoWriter(output, usual_rate(times)) as video:
        stream = load_renderer(renderer, config).open_stream(config.options)
        frames = draw_shots(read_shots_and_cuts(recording, view=view), stream)
        for frame, time in counted(frames, "Replaying", len(times)):
            video.write(frame.rgb, time)
    print(f"wrote {video.frames:,} frames to {output}")
