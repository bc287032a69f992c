"""Copies an engine's add-on into a game, touching only what differs and is ours."""

import shutil
from contextlib import suppress
from pathlib import Path

from statecast.errors import StatecastError
from statecast.files import OutputError, atomic_output

_MANIFEST = ".installed"  # The files that were copied, to tell them from a user's own.


def copy_addon(source: Path, target: Path, sidecars: tuple[str, ...] = ()) -> bool:
    """Returns whether anything had to change. `sidecars` end the files that an engine adds."""
    names = [name for name in _files_in(source) if not name.endswith(sidecars)]
    changed = False
    for name in names:
        changed |= write_if_different(target / name, (source / name).read_bytes())
    for name in sorted(_installed(target).difference(names)):
        _remove(target, name, sidecars)
        changed = True
    return write_if_different(target / _MANIFEST, "\n".join([*names, ""]).encode()) or changed


def write_if_different(path: Path, data: bytes) -> bool:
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


def _files_in(folder: Path) -> list[str]:
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return sorted(path.as_posix() for path in paths if not path.name.startswith("."))


def _installed(target: Path) -> set[str]:
    """The files that an install put there. Whatever the manifest says, none is outside `target`."""
    manifest = target / _MANIFEST
    listed = manifest.read_text("utf-8", "replace").splitlines() if manifest.is_file() else []
    return set(listed).intersection(_files_in(target))


def _remove(target: Path, name: str, sidecars: tuple[str, ...]) -> None:
    try:
        for suffix in ("", *sidecars):
            (target / (name + suffix)).unlink(missing_ok=True)
    except OSError as error:
        raise StatecastError(f"cannot remove {target / name}: {error.strerror}") from error
    with suppress(OSError):  # The first folder that still holds something ends it.
        for folder in Path(name).parents[:-1]:
            (target / folder).rmdir()
