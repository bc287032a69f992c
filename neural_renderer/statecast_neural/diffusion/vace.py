"""Wan VACE, which paints a run of frames at once from a control video."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Protocol

import diffusers
import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor
from transformers import AutoTokenizer, UMT5EncoderModel

from statecast.arrays import U8
from statecast_neural.branch.cells import Guide
from statecast_neural.diffusion import weights
from statecast_neural.diffusion.faults import check_finite, within_memory
from statecast_neural.diffusion.options import Options
from statecast_neural.diffusion.plan import Control, Plan
from statecast_neural.diffusion.weights import Network

_log = logging.getLogger("statecast.diffusion")

_STEPS, _GUIDANCE = 30, 5.0
_TOKENS = 512
_WORKING_BYTES = 8e9  # Left free on a GPU for a chunk's activations.
_LOG_SECONDS = 10.0


@dataclass(frozen=True, eq=False)
class Chunk:
    """Pictures are (H, W, 3), and there are 4k + 1 of the first two together."""

    painted: Sequence[U8]  # The frames that it follows on from.
    controls: Sequence[U8]  # One for each frame to paint.
    reference: U8 | None  # Of any size.
    prompt: str
    seed: int
    guides: Sequence[Guide] = ()  # For a branch: one for each of the first two.


def blank(size: tuple[int, int]) -> U8:
    """The control that asks VACE for nothing."""
    return np.full((size[1], size[0], 3), 128, np.uint8)


def conditions_of(chunk: Chunk) -> dict[str, Any]:
    """As VACE's pipeline takes them."""
    pictures = [Image.fromarray(rgb) for rgb in (*chunk.painted, *chunk.controls)]
    width, height = size = pictures[0].size
    kept, new = Image.new("L", size, 0), Image.new("L", size, 255)
    references = None
    if chunk.reference is not None:  # On white, as VACE was trained.
        references = [ImageOps.pad(Image.fromarray(chunk.reference), size, color="white")]
    return {
        "video": pictures,
        "mask": [kept] * len(chunk.painted) + [new] * len(chunk.controls),
        "reference_images": references,
        "width": width,
        "height": height,
        "num_frames": len(pictures),
    }


class VideoPainter(Protocol):
    resolution: int
    multiple: int
    control: Control | None  # None if a branch steers it.
    span: int
    slots: int  # For a branch's identities.

    def paint(self, chunk: Chunk, options: Options) -> list[U8]: ...


class VacePainter:
    resolution = 632  # 832 x 480
    slots = 0

    def __init__(self, plan: Plan) -> None:
        self.device = device = weights.choose_device(plan.device)
        dtype, model = weights.precision(device, torch.bfloat16), plan.model
        networks = {
            "transformer": Network(diffusers.WanVACETransformer3DModel, plan.denoiser, dtype),
            "text_encoder": Network(UMT5EncoderModel, model / "text_encoder", dtype),
            "vae": Network(diffusers.AutoencoderKLWan, model / "vae", torch.float32),
        }
        # The text encoder is the largest part of the small model, and is seldom needed.
        takes_turns = (device.type == "cuda" and not plan.trains) and (
            weights.weight_bytes(networks) + _WORKING_BYTES > weights.free_bytes(device)
        )
        home = torch.device("cpu") if takes_turns else device
        self.pipeline = diffusers.WanVACEPipeline(
            tokenizer=weights.load_tokenizer(AutoTokenizer, model / "tokenizer"),
            scheduler=_scheduler(plan),
            **weights.load_networks(networks, home, allow_pickle=plan.allow_pickle),
        )
        if takes_turns:
            self.pipeline.enable_model_cpu_offload(device=device)
        self.pipeline.set_progress_bar_config(disable=True)
        self.control: Control | None = next(iter(plan.controls), None)
        patch = self.pipeline.transformer.config.patch_size[1]
        self.span: int = self.pipeline.vae_scale_factor_spatial
        self.multiple: int = self.span * patch
        self.embed = lru_cache(8)(self._encode_prompt)
        self._logged = 0.0

    def paint(self, chunk: Chunk, options: Options) -> list[U8]:
        """A frame for each control."""
        given = conditions_of(chunk)
        doing = "paint {num_frames} frames of {width}x{height} pixels".format_map(given)
        self._logged = time.monotonic()
        with torch.no_grad(), within_memory(doing, "lower the option chunk or resolution"):
            (video,) = self.pipeline(
                prompt_embeds=self.embed(chunk.prompt),
                negative_prompt_embeds=self.embed(options.negative),
                **given,
                conditioning_scale=self.control.weight if self.control else 1.0,
                num_inference_steps=options.steps_or(_STEPS),
                guidance_scale=options.guidance or _GUIDANCE,
                generator=torch.Generator().manual_seed(chunk.seed),
                callback_on_step_end=self._on_step,
                output_type="pt",
            ).frames
            video = check_finite(video[len(chunk.painted) :], self.pipeline.transformer.dtype)
            frames = (video * 255).round().byte().permute(0, 2, 3, 1).cpu().numpy()
        return [frame.copy() for frame in frames]  # So that keeping one does not keep them all.

    def keep_only(self, prompt: str) -> None:
        """Frees the text encoder, after which there can be no other prompt and no negative one."""
        with torch.no_grad():
            self.embed(prompt), self.embed("")
        self.pipeline.text_encoder = None

    def _encode_prompt(self, prompt: str) -> Tensor:
        embedding: Tensor = self.pipeline.encode_prompt(
            prompt,
            do_classifier_free_guidance=False,
            max_sequence_length=_TOKENS,
            device=self.device,
        )[0]
        return embedding

    def _on_step(self, pipeline: Any, step: int, _: Any, tensors: dict[str, Any]) -> dict[str, Any]:
        check_finite(tensors["latents"], pipeline.transformer.dtype)  # A chunk takes minutes.
        if time.monotonic() - self._logged > _LOG_SECONDS:
            self._logged = time.monotonic()
            _log.info("painting a chunk: step %d of %d", step + 1, pipeline.num_timesteps)
        return tensors


def _scheduler(plan: Plan) -> Any:
    config = plan.scheduler.read("scheduler_config.json")
    if config.get("_class_name") == "FlowMatchEulerDiscreteScheduler":
        return diffusers.FlowMatchEulerDiscreteScheduler.from_config(config)
    return diffusers.UniPCMultistepScheduler.from_config(config)
