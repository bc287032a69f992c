"""The half of `statecast eval` that measures a motion model."""

import itertools
import math
import statistics
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from statecast.cli.motion_sources import recordings, takes_of
from statecast.cli.progress import counted, meter
from statecast.errors import InputError
from statecast.recording import read_shots
from statecast.render.contract import RendererConfig, Stream
from statecast.render.registry import open_sole_stream
from statecast.scene.snapshot import Value
from statecast.storage import Location
from statecast_neural.motion import file, measures
from statecast_neural.motion.driver import MotionDriver

_OPTIONS = {  # The default, the least and the most.
    "steps": (10_000, 20, 1_000_000),
    "separation": (6.0, 0.01, 1e6),
    "seed": (0, 0, 2**32),
    "episodes": (10, 1, 10_000),
    "seconds": (40.0, 3, 86_400),
}
_HELD_OUT = 2**52  # The first seed of a world's episodes, past any that training plays.
_BASELINES = ("hold_pose", "constant_velocity", "constant_root_velocity")
_TIMED = 12


def _option(options: Mapping[str, Value], name: str) -> float:
    default, least, most = _OPTIONS[name]
    given = options.get(name, default)
    if isinstance(given, bool | str) or not least <= given <= most:
        raise InputError(f"{name} is a number from {least:,} to {most:,.0f}, not {given!r:.80}")
    return given


def measure(model: Path, source: Path, config: RendererConfig) -> dict[str, Any]:
    steps, cap, seed, episodes, seconds = (_option(config.options, name) for name in _OPTIONS)
    driver = MotionDriver(file.read(model))
    stream = open_sole_stream("look", config, also=list(_OPTIONS))
    first = _HELD_OUT + int(seed) * int(episodes)
    with recordings([str(source)], range(first, first + int(episodes)), seconds) as files:
        takes = takes_of(files, driver.settings.source)
        known = [(path, s) for path, take in takes if (s := measures.recognised(driver, take))]
        if not known:
            names = ", ".join(driver.bodies)
            raise InputError(f"{source} has none of the characters of {model}, which are: {names}")
        moments = [(path, each) for path, seen in known for each in measures.moments(driver, seen)]
        if not moments:
            raise InputError(f"{source} is too short to forecast a second of it")
        path, starts = max(moments, key=lambda moment: len(moment[1]))
        cost = _cost(driver, starts, cap, stream, path)
    errors, random = defaultdict(list), np.random.default_rng(int(seed))
    for _, tracks in counted(known, "Forecasting", len(known)):
        for name, found in measures.forecast_errors(driver, tracks, random):
            errors[name].append(found)
    figures: dict[str, Any] = {"forecasts": sum(map(len, errors["model"]))}
    for column, space in enumerate(("in_world", "about_root")):
        means = {name: float(np.concatenate(e)[:, column].mean()) for name, e in errors.items()}
        best = max(min(means[name] for name in _BASELINES), 1e-9)
        figures[space] = means | {
            "below_baseline_percent": 100 * (1 - means["model"] / best),
            "wrong_actions_percent": 100 * (means["wrong_actions"] / max(means["model"], 1e-9) - 1),
        }
    with meter("Running free", 2 * int(steps)) as advance, np.errstate(all="ignore"):
        runs = {
            name: measures.free_run(driver, starts, int(steps), cap, rules, int(seed), advance)
            for name, rules in (("model", True), ("without_rules", False))
        } | {"constant_root_velocity": measures.coasting(starts, int(steps))}
        recorded = [seen for _, tracks in known for seen in tracks]
        free = {name: measures.soundness(driver, starts, r, recorded) for name, r in runs.items()}
    free = {n: {k: v if math.isfinite(v) else 1e30 for k, v in f.items()} for n, f in free.items()}
    return figures | {"steps": int(steps), "cap": cap, "free": free, "cost": cost}


def _cost(
    driver: MotionDriver,
    starts: Sequence[tuple[measures.Seen, int]],
    cap: float,
    stream: Stream,
    path: Location,
) -> dict[str, float]:
    """Steps and frames take turns, so that both meet the same load."""
    memories, cue = measures.begin(driver, starts)
    cue, stepping, drawing = replace(cue, caps=np.full(len(starts), cap)), [], []
    for shot in itertools.islice(read_shots(str(path)), _TIMED):
        began = time.perf_counter()
        step = driver.step(memories, cue)
        for name, memory in zip(cue.characters, step.memories, strict=True):
            driver.boxes(name, memory[None])
        stepped = time.perf_counter()
        stream.push(shot)
        stepping.append(stepped - began)
        drawing.append(time.perf_counter() - stepped)
        memories, cue = step.memories, replace(cue, places=cue.places + step.moves)
    if not drawing:
        return {}
    step_ms, frame_ms = (1000 * statistics.median(each) for each in (stepping, drawing))
    size = {"width": shot.camera.width, "height": shot.camera.height}
    return {"step_ms": step_ms, "frame_ms": frame_ms, "ratio": step_ms / frame_ms, **size}


def describe(figures: Mapping[str, Any]) -> str:
    def row(title: str, cells: Sequence[str]) -> str:
        return f"{title.replace('_', ' '):34}" + "".join(f"{cell:>16}" for cell in cells)

    spaces, free = (figures["in_world"], figures["about_root"]), figures["free"]
    lines = [
        f"Joint error after one second, in metres, over {figures['forecasts']:,} forecasts",
        row("", ["in the world", "about the root"]),
    ]
    for name in spaces[0]:
        style = "{:.0f}" if name.endswith("percent") else "{:.3f}"
        lines.append(row(name, [style.format(space[name]) for space in spaces]))
    lines += [
        f"\n{figures['steps']:,} free steps, with a cap of {figures['cap']:g} m",
        row("", ["model", "without rules", "pose held"]),
        *(row(key, [f"{round(run[key], 2):g}" for run in free.values()]) for key in free["model"]),
    ]
    if cost := figures["cost"]:
        frame = f"a {cost['width']}x{cost['height']} frame ({cost['frame_ms']:.1f} ms)"
        lines.append(f"\nA step ({cost['step_ms']:.2f} ms) costs {cost['ratio']:.3f} of {frame}")
    return "\n".join(lines)
