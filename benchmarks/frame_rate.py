"""Times the whole way of a frame, stage by stage, with each peer in the same run.

    python benchmarks/frame_rate.py GAME [--look X.look] [--states X.mcap] [--rows ...] [--json]
    python benchmarks/frame_rate.py [--look X.look] [--states X.mcap]

The game plays the same scripted input through each picture in real time, at full render scale, with
its cameras swaying. It needs the add-on, and is not changed. Its states are recorded on the way,
and the service is then timed on them alone. With no game, those rows read --states, or else the
example game's recording. docs/figures.md describes the rows.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import asdict, is_dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

from frame_rate_service import Latency, crowded, measure, ordered, serving

from statecast.errors import InputError, StatecastError
from statecast.godot.launch import parse_size
from statecast.recording.playback import read_updates
from statecast.stages import STAGES

PEERS = {"forward_plus": "Forward+", "gl_compatibility": "Compatibility", "mobile": "Mobile"}
GAME_ROWS = ("peers", "game")
SERVICE_ROWS = ("service", "crowd", "remote", "hd")
ROWS = (*GAME_ROWS, *SERVICE_ROWS, "projector")
TITLES = {
    **{method: f"Godot {name}" for method, name in PEERS.items()},
    "game": "In the game",
    "bare": "  without effects",
    "service": "State to frame",
    "around": "  10x, around",
    "behind": "  10x, behind",
    "remote": "  compressed",
    "hd": "  1920x1080",
}
HD = (1920, 1080)
JPEG_QUALITY = 90


def service_flags(arguments: argparse.Namespace) -> list[str]:
    flags = ["--renderer", arguments.renderer, *(f"--option={each}" for each in arguments.option)]
    return flags + (["--look", str(arguments.look)] if arguments.look else [])


def game_rows(arguments: argparse.Namespace, states: Path) -> Iterator[tuple[str, Any]]:
    """It also writes `states`, if they are needed and not there."""
    from frame_rate_game import Game

    rows, seconds, warm_up = arguments.rows, arguments.seconds, arguments.warm_up
    size, longest = parse_size(arguments.size), max(seconds, warm_up)
    game = Game(arguments.game, arguments.scene, size, arguments.seed, longest)
    if "peers" in rows:
        for method in ("forward_plus", "gl_compatibility"):
            passes = [("native", warm_up, "warm"), ("native", seconds, "timed")]
            played = game.play(passes, method=method)["native"]
            yield played.method, played  # Godot falls back if it cannot run the one asked for.
    passes = [("service", warm_up, "warm")]
    if not states.exists() and set(rows) & set(SERVICE_ROWS):
        passes.append(("service", seconds, "record"))
    if "game" in rows:
        passes += [("service", seconds, "timed"), ("bare", seconds, "timed")]
    if len(passes) == 1:
        return
    with tempfile.TemporaryDirectory() as folder:
        with serving([*service_flags(arguments), "--record-dir", folder]) as service:
            results = game.play(passes, service)
        for recording in sorted(Path(folder).glob("*.mcap"))[:1]:
            shutil.move(recording, states)
    yield from ((name.replace("service", "game"), played) for name, played in results.items())


def service_rows(arguments: argparse.Namespace, states: Path) -> Iterator[tuple[str, Latency]]:
    rows, frames, flags = arguments.rows, arguments.frames, service_flags(arguments)
    updates, size = list(read_updates(states)), None
    if not arguments.game and arguments.size != "640x360":
        size = parse_size(arguments.size)
    plain = ordered(updates, frames, size)
    if "service" in rows or "crowd" in rows:
        yield "service", measure(plain, flags)
    for placing in ("around", "behind") if "crowd" in rows else ():
        yield placing, measure(crowded(plain, placing), flags)
    if "remote" in rows:
        yield "remote", measure(ordered(updates, frames, size, JPEG_QUALITY), flags)
    if "hd" in rows:
        yield "hd", measure(ordered(updates, max(frames // 5, 1), HD), flags)


def ratios(rows: dict[str, Any]) -> dict[str, float]:
    found = {}
    service, game = rows.get("service"), rows.get("game")
    for method in PEERS.keys() & rows.keys():
        if service:
            found[f"state_to_frame_against_{method}"] = rows[method].ms.p50 / service.ms.p50
        if game:
            found[f"new_frames_against_{method}"] = game.fps / rows[method].fps
    if service:
        found["p99_over_p50"] = service.ms.p99 / service.ms.p50
    for placing in {"around", "behind"} & rows.keys():
        found[f"ten_times_{placing}"] = rows[placing].ms.p50 / rows["service"].ms.p50
    if game:
        found["effects_ms"] = 1000 / game.fps - 1000 / rows["bare"].fps
    return {name: round(found[name], 2) for name in sorted(found)}


def print_row(name: str, row: Any) -> None:
    stages = "".join(
        f"{row.stages[stage].p50:8.2f}" if stage in row.stages else " " * 8 for stage in STAGES
    )
    print(f"{TITLES[name]:20}{row.ms.p50:8.1f}{row.ms.p99:8.1f}{stages}".rstrip())
    if isinstance(row, Latency):
        notes = (
            f"{row.frames} frames of {row.width}x{row.height}, {row.frame_kb:.0f} kB each, camera "
            f"moving in {row.camera_moved:.0%}; {row.entities_seen} of {row.entities} entities "
            f"seen; CPU {row.cpu_ms:.1f} ms; {row.service_mb:.0f} MB"
        )
    else:
        notes = f"{row.fps:.1f} new frames a second; game: CPU {row.game_cpu_ms} ms, "
        notes += f"{row.game_mb:.0f} MB; "
        if name in PEERS:
            notes += row.video_adapter
        else:
            notes += f"service: CPU {row.service_cpu_ms} ms, {row.service_mb:.0f} MB; "
            notes += f"age {row.frame_age_ms} ms, {row.fallback_frames} fallback frames"
    print(f"{'':24}{notes}", flush=True)


def run(arguments: argparse.Namespace, scratch: Path) -> dict[str, Any]:
    states = arguments.states or scratch / "states.mcap"
    if not arguments.game:
        if set(arguments.rows) & set(GAME_ROWS):
            raise InputError(f"the rows {' and '.join(GAME_ROWS)} need a game")
        states = arguments.states or Path(str(files("statecast") / "data" / "demo.mcap"))
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    if not arguments.json:
        title = f"ms, on {cores} cores"
        print(f"{title:20}" + "".join(f"{name:>8}" for name in ("p50", "p99", *STAGES)))
    sources = [game_rows] if arguments.game else []
    sources += [service_rows] if set(arguments.rows) & set(SERVICE_ROWS) else []
    rows = {}
    for source in sources:
        for name, row in source(arguments, states):
            rows[name] = row
            if not arguments.json:
                print_row(name, row)
    return {"cores": cores, **rows, "ratios": ratios(rows)}


def projector(as_json: bool) -> Any:
    command = [sys.executable, str(Path(__file__).with_name("projector.py"))]
    output = subprocess.PIPE if as_json else None
    done = subprocess.run(command + ["--json"] * as_json, stdout=output, check=False)
    if done.returncode:
        raise StatecastError("the projector's benchmark failed")
    return json.loads(done.stdout) if as_json else None


def seconds(text: str) -> float:
    if not 0.5 <= float(text) <= 3600:
        raise argparse.ArgumentTypeError("give from 0.5 to 3,600 seconds")
    return float(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("game", type=Path, nargs="?")
    parser.add_argument("--look", type=Path)
    parser.add_argument("--renderer", default="look")
    parser.add_argument("--option", action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("--rows", nargs="+", choices=ROWS, help="by default, all that can run")
    parser.add_argument("--states", type=Path, help="read if it is there, and else written")
    parser.add_argument("--frames", type=int, default=300, help="timed on the states, at most")
    parser.add_argument("--scene", help="in place of the main scene")
    parser.add_argument("--size", default="640x360")
    parser.add_argument("--seconds", type=seconds, default=20.0, help="timed, for each picture")
    parser.add_argument("--warm-up", type=seconds, default=15.0, help="untimed, for each picture")
    parser.add_argument("--seed", type=int, default=0, help="of the scripted input")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    if arguments.frames < 1:
        parser.error("--frames must be at least 1")
    arguments.rows = arguments.rows or (ROWS if arguments.game else ROWS[len(GAME_ROWS) :])
    try:
        with tempfile.TemporaryDirectory() as scratch:
            figures = run(arguments, Path(scratch))
        for name, value in () if arguments.json else figures["ratios"].items():
            print(f"{name.replace('_', ' '):44}{value:8.2f}", flush=True)
        if "projector" in arguments.rows:
            figures["projector"] = projector(arguments.json)
    except StatecastError as error:
        sys.exit(f"error: {error}")
    if arguments.json:
        print(json.dumps({k: asdict(v) if is_dataclass(v) else v for k, v in figures.items()}))


if __name__ == "__main__":
    main()
