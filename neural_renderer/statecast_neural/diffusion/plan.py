"""Settles which networks to load, and refuses those that do not fit together.

It reads only configuration files, so a mistake is told before torch or any weights are loaded.
"""

import logging
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from statecast import limits
from statecast.errors import InputError
from statecast.render.contract import ModelChoice
from statecast_neural.branch.file import read_settings
from statecast_neural.controls.renderer import parse_control
from statecast_neural.diffusion.presets import (
    FAMILIES,
    IMAGE_PRESETS,
    VIDEO_PRESETS,
    Family,
    Preset,
)
from statecast_neural.diffusion.source import Config, Source
from statecast_neural.tensor_file import is_tensor_file
from statecast_neural.words import words_of

_log = logging.getLogger("statecast.diffusion")

MOST_CONTROLS = 16
# What a ControlNet must share with its U-Net, and what diffusers assumes if it is not said.
_SHARED = {
    "cross_attention_dim": 1280,
    "block_out_channels": [320, 640, 1280, 1280],
    "layers_per_block": 2,
    "in_channels": 4,
}
_CONTROL_OF_WORD = {
    **dict.fromkeys(("seg", "segmentation"), "segmentation"),
    **dict.fromkeys(("normal", "normalbae"), "normal"),
    **dict.fromkeys(("pose", "openpose"), "pose"),
    **dict.fromkeys(("bones", "marionette"), "bones"),
    **{word: word for word in ("depth", "canny", "scribble", "lineart", "softedge", "mlsd")},
}


@dataclass(frozen=True)
class Control:
    name: str
    weight: float
    net: Source | None = None  # A video model has its own.


@dataclass(frozen=True)
class Plan:
    layout: Literal["sd", "sdxl", "pixel", "vace"]
    model: Source
    denoiser: Source
    scheduler: Source
    controls: tuple[Control, ...] = ()
    vae: Source | None = None
    gpu_vae: Source | None = None  # Taken instead on a GPU, if it can be had.
    device: str | None = None
    allow_pickle: bool = False
    branch: Path | None = None  # It takes the place of the controls.
    trains: bool = False

    @property
    def is_steered(self) -> bool:
        """Then hooks reach into the denoiser, so TensorRT cannot stand in for it."""
        return self.trains or self.branch is not None


def plan_backbone(choice: ModelChoice) -> Plan:
    """A model with no controls, for a branch to steer. It may paint pictures or video."""
    name = _located(choice.name or "")
    if "/" not in name and not Path(name).is_dir():
        raise InputError(f"a branch's model is a folder or a repository, not {name!r}")
    if _class_of(_read_index(Source(name)), "transformer"):
        return replace(plan_video(choice), controls=())
    plan = plan_images(replace(choice, controls=("none",)))
    schedule = plan.scheduler.read("scheduler_config.json")
    if plan.layout != "pixel" and (
        is_distilled(schedule) or plan.denoiser.read().get("time_cond_proj_dim")
    ):
        raise InputError(f"{plan.model} is distilled, and training a branch would undo that")
    return replace(plan, gpu_vae=None)


def is_distilled(schedule: Config) -> bool:
    """Turbo models are known only by where their schedule puts its steps."""
    predicts_noise = schedule.get("prediction_type", "epsilon") == "epsilon"
    is_turbo = predicts_noise and schedule.get("timestep_spacing") == "trailing"
    return is_turbo or schedule.get("_class_name") in ("LCMScheduler", "TCDScheduler")


def _plan_branch(choice: ModelChoice, *, video: bool) -> Plan:
    if len(choice.controlnets) > 1 or choice.controls:
        raise InputError("a trained branch takes no --control, and no other --controlnet")
    path = Path(_located(choice.controlnets[0]))
    settings = read_settings(path)
    if (settings.layout == "vace") != video:
        raise InputError(f"{path} is for --renderer {'diffusion' if video else 'video'}")
    presets = VIDEO_PRESETS if video else IMAGE_PRESETS
    preset = _preset(choice, presets) if choice.name else Preset(settings.backbone)
    vae = choice.vae or preset.vae
    plan = plan_backbone(replace(choice, name=preset.model, controlnets=(), vae=vae))
    if plan.layout != settings.layout:
        raise InputError(f"{path} was trained on {settings.backbone}, and not on {plan.model}")
    return replace(plan, branch=path)


def plan_images(choice: ModelChoice) -> Plan:
    if any(map(is_tensor_file, choice.controlnets)):
        return _plan_branch(choice, video=False)
    preset = _preset(choice, IMAGE_PRESETS)
    model = Source(preset.model)
    index = _read_index(model)
    unet_class = _class_of(index, "unet")
    if unet_class == "UNet2DModel":
        return _plan_pixels(model, choice)
    if unet_class != "UNet2DConditionModel" or _class_of(index, "text_encoder") != "CLIPTextModel":
        raise InputError(
            f"{model} is a {index.get('_class_name')}; the diffusion renderer takes Stable "
            "Diffusion 1.5, 2 and XL, and unconditional pixel models"
        )
    unet = (model / "unet").read()
    if unet.get("in_channels", 4) != 4:
        raise InputError(f"{model} is made for inpainting or editing: its U-Net takes more inputs")
    own_vae, family = (model / "vae").read(), _family(unet)
    named = choice.vae or preset.vae
    vae = model / "vae" if named in (None, "own") else Source(_located(str(named)))
    if _shrinkage(vae, vae.read()) != (scale := _shrinkage(model / "vae", own_vae)):
        raise InputError(f"{vae} does not fit {model}, whose latents are 1/{scale} of a picture")
    (model / "scheduler").read("scheduler_config.json")
    controls = _controls(choice, family, model)
    for control in controls:
        _check_controlnet(control, model, unet, scale)
    return Plan(
        "sdxl" if _class_of(index, "text_encoder_2") else "sd",
        *(model, model / "unet", model / "scheduler", controls, vae),
        Source(family.tiny_vae) if family.tiny_vae and not named else None,
        *(choice.device, choice.allow_pickle),
    )


def plan_video(choice: ModelChoice) -> Plan:
    if any(map(is_tensor_file, choice.controlnets)):
        return _plan_branch(choice, video=True)
    model = Source(_preset(choice, VIDEO_PRESETS).model)
    if choice.controlnets or choice.vae or len(choice.controls) > 1:
        raise InputError("a video model takes one --control, and no --controlnet or --vae")
    control = Control(*parse_control(next(iter(choice.controls), "depth")))
    index = _read_index(model)
    if _class_of(index, "transformer") != "WanVACETransformer3DModel" or index.get(
        "boundary_ratio"
    ):
        raise InputError(
            f"{model} is a {index.get('_class_name')}; the video renderer takes Wan 2.1 VACE"
        )
    (model / "scheduler").read("scheduler_config.json")
    return Plan(
        "vace",
        *(model, model / "transformer", model / "scheduler", (control,), model / "vae"),
        device=choice.device,
        allow_pickle=choice.allow_pickle,
    )


def _preset(choice: ModelChoice, presets: dict[str, Preset]) -> Preset:
    name = choice.name or "fast"
    if name.lower() in presets and not Path(name).exists():
        name = name.lower()
    if name not in presets and "/" not in name and not Path(name).exists():
        raise InputError(f"there is no folder or preset {name!r}; presets: {', '.join(presets)}")
    return presets.get(name) or Preset(_located(name))


def _located(name: str) -> str:
    return str(Path(name).expanduser()) if name.startswith("~") else name


def _read_index(model: Source) -> Config:
    """Only classes that this package names are ever built. A model that needs others is refused."""
    index = model.read("model_index.json")
    for part in ("unet", "transformer", "vae", "text_encoder", "text_encoder_2", "tokenizer"):
        match index.get(part):
            case [str(library), _] if library not in ("diffusers", "transformers"):
                raise InputError(f"the {part} of {model} needs code of its own, which is never run")
    return index


def _class_of(index: Config, part: str) -> str | None:
    match index.get(part):
        case [_, str(name)]:
            return name
    return None


def _family(config: Config) -> Family:
    width = config.get("cross_attention_dim")
    return FAMILIES.get(width if isinstance(width, int) else 0, Family("another family"))


def _plan_pixels(model: Source, choice: ModelChoice) -> Plan:
    if choice.controlnets or choice.vae or set(map(str.lower, choice.controls)) - {"none"}:
        raise InputError(f"{model} is unconditional: it takes no control, ControlNet or VAE")
    try:
        unet, scheduler = model / "unet", model / "scheduler"
        config = unet.read()
    except InputError:  # The oldest checkpoints have no subfolders.
        unet = scheduler = model
        config = unet.read()
    if config.get("in_channels", 3) != 3 or config.get("out_channels", 3) != 3:
        raise InputError(f"{model} does not denoise colour pictures")
    return Plan(
        "pixel", model, unet, scheduler, device=choice.device, allow_pickle=choice.allow_pickle
    )


def _shrinkage(source: Source, vae: Config) -> int:
    """How many pixels a latent spans."""
    match vae.get("_class_name"), vae.get("latent_channels", 4):
        case "AutoencoderKL", 4:
            return int(2 ** (len(vae.get("block_out_channels", [64])) - 1))
        case "AutoencoderTiny", 4:
            return int(2 ** (len(vae.get("decoder_block_out_channels", [64] * 4)) - 1))
    raise InputError(f"{source} is not an autoencoder with Stable Diffusion's four channels")


def _controls(choice: ModelChoice, family: Family, model: Source) -> tuple[Control, ...]:
    texts, nets = choice.controls, [_located(net) for net in choice.controlnets]
    if [text.lower() for text in texts] == ["none"] and not nets:
        return ()
    texts = texts or tuple(_advertised(net) or "depth" for net in nets) or ("depth",)
    limits.check(len(texts), MOST_CONTROLS, "controls")
    if nets and len(nets) != len(texts):
        raise InputError(f"give a --controlnet for each --control: {len(nets)} for {len(texts)}")
    controls = []
    for index, (name, weight) in enumerate(map(parse_control, texts)):
        net = nets[index] if nets else family.controlnets.get(name)
        if net is None and name == "bones":
            raise InputError(
                "no public ControlNet reads bones: name your own with --controlnet, or train a "
                "branch with `statecast train control --map bones`"
            )
        if net is None:
            raise InputError(
                f"no {name} ControlNet is known for {model} ({family.name}): "
                "name one with --controlnet, or give --control none"
            )
        if (advertised := _advertised(net)) not in (None, name):
            _log.warning("%s is given %s, though its name says %s", net, name, advertised)
        controls.append(Control(name, weight, Source(net)))
    return tuple(controls)


def _advertised(net: str) -> str | None:
    """A ControlNet's files do not say what it was trained on, but its name usually does."""
    return next(filter(None, map(_CONTROL_OF_WORD.get, words_of(Path(net).name))), None)


def _check_controlnet(control: Control, model: Source, unet: Config, scale: int) -> None:
    assert control.net is not None
    net = control.net.read()
    if net.get("_class_name") != "ControlNetModel":
        raise InputError(f"{control.net} is a {net.get('_class_name')}, not a ControlNetModel")
    pairs = {key: (net.get(key, usual), unet.get(key, usual)) for key, usual in _SHARED.items()}
    stages = net.get("conditioning_embedding_out_channels", [16, 32, 96, 256])
    pairs["downscaling"] = 2 ** (len(stages) - 1), scale
    pairs["conditioning_channels"] = net.get("conditioning_channels", 3), 3
    for key, (has, needs) in pairs.items():
        if has != needs:
            raise InputError(
                f"the ControlNet {control.net} (for {_family(net).name}) does not fit {model} "
                f"({_family(unet).name}): its {key} is {has}, not {needs}"
            )
