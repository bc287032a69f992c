"""Stable Diffusion 1.5, 2 and XL, through diffusers' image-to-image pipelines."""

import logging
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import diffusers
import torch
from diffusers.models.embeddings import get_timestep_embedding
from torch import Tensor
from transformers import CLIPTextModel, CLIPTextModelWithProjection, CLIPTokenizer

from statecast.errors import InputError
from statecast_neural.diffusion import weights
from statecast_neural.diffusion.faults import check_finite
from statecast_neural.diffusion.painter import Commission, Traits, side_of
from statecast_neural.diffusion.plan import Plan, is_distilled
from statecast_neural.diffusion.sampler import Sampler
from statecast_neural.diffusion.source import Source
from statecast_neural.diffusion.weights import Network
from statecast_neural.inference.modules import accelerate

_log = logging.getLogger("statecast.diffusion")

_PIPELINES = {  # By layout, and whether there are controls.
    ("sd", True): "StableDiffusionControlNetImg2ImgPipeline",
    ("sd", False): "StableDiffusionImg2ImgPipeline",
    ("sdxl", True): "StableDiffusionXLControlNetImg2ImgPipeline",
    ("sdxl", False): "StableDiffusionXLImg2ImgPipeline",
}
_EMBEDDINGS = (  # As `encode_prompt` returns them. Only SDXL has the last two.
    "prompt_embeds",
    "negative_prompt_embeds",
    "pooled_prompt_embeds",
    "negative_pooled_prompt_embeds",
)
_CHANNELS = 4
_LIVE_SIDE = 512  # A distilled model is chosen for speed, though it may have been trained larger.


class LatentPainter:
    def __init__(self, plan: Plan) -> None:
        device = weights.choose_device(plan.device)
        self.pipeline = _assemble(plan, device)
        self.unet = unet = self.pipeline.unet
        self._guidance_width: int | None = unet.config.time_cond_proj_dim
        schedule = plan.scheduler.read("scheduler_config.json")
        distilled = bool(self._guidance_width) or is_distilled(schedule)
        self._sampler = self.pipeline.scheduler = Sampler(schedule, distilled=distilled)
        self._weights = [control.weight for control in plan.controls]
        self._embed = lru_cache(64)(self._encode_prompt)
        self._guidance = 1.0
        if self._guidance_width:
            unet.register_forward_pre_hook(self._add_guidance, with_kwargs=True)
        span = self.pipeline.vae_scale_factor
        side = side_of(unet.config.sample_size) * span
        self.traits = Traits(
            device,
            controls=tuple(control.name for control in plan.controls),
            span=span,
            multiple=max(span, 8),
            resolution=min(side, _LIVE_SIDE) if distilled and plan.layout == "sd" else side,
            strength=0.6,
            steps=2 if distilled else 12,
            guidance=8.0 if self._guidance_width else 1.0 if distilled else 6.0,
        )

    def noise_channels(self, steps: int) -> int:
        return _CHANNELS * self._sampler.draws(steps)

    def paint(self, commission: Commission) -> Tensor:
        noise = commission.noise.unflatten(0, (-1, _CHANNELS))
        steps = self._sampler.begin(commission.strength, commission.steps, noise)
        self._guidance = commission.guidance
        guidance = 1.0 if self._guidance_width else commission.guidance
        arguments: dict[str, Any] = {
            **self._embed(commission.prompt, commission.negative, guidance > 1)
        }
        if commission.controls:
            arguments["control_image"] = [control[None] for control in commission.controls]
            arguments["controlnet_conditioning_scale"] = self._weights
        (latents, *_) = self.pipeline(
            image=self.encode(commission.start),
            strength=1.0,  # Of the sampler's schedule, which starts at the true strength.
            num_inference_steps=steps,
            guidance_scale=guidance,
            output_type="latent",
            **arguments,
        ).images
        # Checked before the decoder too, as a tiny one clamps what it is given.
        dtype = self.pipeline.unet.dtype
        return check_finite(self._decode(check_finite(latents, dtype)), dtype)

    def unet_inputs(self, prompt: str, shape: Sequence[int]) -> dict[str, Any]:
        """What the pipeline gives the U-Net with unguided pictures of `shape` (B, 3, H, W)."""
        (count, _, height, width), embeddings = shape, self._embed(prompt, "", False)
        text = embeddings["prompt_embeds"]
        inputs: dict[str, Any] = {"encoder_hidden_states": text.expand(count, -1, -1)}
        if (pooled := embeddings.get("pooled_prompt_embeds")) is not None:
            sizes = text.new_tensor([[height, width, 0, 0, height, width]] * count)
            inputs["added_cond_kwargs"] = {
                "text_embeds": pooled.expand(count, -1),
                "time_ids": sizes,
            }
        return inputs

    def encode(self, picture: Tensor) -> Tensor:
        """The posterior's mode. A sample of it would flicker."""
        vae = self.pipeline.vae
        encoded = vae.encode((2 * picture[None] - 1).to(vae.dtype))
        latents = encoded.latents if hasattr(encoded, "latents") else encoded.latent_dist.mode()
        scaled: Tensor = latents * vae.config.scaling_factor
        return scaled

    def _decode(self, latents: Tensor) -> Tensor:
        vae = self.pipeline.vae
        decoded: Tensor = vae.decode(latents[None].to(vae.dtype) / vae.config.scaling_factor).sample
        return decoded[0].float() / 2 + 0.5

    def _encode_prompt(self, prompt: str, negative: str, guided: bool) -> dict[str, Tensor]:
        embeddings = self.pipeline.encode_prompt(
            prompt=prompt,
            negative_prompt=negative or None,
            device=self.traits.device,
            num_images_per_prompt=1,
            do_classifier_free_guidance=guided,
        )
        return dict(zip(_EMBEDDINGS, embeddings, strict=False))

    def _add_guidance(
        self, unet: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """A consistency model takes its guidance as an input, which ControlNet pipelines omit."""
        scale = torch.tensor([1000 * (self._guidance - 1)], device=self.traits.device)
        embedding = get_timestep_embedding(scale, self._guidance_width).to(unet.dtype)
        return args, {**kwargs, "timestep_cond": embedding}


def _assemble(plan: Plan, device: torch.device) -> Any:
    dtype, model = weights.precision_for(plan, device), plan.model
    networks = {
        "unet": Network(diffusers.UNet2DConditionModel, plan.denoiser, dtype),
        "vae": _vae(plan, device),
        "text_encoder": Network(CLIPTextModel, model / "text_encoder", dtype),
    }
    others: dict[str, Any] = {
        "tokenizer": weights.load_tokenizer(CLIPTokenizer, model / "tokenizer"),
        "scheduler": diffusers.DDIMScheduler(steps_offset=1, clip_sample=False),  # Until ours.
    }
    if plan.layout == "sdxl":
        second = Network(CLIPTextModelWithProjection, model / "text_encoder_2", dtype)
        networks["text_encoder_2"] = second
        others["tokenizer_2"] = weights.load_tokenizer(CLIPTokenizer, model / "tokenizer_2")
        others["add_watermarker"] = False
    else:
        others |= {"safety_checker": None, "feature_extractor": None}
        others["requires_safety_checker"] = False
    nets = [control.net for control in plan.controls if control.net]
    for index, net in enumerate(nets):
        networks[f"control {index}"] = Network(diffusers.ControlNetModel, net, dtype)
    loaded = weights.load_networks(networks, device, allow_pickle=plan.allow_pickle)
    if not plan.is_steered:
        accelerate(loaded["unet"], "the U-Net")
    accelerate(loaded["vae"].encoder, "the encoder")
    accelerate(loaded["vae"].decoder, "the decoder")
    for index in range(len(nets)):
        accelerate(loaded[f"control {index}"], "a ControlNet")
    if nets:
        others["controlnet"] = [loaded.pop(f"control {index}") for index in range(len(nets))]
    pipeline = getattr(diffusers, _PIPELINES[plan.layout, bool(nets)])(**loaded, **others)
    pipeline.set_progress_bar_config(disable=True)
    return pipeline


def _vae(plan: Plan, device: torch.device) -> Network:
    assert plan.vae is not None
    if plan.gpu_vae and device.type != "cpu":
        try:
            return _vae_network(plan.gpu_vae, device)
        except InputError as error:
            _log.warning("the model's own decoder is used, which is slower: %s", error)
    return _vae_network(plan.vae, device)


def _vae_network(source: Source, device: torch.device) -> Network:
    config = source.read()
    if config["_class_name"] == "AutoencoderTiny":
        return Network(diffusers.AutoencoderTiny, source, weights.precision(device))
    half = torch.float32 if config.get("force_upcast", True) else torch.float16
    return Network(diffusers.AutoencoderKL, source, weights.precision(device, half))
