"""Measures a long recording against a short one, and what recording costs in live play.

    python benchmarks/recording.py long [--minutes 60] [--fps 2] [--json]
    python benchmarks/recording.py live [--rounds 15] [--json]

The crowd is 1,000 entities at 60 Hz. A tenth of them, and the camera, move and turn in every tick,
on paths that never repeat. `long` records it for `--minutes` and for a tenth of that, replays both
through the command, and seeks in the longer. Each step has a process of its own, so that its peak
memory is its own. `live` plays in lockstep against two services, of which one records, in turns.
"""

import argparse
import itertools
import json
import multiprocessing
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, redirect_stdout
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from statecast.cli.main import app
from statecast.recording import Recorder, Recording, read_updates
from statecast.recording.stand_in import looped, send_updates
from statecast.scene.camera import Camera, look_at
from statecast.scene.state import Scene
from statecast.wire import codec, wire_pb2

RATE, ENTITIES, MOVING = 60, 1000, 100
SEEKS = 100
TURN_SECONDS = 1.0


def crowd() -> Iterator[wire_pb2.Update]:
    random = np.random.default_rng(0)
    homes, rates = random.uniform(-45, 45, (2, ENTITIES)), random.uniform(0.2, 1, ENTITIES)
    lens = Camera.perspective(width=640, height=360, fov_y_degrees=60).clip_from_camera
    for tick in itertools.count():
        seconds, count = tick / RATE, MOVING if tick else ENTITIES
        angles = rates[:count] * (seconds + 100)
        cos, sin, poses = np.cos(angles), np.sin(angles), np.zeros((count, 3, 4), "<f4")
        poses[:, 0, 0] = poses[:, 2, 2] = cos / 2
        poses[:, 0, 2], poses[:, 2, 0] = sin / 2, -sin / 2
        poses[:, 1, 1] = poses[:, 1, 3] = 0.5
        poses[:, 0, 3], poses[:, 2, 3] = homes[0, :count] + 4 * sin, homes[1, :count] + 4 * cos
        eye = (50 * np.sin(seconds / 9), 25, 50 * np.cos(seconds / 9))
        camera = codec.encode_camera(Camera(640, 360, look_at(eye, (0, 0, 0)), lens))
        parts = np.arange(1, count + 1, dtype="<u4").tobytes()
        update = wire_pb2.Update(
            tick=tick,
            time=seconds,
            full=not tick,
            poses=wire_pb2.Poses(parts=parts, world_from_box=poses.tobytes()),
            views=[wire_pb2.View(id=1, camera=camera)],
        )
        for key in () if tick else range(1, ENTITIES + 1):
            update.spawns.add(id=key, category="crate").parts.add(id=key)
        yield update


def record(path: Path, ticks: int) -> None:
    scene = Scene()
    # The file gets the chunks that it would at the game's own speed: one each half second.
    with Recorder(path, flush_seconds=1e9) as recorder:
        for update in itertools.islice(crowd(), ticks):
            scene.apply(update)
            recorder.write_update(update, scene)
            recorder.write_drawn(1, update.tick)
            if update.tick % (RATE // 2) == 0:
                recorder._backlog.put(recorder._writer.flush, 0)


def replay(path: Path, fps: float) -> None:
    options = ["--renderer", "maps", "--size", "64x36", "--fps", str(fps), "--workers", "1"]
    with redirect_stdout(sys.stderr):
        app(["replay", str(path), "-o", f"{path}.mp4", *options], standalone_mode=False)


def _peak_mib(work: Callable[..., None], *arguments: object) -> float:
    work(*arguments)
    # Linux's own count: `getrusage` would carry over the peak of the parent.
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def peak_mib(work: Callable[..., None], *arguments: object) -> float:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(_peak_mib, (work, *arguments))


def milliseconds(work: Callable[[], object]) -> float:
    """Of processor time, which other work on the machine disturbs less."""
    started = time.process_time()
    work()
    return 1000 * (time.process_time() - started)


def seeking(path: Path, ticks: int) -> dict[str, float]:
    recording, tries, plays = Recording(path), [], []
    for tick in np.random.default_rng(0).integers(0, ticks - 3 * RATE, SEEKS).tolist():
        # Twice, since a full collection of Python's garbage lands on whatever happens to run.
        tries.append([milliseconds(lambda tick=tick: recording.at(tick).scene) for _ in range(2)])
        next(moments := recording.since_tick(tick))
        following = itertools.islice(moments, 2 * RATE)
        plays.append(milliseconds(lambda following=following: all(m.scene for m in following)))
    seeks = list(map(min, tries))
    return {
        "open_ms": milliseconds(lambda: Recording(path)),
        "median_seek_ms": statistics.median(seeks),
        "worst_seek_ms": max(seeks),
        "worst_try_ms": max(map(max, tries)),
        "two_seconds_ms": statistics.median(plays),
        "worst_seek_over_two_seconds": max(seeks) / statistics.median(plays),
    }


def long(folder: Path, minutes: float, fps: float) -> Iterator[tuple[str, dict[str, float]]]:
    for length in (minutes / 10, minutes):
        path, ticks = folder / "crowd.mcap", round(length * 60 * RATE)
        row = {"recording_mib": peak_mib(record, path, ticks), "file_mb": path.stat().st_size / 1e6}
        row["replaying_mib"] = peak_mib(replay, path, fps)
        yield f"{length:g} minutes", row | seeking(path, ticks)


@contextmanager
def serving(*arguments: str) -> Iterator[tuple[psutil.Process, str]]:
    command = [sys.executable, "-m", "statecast.cli.main", "serve", "--bind", "tcp://127.0.0.1:*"]
    with subprocess.Popen([*command, *arguments], stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout is not None
            yield psutil.Process(process.pid), process.stdout.readline().split()[-1]
        finally:
            process.terminate()


def cost(
    game: Callable[[], Iterator[wire_pb2.Update]], renderer: str, path: Path, rounds: int
) -> dict[str, float]:
    with ExitStack() as stack:
        services, plays = [], []
        for extra in ((), ("--record", str(path))):
            service, endpoint = stack.enter_context(serving("--renderer", renderer, *extra))
            services.append(service)
            plays.append(stack.enter_context(closing(send_updates(endpoint, game()))))

        def turn(side: int, frames: int) -> float:
            started = time.perf_counter()
            for _ in range(frames):
                next(plays[side])
            took = time.perf_counter() - started
            time.sleep(0.15)  # What the recorder still has to write must not slow the other.
            return 1000 * took / frames

        turn(0, 10), turn(1, 10)
        frames = max(round(1000 * TURN_SECONDS / min(turn(0, 10), turn(1, 10))), 1)
        before = [sum(service.cpu_times()[:2]) for service in services]
        times: tuple[list[float], ...] = [], []
        for number in range(rounds):
            for side in (0, 1) if number % 2 else (1, 0):
                times[side].append(turn(side, frames))
        plain, recorded = (
            sum(service.cpu_times()[:2]) - used
            for service, used in zip(services, before, strict=True)
        )
    low, middle, high = statistics.quantiles(100 * (np.divide(times[1], times[0]) - 1))
    return {
        "frame_ms": statistics.median(times[0]),
        "slower_percent": middle,
        "lower_quartile": low,
        "upper_quartile": high,
        "more_processor_percent": 100 * (recorded / plain - 1),
    }


def live(folder: Path, rounds: int) -> Iterator[tuple[str, dict[str, float]]]:
    with resources.as_file(resources.files("statecast") / "data/demo.mcap") as path:
        example = list(read_updates(path))
    games = {"example game": lambda: looped(example, 30), "crowd": crowd}
    for (name, game), renderer in itertools.product(games.items(), ("look", "maps")):
        yield f"{name}, {renderer}", cost(game, renderer, folder / "live.mcap", rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=("long", "live"))
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument(
        "--fps", type=float, default=2, help="of the replay, which reads every tick"
    )
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    results: dict[str, Any] = {}
    with tempfile.TemporaryDirectory() as folder:
        if arguments.part == "long":
            rows = long(Path(folder), arguments.minutes, arguments.fps)
        else:
            rows = live(Path(folder), arguments.rounds)
        for name, row in rows:
            results[name] = row
            if not arguments.json:
                print(f"{name}:", *(f"{k} {v:,.2f}" for k, v in row.items()), flush=True)
    if arguments.json:
        print(json.dumps(results))


if __name__ == "__main__":
    main()
