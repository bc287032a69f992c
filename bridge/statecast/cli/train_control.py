"""`statecast train control`"""

import json
import logging
import sys
from pathlib import Path
from typing import Annotated

import typer

from statecast.cli import model_options

_BRANCH, _RUN = "The branch", "The run"


def control(
    data: Annotated[str, typer.Argument(metavar="DATA", help="A data set's folder or URL.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="X.safetensors")],
    model: Annotated[
        str,
        typer.Option(
            metavar="NAME", help="The frozen backbone: a folder, or a model on huggingface.co."
        ),
    ],
    prompt: Annotated[
        str, typer.Option(metavar="TEXT", help="What the backbone is told of every clip.")
    ] = "",
    maps: Annotated[
        list[str] | None,
        typer.Option(
            "--map",
            metavar="NAME",
            show_default="the first three",
            rich_help_panel=_BRANCH,
            help="identity, semantic, direction, depth, bones or none. Repeatable.",
        ),
    ] = None,
    slots: Annotated[
        int, typer.Option(metavar="N", rich_help_panel=_BRANCH, help="Learned identities.")
    ] = 64,
    width: Annotated[
        int, typer.Option(metavar="N", rich_help_panel=_BRANCH, help="Channels: a multiple of 8.")
    ] = 64,
    layers: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, show_default="6", rich_help_panel=_BRANCH, help="Of Wan, to copy."
        ),
    ] = None,
    resolution: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=16,
            show_default="the model's",
            rich_help_panel=_BRANCH,
            help="Pictures have about this many pixels, squared.",
        ),
    ] = None,
    frames: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            show_default="up to 81",
            rich_help_panel=_BRANCH,
            help="Of a video model's examples.",
        ),
    ] = None,
    steps: Annotated[int, typer.Option(metavar="N", min=1, rich_help_panel=_RUN)] = 10_000,
    batch: Annotated[
        int,
        typer.Option(
            metavar="N", min=1, max=4096, rich_help_panel=_RUN, help="Over all processes."
        ),
    ] = 8,
    at_once: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            show_default="all pictures, or 1 video",
            rich_help_panel=_RUN,
            help="The most examples in one pass. Fewer take less memory.",
        ),
    ] = None,
    learning_rate: Annotated[
        float | None,
        typer.Option(metavar="R", show_default="0.002; 0.00005 for video", rich_help_panel=_RUN),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="S", min=0, max=2**62, rich_help_panel=_RUN)] = 0,
    save_every: Annotated[
        int, typer.Option(metavar="N", min=1, rich_help_panel=_RUN, help="Steps a checkpoint.")
    ] = 100,
    sample_every: Annotated[
        int,
        typer.Option(
            metavar="N", min=0, rich_help_panel=_RUN, help="Steps a sheet of samples; 0 for none."
        ),
    ] = 1000,
    device: model_options.Device = None,
    allow_pickle: model_options.AllowPickle = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Teach a frozen diffusion model to draw your game from identity, semantic and direction maps.

    The same command goes on from its last checkpoint.
    """
    from statecast.cli.progress import meter
    from statecast_neural.diffusion.entry import require_extra

    require_extra()
    from statecast_neural.branch.recipe import Recipe, check

    recipe = Recipe(
        data,
        output,
        model,
        maps=maps or Recipe.maps,
        steps=steps,
        batch=batch,
        at_once=at_once,
        learning_rate=learning_rate,
        slots=slots,
        width=width,
        layers=layers,
        resolution=resolution,
        frames=frames,
        prompt=prompt,
        seed=seed,
        save_every=save_every,
        sample_every=sample_every,
        device=device,
        allow_pickle=allow_pickle,
    )
    course = check(recipe)
    from statecast_neural.branch.training import Training

    training = Training(course)
    if is_main := training.accelerator.is_main_process:
        if training.step:
            print(f"going on from step {training.step:,}", file=sys.stderr)
        with meter("Training", steps) as advance:
            advance(training.step)
            finished = training.run(advance)
    else:
        logging.getLogger("statecast").setLevel(logging.ERROR)
        finished = training.run()
    training.accelerator.end_training()
    if not finished:
        if is_main:
            print(f"kept step {training.step:,}; the same command goes on", file=sys.stderr)
        raise typer.Exit(130)
    if is_main:
        weights = sum(each.numel() for each in training.branch.parameters())
        figures = {"output": str(output), "steps": steps, "weights": weights, **training.figures}
        print(json.dumps(figures) if as_json else f"wrote {output}: {weights:,} weights")
