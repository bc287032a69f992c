"""Stands in for a game, by sending a recording of it to a service."""

import itertools
import time
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing

from statecast.render.contract import Frame
from statecast.wire import codec, pictures, wire_pb2
from statecast.wire.connection import Connection
from statecast.wire.endpoint import Endpoint

_ANSWER_SECONDS = 60.0


def looped(updates: Sequence[wire_pb2.Update], fps: float) -> Iterator[wire_pb2.Update]:
    """Repeats a recording, with ticks and time that run on. Its first update is full."""
    for tick, recorded in enumerate(itertools.cycle(updates)):
        update = wire_pb2.Update()
        update.CopyFrom(recorded)
        update.tick, update.time = tick, tick / fps
        yield update


def send_updates(endpoint: str, updates: Iterable[wire_pb2.Update]) -> Generator[Frame, None, None]:
    """Sends every update, each with one view, and gives the frames that come back."""
    with closing(Connection(Endpoint.parse(endpoint))) as connection:
        hello = wire_pb2.Hello(protocol=codec.PROTOCOL, adapter="a recording")
        connection.greet(hello, None, _ANSWER_SECONDS)
        for update in updates:
            update.views[0].draw = True
            connection.send(wire_pb2.ClientMessage(update=update))
            yield _receive_frame(connection)


def _receive_frame(connection: Connection) -> Frame:
    deadline = time.monotonic() + _ANSWER_SECONDS
    while True:
        message, parts = connection.receive(deadline)
        if message.HasField("frame"):
            return pictures.decode_frame(message.frame, parts)
