"""What each batch of samples teaches the shader, and what it asks of the materials."""

import math

import torch
from torch import Tensor

from statecast_neural.bake.clock import Stage
from statecast_neural.bake.descent import Adam
from statecast_neural.bake.places import PlaceTable
from statecast_neural.bake.samples import BATCH, Batch
from statecast_neural.bake.shader import Shader
from statecast_neural.bake.smoothing import relax
from statecast_neural.look.model import Look
from statecast_neural.look.places import Places

_RATES = {"grade": 0.001, "ambient": 0.002, "output": 0.003, "decal_color": 0.02}
_DECAL_SMOOTHING = 0.04
_OUTLIER = 0.25  # Errors past this pull no harder. Any lower, and highlights count as mistakes.
_PLACES_WORTH = 1.3  # How many times larger the error must be without them.


class Lessons:
    """Unless it `learns_light`, only the kinds' latents change, so other kinds look as they did."""

    def __init__(self, look: Look, stage: Stage, learns_light: bool, device: torch.device) -> None:
        self.shader = Shader(look).to(device)
        named = [
            (n, w) for n, w in self.shader.named_parameters() if learns_light or n == "latents"
        ]
        self._weights = [weight for _, weight in named]
        self._adam = Adam(self._weights, [_RATES.get(name, 0.01) for name, _ in named])
        self._places = PlaceTable(look.places, device) if look.places else None
        self._learns_light, self._stage, self._steps, self._error = learns_light, stage, 0, 0.0
        self._last: tuple[Batch, Tensor] | None = None

    def learn(self, batch: Batch, material: Tensor, pace: float) -> Tensor:
        """The gradient (N, CHANNELS) of half the squared error by `material` (CHANNELS, N)."""
        inputs = [material.requires_grad_()]
        if self._places:
            where = self._places.locate(batch.position)
            inputs.append(self._places.read(where).requires_grad_())
        color = self.shader(batch.points, *inputs)
        error = _error(color, batch.target)
        pulls = torch.autograd.grad(
            color, (*inputs, *self._weights), error.clamp(-_OUTLIER, _OUTLIER), allow_unused=True
        )
        self._adam.step(pulls[len(inputs) :], pace)
        if self._learns_light:
            self._smooth_decals(pace)
            if self._places:
                self._places.learn(where, pulls[1].T, pace)
        self._steps, self._last = self._steps + 1, (batch, material)
        self._error += (float(error.square().mean()) - self._error) / min(self._steps, 50)
        psnr = -10 * math.log10(self._error + 1e-10)
        self._stage.note = f"{self._steps * BATCH / 1e6:.0f}M samples, {psnr:.1f} dB"
        return pulls[0].T.contiguous()

    def places(self) -> Places | None:
        return self._places.learned() if self._places else None

    def places_help(self) -> bool:
        """Most games are lit alike everywhere, and are drawn faster without places."""
        if self._places is None or self._last is None:
            return False
        batch, material = self._last
        place = self._places.read(self._places.locate(batch.position))
        # What all places have in common, the rest of the shader can learn instead.
        common = place.mean(dim=1, keepdim=True).expand_as(place)
        with torch.no_grad():
            colors = [self.shader(batch.points, material, each) for each in (place, common)]
        placed, plain = (float(_error(color, batch.target).square().mean()) for color in colors)
        return plain > _PLACES_WORTH * placed

    def _smooth_decals(self, pace: float) -> None:
        """Few pixels fall on any one knot of a decal's curves or picture."""
        for table in (self.shader.decal_color, self.shader.decal_fade, self.shader.decal_facing):
            for axis in range(1, min(table.ndim, 3)):
                relax(table.data.clamp_(0, 1), axis, _DECAL_SMOOTHING * pace)


def _error(color: Tensor, target: Tensor) -> Tensor:
    """Where the teacher clipped, anything past the limit is right."""
    with torch.no_grad():
        clipped = ((target >= 1) & (color > 1)) | ((target <= 0) & (color < 0))
        return (color - target).masked_fill_(clipped, 0)
