"""`statecast replay`"""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from statecast.cli import model_options, speed_options
from statecast.errors import InputError


def replay(
    recording: Annotated[Path, typer.Argument(help="An .mcap file from --record.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The .mp4 file to write.")],
    renderer: Annotated[
        str, typer.Option(help="What draws it: look, maps, controls, diffusion or video.")
    ] = "look",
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
    quality: speed_options.Quality = None,
    prompt: model_options.Prompt = None,
    model: model_options.Model = None,
    control: model_options.Controls = None,
    controlnet: model_options.ControlNets = None,
    vae: model_options.Vae = None,
    device: model_options.Device = None,
    allow_pickle: model_options.AllowPickle = False,
    reference: Annotated[
        Path | None,
        typer.Option(
            metavar="X.png",
            rich_help_panel=model_options.PANEL,
            help="A picture for a diffusion renderer to take appearance from.",
        ),
    ] = None,
    control_videos: Annotated[
        bool,
        typer.Option(
            "--control-videos",
            rich_help_panel=model_options.PANEL,
            help="Also write X.depth.mp4 and so on: each --control, or else all four.",
        ),
    ] = False,
) -> None:
    """Render a recording again, as a video with a frame for every tick."""
    from statecast.cli.progress import counted
    from statecast.media.video import VideoWriter
    from statecast.recording.playback import read_shot_times, read_shots_and_cuts
    from statecast.recording.replay import draw_shots, usual_rate
    from statecast.render.contract import ModelChoice, RendererConfig
    from statecast.render.registry import load_renderer, open_sole_stream

    controls, nets = tuple(control or ()), tuple(controlnet or ())
    choice = ModelChoice(model, controls, nets, vae, device, allow_pickle, reference)
    used = replace(choice, controls=()) if control_videos else choice
    model_options.refuse_unused([renderer], prompt, used)
    config = RendererConfig(
        look, model_options.renderer_options(option, prompt, quality=quality), choice
    )
    times = read_shot_times(recording, view=view)
    if not times:
        whose = "a camera" if view is None else f"a camera for view {view}"
        raise InputError(f"no tick of {recording} has {whose}")

    names = _control_names(controls) if control_videos else []
    with ExitStack() as outputs:  # Every path and option is tried before any frame is drawn.
        paths = [output, *(output.parent / f"{output.stem}.{name}.mp4" for name in names)]
        videos = [outputs.enter_context(VideoWriter(path, usual_rate(times))) for path in paths]
        streams = [
            open_sole_stream(renderer, config, also=["white", "names", "under"] if names else [])
        ]
        if names:
            shown = load_renderer("controls", RendererConfig(look, config.options))
            streams += [shown.open_stream({"control": name}) for name in names]
        for video, stream, verb in zip(videos, streams, ["Replaying", *names], strict=True):
            # Damage is told once.
            told: dict[str, Any] = {} if video is videos[0] else {"on_damage": lambda _: None}
            frames = draw_shots(read_shots_and_cuts(recording, view=view, **told), stream)
            for frame, time in counted(frames, verb.capitalize(), len(times)):
                video.write(frame.rgb, time)
    for video in videos:
        print(f"wrote {video.frames:,} frames to {video.path}")


def _control_names(controls: Sequence[str]) -> list[str]:
    from statecast_neural.controls.renderer import CONTROLS, parse_control

    named = [parse_control(text)[0] for text in controls if text.lower() != "none"]
    return list(dict.fromkeys(named or CONTROLS))
