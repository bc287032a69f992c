"""How near a look comes to a Godot game's own picture, in a run that the bake never saw.

    python benchmarks/picture.py GAME --look X.look [--sheet X.png] [--json]

The game is played from its own camera, with other input and another seed than a survey's. Each of
the engine's frames is compared with the look's frame of the same tick: once as the player sees it,
and once without what the state does not describe, such as particles. Frames that are nearly all
sky are passed over, because they would flatter every figure.
"""

import dataclasses
import itertools
import json
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from rich.console import Console
from rich.progress import track

from statecast.errors import StatecastError
from statecast.godot.capture import CaptureSession
from statecast.godot.launch import parse_size
from statecast.recording import read_pictures
from statecast.render.contract import Picture
from statecast_neural.bake.autoplay import random_inputs
from statecast_neural.evaluation import compare, save_side_by_side
from statecast_neural.look.file import load_look
from statecast_neural.metrics import measure

SEED = 1234
LEAST_COVER = 0.1


def play(
    game: Path,
    size: str,
    inputs: Iterable[tuple[int, dict[str, float]]] | None,
    frames: int,
    record: Path,
) -> None:
    width, height = parse_size(size)
    with CaptureSession(game, width=width, height=height, record=record, seed=SEED) as session:
        session.capture(effects=True)  # Particles only run from the first picture that has them.
        session.step(90)
        steps = list(inputs or itertools.islice(random_inputs(session.actions, SEED), frames))
        for ticks, actions in track(steps, "Playing", console=Console(stderr=True)):
            session.step(ticks, actions)
            session.capture(effects=True)
            session.capture()


def shows_enough(picture: Picture) -> bool:
    if picture.rgb is None or picture.isolated:
        return False
    return picture.depth is None or np.isfinite(picture.depth).mean() >= LEAST_COVER


def main(
    game: Annotated[Path, typer.Argument(help="A Godot project, or an earlier run's --record.")],
    look: Annotated[Path, typer.Option()],
    frames: int = 100,
    size: str = "640x360",
    script: Annotated[
        Path | None, typer.Option(help='Input in place of random: [[ticks, {"action": 1}], ...]')
    ] = None,
    record: Annotated[Path | None, typer.Option(help="Keep the run in this .mcap file.")] = None,
    sheet: Annotated[Path | None, typer.Option(help="Write a side-by-side .png.")] = None,
    as_json: Annotated[bool, typer.Option("--json")] = False,
) -> None:
    baked = load_look(look)
    with tempfile.TemporaryDirectory() as scratch:
        recording = game if game.is_file() else record or Path(scratch, "run.mcap")
        if recording != game:
            play(game, size, script and json.loads(script.read_bytes()), frames, recording)
        pictures = list(filter(shows_enough, itertools.islice(read_pictures(recording), 1, None)))
    figures = {}
    for name, effects in (("with_effects", True), ("without_effects", False)):
        comparisons = compare(baked, [each for each in pictures if each.effects == effects])
        figures[name] = measure(comparisons)
        if sheet and effects and comparisons:
            save_side_by_side(comparisons, sheet)
    if as_json:
        print(json.dumps({name: dataclasses.asdict(each) for name, each in figures.items()}))
        return
    for name, each in figures.items():
        print(f"PSNR over {each.frames} frames, {name.replace('_', ' ')}: {each}")
        for category, value in each.moving_by_category.items():
            if value is not None:
                print(f"  moving {category}: {value:.1f} dB")


if __name__ == "__main__":
    try:
        typer.run(main)
    except StatecastError as error:
        sys.exit(f"error: {error}")
