"""`statecast eval`"""

import json
from pathlib import Path
from typing import Annotated

import typer

from statecast import extras
from statecast.cli import model_options
from statecast.errors import InputError

_COMBAT, _DYNAMICS = "Combat", "Learned dynamics"


def evaluate(
    recording: Annotated[
        Path | None, typer.Argument(metavar="[X.mcap]", help="The recording to draw and measure.")
    ] = None,
    renderer: Annotated[str, typer.Option(metavar="NAME", help="What is measured.")] = "look",
    look: Annotated[
        Path | None, typer.Option(metavar="X.look", help="The built-in one if left out.")
    ] = None,
    option: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="For the renderer. Repeatable.")
    ] = None,
    against: Annotated[
        str | None,
        typer.Option(
            metavar="recorded|traced|X.mp4",
            help="The reference frames. The default is the recording's own pictures, if any.",
        ),
    ] = None,
    frames: Annotated[int, typer.Option(min=1, metavar="N", help="How many to path trace.")] = 4,
    samples: Annotated[
        int | None,
        typer.Option(min=1, max=65536, metavar="N", help="Paths a pixel: 256, or 4 in --combat."),
    ] = None,
    combat: Annotated[
        bool,
        typer.Option("--combat", rich_help_panel=_COMBAT, help="Judge generated fights instead."),
    ] = False,
    clips: Annotated[
        int, typer.Option(min=1, max=10_000, metavar="N", rich_help_panel=_COMBAT, help="Fights.")
    ] = 50,
    teacher: Annotated[
        bool,
        typer.Option(
            "--teacher", rich_help_panel=_COMBAT, help="Also judge path-traced frames. It is slow."
        ),
    ] = False,
    judge: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            rich_help_panel=_COMBAT,
            help="An OpenAI-compatible vision-language endpoint, in place of the detector.",
        ),
    ] = None,
    judge_model: Annotated[
        str | None, typer.Option(metavar="NAME", rich_help_panel=_COMBAT, help="Its model.")
    ] = None,
    motion: Annotated[
        Path | None,
        typer.Option(
            metavar="X.safetensors",
            rich_help_panel=_DYNAMICS,
            help="Measure this motion model instead, on recordings or a world.",
        ),
    ] = None,
    joint: Annotated[
        Path | None,
        typer.Option(
            metavar="X.safetensors",
            rich_help_panel=_DYNAMICS,
            help="Measure this joint model instead, on a data set from `export`.",
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    prompt: model_options.Prompt = None,
    model: model_options.Model = None,
    control: model_options.Controls = None,
    controlnet: model_options.ControlNets = None,
    vae: model_options.Vae = None,
    device: model_options.Device = None,
    allow_pickle: model_options.AllowPickle = False,
) -> None:
    """Measure a renderer on a recording, or on generated fights whose state is known."""
    from statecast.render.contract import RendererConfig

    if motion or joint:
        others = (combat, against, teacher, judge, renderer != "look", model, control, controlnet)
        if not recording or (motion and joint) or any(others) or vae:
            raise InputError("--motion and --joint each go alone, with what to measure them on")
        config = RendererConfig(look, model_options.renderer_options(option, prompt))
        if motion:
            from statecast.cli import eval_motion

            figures = eval_motion.measure(motion, recording, config)
            print(json.dumps(figures) if as_json else eval_motion.describe(figures))
        elif joint:
            from statecast.cli import eval_joint

            figures = eval_joint.measure(joint, recording, config.options, device)
            print(json.dumps(figures) if as_json else eval_joint.describe(figures))
        return
    if combat == (recording is not None):
        raise InputError("name a recording, or else give --combat")
    if against if combat else (teacher or judge):
        raise InputError("--teacher and --judge go with --combat, and --against with a recording")
    if judge_model and not judge:
        raise InputError("--judge-model needs --judge URL")
    extras.require("eval", "measuring", "torch", "scipy", "skimage", "flip_evaluator")
    choice = model_options.model_choice(model, control, controlnet, vae, device, allow_pickle)
    model_options.refuse_unused([renderer], prompt, choice)
    config = RendererConfig(look, model_options.renderer_options(option, prompt), choice)
    if recording:
        from statecast.cli.eval_recording import describe, measure

        figures = measure(recording, renderer, config, against, frames, samples or 256)
        print(json.dumps(figures) if as_json else describe(figures))
    else:
        from statecast.cli import eval_combat

        asked = eval_combat.judge_at(judge, judge_model)
        scores = eval_combat.measure(renderer, config, clips, asked, teacher and (samples or 4))
        print(json.dumps({"clips": clips, **scores}) if as_json else eval_combat.describe(scores))
