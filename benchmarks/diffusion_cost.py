"""Times what the diffusion renderer does itself against one step of Stable Diffusion 1.5.

    python benchmarks/diffusion_cost.py [--device cuda] [--json]

Ours is a whole `push` of the demo at 512x512, with a painter that does nothing: the look's frame,
controls, caption, noise, memory and copies. The step is one pass of a full-size U-Net with random
weights, with no ControlNet and no guidance. On a CPU both are in CPU time.
"""

import argparse
import json
import statistics
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib.resources import files
from itertools import islice

import torch
from diffusers import UNet2DConditionModel

from statecast.recording import read_shots
from statecast.render.contract import RendererConfig
from statecast_neural.controls.renderer import PUBLIC_CONTROLS
from statecast_neural.diffusion.live import DiffusionRenderer
from statecast_neural.diffusion.painter import Commission, Traits
from statecast_neural.diffusion.weights import choose_device, precision
from statecast_neural.look import renderer as looks

SIDE = 512
ROUNDS, TICKS_A_ROUND = 3, 10


class IdlePainter:
    """It asks for what the preset `fast` does."""

    def __init__(self, device: torch.device, controls: tuple[str, ...]) -> None:
        self.traits = Traits(device, controls, 8, 8, SIDE, strength=0.6, steps=2)

    def noise_channels(self, steps: int) -> int:
        return 4 * steps

    def paint(self, commission: Commission) -> torch.Tensor:
        return commission.start


def milliseconds(work: Callable[[], object], device: torch.device) -> float:
    clock = time.process_time if device.type == "cpu" else time.perf_counter
    started = clock()
    work()
    torch.zeros(1, device=device).item()  # Waits for a GPU.
    return 1000 * (clock() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    device = choose_device(arguments.device)
    dtype = precision(device)

    unet = UNet2DConditionModel(sample_size=64, cross_attention_dim=768).to(device, dtype).eval()
    latents = torch.randn(1, 4, SIDE // 8, SIDE // 8).to(device, dtype)
    step = torch.inference_mode()(partial(unet, latents, 500, torch.randn(1, 77, 768).to(latents)))
    look = looks.load(RendererConfig())
    streams = {
        name: DiffusionRenderer(IdlePainter(device, controls), look).open_stream({})
        for name, controls in {"depth": ("depth",), "all four controls": PUBLIC_CONTROLS}.items()
    }
    streams["the look alone"] = look.open_stream({})
    shots = islice(read_shots(str(files("statecast") / "data/demo.mcap")), 0, None, 3)

    times: dict[str, list[float]] = {name: [] for name in ("step", *streams)}
    step()
    for _ in range(ROUNDS):
        times["step"].append(milliseconds(step, device))
        for shot in islice(shots, TICKS_A_ROUND):
            square = replace(shot, camera=shot.camera.resized(SIDE, SIDE))
            for name, stream in streams.items():
                times[name].append(milliseconds(partial(stream.push, square), device))
    medians = {name: statistics.median(each) for name, each in times.items()}
    if arguments.json:
        print(json.dumps({"milliseconds": medians, "device": str(device)}))
        return
    print(f"{sum(each.numel() for each in unet.parameters()) / 1e6:.0f}M weights on {device}")
    for name, median in medians.items():
        print(f"{name + ':':<20}{median:8.1f} ms, {median / medians['step']:.3f} of a step")


if __name__ == "__main__":
    main()
