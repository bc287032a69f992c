"""`statecast train motion`"""

import json
import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from statecast import extras
from statecast.cli import model_options
from statecast.errors import InputError

_WORLDS, _MODEL, _RUN = "Worlds", "The model", "The run"
_STEPS = 4000


def motion(
    sources: Annotated[
        list[str], typer.Argument(metavar="X.mcap|FOLDER|WORLD...", help="Paths or URLs.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="X.safetensors")],
    actions: Annotated[
        str,
        typer.Option(
            metavar="SOURCE",
            help="Where action names come from: attribute:NAME, events, input or speed.",
        ),
    ] = "auto",
    episodes: Annotated[
        int, typer.Option(metavar="N", min=1, max=100_000, rich_help_panel=_WORLDS, help="Of each.")
    ] = 40,
    seconds: Annotated[
        float,
        typer.Option(metavar="N", rich_help_panel=_WORLDS, help="Unless an episode ends sooner."),
    ] = 40.0,
    width: Annotated[
        int,
        typer.Option(
            metavar="N", min=32, max=2048, rich_help_panel=_MODEL, help="A multiple of 16."
        ),
    ] = 96,
    layers: Annotated[int, typer.Option(metavar="N", min=1, max=24, rich_help_panel=_MODEL)] = 3,
    history: Annotated[
        int,
        typer.Option(metavar="N", min=2, max=16, rich_help_panel=_MODEL, help="Steps remembered."),
    ] = 6,
    steps: Annotated[
        int | None, typer.Option(metavar="N", min=1, show_default=str(_STEPS), rich_help_panel=_RUN)
    ] = None,
    minutes: Annotated[
        float | None,
        typer.Option(metavar="N", rich_help_panel=_RUN, help="Of training, in place of --steps."),
    ] = None,
    batch: Annotated[int, typer.Option(metavar="N", min=1, max=65_536, rich_help_panel=_RUN)] = 96,
    learning_rate: Annotated[float, typer.Option(metavar="R", rich_help_panel=_RUN)] = 0.004,
    seed: Annotated[int, typer.Option(metavar="S", min=0, max=2**32, rich_help_panel=_RUN)] = 0,
    device: model_options.TrainingDevice = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Learn how the jointed characters of your recordings move, for a world program to play.

    Ctrl-C keeps what has been learned, as X.stopped.safetensors if the output is there already.
    """
    if width % 16:
        raise InputError(f"the width is a multiple of 16, not {width}")
    if not 0 < learning_rate <= 1:
        raise InputError(f"the learning rate is over 0 and at most 1, not {learning_rate:g}")
    if minutes is not None and not 0 < minutes < 1e6:
        raise InputError(f"--minutes takes a positive number, not {minutes:g}")
    if output.exists() and any(Path(each).exists() and output.samefile(each) for each in sources):
        raise InputError(f"{output} is to be learned from; write to another file")
    extras.require("train", "training", "torch")
    from statecast.cli.motion_sources import recordings, takes_of
    from statecast.cli.progress import meter
    from statecast.files import atomic_output, check_output
    from statecast_neural.motion import file, labels
    from statecast_neural.motion.lessons import prepare

    labels.check_source(actions)
    check_output(output)
    from statecast_neural.motion.training import Recipe, Training
    from statecast_neural.torch_device import choose_device

    where = choose_device(device)
    with recordings(sources, range(seed * episodes, (seed + 1) * episodes), seconds) as files:
        takes = [take for _, take in takes_of(files, actions)]
    lessons = prepare(takes, actions, width, layers, history)
    del takes
    for each, spans in zip(lessons.model.settings.characters, lessons.spans, strict=True):
        length = sum(end - start for start, end in spans) / file.RATE
        told = f"{len(each.bones)} bones, {length:,.0f} s of {', '.join(each.actions)}"
        print(f"{each.name}: {told}", file=sys.stderr, flush=True)
    most = steps or (sys.maxsize if minutes else _STEPS)
    training = Training(lessons, Recipe(most, minutes, batch, learning_rate, seed), where)
    began, shown, stopped = time.process_time(), 0, False
    marks = 100 if minutes else most
    with meter("Training, per cent" if minutes else "Training", marks) as advance:

        def tell(done: float) -> None:
            nonlocal shown
            advance(round(done * marks) - shown)
            shown = round(done * marks)

        try:
            training.run(tell)
        except KeyboardInterrupt:
            if not training.step:
                raise
            stopped = True
    model = training.model()
    if stopped and output.exists():  # A finished model is worth more than half of one.
        output = output.with_suffix(f".stopped{output.suffix}")
    with atomic_output(output) as partial:
        partial.write_bytes(file.encode(model))
    figures = {
        "output": str(output),
        "steps": training.step,
        "weights": model.weights,
        "processor_minutes": (time.process_time() - began) / 60,
        "losses": training.losses,
        "characters": {each.name: each.actions for each in model.settings.characters},
    }
    text = f"wrote {output}: {model.weights:,} weights, after {training.step:,} steps"
    print(json.dumps(figures) if as_json else text)
    if stopped:
        raise typer.Exit(130)
