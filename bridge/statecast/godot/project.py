"""Finds a Godot 4 project, and says plainly when a folder is none."""

import os
from dataclasses import dataclass
from pathlib import Path

from statecast import limits
from statecast.errors import InputError
from statecast.godot.settings_file import SettingsFile

AUTOLOAD = "Statecast"
ADDON = "addons/statecast"

_GODOT_4_CONFIG = 5
_SCENE_SUFFIXES = (".tscn", ".scn", ".escn")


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

    def scene_path(self, scene: str) -> str:
        """The res:// path of a scene, given as that, from the project's folder or as a file."""
        relative = scene.removeprefix("res://")
        places = [self.folder / relative, *([Path(scene).resolve()] if relative == scene else [])]
        for path in (Path(os.path.normpath(place)) for place in places):
            if path.is_relative_to(self.folder) and path.is_file():
                if path.suffix not in _SCENE_SUFFIXES:
                    raise InputError(f"{scene} is not a scene: give a .tscn or .scn file")
                return f"res://{path.relative_to(self.folder).as_posix()}"
        raise InputError(f"{self.folder} has no scene {scene!r}")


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
        raise InputError(f"{game} does not have the add-on: run `statecast install {game}`")
    if scene is not None:
        project.scene_path(scene)
    elif settings.get("application", "run/main_scene") in (None, '""'):
        raise InputError(f"{game} has no main scene: choose one in Godot's project settings")
    return project
