"""Finds Godot, imports a project's assets when they need it, and starts the game."""

import logging
import os
import re
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

from statecast import limits
from statecast.errors import InputError, StatecastError
from statecast.godot.display import has_display, virtual_display
from statecast.godot.process import Child
from statecast.godot.project import ADDON, Project

log = logging.getLogger(__name__)

OLDEST_GODOT = (4, 4)
TICKS_A_SECOND = 60
# With these arguments, game time no longer follows the clock.
FIXED_TICKS = ("--fixed-fps", str(TICKS_A_SECOND), "--disable-vsync")

_VERSION_SECONDS = 60.0
_IMPORT_SECONDS = 3600.0
_SCREEN = (1920, 1080)  # Of a virtual display, when the window's size is left to the game.
_IMPORTED = ".godot/statecast_imported"
# The add-on's switches. One left over in the user's shell must not change a run that we start.
_SWITCHES = ("STATECAST_CAPTURE", "STATECAST_LOCKSTEP", "STATECAST_SEED", "STATECAST_TICKS")


def find_godot() -> Path:
    """The program that GODOT names, else `godot` on PATH."""
    name = os.environ.get("GODOT")
    found = shutil.which(name or "godot")
    if found is None and name:
        raise StatecastError(f"GODOT is {name}, which is not a program")
    if found is None:
        raise StatecastError("Godot was not found: set GODOT to its path, or put godot on PATH")
    _check_version(found)
    return Path(found).absolute()


@cache
def _check_version(program: str) -> None:
    with Child([program, "--version"]) as child:
        child.wait(_VERSION_SECONDS)
        version = re.search(r"^(\d+)\.(\d+)\.", "\n".join(child.output()), re.MULTILINE)
    if version is None:
        raise child.failure(f"{program} does not answer --version as Godot does")
    if (int(version[1]), int(version[2])) < OLDEST_GODOT:
        oldest = ".".join(map(str, OLDEST_GODOT))
        raise StatecastError(
            f"{program} is Godot {version[1]}.{version[2]}; Statecast needs {oldest} or later"
        )


def check_size(width: int, height: int) -> None:
    if min(width, height) < 2:
        raise InputError(f"a picture has at least 2 pixels a side, not {width}x{height}")
    limits.check(max(width, height), limits.FRAME_SIDE, "pixels a side")
    limits.check(width * height, limits.FRAME_PIXELS, "pixels a frame")


def parse_size(text: str) -> tuple[int, int]:
    """Reads a window's size, such as 640x360."""
    found = re.fullmatch(r"\s*(\d{1,9})\s*[xX\u00d7]\s*(\d{1,9})\s*", text)
    if found is None:
        raise InputError(f"a size is written like 640x360, not {text!r}")
    width, height = int(found[1]), int(found[2])
    check_size(width, height)
    return width, height


def import_if_needed(project: Project) -> None:
    """A game runs only from imported assets, which a fresh checkout does not have."""
    stamp = project.folder / _IMPORTED
    if stamp.exists() and not _changed_since(project, stamp.stat().st_mtime):
        return
    command = [str(find_godot()), "--headless", "--path", str(project.folder), "--import"]
    log.info("importing the assets of %s, which can take a minute", project.folder.name)
    with Child(command) as child:
        if child.wait(_IMPORT_SECONDS) != 0:
            raise child.failure(f"Godot could not import {project.folder}")
    try:
        stamp.parent.mkdir(exist_ok=True)
        stamp.touch()
    except OSError as error:
        raise StatecastError(f"cannot import into {stamp.parent}: {error.strerror}") from error


def _changed_since(project: Project, moment: float) -> bool:
    """Whether there is a newer file that Godot may have to import or index."""
    for folder, subfolders, names in os.walk(project.folder):
        if ".gdignore" in names:
            subfolders.clear()
            continue
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        for path in (Path(folder, name) for name in names if not name.startswith(".")):
            is_ours = path.name.endswith((".godot", ".look", ".look.png", ".mcap", ".mp4"))
            is_new = not is_ours and path.exists() and path.stat().st_mtime > moment
            if is_new and not _is_plain_addon_code(project, path):
                return True
    return False


def _is_plain_addon_code(project: Project, path: Path) -> bool:
    """The add-on loads its code by path, so Godot need index only a script that names a class."""
    is_code = path.suffix in (".gd", ".gdshader", ".gdshaderinc", ".cfg")
    is_ours = path.is_relative_to(project.folder / ADDON)
    return is_code and is_ours and not re.search(rb"(?m)^class_name ", path.read_bytes())


def game_variables(environment: Mapping[str, str]) -> dict[str, str]:
    """Our own variables, with `environment` in place of the adapter's switches."""
    return {**{k: v for k, v in os.environ.items() if k not in _SWITCHES}, **environment}


@contextmanager
def run_game(
    project: Project,
    *,
    environment: Mapping[str, str],
    size: tuple[int, int] | None = None,
    arguments: Sequence[str] = (),
    silent: bool = False,
    on_line: Callable[[str], object] | None = None,
) -> Iterator[Child]:
    """Runs the game, on a virtual display if there is no other, until the block ends."""
    command = [str(find_godot()), "--path", str(project.folder)]
    import_if_needed(project)
    if size:
        command += ["--windowed", "--resolution", "{}x{}".format(*size)]
    if silent or not has_display():
        command += ["--audio-driver", "Dummy"]
    variables = game_variables(environment)
    with ExitStack() as stack:
        if not has_display():
            variables["DISPLAY"] = stack.enter_context(virtual_display(*(size or _SCREEN)))
        yield stack.enter_context(
            Child([*command, *arguments], environment=variables, on_line=on_line)
        )
