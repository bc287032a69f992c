"""The soak's Python games: `python -m tests.soak.players KIND ENDPOINT SEED`.

Each prints `state TICK DIGEST` before it sends a tick, and `frame TICK DIGEST PID` for its frame.
"""

import itertools
import os
import sys
import time
from contextlib import suppress
from functools import partial

import numpy as np

from statecast import Boxes, Client, ServiceError
from statecast.scene.snapshot import Entity, Snapshot
from tests.service.rig import CAMERA, cube
from tests.soak.witness import ROOT, digest, testimony

TICK_SECONDS = 1 / 12


class Telling(Client):
    def __init__(self, endpoint):
        super().__init__(endpoint, timeout=3)
        self.ticks = itertools.count()

    def send(self, scene, cameras, **more):
        print("state", next(self.ticks), digest(scene), flush=True)
        frames = super().send(scene, cameras, **more)
        for frame in frames:
            print("frame", frame.tick, *testimony(frame), flush=True)
        return frames


def crates(seed, count=12):
    """Scenes that change little at a time, so that one lost change shows for long."""
    random, fresh = np.random.default_rng(seed), itertools.count(1)
    places, entities = {}, {}
    while True:
        while len(places) < count:
            places[next(fresh)] = cube(*random.normal(size=2), -9)
        moved, marked, gone = random.choice(list(places), 3, replace=False).tolist()
        places[moved] = cube(*random.normal(size=2), -9)
        entities = entities | {marked: Entity("crate", attributes={"luck": random.random()})}
        if random.random() < 0.2:
            del places[gone]
            entities.pop(gone, None)
        boxes = Boxes(list(places), list(places.values()), ["crate"] * len(places))
        yield Snapshot(boxes, entities=entities)


def play_crates(endpoint, seed):
    client = Telling(endpoint)
    for scene in crates(seed):
        with suppress(ServiceError):
            client.send(scene, [CAMERA] * (1 + seed % 2))
        time.sleep(TICK_SECONDS)


def play_world(endpoint, seed):
    from statecast_engine import Screen, World
    from statecast_engine.playing.policies import find_policy

    world = World.load(ROOT / "examples/worlds/duel.yaml", seed=seed)
    screen, policy = Screen(world, Telling(endpoint), (32, 18)), find_policy("auto", world.program)
    while True:
        with suppress(ServiceError):
            screen.send(draw=True)
        screen.world.step(*policy(screen.world))
        if screen.world.outcome:
            screen.show(World(world.program, seed=screen.world.state.seed + 1))
        time.sleep(TICK_SECONDS)


def hog(endpoint, seed, *, floods):
    """It sends large updates without a pause, or else orders huge frames."""
    from statecast.wire import wire_pb2
    from statecast.wire.connection import Connection
    from statecast.wire.endpoint import Endpoint
    from tests.service.rig import spawning, view

    connection = Connection(Endpoint.parse(endpoint))
    connection.greet(wire_pb2.Hello(protocol=1, adapter="hog"), os.environ["STATECAST_TOKEN"], 60)
    huge = [view(key, CAMERA.resized(3840, 2160), jpeg_quality=10) for key in range(2)]
    update = wire_pb2.Update(
        **spawning(*range(1, 201 if floods else 9)), views=[] if floods else huge
    )
    print("hogging", flush=True)
    while True:
        try:
            connection.send(wire_pb2.ClientMessage(update=update))
            for _ in update.views:
                connection.receive(time.monotonic() + 60)
        except ServiceError:  # Its queue is full.
            time.sleep(0.05)


if __name__ == "__main__":
    games = {
        "python": play_crates,
        "engine": play_world,
        "flood": partial(hog, floods=True),
        "huge frames": partial(hog, floods=False),
    }
    games[sys.argv[1]](sys.argv[2], int(sys.argv[3]))
