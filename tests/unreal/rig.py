"""Builds the stand-in for an Unreal game, and steers it."""

import json
import os
import shlex
import subprocess
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tests.service.rig import until

HERE = Path(__file__).parent
PLUGIN = HERE.parents[1] / "engine_adapters/unreal/Statecast"
CORE = PLUGIN / "Source/Statecast/Core"
COMPILER = os.environ.get("CXX", "g++")
STRICT = ["-fno-exceptions", "-fno-rtti", "-Wall", "-Wextra", "-Wshadow", "-Werror", f"-I{CORE}"]
NOTICES = ("connected", "disconnected", "showing", "not showing", "frame", "failed", "quit")


def as_one_file(sources, path):
    """One translation unit compiles several times faster than many."""
    path.write_text("".join(f'#include "{source}"\n' for source in sources))
    return path


def build(folder, flags):
    source = as_one_file([*sorted(CORE.rglob("*.cpp")), HERE / "stand_in.cpp"], folder / "all.cpp")
    program = folder / "stand_in"
    command = [COMPILER, "-std=c++17", "-pthread", *STRICT, *shlex.split(flags)]
    subprocess.run([*command, source, "-o", program], check=True)
    return program


class Tick(NamedTuple):
    number: int
    seconds: float  # Of the game's thread.
    shown: int  # The tick of the frame on screen, or 0.
    bgra: bytes  # Its first six pixels.


class Game:
    def __init__(self, process):
        self.process, self.notices, self.failures = process, [], []

    def __call__(self, *words):
        words = [word.hex() if isinstance(word, bytes) else str(word) for word in words]
        print(*(word or "-" for word in words), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def actor(self, name="Crate", at=(500, 0, 0), turn=(0, 0, 0), centre=(0, 0, 0), extent=None):
        return self("actor", name, *at, *turn, *centre, *(extent or (50, 50, 50)))

    def ticks(self, count=1, pause=0.0):
        ticks = []
        for number, seconds, shown, pixels, *notices in self("ticks", count, pause):
            ticks.append(Tick(number, seconds, shown, bytes.fromhex(pixels)))
            self.notices += [NOTICES[kind] for kind, _ in notices if NOTICES[kind] != "frame"]
            self.failures += [bytes.fromhex(text).decode() for _, text in notices if text]
        return ticks

    def tick_until(self, condition):
        until(lambda: condition(self.ticks()[0]))

    def show(self, endpoint, token=""):
        self("connect", endpoint, token)
        self.tick_until(lambda tick: tick.shown)


@contextmanager
def running(program):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([program], text=True, **pipes) as process:
        try:
            yield Game(process)
            process.stdin.close()
            assert process.wait(30) == 0  # A sanitizer's finding changes it.
        finally:
            process.kill()
