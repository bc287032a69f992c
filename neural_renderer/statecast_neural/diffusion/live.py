"""The `diffusion` renderer: a painter repaints the look's frames, and memory steadies them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from statecast.arrays import U8
from statecast.render.contract import Frame, Shot
from statecast.scene.snapshot import Value
from statecast_neural.branch.slots import Slots
from statecast_neural.controls.renderer import open_encoder
from statecast_neural.controls.sight import Sight, observe
from statecast_neural.diffusion import noise
from statecast_neural.diffusion.blending import mix, starting_picture
from statecast_neural.diffusion.canvas import canvas_size, to_frame
from statecast_neural.diffusion.caption import Captioner
from statecast_neural.diffusion.faults import within_memory
from statecast_neural.diffusion.memory import Memory
from statecast_neural.diffusion.options import Options, parse
from statecast_neural.diffusion.painter import Commission, Painter
from statecast_neural.diffusion.palette import grade_towards
from statecast_neural.diffusion.surface import Surface, locate
from statecast_neural.look.renderer import LookRenderer, LookStream


@dataclass(frozen=True)
class DiffusionRenderer:
    painter: Painter
    look: LookRenderer
    reference: U8 | None = None

    def open_stream(self, options: Mapping[str, Value]) -> "DiffusionStream":
        open_look = partial(self.look.open_underlay, options)
        return DiffusionStream(self.painter, open_look, parse(options), self.reference)


class DiffusionStream:
    def __init__(
        self,
        painter: Painter,
        open_look: Callable[[], LookStream],
        options: Options,
        reference: U8 | None = None,
    ) -> None:
        self._reference = reference
        self._painter, self._traits, self._options = painter, painter.traits, options
        self._look, self._finer_look = open_look(), open_look()
        self.reset()

    def push(self, shot: Shot) -> list[Frame]:
        resolution = self._options.resolution or self._traits.resolution
        sight = observe(
            self._look, shot, canvas_size(shot.camera, resolution, self._traits.multiple)
        )
        return [to_frame(shot.tick, shot.camera, self.repaint(sight), sight.depth)]

    def flush(self) -> list[Frame]:
        return []

    def reset(self) -> None:
        self._memory, self._caption = Memory(), Captioner()
        self._slots = Slots(self._traits.slots, self._options.seed) if self._traits.slots else None
        self._grade: Callable[[U8], U8] | None = None
        white, datum = self._options.white, self._options.datum
        self._encoders = [open_encoder(name, white, datum) for name in self._traits.controls]

    def repaint(self, sight: Sight) -> U8:
        """Its sides must be multiples of the painter's `multiple`."""
        if self._options.strength == 0:
            return sight.rgb
        doing = f"paint {sight.shot.camera.width}x{sight.shot.camera.height} pixels"
        with torch.inference_mode(), within_memory(doing, "lower the option resolution"):
            under = self._upload(self._graded(sight.rgb))
            if share := self._options.memory:
                surface = locate(sight, self._traits.device)
                expected, trust = self._memory.recall(surface, under)
                start = starting_picture(under, expected, share * trust, self._traits.span)
                painted = mix(self._paint(sight, start, surface), expected, share * trust)
                self._memory.store(surface, under, painted)
            else:
                painted = self._paint(sight, under, None)
            return (painted * 255).round().byte().permute(1, 2, 0).contiguous().cpu().numpy()

    def _graded(self, rgb: U8) -> U8:
        """Fitted to the first frame after a cut and then held, so that colours do not drift."""
        if self._reference is None:
            return rgb
        self._grade = self._grade or grade_towards(self._reference, rgb)
        return self._grade(rgb)

    def _paint(self, sight: Sight, start: Tensor, surface: Surface | None) -> Tensor:
        options, traits = self._options, self._traits
        steps, size = options.steps_or(traits.steps), (start.shape[2], start.shape[1])
        commission = Commission(
            start,
            controls=[self._upload(encode(sight)) for encode in self._encoders],
            noise=self._noise(sight, surface, self._painter.noise_channels(steps)),
            prompt=self._caption(options.prompt, sight) if options.describe else options.prompt,
            negative=options.negative,
            strength=options.strength or traits.strength,
            steps=steps,
            guidance=options.guidance or traits.guidance,
            guide=self._slots.guide_for(sight.shot, size, traits.span) if self._slots else None,
        )
        return self._painter.paint(commission).clamp(0, 1)

    def _noise(self, sight: Sight, surface: Surface | None, channels: int) -> Tensor:
        span, device, seed = self._traits.span, self._traits.device, self._options.seed
        width, height = sight.shot.camera.width // span, sight.shot.camera.height // span
        if surface is None:
            return noise.screen_noise(width, height, channels, seed, device)
        if span < noise.SAMPLES:
            span = noise.SAMPLES
            finer = observe(self._finer_look, sight.shot, (width * span, height * span))
            surface = locate(finer, device)
        return noise.surface_noise(surface, span, channels, seed)

    def _upload(self, rgb: U8) -> Tensor:
        return torch.tensor(rgb, device=self._traits.device).permute(2, 0, 1).contiguous() / 255
