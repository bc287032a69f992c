"""The options that spread `replay` and `export` over processes or machines."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

_PANEL = "Workers"

Count = Annotated[
    int | None,
    typer.Option(
        metavar="N",
        min=1,
        max=1024,
        show_default="one a core, up to 8",
        rich_help_panel=_PANEL,
        help="Local processes.",
    ),
]
Ray = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", rich_help_panel=_PANEL, help="Run on this Ray cluster."),
]
RayGpus = Annotated[
    float, typer.Option(metavar="N", min=0, rich_help_panel=_PANEL, help="For each task there.")
]


@contextmanager
def resumable() -> Iterator[None]:
    """Ends tidily when it is told to, and says how to go on."""
    is_main = threading.current_thread() is threading.main_thread()
    before = signal.signal(signal.SIGTERM, signal.default_int_handler) if is_main else None
    try:
        yield
    except KeyboardInterrupt:
        print("interrupted; the same command goes on from what is finished", file=sys.stderr)
        raise typer.Exit(130) from None
    finally:
        if before is not None:
            signal.signal(signal.SIGTERM, before)
