"""`statecast play`"""

import signal
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from statecast.cli import model_options, speed_options
from statecast.cli.sources import WORLD_SUFFIXES
from statecast.errors import InputError


def play(
    game: Annotated[
        Path | None,
        typer.Argument(
            metavar="[GAME|WORLD]",
            help="An installed Godot or Unreal project, a world program, or a world's save.",
        ),
    ] = None,
    renderer: Annotated[str, typer.Option(metavar="NAME", help="What draws the frames.")] = "look",
    look: Annotated[
        Path | None, typer.Option(metavar="X.look", help="A look from `statecast bake`.")
    ] = None,
    option: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="For the renderer, such as map=depth."),
    ] = None,
    scene: Annotated[
        str | None,
        typer.Option(metavar="res://X.tscn", help="Start from this scene, not the main one."),
    ] = None,
    size: Annotated[
        str | None, typer.Option(metavar="WxH", help="The window's size, if not the game's own.")
    ] = None,
    ticks: Annotated[
        int | None,
        typer.Option(metavar="N", help="Draw this many ticks, every one, then quit."),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="S", help="Seed the game's random numbers.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="X.mp4", help="Write every tick's frame as video."),
    ] = None,
    record: Annotated[Path | None, typer.Option(metavar="X.mcap", help="Record the state.")] = None,
    record_dir: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Where to put the recordings that a game starts."),
    ] = None,
    capture: Annotated[
        float,
        typer.Option(
            metavar="SECONDS",
            help="Show the game's own picture, and record it this often for `statecast bake`.",
        ),
    ] = 0.0,
    policy: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FILE",
            rich_help_panel="Worlds",
            help="Who plays: auto, random, idle or a script. For a video the default is auto.",
        ),
    ] = None,
    camera: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", rich_help_panel="Worlds", help="Show this camera. Repeatable."
        ),
    ] = None,
    save: Annotated[
        Path | None,
        typer.Option(metavar="X.save", rich_help_panel="Worlds", help="Save the state at the end."),
    ] = None,
    strategy: Annotated[
        str | None,
        typer.Option(
            metavar="N|TEXT",
            show_default="by the seed",
            rich_help_panel="Joint models",
            help="The opponent's, with --model X.safetensors from `statecast train joint`.",
        ),
    ] = None,
    quality: speed_options.Quality = None,
    target_fps: speed_options.TargetFps = None,
    prompt: model_options.Prompt = None,
    model: model_options.Model = None,
    control: model_options.Controls = None,
    controlnet: model_options.ControlNets = None,
    vae: model_options.Vae = None,
    device: model_options.Device = None,
    allow_pickle: model_options.AllowPickle = False,
) -> None:
    """Start the service together with a game or a world program.

    With --model X.safetensors from `train joint`, that model plays in place of an engine, and a
    world program's rules veto what cannot happen.
    """
    from statecast.godot.launch import find_godot, parse_size
    from statecast.godot.playing import PlayOptions, play_game
    from statecast.godot.project import find_installed_project
    from statecast.render.registry import Catalog
    from statecast.unreal import launch as unreal
    from statecast.unreal.project import is_unreal
    from statecast_neural.tensor_file import is_tensor_file

    options = PlayOptions(
        size=None if size is None else parse_size(size),
        scene=scene,
        ticks=ticks,
        seed=seed,
        video=output,
        record=record,
        record_dir=record_dir,
        capture_interval=capture,
    )
    for ending in (signal.SIGINT, signal.SIGTERM):  # A shell's background job ignores the first.
        signal.signal(ending, signal.default_int_handler)
    if model and is_tensor_file(model) and (game is None or renderer == "look"):
        from statecast.cli.play_joint import play_joint

        _refuse("a game that an engine plays", scene=scene, capture=capture, camera=camera)
        _refuse("a game that an engine plays", record=record, record_dir=record_dir, save=save)
        _refuse("a game that a renderer draws", renderer=renderer != "look", look=look)
        _refuse("a diffusion model", prompt=prompt, control=control, controlnet=controlnet, vae=vae)
        settings = model_options.renderer_options(
            option, None, quality=quality, target_fps=target_fps
        )
        play_joint(Path(model), game, options, settings, policy, strategy, device)
        return
    if game is None:
        raise InputError("name a game or a world program, or a joint model: --model X.safetensors")
    _refuse("a joint model, with --model X.safetensors", strategy=strategy)
    names = [renderer, "maps"]  # A game's debug key asks for the maps.
    choice = model_options.model_choice(model, control, controlnet, vae, device, allow_pickle)
    model_options.refuse_unused(names, prompt, choice)
    defaults = model_options.renderer_options(
        option, prompt, quality=quality, target_fps=target_fps
    )
    if options.lockstep and defaults.get("target_fps"):
        raise InputError("--target-fps is for live play: -o and --ticks draw every tick in full")
    load = partial(Catalog.load, names, [look] if look else [], defaults)
    if _is_world(game) and not is_unreal(game):
        from statecast.cli.play_world import play_world

        _refuse("a Godot game", scene=scene, capture=capture, record_dir=record_dir)
        play_world(game, load, choice, options, policy, camera or [], save)
        return
    _refuse("a world program", policy=policy, camera=camera, save=save)
    on_line, earlier = partial(print, flush=True), _stamp(record)
    # An engine's absence is told before a look is loaded, or a recording begun.
    if is_unreal(game):
        frames = unreal.play_game(unreal.find_game(game, scene), load(choice), options, on_line)
    else:
        project = find_installed_project(game, scene)
        find_godot()
        frames = play_game(project, load(choice), options, on_line)
    if not capture:
        print(f"drew {frames:,} frames")
    if output:
        print(f"wrote {output}")
    if earlier and earlier == _stamp(record):
        print(f"nothing was recorded, so {record} is as it was")
    elif record:
        print(f"wrote {record}")


def _stamp(path: Path | None) -> tuple[int, int] | None:
    return (path.stat().st_mtime_ns, path.stat().st_size) if path and path.is_file() else None


def _is_world(path: Path) -> bool:
    if path.is_file():
        return path.name.lower() != "project.godot"
    return not path.is_dir() and path.suffix.lower() in (*WORLD_SUFFIXES, ".save")


def _refuse(meant_for: str, **flags: object) -> None:
    for name, value in flags.items():
        if value:
            raise InputError(f"--{name.replace('_', '-')} is for {meant_for}")
