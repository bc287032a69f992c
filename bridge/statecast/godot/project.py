"""Finds a Godot 4 project, and says plainly when a folder is none."""

import difflib
import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from statecast import limits
from statecast.errors import InputError
from statecast.godot.settings_file import SettingsFile

AUTOLOAD = "Statecast"
ADDON = "addons/statecast"
SCENE_SUFFIXES = (".tscn", ".scn", ".escn")

_GODOT_4_CONFIG = 5


@dataclass(frozen=True)
class Project:
    folder: Path

    @property
    def file(self) -> Path:
        return self.folder / "project.godot"

    def settings(self) -> SettingsFile:
        try:
            limits.check(self.file.stat().st_size, limits.PROJECT_BYTES, "bytes in project.godot")
            return SettingsFile(self.file.read_bytes())
        except OSError as error:
            raise InputError(f"cannot read {self.file}: {error.strerror}") from error


def find_project(game: Path) -> Project:
    """`game` is the project's folder, or its project.godot."""
    folder = game.parent if game.name == "project.godot" else game
    if not folder.exists():
        raise InputError(f"{game} does not exist")
    if not (folder / "project.godot").is_file():
        inside = next(folder.glob("*/project.godot"), None) if folder.is_dir() else None
        hint = f"; did you mean {inside.parent}?" if inside else ""
        raise InputError(f"{game} is not a Godot project: it has no project.godot{hint}")
    project = Project(folder.resolve())
    settings = project.settings()
    if b"\0" in bytes(settings):
        raise InputError(f"{project.file} is damaged: it is not UTF-8 text")
    version = settings.get("", "config_version") or str(_GODOT_4_CONFIG)
    if not version.isdecimal() or len(version) > 9:
        raise InputError(f"{project.file} is damaged: its config_version is not a number")
    if int(version) < _GODOT_4_CONFIG:
        raise InputError(f"{game} is a project of Godot 3 or older; Statecast needs Godot 4")
    return project


def find_installed_project(game: Path, scene: str | None = None) -> Project:
    """A project that has the add-on enabled, and can be run from `scene` or its main one."""
    project = find_project(game)
    settings = project.settings()
    has_files = (project.folder / ADDON / "statecast.gd").is_file()
    if not has_files or settings.get("autoload", AUTOLOAD) is None:
        command = shlex.join(["statecast", "install", str(game)])
        raise InputError(f"{game} does not have the add-on: run `{command}`")
    if scene is not None:
        find_scene(project, scene)
    elif settings.get("application", "run/main_scene") in (None, '""'):
        raise InputError(f"{game} has no main scene: choose one in Godot's project settings")
    return project


def find_scene(project: Project, name: str, suffixes: Sequence[str] = SCENE_SUFFIXES) -> str:
    """The res:// path of a scene that is named by that, from the project's folder, or as a file."""
    relative = name.removeprefix("res://")
    path = Path(os.path.normpath(project.folder / relative))
    if relative == name and not _is_file(path) and _is_file(Path(name)):
        path = Path(name).resolve()
    if not path.is_relative_to(project.folder):
        raise InputError(f"the scene {name} is outside {project.folder}")
    if not _is_file(path):
        scenes = [
            f"res://{each.relative_to(project.folder).as_posix()}"
            for each in project.folder.rglob("*")
            if each.suffix in suffixes and ".godot" not in each.parts
        ]
        alike = difflib.get_close_matches(f"res://{relative}", scenes, 1, 0.7)
        hint = f"; did you mean {alike[0]}?" if alike else ""
        raise InputError(f"{project.folder.name} has no scene {name}{hint}")
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{name} is not a scene: those end in {', '.join(suffixes)}")
    return f"res://{path.relative_to(project.folder).as_posix()}"


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # The name is too long.
        return False
