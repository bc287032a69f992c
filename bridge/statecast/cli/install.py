"""`statecast install`"""

from pathlib import Path
from typing import Annotated

import typer


def install(
    game: Annotated[Path, typer.Argument(help="The folder of a Godot 4 project.")],
) -> None:
    """Put the add-on into a game and enable it."""
    from statecast.godot.addon import install_addon
    from statecast.godot.project import find_project

    project = find_project(game)
    if install_addon(project):
        print(f"installed the add-on in {project.folder}")
    else:
        print(f"the add-on in {project.folder} is up to date")
