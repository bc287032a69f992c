"""Frozen backbones as training needs them. They are the renderers' own painters, loaded alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor

from statecast.arrays import U8
from statecast.errors import InputError
from statecast_neural.branch.examples import Example
from statecast_neural.branch.network import Branch
from statecast_neural.branch.painters import SteeredPainter, SteeredVacePainter
from statecast_neural.branch.schedules import Diffusion, Flow
from statecast_neural.diffusion.latent_painter import LatentPainter
from statecast_neural.diffusion.options import Options
from statecast_neural.diffusion.painter import Commission, PixelPainter
from statecast_neural.diffusion.plan import Plan
from statecast_neural.diffusion.vace import Chunk, VacePainter, blank, conditions_of


@dataclass(frozen=True, eq=False)
class Losses:
    errors: Tensor  # (B,) mean squared, in what the backbone predicts.
    weights: Tensor  # (B,) what training multiplies them by.


class Backbone(Protocol):
    denoiser: Any
    device: torch.device
    span: int
    multiple: int
    resolution: int

    def losses(self, branch: Branch, examples: Sequence[Example]) -> Losses: ...

    def paint(self, branch: Branch, example: Example) -> Sequence[U8]:
        """Its frames, from nothing but noise and its maps."""


def load_backbone(plan: Plan, prompt: str) -> Backbone:
    return VideoBackbone(plan, prompt) if plan.layout == "vace" else ImageBackbone(plan, prompt)


class ImageBackbone:
    def __init__(self, plan: Plan, prompt: str) -> None:
        self._painter = PixelPainter(plan) if plan.layout == "pixel" else LatentPainter(plan)
        self.denoiser, traits = self._painter.unet, self._painter.traits
        self.device, self.span, self.multiple = traits.device, traits.span, traits.multiple
        self.resolution, self._schedule, self._prompt = traits.resolution, Diffusion(plan), prompt
        if any(hasattr(block, "skip_conv") for block in self.denoiser.up_blocks):
            raise InputError(f"{plan.model} is a score model, whose U-Net a branch does not fit")

    def losses(self, branch: Branch, examples: Sequence[Example]) -> Losses:
        painter, pictures = self._painter, _planes([each.pictures[0] for each in examples])
        pictures, inputs = pictures.to(self.device), {}
        with torch.no_grad():
            if isinstance(painter, LatentPainter):
                clean = torch.cat([painter.encode(picture) for picture in pictures]).float()
                inputs = painter.unet_inputs(self._prompt, pictures.shape)
            else:
                clean = 2 * pictures - 1
        problem = self._schedule.pose(clean, _noise(examples, clean), _levels(examples))
        with _steering(branch, self.denoiser, examples):
            noisy = problem.noisy.to(self.denoiser.dtype)
            answer = self.denoiser(noisy, problem.time, **inputs).sample
        return Losses((answer.float() - problem.target).square().mean((1, 2, 3)), problem.weight)

    @torch.no_grad()
    def paint(self, branch: Branch, example: Example) -> Sequence[U8]:
        painter = SteeredPainter(self._painter, branch)
        steps, (height, width, _) = painter.traits.steps, example.pictures[0].shape
        shape = 1, painter.noise_channels(steps), height // self.span, width // self.span
        commission = Commission(
            torch.full((3, height, width), 0.5, device=self.device),
            controls=[],
            noise=_noise([example], torch.empty(shape, device=self.device))[0],
            prompt=self._prompt,
            negative="",
            strength=1.0,
            steps=steps,
            guidance=1.0,
            guide=example.guides[0],
        )
        painted = painter.paint(commission).clamp(0, 1)
        return [(255 * painted).round().byte().permute(1, 2, 0).cpu().numpy()]


class VideoBackbone:
    """VACE's own frozen inputs carry the memory: the frames to follow on from, and a reference."""

    def __init__(self, plan: Plan, prompt: str) -> None:
        self._painter = painter = VacePainter(plan)
        self.denoiser, self.device = painter.pipeline.transformer, painter.device
        self.span, self.multiple = painter.span, painter.multiple
        self.resolution, self._schedule, self._prompt = painter.resolution, Flow(plan), prompt
        self.denoiser.enable_gradient_checkpointing()
        painter.keep_only(prompt)

    def losses(self, branch: Branch, examples: Sequence[Example]) -> Losses:
        errors = torch.stack([self._error(branch, example) for example in examples])
        return Losses(errors, torch.ones_like(errors))

    def paint(self, branch: Branch, example: Example) -> Sequence[U8]:
        return SteeredVacePainter(self._painter, branch).paint(self._chunk(example), Options())

    def _error(self, branch: Branch, example: Example) -> Tensor:
        pipeline, dtype = self._painter.pipeline, self.denoiser.dtype
        given = conditions_of(self._chunk(example))
        with torch.no_grad():
            video, mask, references = pipeline.preprocess_conditions(
                **given, dtype=torch.float32, device=self.device
            )
            context = pipeline.prepare_video_latents(video, mask, references, None, self.device)
            context = torch.cat([context, pipeline.prepare_masks(mask, references)], dim=1)
            first, whole = len(references[0]), 2 * _planes(example.pictures).transpose(0, 1) - 1
            clean = self._encode(whole[None].to(self.device))
            clean = torch.cat([context[:, : clean.shape[1], :first], clean], dim=2)
        problem = self._schedule.pose(clean, _noise([example], clean), _levels([example]))
        with _steering(branch, self.denoiser, [example]):
            answer: Tensor = self.denoiser(
                hidden_states=problem.noisy.to(dtype),
                timestep=problem.time,
                encoder_hidden_states=self._painter.embed(self._prompt).to(dtype),
                control_hidden_states=context.to(dtype),
            ).sample
        return (answer.float() - problem.target)[:, :, first:].square().mean()

    def _encode(self, video: Tensor) -> Tensor:
        vae = self._painter.pipeline.vae
        latents: Tensor = vae.encode(video).latent_dist.mode()
        mean, spread = (
            latents.new_tensor(each).view(1, -1, 1, 1, 1)
            for each in (vae.config.latents_mean, vae.config.latents_std)
        )
        return (latents - mean) / spread

    def _chunk(self, example: Example) -> Chunk:
        height, width, _ = example.pictures[0].shape
        controls = [blank((width, height))] * (len(example.pictures) - example.painted)
        painted = example.pictures[: example.painted]
        return Chunk(
            painted, controls, example.reference, self._prompt, example.seed, example.guides
        )


def _steering(branch: Branch, denoiser: Any, examples: Sequence[Example]) -> Any:
    clips, maps = [each.guides for each in examples], [each.maps for each in examples]
    return branch.steering(denoiser, clips, maps)


def _planes(pictures: Sequence[U8]) -> Tensor:
    """(N, 3, H, W), from 0 to 1."""
    return torch.from_numpy(np.stack(pictures)).permute(0, 3, 1, 2).contiguous() / 255


def _levels(examples: Sequence[Example]) -> Tensor:
    return torch.tensor([each.level for each in examples])


def _noise(examples: Sequence[Example], like: Tensor) -> Tensor:
    dice = (np.random.default_rng([each.seed, 2]) for each in examples)
    drawn = [each.standard_normal(tuple(like.shape[1:]), np.float32) for each in dice]
    return torch.from_numpy(np.stack(drawn)).to(like.device)
