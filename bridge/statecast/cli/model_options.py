"""The options that choose a diffusion model, which several commands share."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from statecast.errors import InputError

if TYPE_CHECKING:
    from statecast.render.contract import ModelChoice
    from statecast.scene.snapshot import Value

PANEL = "Diffusion"

Prompt = Annotated[
    str | None,
    typer.Option(metavar="TEXT", rich_help_panel=PANEL, help="How the game should look."),
]
Model = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        show_default="fast",
        rich_help_panel=PANEL,
        help="The preset fast or quality, a folder, or a model on huggingface.co.",
    ),
]
Controls = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME[:WEIGHT]",
        show_default="depth",
        rich_help_panel=PANEL,
        help="depth, segmentation, normal, pose, bones or none. Repeatable.",
    ),
]
ControlNets = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME",
        rich_help_panel=PANEL,
        help="A ControlNet for each --control, in order; or a branch from `train control`.",
    ),
]
Vae = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", rich_help_panel=PANEL, help="Another autoencoder, or own for the model's."
    ),
]
TrainingDevice = Annotated[
    str | None,
    typer.Option(metavar="NAME", show_default="a GPU if there is one", help="As torch names it."),
]
Device = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        show_default="a GPU if there is one",
        rich_help_panel=PANEL,
        help="Such as cuda:1, mps or cpu.",
    ),
]
AllowPickle = Annotated[
    bool,
    typer.Option(
        "--allow-pickle", rich_help_panel=PANEL, help="Load .bin weights too. They can run code."
    ),
]


def model_choice(
    model: str | None,
    control: Iterable[str] | None,
    controlnet: Iterable[str] | None,
    vae: str | None,
    device: str | None,
    allow_pickle: bool,
    reference: Path | None = None,
) -> "ModelChoice":
    from statecast.render.contract import ModelChoice

    controls, nets = tuple(control or ()), tuple(controlnet or ())
    return ModelChoice(model, controls, nets, vae, device, allow_pickle, reference)


def renderer_options(
    texts: Iterable[str] | None, prompt: str | None, **flags: "Value | None"
) -> dict[str, "Value"]:
    """`flags` are those that stand for an option. None is one that was not given."""
    from statecast.render.registry import parse_options

    given = {
        name: value for name, value in {"prompt": prompt, **flags}.items() if value is not None
    }
    options = parse_options(texts or [])
    for name in given.keys() & options.keys():
        if given[name] != options[name]:
            raise InputError(f"--{name.replace('_', '-')} and --option {name} disagree; give one")
    return options | given


def refuse_unused(renderers: Collection[str], prompt: str | None, model: "ModelChoice") -> None:
    """Otherwise a forgotten --renderer shows the plain look, with no word of why."""
    if not set(renderers) <= {"look", "maps"}:
        return
    if model.device is not None:
        raise InputError("--device is for a diffusion model; a look takes --option device=cuda")
    if prompt is not None or model != type(model)():
        raise InputError(
            "--controlnet, --prompt, --model and their like need --renderer diffusion or video"
        )
