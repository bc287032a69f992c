"""Godot started by hand, as the editor or on a pack, with a home and addresses of its own."""

import os
import shutil
import socket
import sysconfig
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil

from statecast.godot.addon import install_addon
from statecast.godot.display import has_display, virtual_display
from statecast.godot.process import Child
from statecast.godot.project import find_project
from tests.godot import rig

STATECAST = shutil.which("statecast", path=sysconfig.get_path("scripts"))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def copy_playground(folder, **settings):
    """`settings` are the add-on's, with `__` for a slash and each value as Godot writes it."""
    project = find_project(shutil.copytree(Path(__file__).with_name("playground"), folder))
    install_addon(project)
    text = project.settings()
    for name, value in settings.items():
        text.set("statecast", name.replace("__", "/"), value)
    project.file.write_bytes(bytes(text))
    return project


def environment_in(home):
    """The user's own editor settings and saved games stay out of it."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("STATECAST_")}
    folders = {f"XDG_{kind}_HOME": str(home / kind.lower()) for kind in ("CONFIG", "DATA", "CACHE")}
    return kept | folders | {"PATH": f"{Path(STATECAST).parent}{os.pathsep}{kept['PATH']}"}


@contextmanager
def launched(command, environment, screen=(640, 360)):
    """Gives a `rig.Game`, whose `child` is the process."""
    lines = []
    with ExitStack() as stack:
        server = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        variables = environment | {"PLAYGROUND_PORT": str(server.getsockname()[1])}
        if not has_display():
            variables["DISPLAY"] = stack.enter_context(virtual_display(*screen))
        words = [str(word) for word in (command[0], "--audio-driver", "Dummy", *command[1:])]
        child = stack.enter_context(Child(words, environment=variables, on_line=lines.append))
        game = rig.Game(rig.Remote(server), lines)
        stack.callback(game.remote.close)
        game.child = child
        yield game


def commands_of(game, name):
    """The `statecast NAME` processes that it has started, and that still run."""
    return [
        process
        for process in psutil.Process(game.child.pid).children()
        if is_alive(process) and name in process.cmdline()
    ]


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
