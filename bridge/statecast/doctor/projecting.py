"""The projector: the CPU's against a plain ray caster, and each device's against the CPU's."""

from functools import partial
from typing import get_args

import numpy as np

from statecast import device
from statecast.arrays import I64
from statecast.doctor.findings import Checks, Finding, judged
from statecast.errors import DeviceError
from statecast.projector import Projector
from statecast.scene.boxes import Boxes
from statecast.scene.camera import Camera

_BOXES = 1000
_CAMERA = Camera.perspective(width=1280, height=720, fov_y_degrees=60)
_SMALL = _CAMERA.resized(64, 36)
_MOST_WRONG = 0.002  # Of the pixels. Other arithmetic decides a grazing ray otherwise.


def checks() -> Checks:
    devices = {f"projector, {n}": partial(_on_device, n) for n in get_args(device.DeviceName)}
    return {"projector, cpu": _on_cpu, **devices}


def absence_of(name: device.DeviceName) -> Finding | None:
    try:
        device.describe(name)
    except DeviceError as error:
        advice = "install the CUDA toolkit, put nvcc on PATH, and install Statecast again"
        if device.built_with_cuda():
            advice = "it needs an NVIDIA GPU and its driver"
        return Finding("missing", str(error), advice=advice)
    return None


def _on_cpu() -> Finding:
    boxes, projector = _scene(), Projector()
    wrong = float(np.mean(projector.compile(boxes, _SMALL).identity != _cast(boxes, _SMALL)))
    maps = projector.compile(boxes, _CAMERA)
    detail = f"{projector.instruction_set}; {wrong:.2%} of pixels differ from a plain ray caster's"
    return judged(wrong <= _MOST_WRONG, detail, lambda: projector.compile(boxes, _CAMERA, out=maps))


def _on_device(name: device.DeviceName) -> Finding:
    if absence := absence_of(name):
        return absence
    boxes, projector = _scene(), Projector()
    ours, theirs = projector.compile_on(name, boxes, _CAMERA), projector.compile(boxes, _CAMERA)
    differs = ~np.isclose(ours.depth.numpy(), theirs.depth, rtol=1e-4)
    for each in ("identity", "semantic", "direction"):
        differs |= getattr(ours, each).numpy() != getattr(theirs, each)

    def work() -> None:
        projector.compile_on(name, boxes, _CAMERA)
        device.synchronize(name)

    detail = f"{device.describe(name)}; {differs.sum()} pixels differ from the CPU's"
    return judged(not differs.any(), detail, work)


def _scene() -> Boxes:
    rng = np.random.default_rng(0)
    axes = np.linalg.qr(rng.normal(size=(_BOXES, 3, 3)))[0] * rng.uniform(0.3, 1.5, (_BOXES, 1, 3))
    centres = rng.uniform((-1, -0.6, -1), (1, 0.6, -1), (_BOXES, 3))
    centres *= rng.uniform(8, 120, (_BOXES, 1))
    return Boxes(
        ids=np.arange(1, _BOXES + 1),
        world_from_box=np.dstack([axes, centres]),
        categories=["crate", "rock"] * (_BOXES // 2),
        velocities=rng.normal(size=(_BOXES, 3)),
    )


def _cast(boxes: Boxes, camera: Camera) -> I64:
    """The id at each pixel of a camera at the origin: every ray against every box's slabs."""
    y, x = np.mgrid[: camera.height, : camera.width] + 0.5
    across, up = np.diag(camera.clip_from_camera)[:2]
    x, y = (2 * x / camera.width - 1) / across, (1 - 2 * y / camera.height) / up
    rays = np.stack([x, y, -np.ones_like(x)]).reshape(3, -1)
    nearest, seen = np.full(x.size, np.inf), np.zeros(x.size, np.int64)
    for key, pose in zip(boxes.ids, boxes.world_from_box.astype(float), strict=True):
        inverse = np.linalg.inv(pose[:, :3])
        steps, centre = 1 / (inverse @ rays), inverse @ pose[:, 3:]
        enters = (centre * steps - np.abs(steps)).max(axis=0)
        hit = enters < np.minimum((centre * steps + np.abs(steps)).min(axis=0), nearest)
        nearest[hit], seen[hit] = enters[hit], key
    return seen.reshape(x.shape)
