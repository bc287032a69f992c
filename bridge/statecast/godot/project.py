"""Finds a Godot 4 project, and says plainly when a folder is none."""

from dataclasses import dataclass
from pathlib import Path

from statecast import limits
from statecast.errors import InputError
from statecast.godot.settings_file import SettingsFile

AUTOLOAD = "Statecast"
ADDON = "addons/statecast"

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


def find_installed_project(game: Path) -> Project:
    """A project that can be run, with the add-on enabled."""
    project = find_project(game)
    settings = project.settings()
    has_files = (project.folder / ADDON / "statecast.gd").is_file()
    if not has_files or settings.get("autoload", AUTOLOAD) is None:
        raise InputError(f"{game} does not have the add-on: run `statecast install {game}`")
    if settings.get("application", "run/main_scene") in (None, '""'):
        raise InputError(f"{game} has no main scene: choose one in Godot's project settings")
    return project
