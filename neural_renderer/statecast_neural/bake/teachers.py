"""Teachers that restyle a picture: a diffusion model, a Python function, or a command."""

import errno
import importlib
import logging
import runpy
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from statecast import Boxes, Camera
from statecast.arrays import U8
from statecast.errors import InputError, StatecastError
from statecast.media.pictures import in_bytes
from statecast.render.contract import ModelChoice, Shot
from statecast.render.options import refuse_unknown
from statecast.scene.snapshot import Snapshot, Value
from statecast_neural.controls.depth import DepthEncoder
from statecast_neural.controls.sight import observe
from statecast_neural.diffusion.canvas import canvas_size, resized
from statecast_neural.look.model import Look
from statecast_neural.look.renderer import LookRenderer

_log = logging.getLogger("statecast.diffusion")


@dataclass(frozen=True, eq=False)
class Sketch:
    """What a teacher is asked to repaint."""

    rgb: U8  # (H, W, 3)
    shot: Shot
    look: LookRenderer  # As learned so far. It gives the shot's depth and parts.
    boldness: float = 1.0  # Less in later rounds, when the style is there and must only settle.


Teacher = Callable[[Sketch], U8]  # Gives a picture of the sketch's size.


def find_teacher(
    name: str, options: Mapping[str, Value], model: ModelChoice, deadline: float
) -> Teacher:
    """`name` is "diffusion", `module:function`, `file.py:function`, or a command.

    It paints one picture here, so that a teacher that fails does so before a survey of minutes.
    """
    teacher = _named_teacher(name, options, model, deadline)
    teacher(_trial_sketch())
    return teacher


def _trial_sketch() -> Sketch:
    crate = np.array([[0.8, 0, 0.6, 0], [0, 1, 0, -1], [-0.6, 0, 0.8, -6]])
    boxes = Boxes(ids=[1], world_from_box=[crate], categories=["crate"])
    shot = Shot(Snapshot(boxes), Camera.perspective(width=256, height=256))
    clay = LookRenderer(Look())
    return Sketch(clay.open_stream({}).draw(shot)[0], shot, clay)


def _named_teacher(
    name: str, options: Mapping[str, Value], model: ModelChoice, deadline: float
) -> Teacher:
    if name.lower() == "diffusion":
        return diffusion_teacher(options, model)
    if model != ModelChoice():
        raise InputError("--model, --control and their like need --teacher diffusion")
    if ignored := sorted(set(options) - ({"prompt"} if "{prompt}" in name else set())):
        _log.warning("this teacher is not given %s", " or ".join(ignored))
    if "{out}" in name:
        return command_teacher(name, str(options.get("prompt", "")), deadline)
    where, _, function = name.rpartition(":")
    if not where or not function.isidentifier():
        raise InputError(
            f"the teacher {name!r} is not diffusion, MODULE:FUNCTION, or a command with {{out}}"
        )
    is_file = where.endswith(".py")
    # Where `python FILE` and `python -m MODULE` look, but last, so that it hides no package.
    if (folder := str(Path(where).resolve().parent if is_file else Path.cwd())) not in sys.path:
        sys.path.append(folder)
    try:
        found = runpy.run_path(where) if is_file else vars(importlib.import_module(where))
    except Exception as error:  # It is anybody's code.
        raise InputError(f"cannot load {where}: {type(error).__name__}: {error}") from error
    if not callable(found.get(function)):
        raise InputError(f"{where} has no function {function}")
    return function_teacher(found[function])


def diffusion_teacher(options: Mapping[str, Value], model: ModelChoice) -> Teacher:
    from statecast_neural.diffusion.entry import load_painter, require_extra
    from statecast_neural.diffusion.options import NAMES, parse

    refuse_unknown(options, [], also=NAMES)
    require_extra()
    from statecast_neural.diffusion.plan import plan_images

    settings, painter = parse(options), load_painter(plan_images(model))
    from statecast_neural.diffusion.live import DiffusionStream

    traits = painter.traits
    strength = traits.strength if settings.strength is None else settings.strength

    def teach(sketch: Sketch) -> U8:
        # A stream a view: the look is the memory here, and only the noise is shared.
        gentler = replace(settings, strength=strength * sketch.boldness)
        open_look, camera = partial(sketch.look.open_stream, {}), sketch.shot.camera
        stream = DiffusionStream(painter, open_look, gentler)
        size = canvas_size(camera, settings.resolution or traits.resolution, traits.multiple)
        sight = observe(sketch.look.open_stream({}), sketch.shot, size)
        painted = stream.repaint(replace(sight, rgb=resized(sketch.rgb, size)))
        return resized(painted, (camera.width, camera.height))

    return teach


def function_teacher(function: Callable[[U8], Any]) -> Teacher:
    """`function` takes (H, W, 3) bytes, and gives those or a Pillow image, of any size."""

    def teach(sketch: Sketch) -> U8:
        try:
            painted = function(sketch.rgb.copy())
        except Exception as error:  # It is anybody's code.
            raise StatecastError(f"the teacher failed: {type(error).__name__}: {error}") from error
        rgb = np.asarray(in_bytes(painted) if isinstance(painted, Image.Image) else painted)
        if rgb.dtype != np.uint8 or rgb.shape[2:] != (3,) or not rgb.size:
            raise InputError(
                f"a teacher must give (H, W, 3) of uint8, not {rgb.shape} of {rgb.dtype}"
            )
        return resized(rgb, (sketch.rgb.shape[1], sketch.rgb.shape[0]))

    return teach


def command_teacher(command: str, prompt: str, deadline: float) -> Teacher:
    """No shell runs it. {in}, {depth} and {out} stand for PNG files, and {prompt} for the text."""
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise InputError(f"cannot read the teacher's command: {error}") from None
    if not shutil.which(words[0]):
        raise InputError(f"there is no program {words[0]!r} to be the teacher")

    def teach(sketch: Sketch) -> U8:
        with tempfile.TemporaryDirectory(prefix="statecast-") as folder:
            paths = {name: Path(folder, f"{name}.png") for name in ("in", "depth", "out")}
            Image.fromarray(sketch.rgb).save(paths["in"], compress_level=1)
            if "{depth}" in command:
                depth = DepthEncoder()(observe(sketch.look.open_stream({}), sketch.shot))
                Image.fromarray(depth).save(paths["depth"], compress_level=1)
            filled = words
            for name, value in {**paths, "prompt": prompt}.items():
                filled = [word.replace(f"{{{name}}}", str(value)) for word in filled]
            _run(filled, deadline)
            try:
                with Image.open(paths["out"]) as painted:
                    rgb = np.asarray(in_bytes(painted))
            except (OSError, Image.DecompressionBombError):
                raise StatecastError(f"the teacher {words[0]} left no picture at {{out}}") from None
        return resized(rgb, (sketch.rgb.shape[1], sketch.rgb.shape[0]))

    return teach


def _run(words: list[str], deadline: float) -> None:
    with tempfile.TemporaryFile() as output:
        try:
            code = subprocess.run(
                words,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                timeout=max(deadline - time.monotonic(), 1),
            ).returncode
        except subprocess.TimeoutExpired:
            raise StatecastError(f"the teacher {words[0]} outlasted --minutes") from None
        except OSError as error:
            hint = "; a script needs a #! line" if error.errno == errno.ENOEXEC else ""
            raise InputError(f"cannot run the teacher {words[0]}: {error.strerror}{hint}") from None
        if code:
            output.seek(max(output.seek(0, 2) - 500, 0))
            last = output.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise StatecastError(f"the teacher {words[0]} ended with exit code {code}: {last}")
