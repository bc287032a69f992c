"""The game's side of frame_rate.py: runs it under frame_rate.gd, and reads what that counted."""

import json
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import psutil
from frame_rate_service import Running, cpu_seconds

from statecast.errors import StatecastError
from statecast.godot.capture import CaptureSession, find_scene
from statecast.godot.launch import TICKS_A_SECOND, run_game
from statecast.godot.process import Child
from statecast.godot.project import find_installed_project
from statecast.stages import Spread, by_stage
from statecast_neural.bake.autoplay import playable, random_inputs

DRIVER = Path(__file__).resolve().with_name("frame_rate.gd")
PROGRESS, MARK = "frame_rate: ", "frame_rate mark:"  # A mark that ends a timing names its counts.
STARTUP_SECONDS = 300.0


@dataclass(frozen=True)
class Played:
    """One picture's timed play."""

    method: str  # Godot's rendering method.
    video_adapter: str
    views: int
    fps: float  # New frames.
    ms: Spread  # From one to the next.
    ticks_a_second: float
    frame_age_ms: float  # From a tick to the showing of its frame: a mean, in whole ticks.
    fallback_frames: int  # The game's own, shown while the service should have been drawing.
    stages: dict[str, Spread]
    game_cpu_ms: float  # Processor time for each new frame, on all threads.
    service_cpu_ms: float
    game_mb: float  # Resident memory at most, sampled ten times a second.
    service_mb: float


class Game:
    def __init__(
        self, folder: Path, scene: str | None, size: tuple[int, int], seed: int, longest: float
    ) -> None:
        self._project, self._size = find_installed_project(folder), size
        scene = scene and find_scene(self._project, scene)
        with CaptureSession(
            self._project.folder, width=size[0], height=size[1], scene=scene
        ) as run:
            inputs = random_inputs(playable(run.actions), seed)
        self._plan = {
            "scene": scene or "",
            "inputs": list(islice(inputs, int(longest * TICKS_A_SECOND))),
        }

    def play(
        self,
        passes: Sequence[tuple[str, float, str]],
        service: Running | None = None,
        method: str | None = None,
    ) -> dict[str, Played]:
        """A pass is a picture (native, service or bare), its seconds, and timed, warm or record."""
        results: dict[str, Played] = {}
        pids: list[int] = [service.child.pid] if service else []
        marks: list[list[float]] = []
        peaks = [0.0, 0.0]

        def on_line(line: str) -> None:
            if line.startswith(PROGRESS):
                print(line.removeprefix(PROGRESS), file=sys.stderr)
            elif line.startswith(MARK):
                marks.append([cpu_seconds(pid) for pid in pids] + [0.0])
                if path := line.removeprefix(MARK).strip():
                    cpu = [after - before for before, after in zip(*marks[-2:], strict=True)]
                    counted.append((json.loads(Path(path).read_text()), cpu, list(peaks)))
                peaks[:] = 0.0, 0.0

        counted: list[tuple[dict[str, Any], list[float], list[float]]] = []
        with tempfile.TemporaryDirectory() as folder:
            plan = Path(folder, "plan.json")
            plan.write_text(json.dumps({**self._plan, "passes": passes, "folder": folder}))
            arguments = ["--disable-vsync", *(["--rendering-method", method] if method else [])]
            address = {}
            if service:
                address = {"STATECAST_ENDPOINT": service.endpoint, "STATECAST_TOKEN": service.token}
            with run_game(
                self._project,
                environment=address,
                size=self._size,
                arguments=[*arguments, "--script", str(DRIVER), "--", str(plan)],
                silent=True,
                on_line=on_line,
            ) as game:
                pids.insert(0, game.pid)
                _watch(game, service, STARTUP_SECONDS + 2 * sum(each[1] for each in passes), peaks)
                if len(counted) < sum(each[2] == "timed" for each in passes):
                    raise game.failure("the game ended before it was measured")
        for counts, cpu, memory in counted:
            results[counts["picture"]] = _summary(counts, cpu, memory)
        return results


def _watch(game: Child, service: Running | None, seconds: float, peaks: list[float]) -> None:
    deadline = time.monotonic() + seconds
    children = [game, *([service.child] if service else [])]
    while game.wait() is None:
        if service and service.child.wait() is not None:
            raise service.child.failure("the service ended")
        if time.monotonic() > deadline:
            raise game.failure("the game has hung")
        for index, child in enumerate(children):
            with suppress(psutil.NoSuchProcess):
                peaks[index] = max(peaks[index], psutil.Process(child.pid).memory_info().rss / 1e6)
        time.sleep(0.1)


def _summary(counts: dict[str, Any], cpu: list[float], memory: list[float]) -> Played:
    frames, seconds = len(counts["intervals"]), counts["seconds"]
    if not frames:
        raise StatecastError("the game showed none of the service's frames")
    tick_rate = counts["ticks"] / seconds
    return Played(
        method=counts["method"],
        video_adapter=counts["adapter"],
        views=counts["views"],
        fps=round(frames / seconds, 2),
        ms=Spread.of(counts["intervals"]),
        ticks_a_second=round(tick_rate, 1),
        frame_age_ms=round(1000 * counts["ticks_behind"] / frames / tick_rate, 1),
        fallback_frames=counts["fallback_frames"],
        stages=by_stage(counts["stages"]),
        game_cpu_ms=round(1000 * cpu[0] / frames, 1),
        service_cpu_ms=round(1000 * cpu[1] / frames, 1),
        game_mb=round(memory[0], 1),
        service_mb=round(memory[1], 1),
    )
