"""The games of a soak, as it sees them: each behind a relay of its own, and telling its state."""

import shutil
import time
from contextlib import ExitStack, suppress

import psutil

from statecast.godot.addon import install_addon
from statecast.godot.project import find_project
from tests.godot import rig
from tests.service.relay import Relay
from tests.soak.witness import ROOT, TOKEN, python


class Run:
    """What one life of a game said."""

    def __init__(self, kind):
        self.kind, self.states, self.frames, self.faults = kind, {}, {}, []
        self.own_pictures = self.pictures = 0

    def append(self, line):
        match line.split():
            case ["state", tick, state]:
                self.states[int(tick)] = state
            case ["frame", tick, state, pid]:
                self.pictures += 1
                self.frames[int(tick)] = int(pid), time.monotonic()
                if self.states.get(int(tick)) != state:
                    self.faults.append(f"{self.kind}: the frame of tick {tick} has another state")
            case ["own", color]:
                self.own_pictures += 1
                if color != "0000ff":
                    self.faults.append(f"{self.kind}: its own picture is {color}, not the sky")
            case words if {"ERROR:", "Traceback"} & set(words):
                self.faults.append(f"{self.kind}: {line}")


class Player:
    def __init__(self, kind, folder, stack):
        self.kind, self.runs, self._folder = kind, [], folder
        self.relay = stack.enter_context(Relay(None))
        self._life = stack.enter_context(ExitStack())

    def start(self, seed):
        self.run = Run(self.kind)
        self.runs.append(self.run)
        self.process = psutil.Process(self._launch(seed))

    def kill(self):
        with suppress(psutil.NoSuchProcess):
            self.process.kill()
        self._life.close()

    def _launch(self, seed):
        command = ["tests.soak.players", self.kind, self.relay.endpoint, seed]
        return self._life.enter_context(python(self._folder, *command, on_line=self.run.append)).pid


class GodotPlayer(Player):
    def __init__(self, folder, stack):
        super().__init__("godot", folder, stack)
        game = shutil.copytree(ROOT / "tests/godot/playground", folder / "game")
        shutil.copy(ROOT / "tests/soak/game.gd", game)
        self._project = find_project(game)
        install_addon(self._project)

    def _launch(self, seed):
        game = self._life.enter_context(rig.running(self._project, lines=self.run))
        return game.run(f"""
            Statecast.enabled = false
            OS.set_environment("STATECAST_ENDPOINT", "{self.relay.endpoint}")
            OS.set_environment("STATECAST_TOKEN", "{TOKEN}")
            Engine.max_fps = 10
            var game = load("res://game.gd").new()
            game.random.seed = {seed}
            main.add_child(game)
            await frames(2)
            Statecast.enabled = true
            return OS.get_process_id()
        """)
