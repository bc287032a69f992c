"""A display for Godot, which draws nothing without one."""

import os
import select
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from statecast.errors import StatecastError
from statecast.godot.process import Child

_START_SECONDS = 30.0


def has_display() -> bool:
    if sys.platform != "linux":
        return True
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


@contextmanager
def virtual_display(width: int, height: int) -> Iterator[str]:
    """Runs an Xvfb on a free display, and gives its name for DISPLAY."""
    xvfb = shutil.which("Xvfb")
    if xvfb is None:
        raise StatecastError("there is no display, and no Xvfb to stand in for one: install xvfb")
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb", 0) as answer, os.fdopen(writing, "wb", 0) as question:
        command = [xvfb, "-displayfd", str(writing), "-screen", "0", f"{width}x{height}x24"]
        # By default it restarts when its last client leaves, and Godot connects several times.
        with Child([*command, "-nolisten", "tcp", "-noreset"], pass_fds=[writing]) as server:
            question.close()
            answered = select.select([answer], [], [], _START_SECONDS)[0]
            number = answer.readline().decode().strip() if answered else ""
            if not number:
                server.wait(1.0)
                raise server.failure("Xvfb did not start")
            yield f":{number}"
