"""Builds the stand-in for an Unreal game, and steers it."""

import json
import os
import re
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tests.service.rig import until

HERE = Path(__file__).parent
PLUGIN = HERE.parents[1] / "engine_adapters/unreal/Statecast"
CORE = PLUGIN / "Source/Statecast/Core"
LAYER = PLUGIN / "Source/Statecast"
WARNINGS = ["-Wall", "-Wextra", "-Wshadow", "-Werror", f"-I{CORE}"]
AS_IN_UNREAL = ["-std=c++17", "-fno-exceptions", "-fno-rtti"]
# Our own engine casts with RTTI, and leaves out what it need not fill in.
IN_OUR_ENGINE = ["-std=c++20", "-Wno-missing-field-initializers", "-Wno-deprecated-declarations"]
NOTICES = ("connected", "disconnected", "showing", "not showing", "frame", "failed", "quit")


def build(name, folder, flags):
    """Makes `stand_in`, of the core alone, or `editor`, with the Unreal layer in our own engine."""
    compiler = [os.environ.get("CXX", "g++"), "-pthread", *shlex.split(flags)]
    sources, switches = [HERE / f"{name}.cpp"], AS_IN_UNREAL
    if name == "editor":
        sources[:0] = [HERE / "engine/game.h", *sorted(LAYER.glob("Private/*.cpp"))]
        switches = [*IN_OUR_ENGINE, f"-I{LAYER}/Public", f"-I{empty_headers(folder / 'include')}"]
    jobs = [
        (folder / "core.o", sorted(CORE.rglob("*.cpp")), AS_IN_UNREAL),
        (folder / f"{name}.o", sources, switches),
    ]
    with ThreadPoolExecutor() as pool:
        objects = list(pool.map(lambda job: compile_as_one(compiler, *job), jobs))
    subprocess.run([*compiler, *objects, "-o", folder / name], check=True)
    return folder / name


def compile_as_one(compiler, target, sources, switches):
    """One translation unit compiles several times faster than many."""
    unit = "".join(f'#include "{source}"\n' for source in sources)
    if target.exists():
        read = re.findall(r"/(?:\\.|\S)+", target.with_suffix(".d").read_text())[1:]
        paths = {*sources, *(Path(path.replace("\\", "")) for path in read)}
        if all(path.exists() and path.stat().st_mtime < target.stat().st_mtime for path in paths):
            return target
    command = [*compiler, *WARNINGS, *switches, "-MMD", "-xc++", "-c", "-", "-o", target]
    subprocess.run(command, input=unit, text=True, check=True)
    return target


def empty_headers(folder):
    """One for each of Unreal's that the layer names, since engine/game.h declares everything."""
    for source in LAYER.glob("P*/*"):
        for name in re.findall(
            r'#include "((?!statecast/|Statecast\w+\.h).+)"', source.read_text()
        ):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            if not (folder / name).exists():
                (folder / name).touch()
    return folder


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

    def aim(self, at, turn, size):
        self("camera", *at, *turn, 90, *size)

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


class Editor(Game):
    """Its actors are known by their number, and not by their entity's."""

    def actor(
        self,
        name="Crate",
        at=(500, 0, 0),
        turn=(0, 0, 0),
        centre=(0, 0, 0),
        extent=(50, 50, 50),
        form="static",
    ):
        return self("add", form, name, *at, *turn, *centre, *extent)

    def aim(self, at, turn, size):
        self("camera", 0, *at, *turn, *size)

    def log(self):
        return bytes.fromhex(self("log")).decode().splitlines()


@contextmanager
def running(program, steering=Game, **options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([program], text=True, **pipes, **options) as process:
        try:
            yield steering(process)
            process.stdin.close()
            assert process.wait(30) == 0  # A sanitizer's finding changes it.
        finally:
            process.kill()
