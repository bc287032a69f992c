"""Small scenes, renderers with known pictures, and a client that speaks the wire by hand."""

import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import zmq

from statecast import Boxes, Camera, Frame
from statecast.wire import codec, pictures, wire_pb2

PATIENCE = 30.0  # Seconds; only a failing test waits this long.
ANY_PORT = "tcp://127.0.0.1:*"
CAMERA = Camera.perspective(width=16, height=9)


def cube(x=0.0, y=0.0, z=-5.0):
    return np.column_stack([np.eye(3), (x, y, z)]).astype(np.float32)


def cubes(*ids, category="crate"):
    return Boxes(ids, [cube(x=3 * row) for row in range(len(ids))], [category] * len(ids))


def poses(by_part, velocities=()):
    return wire_pb2.Poses(
        parts=np.array(list(by_part), "<u4").tobytes(),
        world_from_box=np.array(list(by_part.values()), "<f4").tobytes(),
        velocities=np.array(velocities, "<f4").tobytes(),
    )


def spawning(*ids, category="crate", pose=None):
    """The fields of an update that spawns entities of one part each, with the entity's id."""
    return {
        "spawns": [
            wire_pb2.Entity(id=key, category=category, parts=[wire_pb2.Part(id=key)]) for key in ids
        ],
        "poses": poses({key: cube() if pose is None else pose for key in ids}),
    }


def view(view_id=0, camera=CAMERA, draw=True, **fields):
    return wire_pb2.View(id=view_id, camera=codec.encode_camera(camera), draw=draw, **fields)


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


class Counter:
    """Paints (boxes in the scene, shots since the last reset, `mark`), `late` shots late."""

    def __init__(self, *, mark=0, late=0, before=lambda shot: None):
        self.mark, self.late, self.before = mark, late, before
        self.shots, self.options = [], []

    def open_stream(self, options):
        self.options.append(options)
        return CounterStream(self)


class CounterStream:
    def __init__(self, renderer):
        self.renderer, self.held, self.history = renderer, [], 0

    def push(self, shot):
        self.renderer.before(shot)
        self.renderer.shots.append(shot)
        self.history += 1
        color = np.array([len(shot.scene.boxes), self.history, self.renderer.mark]).astype(np.uint8)
        rgb = np.broadcast_to(color, (shot.camera.height, shot.camera.width, 3))
        self.held.append(Frame(shot.tick, shot.camera, rgb))
        return [self.held.pop(0)] if len(self.held) > self.renderer.late else []

    def flush(self):
        frames, self.held = self.held, []
        return frames

    def reset(self):
        self.held, self.history = [], 0


class Dealer:
    def __init__(self, endpoint, **options):
        self.socket = zmq.Context.instance().socket(zmq.DEALER)
        self.socket.linger = 0
        for name, value in options.items():
            setattr(self.socket, name, value)
        self.socket.connect(endpoint)

    def send(self, *parts, **body):
        self.socket.send_multipart([wire_pb2.ClientMessage(**body).SerializeToString(), *parts])

    def update(self, **fields):
        self.send(update=wire_pb2.Update(**fields))

    def receive(self):
        assert self.socket.poll(1000 * PATIENCE), "the service did not answer"
        first, *self.parts = self.socket.recv_multipart()
        return wire_pb2.ServiceMessage.FromString(first)

    def greet(self, protocol=1):
        self.send(hello=wire_pb2.Hello(protocol=protocol))
        return self.receive()

    def frame(self):
        message = self.receive()
        assert message.HasField("frame"), message
        self.view = message.frame.view
        return pictures.decode_frame(message.frame, self.parts)


@contextmanager
def serving(*arguments, **options):
    """A real `statecast serve`, and its endpoint."""
    command = [sys.executable, "-m", "statecast.cli.main", "serve", "--renderer", "maps"]
    with subprocess.Popen(
        [*command, "--bind", ANY_PORT, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    ) as process:
        try:
            line = process.stdout.readline()
            assert line.startswith("listening on tcp://"), process.stderr.read()
            yield process, line.split()[-1]
        finally:
            process.kill()
