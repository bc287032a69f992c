"""Lets the program that started a command end it in good order, on any system.

Godot can only kill a child outright, and cannot do even that once it has crashed. So it writes its
process id into a file. The command ends, as by Ctrl-C, when that file or that process goes.
"""

import contextlib
import os
import signal
import sys
import threading
import time
from functools import partial
from pathlib import Path

import psutil

from statecast.errors import InputError

_POLL_SECONDS = 0.1
_GRACE_SECONDS = 15.0


def follow_leash(path: Path) -> None:
    """Call it on the main thread."""
    try:
        with path.open("rb") as file:
            text = file.read(32).strip()
    except OSError as error:
        raise InputError(f"cannot read the leash {path}: {error.strerror}") from error
    if not text.isdigit() or not 0 < int(text) < 2**31:
        raise InputError(f"the leash {path} does not hold a process id")
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A parent may have it ignored.
    watch = partial(_watch, path, int(text), threading.get_ident())
    threading.Thread(target=watch, name="leash", daemon=True).start()


def _watch(path: Path, pid: int, main_thread: int) -> None:
    with contextlib.suppress(psutil.Error):
        holder = psutil.Process(pid)
        while path.exists() and holder.is_running() and holder.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_POLL_SECONDS)
    with contextlib.suppress(OSError):
        path.unlink()
    if sys.platform == "win32":
        signal.raise_signal(signal.SIGINT)
    else:  # A signal cuts short the wait of the thread that gets it, and of no other.
        signal.pthread_kill(main_thread, signal.SIGINT)
    time.sleep(_GRACE_SECONDS)
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            child.kill()
    os._exit(1)
