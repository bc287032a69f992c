"""How time and memory grow when a job is ten times its usual size.

    python benchmarks/growth.py [--json]

Each run has a process of its own. Time is processor time, and memory the rise of its peak.
"""

import argparse
import json
import multiprocessing
import tempfile
import threading
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import psutil

from statecast import Boxes, Camera, Client
from statecast.recording import Recording
from statecast.render.contract import RendererConfig
from statecast.render.registry import Catalog, load_renderer
from statecast.replay.cameras import read_rig
from statecast.scene.proxy import Proxy
from statecast.service import Service
from statecast_engine import World
from statecast_neural.look.file import load_look, save_look
from statecast_neural.look.model import Look

TESTS = Path(__file__).parents[1] / "tests"
CAMERA = Camera.perspective(width=64, height=36)
Job = Callable[[], object]


def scattered(count: int, **columns: list[str]) -> Boxes:
    poses = np.tile(np.eye(3, 4), (count, 1, 1))
    poses[:, :, 3] = np.random.default_rng(0).uniform(-99, 99, (count, 3))
    return Boxes(np.arange(count) + 1, poses, **{"categories": ["crate"] * count} | columns)


def sending(*scenes: dict[str, object]) -> Job:
    client = Client(Service("tcp://127.0.0.1:*", Catalog.load(["maps"])).start().endpoint)
    client.render(scattered(1), CAMERA)
    return lambda: [client.render(camera=CAMERA, **scene) for scene in scenes]


def entities(count: int, _: Path) -> Job:
    attributes = {key + 1: {"health": key, "team": "red"} for key in range(count)}
    return sending({"boxes": scattered(count), "attributes": attributes})


def kinds(count: int, _: Path) -> Job:
    return sending({"boxes": scattered(count, kinds=[f"mesh {n}" for n in range(count)])})


def triangles(count: int, _: Path) -> Job:
    corners = np.random.default_rng(0).uniform(-0.9, 0.9, (count, 1, 3)) + np.eye(3) / 100
    proxy = Proxy(corners.reshape(-1, 3), np.arange(3 * count).reshape(-1, 3))
    return sending({"boxes": scattered(1), "proxies": {"crate": proxy}})


def fields(count: int, folder: Path) -> Job:
    field = load_look(TESTS / "neural/fixtures/version-3.look").fields["ball"]
    save_look(Look({f"mesh {n}": field for n in range(count)}), folder / "x.look")
    return lambda: load_renderer("look", RendererConfig(folder / "x.look"))


def rules(count: int, _: Path) -> Job:
    each = {f"r{n}": {"for": "cell", "when": f"x < {n}", "do": "x += 1"} for n in range(count)}
    return lambda: World({"entities": {"cell": {}}, "rules": each}).step()


def waypoints(count: int, folder: Path) -> Job:
    path = [{"time": n, "at": [n, 2, 6], "look_at": [0, 0, 0]} for n in range(count)]
    (folder / "x.json").write_text(json.dumps(path))
    recording = Recording(TESTS / "recording/fixtures/format-1.mcap")
    return lambda: read_rig(str(folder / "x.json"), recording, recording.last.shot(), 0)


JOBS = {
    "Entities with attributes, sent and drawn": (entities, 10_000),
    "Kinds, sent and drawn": (kinds, 5_000),
    "Proxy triangles, sent and drawn": (triangles, 100_000),
    "Fields of a look, loaded": (fields, 100),
    "Rules of a world, compiled and run": (rules, 300),
    "Waypoints of a camera path, read": (waypoints, 1_500),
}


def measure(prepare: Callable[[int, Path], Job], count: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        job, process, done = prepare(count, Path(folder)), psutil.Process(), threading.Event()
        seen, started = [process.memory_info().rss], time.process_time()

        def watch() -> None:
            while not done.wait(0.005):
                seen.append(process.memory_info().rss)

        threading.Thread(target=watch).start()
        try:
            _kept = job()
        finally:
            done.set()
        peak = max(*seen, process.memory_info().rss)
        return time.process_time() - started, (peak - seen[0]) / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--json", action="store_true")
    as_json, figures = parser.parse_args().json, {}
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for name, (prepare, count) in JOBS.items():
            usual, larger = (pool.apply(measure, (prepare, n)) for n in (count, 10 * count))
            seconds, mib = zip(usual, larger, strict=True)
            figures[name] = {"count": count, "seconds": seconds, "mib": mib}
            if not as_json:
                print(f"{name:42} {count:>8,}", "{:6.2f} s {:6.2f} s".format(*seconds), end="")
                print(" {:5.0f} MiB {:5.0f} MiB".format(*mib), flush=True)
    if as_json:
        print(json.dumps(figures))


if __name__ == "__main__":
    main()
