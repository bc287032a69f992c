"""`statecast bake`"""

import dataclasses
import importlib.util
import json
import math
import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from statecast.errors import InputError, StatecastError

_SHORTEST_MINUTES = 0.5
_ENOUGH_VIEWS = 3


def bake(
    sources: Annotated[
        list[Path],
        typer.Argument(
            metavar="GAME|X.mcap...",
            help="A Godot project to survey, and recordings that hold the engine's pictures.",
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
) -> None:
    """Learn a look from a game's own pictures."""
    started = time.monotonic()
    if not _SHORTEST_MINUTES <= minutes < math.inf:
        raise InputError(f"--minutes must be at least {_SHORTEST_MINUTES}, not {minutes:g}")
    if missing := [
        name for name in ("torch", "scipy", "onnx") if not importlib.util.find_spec(name)
    ]:
        raise StatecastError(
            f"baking needs {', '.join(missing)}: install Statecast with its `train` extra, as in "
            'pip install ".[train]"'
        )
    from statecast.godot.launch import parse_size
    from statecast_neural.bake.job import Job, run

    width, height = parse_size(size)
    job = Job(
        sources,
        output,
        deadline=started + 60 * minutes,
        width=width,
        height=height,
        record=record,
        update=update,
        scene=scene,
        include=include or (),
        listener=_print_progress if progress_json else None,
    )
    report = run(job)
    seconds = time.monotonic() - started
    if as_json:
        print(json.dumps({**dataclasses.asdict(report), "seconds": seconds}, default=str))
        return
    megabytes = output.stat().st_size / 1e6
    kinds = f"{report.kinds} kinds" + (f" ({report.new_kinds} new or changed)" if update else "")
    print(f"wrote {output}: {kinds}, {megabytes:.1f} MB, in {seconds / 60:.1f} minutes")
    if report.side_by_side:
        views = f"{report.held_out.frames} held-out view" + "s" * (report.held_out.frames > 1)
        print(f"PSNR on {views}: {report.held_out}")
        print(f"side by side: {report.side_by_side}")
    if report.held_out.frames < _ENOUGH_VIEWS:
        print("few pictures showed the whole scene: more --minutes would give a better look")


def _print_progress(stage: str, done: float, note: str) -> None:
    sys.stderr.write(json.dumps({"stage": stage, "done": round(done, 4), "note": note}) + "\n")
    sys.stderr.flush()
