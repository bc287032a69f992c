"""The models with a short name, and what goes with each family. See docs/reference/diffusion.md."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Preset:
    model: str
    vae: str | None = None  # In place of the model's own.


IMAGE_PRESETS = {
    # Distilled with its guidance built in, so a step is one pass and still heeds the prompt.
    "fast": Preset("SimianLuo/LCM_Dreamshaper_v7", "madebyollin/taesd"),
    # SDXL's own autoencoder overflows in half precision, and a tiny one would lose its detail.
    "quality": Preset("stabilityai/stable-diffusion-xl-base-1.0", "madebyollin/sdxl-vae-fp16-fix"),
}
VIDEO_PRESETS = {
    "fast": Preset("Wan-AI/Wan2.1-VACE-1.3B-diffusers"),
    "quality": Preset("Wan-AI/Wan2.1-VACE-14B-diffusers"),
}


@dataclass(frozen=True)
class Family:
    name: str
    tiny_vae: str | None = None
    controlnets: Mapping[str, str] = field(default_factory=dict)


# By the width of the text embedding that the U-Net attends to.
FAMILIES = {
    768: Family(
        "Stable Diffusion 1.5",
        "madebyollin/taesd",
        {
            "depth": "lllyasviel/control_v11f1p_sd15_depth",
            "segmentation": "lllyasviel/control_v11p_sd15_seg",
            "normal": "lllyasviel/control_v11p_sd15_normalbae",
            "pose": "lllyasviel/control_v11p_sd15_openpose",
        },
    ),
    1024: Family("Stable Diffusion 2", "madebyollin/taesd"),
    2048: Family("SDXL", "madebyollin/taesdxl", {"depth": "diffusers/controlnet-depth-sdxl-1.0"}),
}
