"""A renderer whose frames say which state they were drawn from, and a service that has it."""

import hashlib
import os
import secrets
import signal
import sys
import threading
from pathlib import Path

import numpy as np
import psutil

from statecast import Frame
from statecast.godot.process import Child
from tests.godot.rig import until

ROOT = Path(__file__).parents[2]
TOKEN = secrets.token_hex(16)
THROW, HANG = signal.SIGUSR1, signal.SIGUSR2


def digest(scene):
    """Of every box, to the bit, and every attribute."""
    boxes = scene.boxes
    rows = sorted(zip(boxes.ids.tolist(), map(bytes, boxes.world_from_box), strict=True))
    entities = sorted(scene.entities.items())
    said = [(key, sorted(each.attributes.items())) for key, each in entities if each.attributes]
    return hashlib.sha256(repr((rows, said)).encode()).hexdigest()[:16]


def checksum(scene):
    """Of where the boxes are, in 18 bits, which game.gd can work out and read off its window."""
    places = np.rint(scene.boxes.world_from_box[:, :, 3]).astype(np.int64)
    return int(((places @ [1, 101, 10007]) ** 2 + 1).sum() % 262139)


class Witness:
    def __init__(self, config):
        self.throws = self.hangs = 0
        signal.signal(THROW, lambda *_: setattr(self, "throws", 8))
        signal.signal(HANG, lambda *_: setattr(self, "hangs", 1))

    def is_thread_safe(self, options):
        return True

    def open_stream(self, options):
        return self

    def push(self, shot):
        if self.hangs:
            self.hangs = 0
            print("hanging", flush=True)
            threading.Event().wait()
        if self.throws > 0:
            self.throws -= 1
            raise RuntimeError("told to throw")
        rgb = np.empty((shot.camera.height, shot.camera.width, 3), np.uint8)
        rgb[:] = [40 + 3 * (checksum(shot.scene) >> shift & 63) for shift in (12, 6, 0)]
        rgb.flat[:12] = list(bytes.fromhex(digest(shot.scene)) + os.getpid().to_bytes(4))
        return [Frame(shot.tick, shot.camera, rgb)]

    def flush(self):
        return []

    def reset(self):
        pass


def testimony(frame):
    """The digest of the state, and the process that drew it."""
    said = frame.rgb.tobytes()[:12]
    return said[:8].hex(), int.from_bytes(said[8:])


def python(folder, *arguments, on_line):
    """A child that finds this package, and the renderer `witness` as if it were installed."""
    package = folder / "witness-1.dist-info"
    package.mkdir(exist_ok=True)
    (package / "METADATA").write_text("Name: witness\nVersion: 1\n")
    (package / "entry_points.txt").write_text(
        "[statecast.renderers]\nwitness = tests.soak.witness:Witness\n"
    )
    path = os.pathsep.join(filter(None, [str(ROOT), str(folder), os.environ.get("PYTHONPATH")]))
    variables = os.environ | {"PYTHONPATH": path, "STATECAST_TOKEN": TOKEN}
    command = [sys.executable, "-m", *map(str, arguments)]
    return Child(command, environment=variables, on_line=on_line)


class Served:
    """One life of `statecast serve`."""

    def __init__(self, folder, *arguments):
        self.lines = []
        command = ["statecast.cli.main", "serve", "--bind", "tcp://127.0.0.1:*", *arguments]
        self.child = python(folder, *command, on_line=self.lines.append)
        self.process = psutil.Process(self.child.pid)
        until(lambda: self.count("listening on") or self.child.wait() is not None)
        assert self.count("listening on"), self.lines
        self.endpoint = next(line for line in self.lines if "listening on" in line).split()[-1]

    def count(self, words):
        return sum(words in line for line in self.lines)
