"""`statecast serve`"""

import os
import signal
from pathlib import Path
from typing import Annotated

import typer

from statecast.cli import model_options, speed_options


def serve(
    bind: Annotated[
        str, typer.Option(metavar="ENDPOINT", help="Where to listen. The port * takes a free one.")
    ] = "tcp://127.0.0.1:5757",
    renderer: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", show_default="look", help="Repeat it to let clients choose by name."
        ),
    ] = None,
    look: Annotated[
        list[Path] | None,
        typer.Option(metavar="X.look", help="Repeat it to let clients choose by name."),
    ] = None,
    option: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="A default for the renderers, such as map=depth."),
    ] = None,
    record: Annotated[
        Path | None,
        typer.Option(
            metavar="X.mcap", help="Record each client: here, or in the next free X-N.mcap."
        ),
    ] = None,
    record_dir: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Where to put the recordings that a game starts."),
    ] = None,
    capture_interval: Annotated[
        float,
        typer.Option(
            metavar="SECONDS",
            help="Also record the engine's own picture this often, from games started for capture.",
        ),
    ] = 0.0,
    token: Annotated[
        str | None,
        typer.Option(
            envvar="STATECAST_TOKEN", help="What clients must know. Needed beyond loopback."
        ),
    ] = None,
    hang_timeout: Annotated[
        float,
        typer.Option(metavar="SECONDS", help="Give up on a frame that takes longer. 0 is never."),
    ] = 600.0,
    timings: Annotated[
        bool, typer.Option("--timings", help="Log each stage's time every two seconds.")
    ] = False,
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
    """Draw frames for the games that connect."""
    from statecast.render.registry import Catalog
    from statecast.service import Service

    names = [*(renderer or ["look"]), "maps"]  # A game's debug key asks for the maps.
    choice = model_options.model_choice(model, control, controlnet, vae, device, allow_pickle)
    model_options.refuse_unused(names, prompt, choice)
    catalog = Catalog.load(
        names,
        look or [],
        model_options.renderer_options(option, prompt, quality=quality, target_fps=target_fps),
        choice,
    )
    catalog.prepare()  # Nothing listens yet, so a game goes on showing its own picture.
    with Service(
        bind,
        catalog,
        token=token,
        record=record,
        record_dir=record_dir,
        capture_interval=capture_interval,
        timings=timings,
        hang_timeout=hang_timeout,
        keep_recordings=True,  # A service that is restarted has the same flags.
    ) as service:

        def stop(number: int, _: object) -> None:
            # Stopping between messages keeps a recording whole. A second signal does not wait.
            signal.signal(number, signal.default_int_handler)
            service.stop()

        signal.signal(signal.SIGINT, stop)
        signal.signal(signal.SIGTERM, stop)
        print(f"listening on {service.endpoint}", flush=True)
        service.run()
    if service.is_drawing:  # An orderly exit would unload the libraries under that thread.
        os._exit(0)
