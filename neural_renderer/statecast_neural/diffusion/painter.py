"""What repaints one picture, and the simplest model that can: a denoiser of pixels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import torch
from diffusers import UNet2DModel
from torch import Tensor

from statecast_neural.branch.cells import Guide
from statecast_neural.diffusion.faults import check_finite
from statecast_neural.diffusion.plan import Plan
from statecast_neural.diffusion.sampler import Sampler
from statecast_neural.diffusion.weights import Network, choose_device, load_networks, precision_for
from statecast_neural.inference.modules import accelerate


@dataclass(frozen=True)
class Traits:
    """What a painter needs, and the settings that suit it."""

    device: torch.device
    controls: tuple[str, ...]
    span: int  # Pixels across a latent.
    multiple: int  # What a picture's sides divide by.
    resolution: int
    strength: float
    steps: int
    guidance: float = 1.0
    slots: int = 0  # For identities, if a branch steers it.


@dataclass(frozen=True, eq=False)
class Commission:
    """Pictures are (3, H, W) floats from 0 to 1, on the painter's device."""

    start: Tensor
    controls: Sequence[Tensor]
    noise: Tensor  # (noise_channels, H / span, W / span)
    prompt: str
    negative: str
    strength: float
    steps: int
    guidance: float
    guide: Guide | None = None  # For a painter with slots.


class Painter(Protocol):
    traits: Traits

    def noise_channels(self, steps: int) -> int: ...

    def paint(self, commission: Commission) -> Tensor:
        """(3, H, W), from about 0 to 1."""


class PixelPainter:
    """An unconditional model. It knows one style, and reads neither prompts nor controls."""

    def __init__(self, plan: Plan) -> None:
        device = choose_device(plan.device)
        network = Network(UNet2DModel, plan.denoiser, precision_for(plan, device))
        self.unet = load_networks({"": network}, device, allow_pickle=plan.allow_pickle)[""]
        if not plan.is_steered:
            accelerate(self.unet, "the U-Net")
        schedule = plan.scheduler.read("scheduler_config.json")
        self._sampler = Sampler(schedule, distilled=False, clips=True)
        self.traits = Traits(
            device,
            controls=(),
            span=1,
            multiple=2 ** (len(self.unet.config.block_out_channels) - 1),
            resolution=side_of(self.unet.config.sample_size),
            strength=0.25,
            steps=4,
        )

    def noise_channels(self, steps: int) -> int:
        return 3

    def paint(self, commission: Commission) -> Tensor:
        sampler = self._sampler
        sampler.begin(commission.strength, commission.steps, commission.noise[None])
        sample = sampler.add_noise((2 * commission.start[None] - 1).to(self.unet.dtype))
        for time in sampler.timesteps:
            output = check_finite(self.unet(sample, time).sample, self.unet.dtype)
            (sample,) = sampler.step(output, time, sample)
        return sample[0].float() / 2 + 0.5


def side_of(sample_size: int | Sequence[int] | None) -> int:
    return max(sample_size) if isinstance(sample_size, Sequence) else sample_size or 64
