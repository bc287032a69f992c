"""The flags that trade picture for speed. Each stands for an option of the same name."""

from typing import Annotated

import typer

Quality = Annotated[
    str | None,
    typer.Option(metavar="fast|balanced|high", show_default="balanced", help="Speed or picture."),
]
TargetFps = Annotated[
    float | None,
    typer.Option(metavar="N", help="Draw fewer pixels whenever this frame rate needs it."),
]
