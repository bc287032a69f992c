"""Runs an Unreal project as a game, in the editor's binary, to play it or to survey it."""

import os
import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from statecast.errors import InputError, StatecastError
from statecast.godot.capture import CaptureSession
from statecast.godot.display import has_display
from statecast.godot.launch import TICKS_A_SECOND, game_variables
from statecast.godot.playing import PlayOptions, play_launched
from statecast.godot.process import Child
from statecast.render.registry import Catalog
from statecast.unreal.project import find_installed_project

# With these arguments, game time no longer follows the clock, and so there is no sound.
_FIXED_TICKS = ("-UseFixedTimeStep", f"-FPS={TICKS_A_SECOND}", "-NoVSync", "-NoSound")
_CONSOLE = ("-NoSplash", "-Unattended", "-StdOut", "-FullStdOutLogOutput")


@dataclass(frozen=True)
class Game:
    editor: Path
    project: Path
    level: str | None

    def run(
        self,
        environment: Mapping[str, str],
        *,
        size: tuple[int, int] | None,
        fixed_ticks: bool,
        arguments: Sequence[str] = (),
        on_line: Callable[[str], object] | None = None,
    ) -> Child:
        command = [str(self.editor), str(self.project), *filter(None, [self.level]), "-game"]
        if size:
            command += ["-Windowed", "-ForceRes", f"-ResX={size[0]}", f"-ResY={size[1]}"]
        if not has_display():
            command.append("-RenderOffScreen")
        command += [*_CONSOLE, *(_FIXED_TICKS if fixed_ticks else ()), *arguments]
        return Child(command, environment=game_variables(environment), on_line=on_line)


def find_game(game: Path, level: str | None = None) -> Game:
    """The editor is the program that UNREAL names, else `UnrealEditor` on PATH."""
    project = find_installed_project(game)
    name = os.environ.get("UNREAL")
    found = shutil.which(name or "UnrealEditor")
    if found is None and name:
        raise StatecastError(f"UNREAL is {name}, which is not a program")
    if found is None:
        raise StatecastError("Unreal was not found: set UNREAL to the path of UnrealEditor")
    return Game(Path(found).absolute(), project, level and find_asset(project, level))


def find_asset(project: Path, name: str) -> str:
    """The package of an asset that is named by that, or as a file from the project's folder."""
    package = re.sub(r"^(\./)?Content/", "/Game/", name.replace("\\", "/"), flags=re.IGNORECASE)
    found = re.fullmatch(r"((?:/[\w+-]+){2,})(\.\w+)?", package)
    if not found:
        raise InputError(f"an Unreal asset is named like /Game/Maps/Level, not {name!r}")
    if found[1].startswith("/Game/"):  # Other roots are the engine's and plugins'.
        file = project.parent / "Content" / found[1].removeprefix("/Game/")
        if not any(file.with_suffix(suffix).is_file() for suffix in (".umap", ".uasset")):
            raise InputError(f"{project.stem} has no asset {found[1]}")
    return found[1]


def play_game(
    game: Game, renderers: Catalog, options: PlayOptions, on_line: Callable[[str], object]
) -> int:
    """Returns how many frames were drawn."""
    launch = partial(game.run, size=options.size, fixed_ticks=options.lockstep, on_line=on_line)
    return play_launched(launch, renderers, options)


class UnrealCaptureSession(CaptureSession):
    """Scenes are levels, and what is included is actor Blueprints or static meshes."""

    def _find(self, game: Path, scene: str | None) -> str:
        self._unreal = find_game(game, scene)
        return self._unreal.project.stem

    def _run(self, environment: Mapping[str, str]) -> Child:
        # The camera jumps too fast for textures to stream in.
        arguments = ["-NoTextureStreaming", *self._arguments]
        return self._unreal.run(environment, size=self._size, fixed_ticks=True, arguments=arguments)

    def _scene_path(self, scene: str) -> str:
        return find_asset(self._unreal.project, scene)
