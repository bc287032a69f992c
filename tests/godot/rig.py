"""The two ends that the tests hold: a game that runs their GDScript, and a renderer they watch."""

import base64
import json
import socket
import textwrap
import time
from contextlib import contextmanager

import numpy as np

from statecast.godot.launch import run_game
from statecast.render.contract import Frame
from statecast.service import Service

DEADLINE = 120.0
BROWN = (128, 64, 32)
SKY = (0, 0, 255)

RESET = """
    get_tree().paused = false
    Engine.physics_ticks_per_second = 60
    var root := get_tree().root
    root.size = Vector2i(320, 180)
    root.content_scale_mode = Window.CONTENT_SCALE_MODE_DISABLED
    root.use_hdr_2d = false
    root.msaa_3d = Viewport.MSAA_DISABLED
    Statecast.lockstep = false
    Statecast.renderer = ""
    Statecast.render_scale = 1.0
    kept.clear()
    get_tree().change_scene_to_file("res://main.tscn")
    await frames(2)
"""


def until(condition, seconds=DEADLINE):
    """Returns the first true value of `condition`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return value


def pixels(screenshot):
    width, height, data = screenshot
    return np.frombuffer(base64.b64decode(data), np.uint8).reshape(height, width, 3).astype(int)


class Remote:
    """Runs the body of a function in playground/remote.gd."""

    def __init__(self, server):
        server.settimeout(DEADLINE)
        self.socket = server.accept()[0]
        self.socket.settimeout(DEADLINE)
        self._replies = self.socket.makefile("rb")

    def send(self, code):
        self.socket.sendall(json.dumps(textwrap.dedent(code) + "\n").encode() + b"\n")

    def reply(self):
        reply = json.loads(self._replies.readline())
        assert "value" in reply, "the GDScript does not compile"
        return reply["value"]

    def close(self):
        self._replies.close()
        self.socket.close()


class Game:
    """The playground, running in real time."""

    def __init__(self, remote, lines):
        self.remote, self.lines = remote, lines

    def run(self, code):
        self.remote.send(code)
        return self.remote.reply()

    def connect(self, endpoint, token=""):
        self.run(f"""
            Statecast.enabled = false
            OS.set_environment("STATECAST_ENDPOINT", "{endpoint}")
            OS.set_environment("STATECAST_TOKEN", "{token}")
            Statecast.enabled = true
        """)

    def is_showing(self):
        return self.run("return Statecast.is_showing()")

    def screenshot(self):
        return pixels(self.run("return await screenshot()"))

    def take_errors(self):
        """What Godot has logged as errors since the last call."""
        lines = [self.lines.pop(0) for _ in range(len(self.lines))]
        return lines if any("ERROR" in line for line in lines) else []


@contextmanager
def running(project, *arguments, lines=None):
    lines = [] if lines is None else lines
    with socket.create_server(("127.0.0.1", 0)) as server, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # Ours, so that the game finds nobody else's service.
        environment = {
            "PLAYGROUND_PORT": str(server.getsockname()[1]),
            "STATECAST_ENDPOINT": f"tcp://127.0.0.1:{closed.getsockname()[1]}",
        }
        with run_game(
            project,
            environment=environment,
            arguments=["--max-fps", "60", *arguments],
            silent=True,
            on_line=lines.append,
        ):
            remote = Remote(server)
            try:
                yield Game(remote, lines)
            finally:
                remote.close()


class Painter:
    """A renderer that keeps every shot, and paints it brown unless `paint` is replaced."""

    def __init__(self):
        self.shots = []
        self.paint = lambda shot: np.full((shot.camera.height, shot.camera.width, 3), BROWN)

    def open_stream(self, options):
        return self

    def push(self, shot):
        self.shots.append(shot)
        rgb = self.paint(shot).astype(np.uint8)
        return [Frame(shot.tick, shot.camera.resized(rgb.shape[1], rgb.shape[0]), rgb)]

    def flush(self):
        return []

    def reset(self):
        pass


@contextmanager
def serving(painter, endpoint="tcp://127.0.0.1:*", **options):
    with Service(endpoint, {"painter": painter}, **options) as service:
        yield service.start()


class Play:
    """A game that is showing a painter's frames."""

    def __init__(self, game, painter):
        self.game, self.painter, self.run = game, painter, game.run

    def shot(self, code=""):
        """Runs `code`, and returns a shot from when its changes have settled."""
        self.run(code or "pass")
        tick = self.run("""
            for step in 3:
                await get_tree().physics_frame
            await frames(3)
            return Statecast.get_tick()
        """)
        until(lambda: self.painter.shots and self.painter.shots[-1].tick >= tick)
        return self.painter.shots[-1]

    def screenshot(self, code=""):
        """The window, once it shows a frame from after `code`."""
        tick = self.shot(code).tick
        waiting = f"while await Statecast.frame_shown < {tick}:\n    pass\n"
        return pixels(self.run(waiting + "return await screenshot()"))


@contextmanager
def playing(game):
    painter = Painter()
    with serving(painter) as service:
        game.connect(service.endpoint)
        until(game.is_showing)
        yield Play(game, painter)
