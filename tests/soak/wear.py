"""What long use leaves behind in a service, and what a greedy client costs a modest one."""

import time
from contextlib import nullcontext

from statecast import Client
from tests.godot.rig import until
from tests.service.rig import CAMERA
from tests.soak.faults import hogged
from tests.soak.players import crates
from tests.soak.witness import TOKEN, Served


def holdings(process):
    megabytes = round(process.memory_info().rss / 1e6, 1)
    return {"megabytes": megabytes, "threads": process.num_threads(), "files": process.num_fds()}


def wear(folder, renderer, frames, connections):
    """What a recording service holds after each tenth of the frames, then of the connections."""
    service = Served(folder, "--renderer", renderer, "--record", folder / "wear.mcap")
    scenes, by_frames, by_connections = crates(0), [], []
    with service.child:
        with Client(service.endpoint, token=TOKEN) as client:
            for _ in range(10):
                for _ in range(frames // 10):
                    client.send(next(scenes), [CAMERA])
                by_frames.append(holdings(service.process))
        for _ in range(10):
            for _ in range(connections // 10):
                with Client(service.endpoint, token=TOKEN) as client:
                    client.send(next(scenes), [CAMERA])
            until(lambda: service.count("joined") == service.count("left"))
            by_connections.append(holdings(service.process))
    return {"frames": by_frames, "connections": by_connections}


def fairness(folder, renderer, seconds):
    """The frames a second of a client that waits for each: alone, and beside each kind of hog."""
    service, rates = Served(folder, "--renderer", renderer), {}
    with service.child, Client(service.endpoint, token=TOKEN, timeout=120) as client:
        for kind in ("alone", "huge frames", "flood"):
            with nullcontext() if kind == "alone" else hogged(folder, service, kind):
                client.send(next(crates(0)), [CAMERA])
                started = time.monotonic()
                for count, scene in enumerate(crates(0), 1):
                    client.send(scene, [CAMERA])
                    if (taken := time.monotonic() - started) > seconds:
                        rates[kind] = round(count / taken, 1)
                        break
    return rates
