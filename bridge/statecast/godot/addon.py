"""Puts the add-on into a project and enables it."""

import re
from pathlib import Path

from statecast.errors import InputError
from statecast.godot.project import ADDON, AUTOLOAD, Project
from statecast.installing import copy_addon, write_if_different

_SCRIPT = f"res://{ADDON}/statecast.gd"
_PLUGIN = f'"res://{ADDON}/plugin.cfg"'
_SIDECARS = (".uid", ".import")  # Godot makes them, for each project anew.
_LIST = re.compile(r"(PackedStringArray\(|\[)(.*?)[\s,]*([)\]])", re.DOTALL)


def addon_source() -> Path:
    """The add-on's folder: inside the package, or in the source tree of an editable install."""
    package = Path(__file__).parents[1]
    packaged = package / "data/godot" / ADDON
    return packaged if packaged.is_dir() else package.parents[1] / "engine_adapters/godot" / ADDON


def install_addon(project: Project) -> bool:
    """Returns whether anything had to change. project.godot is written last."""
    settings = _enabled(project)
    changed = copy_addon(addon_source(), project.folder / ADDON, _SIDECARS)
    return write_if_different(project.file, settings) or changed


def _enabled(project: Project) -> bytes:
    settings = project.settings()
    autoload = settings.get("autoload", AUTOLOAD)
    if autoload is None or autoload == f'"{_SCRIPT}"':  # Without the star it has no global name.
        settings.set("autoload", AUTOLOAD, f'"*{_SCRIPT}"')
    elif autoload.strip('"*') not in (_SCRIPT, _script_uid(project)):
        raise InputError(f"{project.file} already has another autoload named {AUTOLOAD}")

    plugins = settings.get("editor_plugins", "enabled") or "PackedStringArray()"
    if _PLUGIN not in plugins:
        if not (listed := _LIST.fullmatch(plugins)):
            raise InputError(f"{project.file} is damaged: editor_plugins/enabled is not a list")
        opening, others, closing = listed.groups()
        items = f"{others}, {_PLUGIN}" if others else _PLUGIN
        settings.set("editor_plugins", "enabled", opening + items + closing)
    return bytes(settings)


def _script_uid(project: Project) -> str | None:
    """The editor may rewrite the autoload's path as this."""
    path = project.folder / ADDON / "statecast.gd.uid"
    return path.read_text(errors="replace").strip() if path.is_file() else None
