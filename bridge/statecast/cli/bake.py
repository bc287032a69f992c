"""`statecast bake`"""

import dataclasses
import json
import math
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from statecast import extras
from statecast.cli import model_options
from statecast.errors import InputError, StatecastError

if TYPE_CHECKING:
    from statecast_neural.bake.job import Job, Report

_SHORTEST_MINUTES = 0.5
_ENOUGH_VIEWS = 3
_ENOUGH_PAINTED = 30


def bake(
    sources: Annotated[
        list[Path],
        typer.Argument(
            metavar="GAME|X.mcap...|ASSETS",
            help="A Godot or Unreal project, and recordings that hold the engine's pictures. Or "
            "folders of glTF and OBJ files named by category, or `built-in` to remake that look.",
        ),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The .look file to write.")],
    minutes: Annotated[float, typer.Option(help="How long the whole command may take.")] = 12.0,
    size: Annotated[
        str, typer.Option(metavar="WxH", help="The frame size to survey at, and to be sharp at.")
    ] = "640x360",
    record: Annotated[
        Path | None, typer.Option(help="Keep the survey in this .mcap file, to bake from again.")
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the figures as one JSON object.")
    ] = False,
    update: Annotated[
        bool, typer.Option("--update", help="Add new and changed kinds to the look at --output.")
    ] = False,
    scene: Annotated[
        str | None,
        typer.Option(metavar="res://X.tscn", help="Start here, if the game opens on a menu."),
    ] = None,
    include: Annotated[
        list[str] | None,
        typer.Option(metavar="res://X.tscn", help="Survey a scene that is spawned later too."),
    ] = None,
    progress_json: Annotated[
        bool, typer.Option("--progress-json", help="Show progress as lines of JSON, on stderr.")
    ] = False,
    teacher: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            rich_help_panel=model_options.PANEL,
            help="What restyles the pictures: diffusion, MODULE:FUNCTION, or a command that reads "
            "{in} and writes {out}.",
        ),
    ] = "engine",
    option: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUE",
            rich_help_panel=model_options.PANEL,
            help="For the diffusion teacher, such as strength=0.7.",
        ),
    ] = None,
    prompt: model_options.Prompt = None,
    model: model_options.Model = None,
    control: model_options.Controls = None,
    controlnet: model_options.ControlNets = None,
    vae: model_options.Vae = None,
    device: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            show_default="a GPU if there is one",
            help="Where to train, and to paint: such as cuda:1 or cpu.",
        ),
    ] = None,
    allow_pickle: model_options.AllowPickle = False,
) -> None:
    """Learn a look from a game's own pictures, or by path tracing your assets."""
    started = time.monotonic()
    if not _SHORTEST_MINUTES <= minutes < math.inf:
        raise InputError(f"--minutes must be at least {_SHORTEST_MINUTES}, not {minutes:g}")
    extras.require("train", "baking", "torch", "scipy", "onnx")
    from statecast.godot.launch import parse_size
    from statecast.render.contract import ModelChoice
    from statecast_neural.bake.job import Job, run, sort_sources
    from statecast_neural.bake.teachers import find_teacher

    width, height = parse_size(size)
    deadline, options = started + 60 * minutes, model_options.renderer_options(option, prompt)
    painting = device if teacher == "diffusion" else None
    choice = model_options.model_choice(model, control, controlnet, vae, painting, allow_pickle)
    if teacher == "engine" and (options or choice != ModelChoice()):
        raise InputError("--prompt, --model and their like need --teacher diffusion")
    job = Job(
        sources,
        output,
        deadline=deadline,
        width=width,
        height=height,
        record=record,
        update=update,
        scene=scene,
        include=include or (),
        listener=_print_progress if progress_json else None,
        device=device,
    )
    traced = _bake_traced(job, restyled=teacher != "engine")
    if teacher != "engine":
        sort_sources(job)  # A mistake in them is told before a model loads.
        job = dataclasses.replace(job, teacher=find_teacher(teacher, options, choice, deadline))
        if time.monotonic() > (started + deadline) / 2:
            raise StatecastError("loading the teacher took half of --minutes: run it again")
    report = traced or run(job)
    seconds = time.monotonic() - started
    if as_json:
        print(json.dumps({**dataclasses.asdict(report), "seconds": seconds}, default=str))
    elif traced:
        _print_traced(report, seconds)
    else:
        _print_surveyed(report, seconds, update=update)


def _print_surveyed(report: "Report", seconds: float, *, update: bool) -> None:
    megabytes = report.look.stat().st_size / 1e6
    kinds = f"{report.kinds} kinds" + (f" ({report.new_kinds} new or changed)" if update else "")
    print(f"wrote {report.look}: {kinds}, {megabytes:.1f} MB, in {seconds / 60:.1f} minutes")
    if report.rounds:
        rounds = f"{report.rounds} round" + "s" * (report.rounds > 1)
        print(f"the teacher painted {report.painted} pictures, in {rounds}")
    if report.side_by_side:
        views = f"{report.held_out.frames} held-out view" + "s" * (report.held_out.frames > 1)
        print(f"PSNR on {views}: {report.held_out}")
        print(f"side by side: {report.side_by_side}")
    if 0 < report.painted < min(report.pictures, _ENOUGH_PAINTED):
        print("few pictures were painted, so the look has the style's colours but little detail")
    if report.held_out.frames < _ENOUGH_VIEWS and not report.rounds:
        print("few pictures showed the whole scene: more --minutes would give a better look")


def _bake_traced(job: "Job", *, restyled: bool) -> "Report | None":
    """None if the sources are a game or recordings."""
    from statecast_neural.assets.listing import asset_files

    folders = [asset_files(source) for source in job.sources]
    built_in = list(job.sources) == [Path("built-in")] and not job.sources[0].exists()
    if not (built_in or any(folders)):
        return None
    if not built_in and not all(folders):
        other = job.sources[folders.index([])]
        raise InputError(f"{other} is no folder of assets: bake it apart, and layer the two looks")
    if restyled or job.update or job.record or job.scene or job.include:
        raise InputError("--teacher, --update, --record, --scene and --include are for a game")
    if job.device not in (None, "cpu"):
        raise InputError("assets are path traced on the CPU: --device is for a game")
    files = [path for folder in folders for path in folder]
    if job.output.resolve() in {path.resolve() for path in files}:
        raise InputError(f"{job.output} would be overwritten: give each file its own name")
    extras.require("train", "baking", "mitsuba", "open3d", "trimesh")
    from statecast_neural.tracing.job import bake_assets, bake_built_in

    rest = job.output, job.deadline, (job.width, job.height), job.listener
    return bake_built_in(*rest) if built_in else bake_assets(files, *rest)


def _print_traced(report: "Report", seconds: float) -> None:
    models = f"{report.kinds} model" + "s" * (report.kinds > 1)
    megabytes = report.look.stat().st_size / 1e6
    print(f"wrote {report.look}: {models}, {megabytes:.1f} MB, in {seconds / 60:.1f} minutes")
    if report.side_by_side:
        print(f"PSNR against path-traced views that it never saw: {report.held_out.whole:.1f} dB")
        print(f"side by side: {report.side_by_side}")


def _print_progress(stage: str, done: float, note: str) -> None:
    sys.stderr.write(json.dumps({"stage": stage, "done": round(done, 4), "note": note}) + "\n")
    sys.stderr.flush()
