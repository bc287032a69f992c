"""What `statecast doctor` tries of the marcher and the networks."""

import importlib.util
import io
import os
import subprocess
import sys
from functools import cache, partial
from importlib.resources import files
from pathlib import Path
from typing import get_args

import numpy as np

from statecast.arrays import F32, U8
from statecast.device import DeviceArray, DeviceName, synchronize
from statecast.doctor.findings import Checks, Finding, judged
from statecast.doctor.installed import how_to_install, lacking
from statecast.doctor.projecting import absence_of
from statecast.recording.playback import read_shots
from statecast.render.contract import Shot
from statecast_neural import _marcher
from statecast_neural.inference import engines
from statecast_neural.inference.light import DeviceLightNetwork
from statecast_neural.look.file import load_look
from statecast_neural.look.light_network import LightNetwork, in_onnx_runtime
from statecast_neural.look.marcher import GUIDE_CHANNELS
from statecast_neural.look.renderer import ISLE, LookRenderer

_LEAST_DB = 45.0
_GUIDE_SHAPE = (GUIDE_CHANNELS, 192, 320)  # Of a frame of 640x360.


def checks(look: Path | None) -> Checks:
    """`look` gives the light network to try. Else one is made, if the extra `train` is there."""
    graph = load_look(look).light_network if look else None
    return {
        "marcher, cpu": _marcher_on_cpu,
        **{f"marcher, {name}": partial(_marcher_on, name) for name in get_args(DeviceName)},
        "light network, cpu": partial(_light_on_cpu, graph),
        "light network, TensorRT": partial(light_on_device, graph, "cuda"),
        "torch, cuda": _torch_on_gpu,
    }


@cache
def _example() -> tuple[LookRenderer, Shot]:
    shot = next(read_shots(str(files("statecast") / "data" / "demo.mcap")))
    return LookRenderer(load_look(ISLE)), shot


def _frame() -> U8:
    renderer, shot = _example()
    return renderer.open_stream({}).push(shot)[0].rgb


def _compared(options: dict[str, str], what: str, reference: U8, whose: str) -> Finding:
    renderer, shot = _example()
    stream = renderer.open_stream(options)
    error = np.square(stream.push(shot)[0].rgb / 255 - reference / 255).mean()
    decibels = -10 * np.log10(max(error, 1e-10))
    likeness = f"{decibels:.0f} dB from" if error else "the same as"
    detail = f"{what}; a frame is {likeness} {whose}"
    return judged(
        decibels >= _LEAST_DB and bool(reference.std()), detail, lambda: stream.push(shot)
    )


def _marcher_on_cpu() -> Finding:
    """A process keeps to one instruction set, so another draws with the portable kernels."""
    environment = {**os.environ, "STATECAST_ISA": "portable"}
    drawn = subprocess.check_output([sys.executable, "-m", __name__], env=environment, timeout=300)
    reference = np.load(io.BytesIO(drawn))
    return _compared({}, _marcher.instruction_set(), reference, "the portable kernels'")


def _marcher_on(name: DeviceName) -> Finding:
    return absence_of(name) or _compared({"device": name}, name, _frame(), "the CPU's")


def _guide() -> F32:
    return np.random.default_rng(0).random(_GUIDE_SHAPE, np.float32)


@cache
def _made_network() -> tuple[bytes, F32] | None:
    """One with random weights, and torch's answer to `_guide()`."""
    if {"torch", "onnx", "scipy"} & set(lacking("train")):
        return None
    import torch

    from statecast_neural.bake.light_network import LightUNet

    torch.manual_seed(0)
    network = LightUNet().requires_grad_(False)
    network.last.weight.normal_(std=0.3)
    return network.to_onnx(), network(torch.from_numpy(_guide())[None])[0].numpy()


def _no_network() -> Finding:
    advice = f"name a look that has one with --look, or {how_to_install('train')}"
    return Finding("missing", "there is no light network to try", advice=advice)


def _light_on_cpu(graph: bytes | None) -> Finding:
    guide, made = _guide(), None if graph else _made_network()
    if not (graph := made[0] if made else graph):
        return _no_network()
    network = LightNetwork(graph)
    answer, work = network.correct(guide), partial(network.correct, guide)
    error = float(np.abs(answer - (made[1] if made else in_onnx_runtime(graph)(guide))).max())
    runner = _marcher.instruction_set() if network.is_native else "ONNX Runtime"
    detail = f"{runner}; within {error:.0e} of {'torch' if made else 'ONNX Runtime'}"
    return judged(error < 1e-4, detail, work)


def light_on_device(graph: bytes | None, device: DeviceName) -> Finding:
    if reason := engines.why_unused():
        advice = how_to_install("tensorrt") if lacking("tensorrt") else "unset it"
        return Finding("missing", reason, advice=advice)
    if absence := absence_of(device):
        return absence
    if not (graph := graph or (_made_network() or [None])[0]):
        return _no_network()
    network = DeviceLightNetwork(graph, in_onnx_runtime(graph))
    guide = DeviceArray.from_numpy(_guide(), device)

    def work() -> None:
        network.correct(guide)
        synchronize(device)

    work()
    if network.trial.fault:
        return Finding("failed", network.trial.fault)
    detail = f"{engines.version()}; within {network.trial.worst:.0e} of ONNX Runtime"
    return judged(True, detail, work)


def _torch_on_gpu() -> Finding:
    """What baking and diffusion run on."""
    if not importlib.util.find_spec("torch"):
        return Finding("missing", "torch is not installed", advice=how_to_install("train"))
    import torch

    if not torch.cuda.is_available():
        advice = "it needs an NVIDIA GPU, and a build of torch for CUDA from pytorch.org"
        return Finding("missing", f"torch {torch.__version__} finds no GPU", advice=advice)
    torch.manual_seed(0)
    layer, guide = torch.nn.Conv2d(GUIDE_CHANNELS, 16, 3), torch.from_numpy(_guide())[None]

    def gradient() -> torch.Tensor:
        loss = layer(guide.to(layer.weight.device)).square().mean()
        return torch.autograd.grad(loss, layer.weight)[0].cpu()

    expected = gradient()
    layer.cuda()
    error = float((gradient() - expected).norm() / expected.norm())
    detail = f"{torch.cuda.get_device_name()}; a gradient is within {error:.0e} of the CPU's"
    return judged(error < 0.01, detail, gradient)


if __name__ == "__main__":
    np.save(saved := io.BytesIO(), _frame())
    sys.stdout.buffer.write(saved.getvalue())
