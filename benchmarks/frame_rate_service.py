"""The service's side of frame_rate.py: state in to frame out, over the wire, on recorded states."""

import os
import queue
import secrets
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import psutil

from statecast.godot.process import Child
from statecast.scene.state import Scene
from statecast.stages import Spread, by_stage
from statecast.wire import codec, pictures, wire_pb2
from statecast.wire.connection import Connection
from statecast.wire.endpoint import Endpoint
from statecast.wire.wire_pb2 import Update

READY = "listening on "
WARM_UP_FRAMES = 10
PATIENCE_SECONDS = 600.0  # A first frame may have to build a TensorRT engine.
CROWD = 10


@dataclass(frozen=True)
class Running:
    child: Child
    endpoint: str
    token: str


@dataclass(frozen=True)
class Latency:
    width: int
    height: int
    frames: int
    entities: int  # The median.
    entities_seen: int  # Of those, how many have a pixel in the identity map.
    camera_moved: float  # The share of frames.
    ms: Spread
    stages: dict[str, Spread]
    cpu_ms: float  # The service's processor time for a frame, on all its threads.
    frame_kb: float
    service_mb: float


@contextmanager
def serving(flags: Sequence[str]) -> Iterator[Running]:
    """A service in a process of its own, so that its memory can be read."""
    command = [sys.executable, "-m", "statecast.cli.main", "serve", "--bind", "tcp://127.0.0.1:*"]
    lines: queue.SimpleQueue[str] = queue.SimpleQueue()
    token = secrets.token_hex(16)
    environment = {**os.environ, "STATECAST_TOKEN": token}
    with Child([*command, *flags], environment=environment, on_line=lines.put) as service:
        line = ""
        while not line.startswith(READY):
            if service.wait(0.05) is not None:
                raise service.failure("the service did not start")
            line = "" if lines.empty() else lines.get()
        yield Running(service, line.removeprefix(READY), token)


def cpu_seconds(pid: int) -> float:
    times = psutil.Process(pid).cpu_times()
    return times.user + times.system


def ordered(
    updates: Sequence[Update], frames: int, size: tuple[int, int] | None, jpeg_quality: int = 0
) -> list[Update]:
    """Copies that order a frame for each tick, in lockstep, as far as `frames` timed ones."""
    copies, left = [], frames + WARM_UP_FRAMES
    for original in updates:
        if not left:
            break
        copies.append(update := Update.FromString(original.SerializeToString()))
        if update.full or update.HasField("settings"):
            update.settings.CopyFrom(wire_pb2.Settings(lockstep=True))
        for view in update.views:
            view.draw, view.timed, view.jpeg_quality = True, True, jpeg_quality
            if size:
                view.camera.width, view.camera.height = size
        left -= bool(update.views)
    return copies


def crowded(updates: Sequence[Update], placing: str) -> list[Update]:
    """Every entity ten times.

    "around" repeats the level beside and under itself, so most copies are out of view. "behind"
    scales it up about the eye, so each copy is in view wherever its original is, is hidden by it,
    and moves on every tick.
    """
    spawns = [spawn for update in updates for spawn in update.spawns]
    id_step = 1 + max(spawn.id for spawn in spawns)
    part_step = 1 + max(part.id for spawn in spawns for part in spawn.parts)
    scene, results, shifts, eye = Scene(), [], None, np.zeros(3)
    for original in updates:
        scene.apply(original)
        snapshot, update = scene.snapshot(), Update.FromString(original.SerializeToString())
        for copy in range(1, CROWD):
            update.despawns.extend(key + copy * id_step for key in original.despawns)
            for spawn in original.spawns:
                update.spawns.append(spawn)
                update.spawns[-1].id += copy * id_step
                for part in update.spawns[-1].parts:
                    part.id += copy * part_step
        if placing == "behind":
            if original.views:
                eye = np.array(original.views[0].camera.world_from_camera)[3::4]
            parts, poses = snapshot.parts, snapshot.boxes.world_from_box
            copies = poses * np.arange(1, CROWD + 1)[:, None, None, None]
            copies[..., 3] -= np.arange(CROWD)[:, None, None] * eye
        else:
            if shifts is None and len(snapshot.boxes):
                shifts = _level_shifts(snapshot.boxes.world_from_box)
            parts = np.frombuffer(original.poses.parts, "<u4")
            poses = np.frombuffer(original.poses.world_from_box, "<f4").reshape(-1, 3, 4)
            copies = np.repeat(poses[None], CROWD, axis=0)
            copies[..., 3] += 0 if shifts is None else shifts[:, None]
        handles = parts + part_step * np.arange(CROWD)[:, None]
        update.poses.CopyFrom(
            wire_pb2.Poses(
                parts=handles.astype("<u4").tobytes(), world_from_box=copies.astype("<f4").tobytes()
            )
        )
        results.append(update)
    return results


def _level_shifts(poses: np.ndarray) -> np.ndarray:
    reach = np.abs(poses[:, :, :3]).sum(axis=2)
    size = (poses[:, :, 3] + reach).max(axis=0) - (poses[:, :, 3] - reach).min(axis=0)
    ring = [(x, 0, z) for x in (0, -1, 1) for z in (0, -1, 1)]
    return np.array([*ring, (0, -1, 0)]) * size


def measure(updates: Sequence[Update], flags: Sequence[str]) -> Latency:
    """From before an update is encoded to after its frames are decoded."""
    times, whole, sizes, cpu = [], [], [], []
    with (
        serving(flags) as service,
        closing(Connection(Endpoint.parse(service.endpoint))) as connection,
    ):
        hello = wire_pb2.Hello(protocol=codec.PROTOCOL, adapter="frame_rate.py")
        connection.greet(hello, service.token, PATIENCE_SECONDS)
        for update in updates:
            message, stages, size = wire_pb2.ClientMessage(update=update), dict[str, float](), 0
            started = time.perf_counter()
            connection.send(message)
            for _ in range(sum(view.draw for view in update.views)):
                answer, parts = connection.receive(time.monotonic() + PATIENCE_SECONDS)
                camera = pictures.decode_frame(answer.frame, parts).camera
                size += sum(map(len, parts))
                for stage in answer.frame.stages:
                    stages[stage.name] = stages.get(stage.name, 0) + stage.milliseconds
            if stages:
                whole.append(1000 * (time.perf_counter() - started))
                times.append(stages | {"wire": max(whole[-1] - sum(stages.values()), 0)})
                sizes.append(size)
                cpu.append(cpu_seconds(service.child.pid))
        memory = psutil.Process(service.child.pid).memory_info().rss
    skipped = min(WARM_UP_FRAMES, len(whole) // 2)
    entities, seen, moved = _census(updates)
    return Latency(
        width=camera.width,
        height=camera.height,
        frames=len(whole) - skipped,
        entities=entities,
        entities_seen=seen,
        camera_moved=moved,
        ms=Spread.of(whole[skipped:]),
        stages=by_stage(times[skipped:]),
        cpu_ms=round(1000 * (cpu[-1] - cpu[skipped]) / max(len(cpu) - skipped - 1, 1), 2),
        frame_kb=round(float(np.median(sizes)) / 1e3, 1),
        service_mb=round(memory / 1e6, 1),
    )


def _census(updates: Sequence[Update]) -> tuple[int, int, float]:
    scene, counts = Scene(), []
    views = [update.views[0] for update in updates if update.views]
    sampled = {update.tick for update in updates[:: max(1, len(updates) // 9)]}
    for update in updates:
        scene.apply(update)
        if update.views and update.tick in sampled:
            shot = scene.shot(update.views[0].id)
            seen = np.count_nonzero(np.unique(shot.maps.identity))
            counts.append((len(shot.scene.entities), seen))
    moved = [a.camera != b.camera for a, b in pairwise(views)]
    entities, seen = np.median(counts, axis=0)
    return int(entities), int(seen), round(float(np.mean(moved or [0])), 2)
