"""Finds an Unreal 5 project, and puts the plugin into it."""

import codecs
import json
import re
import shlex
from pathlib import Path
from typing import Any

from statecast import limits
from statecast.errors import InputError
from statecast.installing import copy_addon, write_if_different

PLUGIN = "Statecast"

_OLDEST = (5, 4)
_ENCODINGS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",  # Unreal saves text that is not ASCII like this.
    codecs.BOM_UTF16_BE: "utf-16-be",
    b"": "utf-8",
}


def is_unreal(game: Path) -> bool:
    """Whether `game` is a .uproject, or a folder that holds one."""
    return game.suffix.lower() == ".uproject" or bool(_projects_in(game))


def plugin_source() -> Path:
    """The plugin's folder: inside the package, or in the source tree of an editable install."""
    package = Path(__file__).parents[1]
    packaged = package / "data/unreal" / PLUGIN
    return packaged if packaged.is_dir() else package.parents[1] / "engine_adapters/unreal" / PLUGIN


def find_project(game: Path) -> Path:
    """The .uproject file."""
    found = [game] if game.is_file() else _projects_in(game)
    if not found:
        raise InputError(f"{game} does not exist")
    if len(found) > 1:
        raise InputError(f"{game} holds {len(found)} projects: name one, such as {found[0]}")
    return found[0].resolve()


def find_installed_project(game: Path) -> Path:
    """A project whose plugin is enabled and built."""
    project = find_project(game)
    folder = project.parent / "Plugins" / PLUGIN
    entry = _entry(_parse(project, _read(project)[1]))
    if not (folder / f"{PLUGIN}.uplugin").is_file() or (entry and not entry.get("Enabled")):
        command = shlex.join(["statecast", "install", str(game)])
        raise InputError(f"{game} does not have the plugin: run `{command}`")
    if not (folder / "Binaries").is_dir():
        raise InputError(f"the plugin is not built yet: open {project} in Unreal once")
    return project


def install_plugin(game: Path) -> bool:
    """Returns whether anything had to change. The .uproject is written last."""
    project = find_project(game)
    mark, text = _read(project)
    settings = _parse(project, text)
    changed = copy_addon(plugin_source(), project.parent / "Plugins" / PLUGIN)
    if not (entry := _entry(settings)):
        entry = {"Name": PLUGIN}
        settings.setdefault("Plugins", []).append(entry)
    if entry.get("Enabled") is True:
        return changed
    entry["Enabled"] = True
    indent = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    written = json.dumps(settings, indent=indent[1] if indent else "\t", ensure_ascii=False)
    written = written.replace("\n", "\r\n" if "\r\n" in text else "\n") + text[len(text.rstrip()) :]
    return write_if_different(project, mark + written.encode(_ENCODINGS[mark], "backslashreplace"))


def _projects_in(folder: Path) -> list[Path]:
    paths = folder.glob("[!.]*") if folder.is_dir() else ()
    return sorted(path for path in paths if path.suffix.lower() == ".uproject" and path.is_file())


def _read(project: Path) -> tuple[bytes, str]:
    """Its byte order mark, and its text."""
    limits.check(project.stat().st_size, limits.PROJECT_BYTES, f"bytes in {project.name}")
    data = project.read_bytes()
    mark = next(mark for mark in _ENCODINGS if data.startswith(mark))
    try:
        return mark, data[len(mark) :].decode(_ENCODINGS[mark])
    except UnicodeDecodeError:
        raise InputError(f"{project} is damaged: it is neither UTF-8 nor UTF-16") from None


def _parse(project: Path, text: str) -> dict[str, Any]:
    try:
        settings = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{project} is damaged: it is not JSON ({error})") from None
    plugins = settings.get("Plugins", []) if isinstance(settings, dict) else None
    if not isinstance(plugins, list) or not all(isinstance(each, dict) for each in plugins):
        raise InputError(f"{project} is damaged: it does not describe a project and its plugins")
    # An engine built from source is named by a GUID, which tells no version.
    version = re.fullmatch(r"(\d{1,3})\.(\d{1,3})", str(settings.get("EngineAssociation")))
    if version and (int(version[1]), int(version[2])) < _OLDEST:
        oldest = ".".join(map(str, _OLDEST))
        raise InputError(f"{project} is for Unreal {version[0]}; Statecast needs {oldest} or later")
    return dict(settings)


def _entry(settings: dict[str, Any]) -> dict[str, Any] | None:
    plugins = settings.get("Plugins", [])
    return next((each for each in plugins if str(each.get("Name")).lower() == PLUGIN.lower()), None)
