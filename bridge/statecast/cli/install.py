"""`statecast install`"""

from pathlib import Path
from typing import Annotated

import typer


def install(
    game: Annotated[
        Path, typer.Argument(help="A Godot 4 or Unreal 5 project's folder, or a .uproject.")
    ],
) -> None:
    """Put the add-on into a game and enable it."""
    from statecast.godot.addon import install_addon
    from statecast.godot.project import find_project
    from statecast.unreal.project import install_plugin, is_unreal

    if is_unreal(game):
        if install_plugin(game):
            print(f"installed the plugin in {game}: open the project in Unreal, which builds it")
        else:
            print(f"the plugin in {game} is up to date")
        return
    project = find_project(game)
    if install_addon(project):
        print(f"installed the add-on in {project.folder}")
    else:
        print(f"the add-on in {project.folder} is up to date")
