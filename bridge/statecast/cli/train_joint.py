"""`statecast train joint`"""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from statecast import extras
from statecast.cli import model_options

_GAME, _MODEL, _RUN = "The game", "The model", "The run"


def _count(panel: str, words: str | None, least: int = 1, most: int | None = None) -> Any:
    return typer.Option(metavar="N", min=least, max=most, rich_help_panel=panel, help=words)


def joint(
    data: Annotated[str, typer.Argument(metavar="DATA", help="A data set's folder or URL.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="X.safetensors")],
    state: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME[=MAXIMUM]",
            show_default="all that change",
            rich_help_panel=_GAME,
            help="A fact or WHO.ATTRIBUTE to predict. Repeatable.",
        ),
    ] = None,
    player: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            show_default="the first",
            rich_help_panel=_GAME,
            help="Whose keys are the input. The model plays the others.",
        ),
    ] = None,
    text: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            show_default="one named strategy",
            rich_help_panel=_GAME,
            help="The fact or WHO.ATTRIBUTE that tells the opponent's strategy, or none.",
        ),
    ] = None,
    resolution: Annotated[int, _count(_MODEL, "The most pixels across.", 8)] = 112,
    patch: Annotated[int, _count(_MODEL, "Pixels along a token's side.", 2, 32)] = 8,
    width: Annotated[int, _count(_MODEL, "Of the visual branch: a multiple of 32.")] = 128,
    state_width: Annotated[int, _count(_MODEL, "Of the state branch: a multiple of 32.")] = 96,
    state_tokens: Annotated[int, _count(_MODEL, None)] = 2,
    layers: Annotated[int, _count(_MODEL, None)] = 4,
    shared_weights: Annotated[
        bool,
        typer.Option(
            "--shared-weights", rich_help_panel=_MODEL, help="An ablation: one branch for both."
        ),
    ] = False,
    state_loss: Annotated[
        str,
        typer.Option(
            metavar="gated|plain|flow",
            rich_help_panel=_MODEL,
            help="Gated regression; or, as ablations, squared error or flow matching.",
        ),
    ] = "gated",
    steps: Annotated[int, _count(_RUN, None)] = 2500,
    batch: Annotated[int, _count(_RUN, "Pictures a step.", most=4096)] = 24,
    state_batch: Annotated[int, _count(_RUN, "States without pictures.", most=65_536)] = 256,
    learning_rate: Annotated[float, typer.Option(metavar="R", rich_help_panel=_RUN)] = 0.006,
    seed: Annotated[int, typer.Option(metavar="S", min=0, max=2**62, rich_help_panel=_RUN)] = 0,
    save_every: Annotated[int, _count(_RUN, "Steps a checkpoint.")] = 250,
    sample_every: Annotated[int, _count(_RUN, "Steps a sheet of samples; 0 for none.", 0)] = 1000,
    device: model_options.TrainingDevice = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Teach one model to predict a game's state and draw its frames, so that it plays alone.

    The same command goes on from its last checkpoint.
    """
    from statecast.cli.progress import meter
    from statecast_neural.joint.recipe import Recipe, check

    extras.require("train", "a joint model", "torch")
    recipe = Recipe(
        data,
        output,
        state=state or (),
        player=player,
        text=text,
        resolution=resolution,
        patch=patch,
        width=width,
        state_width=state_width,
        state_tokens=state_tokens,
        layers=layers,
        shared=shared_weights,
        state_loss=state_loss,
        steps=steps,
        batch=batch,
        state_batch=state_batch,
        learning_rate=learning_rate,
        seed=seed,
        save_every=save_every,
        sample_every=sample_every,
        device=device,
    )
    data_set = check(recipe)
    from statecast_neural.joint.training import Training

    training = Training(recipe, data_set, meter)
    if training.step:
        print(f"going on from step {training.step:,}", file=sys.stderr)
    with meter("Training", steps) as advance:
        advance(training.step)
        finished = training.run(advance)
    if not finished:
        print(f"kept step {training.step:,}; the same command goes on", file=sys.stderr)
        raise typer.Exit(130)
    settings = training.model.settings
    weights = sum(each.numel() for each in training.model.parameters())
    figures = {"output": str(output), "steps": steps, "weights": weights, **training.figures}
    figures |= {"channels": settings.game.channels, "core_minutes": settings.seconds / 60}
    words = f"wrote {output}: {weights:,} weights, {len(settings.game.channels)} values of state"
    print(json.dumps(figures) if as_json else words)
