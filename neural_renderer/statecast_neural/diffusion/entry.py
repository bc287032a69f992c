"""The entry points. Mistakes are refused at once; torch and the weights load in `prepare`."""

import logging
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from statecast import extras
from statecast.media.pictures import read_photo
from statecast.render.contract import Renderer, RendererConfig, Stream
from statecast.scene.snapshot import Value
from statecast_neural.branch.file import read_settings
from statecast_neural.diffusion.options import NAMES, Options, parse
from statecast_neural.look import renderer as looks

if TYPE_CHECKING:
    from statecast_neural.diffusion.painter import Painter
    from statecast_neural.diffusion.plan import Plan

_log = logging.getLogger("statecast.diffusion")

_NEEDED = ("torch", "diffusers", "transformers", "accelerate", "ftfy")
_CLAY_STRENGTH = 0.85  # Without a look of the game, there is little in a frame to keep.

# A service makes a renderer for each of its looks, and one model serves them all.
_painters: "WeakValueDictionary[Plan, Any]" = WeakValueDictionary()


class DeferredRenderer:
    option_names = (*NAMES, *looks.LookRenderer.option_names)

    def __init__(self, build: Callable[[], Renderer], defaults: Mapping[str, Value]) -> None:
        self._build, self._defaults = build, defaults
        self._built: Renderer | None = None

    def prepare(self) -> Renderer:
        self._built = self._built or self._build()
        return self._built

    def open_stream(self, options: Mapping[str, Value]) -> Stream:
        return self.prepare().open_stream({**self._defaults, **options})


def load_diffusion(config: RendererConfig) -> DeferredRenderer:
    require_extra()
    from statecast_neural.diffusion.plan import plan_images

    parse(config.options)  # A bad default is refused now, not when a game connects.
    reference = read_photo(config.model.reference).rgb if config.model.reference else None
    plan, look = plan_images(config.model), looks.load(config)
    if plan.layout == "pixel" and config.options.get("prompt"):
        _log.warning("%s is unconditional, so it ignores the prompt", plan.model)

    def build() -> Renderer:
        from statecast_neural.diffusion.live import DiffusionRenderer

        return DiffusionRenderer(load_painter(plan), look, reference)

    is_clay = config.look is None and plan.layout != "pixel" and not plan.branch
    defaults = {"strength": _CLAY_STRENGTH} if is_clay else _as_trained(plan, config.options)
    return DeferredRenderer(build, {**defaults, **config.options})


def load_video(config: RendererConfig) -> DeferredRenderer:
    require_extra()
    from statecast_neural.diffusion.plan import plan_video

    parse(config.options)
    reference = read_photo(config.model.reference).rgb if config.model.reference else None
    plan, look = plan_video(config.model), looks.load(config)

    def build() -> Renderer:
        from statecast_neural.diffusion.vace import VacePainter
        from statecast_neural.diffusion.video import VideoRenderer

        return VideoRenderer(_shared(plan, VacePainter), look, reference)

    return DeferredRenderer(build, {**_as_trained(plan, config.options), **config.options})


def _as_trained(plan: "Plan", given: Mapping[str, Value]) -> dict[str, Value]:
    """The options with which a branch was trained."""
    if not plan.branch:
        return {}
    settings = read_settings(plan.branch)
    options: dict[str, Value] = {"prompt": settings.prompt, "describe": False}
    if settings.frames > 1 and not {"chunk", "overlap"} & given.keys():
        overlap = min(Options.overlap, 1 + settings.frames // 8 * 4)
        options |= {"chunk": settings.frames, "overlap": overlap}
    return options


def load_painter(plan: "Plan") -> "Painter":
    from statecast_neural.diffusion.latent_painter import LatentPainter
    from statecast_neural.diffusion.painter import PixelPainter

    painter: Painter = _shared(plan, PixelPainter if plan.layout == "pixel" else LatentPainter)
    return painter


def require_extra() -> None:
    extras.require("diffusion", "diffusion", *_NEEDED)


def _shared(plan: "Plan", make: Callable[["Plan"], Any]) -> Any:
    from statecast_neural.diffusion.weights import loading

    if plan.branch:
        from statecast_neural.branch.painters import load_steered

        make = load_steered
    with loading(plan.model):
        painter = _painters[plan] = _painters.get(plan) or make(plan)
    return painter
