"""Puts the add-on into a project and enables it."""

import re
import shutil
from contextlib import suppress
from pathlib import Path

from statecast.errors import InputError, StatecastError
from statecast.files import OutputError, atomic_output
from statecast.godot.project import ADDON, AUTOLOAD, Project

_SCRIPT = f"res://{ADDON}/statecast.gd"
_PLUGIN = f'"res://{ADDON}/plugin.cfg"'
_SIDECARS = (".uid", ".import")  # Godot makes them, for each project anew.
_MANIFEST = ".installed"  # The files that were copied, to tell them from a user's own.
_LIST = re.compile(r"(PackedStringArray\(|\[)(.*?)[\s,]*([)\]])", re.DOTALL)


def addon_source() -> Path:
    """The add-on's folder: inside the package, or in the source tree of an editable install."""
    package = Path(__file__).parents[1]
    packaged = package / "data/godot" / ADDON
    return packaged if packaged.is_dir() else package.parents[1] / "engine_adapters/godot" / ADDON


def install_addon(project: Project) -> bool:
    """Returns whether anything had to change. project.godot is written last."""
    settings = _enabled(project)
    source, target = addon_source(), project.folder / ADDON
    names = [name for name in _files_in(source) if not name.endswith(_SIDECARS)]
    changed = False
    for name in names:
        changed |= _write_if_different(target / name, (source / name).read_bytes())
    for name in sorted(_installed(target).difference(names)):
        _remove(target, name)
        changed = True
    changed |= _write_if_different(target / _MANIFEST, "\n".join([*names, ""]).encode())
    return _write_if_different(project.file, settings) or changed


def _files_in(folder: Path) -> list[str]:
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return sorted(path.as_posix() for path in paths if not path.name.startswith("."))


def _installed(target: Path) -> set[str]:
    """The files that an install put there. Whatever the manifest says, none is outside `target`."""
    manifest = target / _MANIFEST
    listed = manifest.read_text("utf-8", "replace").splitlines() if manifest.is_file() else []
    return set(listed).intersection(_files_in(target))


def _remove(target: Path, name: str) -> None:
    try:
        for suffix in ("", *_SIDECARS):
            (target / (name + suffix)).unlink(missing_ok=True)
    except OSError as error:
        raise StatecastError(f"cannot remove {target / name}: {error.strerror}") from error
    with suppress(OSError):  # The first folder that still holds something ends it.
        for folder in Path(name).parents[:-1]:
            (target / folder).rmdir()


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


def _write_if_different(path: Path, data: bytes) -> bool:
    try:
        if path.is_file() and path.read_bytes() == data:
            return False
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_output(path) as partial:
            partial.write_bytes(data)
            if path.exists():
                shutil.copymode(path, partial)
    except OSError as error:
        raise OutputError(path, error) from error
    return True
