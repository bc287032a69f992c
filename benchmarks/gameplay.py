"""Checks that a Godot game plays the same with Statecast's pass on and off.

    python benchmarks/gameplay.py GAME [--look X.look] [--scene S] [--ticks N] [--json]

The game is run twice, in ticks of 1/60 s, with one seed and the same random input. In every tick,
each node's transform, visibility and plain script variables must be exactly the same, and so must
what each notifier sees. If they are not, it is run once more with the pass off, to tell whether the
game ever repeats itself. The exit code is 0 only if the runs are the same.
"""

import itertools
import json
import secrets
import sys
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

import typer

from statecast.errors import StatecastError
from statecast.godot.capture import CaptureSession, find_scene
from statecast.godot.launch import FIXED_TICKS, parse_size, run_game
from statecast.godot.project import Project, find_installed_project
from statecast.render.registry import Catalog
from statecast.service import Service
from statecast_neural.bake.autoplay import random_inputs

DRIVER = Path(__file__).resolve().with_suffix(".gd")
STARTUP_SECONDS, TICK_SECONDS = 300.0, 2.0
LEAST_SHOWN = 0.9  # Of the ticks. With fewer, the pass was hardly on.


@dataclass(frozen=True)
class Plan:
    scene: str | None
    seed: int
    inputs: list[dict[str, float]]  # For each tick.


@dataclass(frozen=True)
class Run:
    changes: list[dict[str, str | None]]  # For each tick, by node. None: it has gone.
    shown: int


@dataclass(frozen=True)
class Result:
    ticks: int
    ticks_shown: int  # In which the service's frames were on screen.
    nodes: int
    nodes_freed: int
    changes: int
    difference: str | None  # The first.
    repeats_itself: bool | None  # With the pass off; only tried after a difference.


def run(project: Project, plan: Plan, size: tuple[int, int], catalog: Catalog, on: bool) -> Run:
    token = secrets.token_hex(16)
    with (
        tempfile.TemporaryDirectory() as folder,
        Service("tcp://127.0.0.1:*", catalog, token=token) as service,
    ):
        service.start()
        plan_path, output = Path(folder, "plan.json"), Path(folder, "states.jsonl")
        plan_path.write_text(json.dumps({**asdict(plan), "is_on": on, "output": str(output)}))
        with run_game(
            project,
            environment={
                "STATECAST_ENDPOINT": service.endpoint,
                "STATECAST_TOKEN": token,
                "STATECAST_SEED": str(plan.seed),
            },
            size=size,
            arguments=[*FIXED_TICKS, "--script", str(DRIVER), "--", str(plan_path)],
            silent=True,
        ) as game:
            if game.wait(STARTUP_SECONDS + TICK_SECONDS * len(plan.inputs)) is None:
                raise game.failure("the game has hung")
            lines = output.read_bytes().splitlines() if output.exists() else []
            if len(lines) < len(plan.inputs):
                raise game.failure(f"the game ended after {len(lines)} ticks")
    ticks = [json.loads(line) for line in lines]
    return Run([tick["changes"] for tick in ticks], sum(tick["is_showing"] for tick in ticks))


def first_difference(off: Run, on: Run) -> str | None:
    for tick, pair in enumerate(zip(off.changes, on.changes, strict=True), 1):
        for node in pair[0] | pair[1]:
            without, with_ = (changes.get(node, "unchanged") or "freed" for changes in pair)
            if without != with_:
                return f"tick {tick}, {node}: {without} with the pass off, {with_} with it on"
    return None


def compare(project: Project, plan: Plan, size: tuple[int, int], catalog: Catalog) -> Result:
    on = run(project, plan, size, catalog, on=True)
    if on.shown < LEAST_SHOWN * len(plan.inputs):
        raise StatecastError(f"the game showed frames in {on.shown} of {len(plan.inputs)} ticks")
    off = run(project, plan, size, catalog, on=False)
    difference, repeats = first_difference(off, on), None
    if difference:
        repeats = first_difference(off, run(project, plan, size, catalog, on=False)) is None
    return Result(
        ticks=len(plan.inputs),
        ticks_shown=on.shown,
        nodes=len(set().union(*on.changes)),
        nodes_freed=sum(state is None for tick in on.changes for state in tick.values()),
        changes=sum(map(len, on.changes)),
        difference=difference,
        repeats_itself=repeats,
    )


def main(
    game: Path,
    look: Annotated[Path | None, typer.Option(help="Without one, the maps are shown.")] = None,
    scene: Annotated[str | None, typer.Option(help="In place of the main scene.")] = None,
    ticks: Annotated[int, typer.Option(min=60, max=100_000)] = 600,
    seed: Annotated[int, typer.Option(min=0, max=2**32)] = 0,
    size: str = "320x180",
    as_json: Annotated[bool, typer.Option("--json")] = False,
) -> None:
    project, (width, height) = find_installed_project(game), parse_size(size)
    catalog = Catalog.load(["look"], [look]) if look else Catalog.load(["maps"])
    with CaptureSession(project.folder, width=width, height=height, scene=scene) as session:
        steps = random_inputs(session.actions, seed)
    inputs = (actions for length, actions in steps for _ in range(length))
    plan = Plan(scene and find_scene(project, scene), seed, list(itertools.islice(inputs, ticks)))
    result = compare(project, plan, (width, height), catalog)
    if as_json:
        print(json.dumps(asdict(result)))
    else:
        print(f"{result.ticks} ticks, {result.ticks_shown} of them with the service's frames")
        print(f"{result.nodes} nodes, {result.nodes_freed} freed, {result.changes} changes")
        print(result.difference or "The state is the same in every tick.")
        if result.repeats_itself is False:
            print("Two runs with the pass off differ too, so this says nothing of the pass.")
    raise typer.Exit(result.difference is not None)


if __name__ == "__main__":
    try:
        typer.run(main)
    except StatecastError as error:
        sys.exit(f"error: {error}")
