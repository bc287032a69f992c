"""How a backbone was taught to denoise: what it is shown, and what it should answer."""

from dataclasses import dataclass

import torch
from diffusers import DDIMScheduler
from torch import Tensor

from statecast_neural.diffusion.plan import Plan

_LEAST_REACH = 0.1  # Below it a model's own rounding errors would outweigh the picture.


@dataclass(frozen=True, eq=False)
class Problem:
    noisy: Tensor
    time: Tensor  # (B,) as the denoiser takes it.
    target: Tensor
    weight: Tensor  # (B,) of its squared error.


class Diffusion:
    """Errors are weighted as if the model predicted v, which gives every noise level its say.

    An error in predicted noise all but vanishes at high noise, where things are placed.
    """

    def __init__(self, plan: Plan) -> None:
        schedule = DDIMScheduler.from_config(plan.scheduler.read("scheduler_config.json"))
        self._predicts, self._kept = schedule.config.prediction_type, schedule.alphas_cumprod
        reaches = {"epsilon": self._kept, "sample": 1 - self._kept}
        self.reach: Tensor = reaches.get(self._predicts, torch.ones_like(self._kept)).sqrt()

    def pose(self, clean: Tensor, noise: Tensor, levels: Tensor) -> Problem:
        """`levels` are (B,) on the CPU, from 0 (clean) to 1."""
        time = (levels * len(self._kept)).round().long().clamp(max=len(self._kept) - 1)
        kept = self._kept[time].view(-1, 1, 1, 1).to(clean.device)
        signal, spread = kept.sqrt(), (1 - kept).sqrt()
        targets = {"epsilon": noise, "sample": clean}
        return Problem(
            signal * clean + spread * noise,
            time.to(clean.device),
            targets.get(self._predicts, signal * noise - spread * clean),
            (self.reach[time].clamp(min=_LEAST_REACH) ** -2).to(clean.device),
        )


class Flow:
    """Wan's: a straight line from the picture to noise, with more time spent near the noise."""

    def __init__(self, plan: Plan) -> None:
        config = plan.scheduler.read("scheduler_config.json")
        self._shift: float = config.get("flow_shift") or config.get("shift") or 1.0
        self._steps = config.get("num_train_timesteps", 1000)

    def pose(self, clean: Tensor, noise: Tensor, levels: Tensor) -> Problem:
        share = (self._shift * levels / (1 + (self._shift - 1) * levels)).to(clean.device)
        noisy = clean.lerp(noise, share.view(-1, 1, 1, 1, 1))
        return Problem(noisy, share * self._steps, noise - clean, torch.ones_like(share))
