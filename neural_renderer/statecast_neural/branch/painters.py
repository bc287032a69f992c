"""The painters of the `diffusion` and `video` renderers, steered by a branch."""

from dataclasses import replace

import torch
from torch import Tensor

from statecast.arrays import U8
from statecast_neural.branch.network import Branch, load_branch
from statecast_neural.diffusion.latent_painter import LatentPainter
from statecast_neural.diffusion.options import Options
from statecast_neural.diffusion.painter import Commission, PixelPainter
from statecast_neural.diffusion.plan import Control, Plan
from statecast_neural.diffusion.vace import Chunk, VacePainter

_STEPS = 12


class SteeredPainter:
    def __init__(self, painter: PixelPainter | LatentPainter, branch: Branch) -> None:
        self.painter, self.branch = painter, branch.to(painter.traits.device)
        self.traits = replace(
            painter.traits,
            slots=branch.settings.slots,
            resolution=branch.settings.resolution,
            strength=1.0,
            steps=_STEPS,
            guidance=1.0,
        )

    def noise_channels(self, steps: int) -> int:
        return self.painter.noise_channels(steps)

    def paint(self, commission: Commission) -> Tensor:
        assert commission.guide
        with self.branch.steering(self.painter.unet, [[commission.guide]]):
            return self.painter.paint(commission)


class SteeredVacePainter:
    control: Control | None = None

    def __init__(self, painter: VacePainter, branch: Branch) -> None:
        self.painter, self.branch = painter, branch.to(painter.device)
        self.multiple, self.span = painter.multiple, painter.span
        self.resolution, self.slots = branch.settings.resolution, branch.settings.slots

    def paint(self, chunk: Chunk, options: Options) -> list[U8]:
        transformer = self.painter.pipeline.transformer
        with torch.no_grad(), self.branch.steering(transformer, [chunk.guides]):
            return self.painter.paint(chunk, replace(options, guidance=options.guidance or 1.0))


def load_steered(plan: Plan) -> SteeredPainter | SteeredVacePainter:
    assert plan.branch
    if plan.layout == "vace":
        video = VacePainter(plan)
        return SteeredVacePainter(video, load_branch(plan.branch, plan, video.pipeline.transformer))
    painter = PixelPainter(plan) if plan.layout == "pixel" else LatentPainter(plan)
    return SteeredPainter(painter, load_branch(plan.branch, plan, painter.unet))
