"""`statecast replay`"""

import math
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from statecast.cli import model_options, speed_options, worker_options
from statecast.errors import InputError

if TYPE_CHECKING:
    from statecast.render.contract import RendererConfig
    from statecast.render.painter import Painter

_SHOWN = "What is shown"


def replay(
    recording: Annotated[str, typer.Argument(help="An .mcap file from --record, or its URL.")],
    output: Annotated[
        str,
        typer.Option("--output", "-o", help="X.mp4, X.gif, or images: FOLDER/ or X_%04d.png."),
    ],
    renderer: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME[:OPTION=VALUE,...]",
            show_default="look",
            help="look, maps, controls, diffusion or video. Several stand side by side.",
        ),
    ] = None,
    look: Annotated[
        list[str] | None,
        typer.Option(metavar="X.look", help="The built-in one if left out. Repeatable."),
    ] = None,
    option: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="For the renderer, such as map=depth. Repeatable."),
    ] = None,
    size: Annotated[
        str | None, typer.Option(metavar="WxH", help="Of each panel, if not the recorded one.")
    ] = None,
    fps: Annotated[
        float | None,
        typer.Option(metavar="N", help="Interpolate to this rate, not a frame for every tick."),
    ] = None,
    supersample: Annotated[
        int, typer.Option(metavar="N", min=1, max=8, help="Average N by N samples a pixel.")
    ] = 1,
    start: Annotated[
        float, typer.Option(metavar="SECONDS", rich_help_panel=_SHOWN, help="Into the recording.")
    ] = 0.0,
    end: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", rich_help_panel=_SHOWN, help="Stop before it."),
    ] = None,
    view: Annotated[
        list[int] | None,
        typer.Option(
            metavar="N", rich_help_panel=_SHOWN, help="The first one if left out. Repeatable."
        ),
    ] = None,
    camera: Annotated[
        list[str] | None,
        typer.Option(
            metavar="orbit|orbit:WHO|follow:WHO|FILE|recorded",
            rich_help_panel=_SHOWN,
            help="A new camera. WHO is an id, a name or a category. Repeatable.",
        ),
    ] = None,
    hide: Annotated[
        list[str] | None,
        typer.Option(metavar="WHO", rich_help_panel=_SHOWN, help="Leave these out. Repeatable."),
    ] = None,
    category: Annotated[
        list[str] | None,
        typer.Option(
            metavar="WHO=CATEGORY", rich_help_panel=_SHOWN, help="Draw as another. Repeatable."
        ),
    ] = None,
    workers: worker_options.Count = None,
    ray: worker_options.Ray = None,
    ray_gpus: worker_options.RayGpus = 0,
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
            help="Also write X.depth.mp4 and so on: each --control, or else all but bones.",
        ),
    ] = False,
) -> None:
    """Render a recording again: to a video, a GIF or numbered images."""
    from statecast.cli.progress import meter
    from statecast.godot.launch import parse_size
    from statecast.recording import Recording
    from statecast.render.contract import RendererConfig
    from statecast.render.painter import refuse_unknown_options
    from statecast.replay.edits import Edits
    from statecast.replay.job import run_replay
    from statecast.replay.outputs import Output
    from statecast.replay.planning import plan_replay
    from statecast.replay.timeline import Span
    from statecast.workers import Workers

    named, reference = renderer or ["look"], reference and reference.absolute()
    choice = model_options.model_choice(
        model, control, controlnet, vae, device, allow_pickle, reference
    )
    used = replace(choice, controls=()) if control_videos else choice
    model_options.refuse_unused([text.partition(":")[0] for text in named], prompt, used)
    options = model_options.renderer_options(option, prompt, quality=quality)
    names = _control_names(choice.controls) if control_videos else []
    pool, target = Workers(workers, ray, ray_gpus), Output.of(output)
    painters = _painters(named, look or [], RendererConfig(None, options, choice))
    whole = plan_replay(
        Recording(recording),
        target,
        Span(view[0] if view else None, start, math.inf if end is None else end, fps),
        painters,
        views=view or [],
        cameras=camera or [],
        edits=Edits(tuple(hide or ()), tuple(map(_recasting, category or ()))),
        size=None if size is None else parse_size(size),
        supersampling=supersample,
    )
    refuse_unknown_options(painters, also=["white", "datum", "names", "under"] if names else [])
    replays = {"Replaying": whole}
    for name in names:  # Every path is tried before any frame is drawn.
        config = RendererConfig(None, {**options, "control": name})
        shown = _painters(["controls"], (look or [])[:1], config)
        replays[name.capitalize()] = replace(whole, output=target.beside(name), painters=shown)
    with pool, worker_options.resumable():
        for verb, each in replays.items():
            with meter(verb, each.survey.frames) as advance:
                kept = run_replay(each, pool, advance)
            if kept:
                print(f"{kept:,} frames were kept from an earlier run", file=sys.stderr)
            print(f"wrote {each.survey.frames:,} frames to {each.output.file}")


def _painters(
    renderers: Sequence[str], looks: Sequence[str], config: "RendererConfig"
) -> tuple["Painter", ...]:
    """Each renderer with each look, except that the maps have none."""
    from statecast.render.painter import Painter
    from statecast.render.registry import parse_options

    painters = []
    for text in renderers:
        name, _, own = text.partition(":")
        options = {**config.options, **parse_options(own.split(",") if own else [])}
        for look in looks if looks and name != "maps" else [None]:
            painters.append(Painter.of(name, look, replace(config, options=options)))
    return tuple(painters)


def _recasting(text: str) -> tuple[str, str]:
    who, _, category = (piece.strip() for piece in text.partition("="))
    if not who or not category:
        raise InputError(f"--category is written WHO=CATEGORY, not {text!r:.80}")
    return who, category


def _control_names(controls: Sequence[str]) -> list[str]:
    from statecast_neural.controls.renderer import PUBLIC_CONTROLS, parse_control

    named = [parse_control(text)[0] for text in controls if text.lower() != "none"]
    return list(dict.fromkeys(named or PUBLIC_CONTROLS))
