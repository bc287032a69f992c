"""Shading in torch, to learn from. native/marcher/shade.h computes the same when playing."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from statecast.arrays import F32
from statecast_neural.look import marcher, model, places
from statecast_neural.look.model import DecalPicture, Lighting, Look


@dataclass(frozen=True, eq=False)
class Points:
    """Surface points to shade. The last axis of each tensor runs over them."""

    probe: Tensor  # (PLANES, N), from `Marcher.probe`.
    daylight: Tensor  # (17, N), from `marcher.daylight`.
    field: Tensor  # (N,)
    tint: Tensor  # (3, N), the root of `LoadedLook.tint_of_parts`.


class Shader(nn.Module):
    """Everything of a look that is learned apart from materials, the sky and the light network."""

    def __init__(self, look: Look) -> None:
        super().__init__()
        lighting, decals = look.lighting, list(look.decals.values())
        self.strengths = _parameter(lighting.strengths)
        self.ambient = _parameter(lighting.ambient)
        self.hidden = _parameter(lighting.hidden)
        self.output = _parameter(lighting.output)
        # As logarithms of its steps, the curve cannot stop rising.
        self.tone_steps = _parameter(np.log(np.maximum(np.diff(lighting.tone), 1e-6)))
        self.grade = _parameter(lighting.grade)
        self._edge_squarings = lighting.edge_squarings
        self.latents = _parameter(np.array([field.latent for field in look.fields.values()]))
        self.decal_color = _parameter(np.array([decal.color for decal in decals]))
        self.decal_fade = _parameter(np.array([decal.fade for decal in decals]))
        self.decal_facing = _parameter(np.array([decal.facing for decal in decals]))

    def forward(self, points: Points, material: Tensor, place: Tensor | None = None) -> Tensor:
        """sRGB (3, N), not yet clamped, for `material` and `place`, each (CHANNELS, N)."""
        probe = points.probe
        sun_direction, sun, ambient, fog = points.daylight[:12].split(3)
        view, sunlit = probe[marcher.VIEW], probe[marcher.SUNLIT]
        to_world = probe[marcher.NORMAL_TO_WORLD].reshape(3, 3, -1)
        normal = _unit((to_world * material[model.NORMAL]).sum(1))
        root = self._under_decals(probe, material[model.ALBEDO] * points.tint)

        n_l, n_v = (normal * sun_direction).sum(0), (normal * view).sum(0)
        n_h = (normal * _unit(sun_direction + view)).sum(0)
        angles = [n_l, n_v, n_h, _squared(n_h.relu(), 4), _squared(1 - n_v.clamp(0, 1), 2)]
        angles += [(sun_direction * view).sum(0), normal[1], 2 * n_v * normal[1] - view[1]]
        features = material[model.FEATURES]
        if place is not None:
            features = features + place[places.FEATURES]
        inputs = [torch.stack([*angles, sunlit, root.mean(0)]), features]
        inputs.append(self.latents.T.index_select(1, points.field))
        learned = _affine(self.output, _affine(self.hidden, torch.cat(inputs)).relu())
        gain, sheen = learned[0:3], learned[6:9]
        if place is not None:
            gain, sheen = gain + place[places.GAIN], sheen + place[places.SHEEN]

        sun = sun * (self.strengths[0] * sunlit)
        light = (self.strengths[1] * ambient + self.ambient[:, None]) * (1 + gain) ** 2
        light = light + sun * (n_l.relu() + learned[3]) + learned[4]
        lamps, albedo = self.strengths[2] * probe[marcher.LAMPS], root * root
        radiance = albedo * (light + lamps) + 0.25 * (sun * learned[5] + sheen)
        surface = normal, view, albedo, learned[10:]
        radiance = radiance + sun * n_l.relu() * _highlight(sun_direction, *surface)
        if len(lit := probe[marcher.LAMPS].sum(0).nonzero()[:, 0]):
            to_lamps = _unit(probe[marcher.TO_LAMPS, lit])
            mirrored = _highlight(to_lamps, *(each.index_select(1, lit) for each in surface))
            glints = probe[marcher.GLINTS, lit] * learned[9, lit]
            radiance = radiance.index_add(1, lit, lamps[:, lit] * mirrored + glints)
        haze = probe[marcher.HAZE] * self.strengths[3].abs()
        clear = 1 / (1 + haze * (1 + haze * (0.5 + haze / 6)))
        radiance = fog + (radiance - fog) * clear
        return _affine(self.grade, self._toned(radiance))

    def tone(self) -> Tensor:
        return torch.cat([self.tone_steps.new_zeros(1), self.tone_steps.exp().cumsum(0)])

    def lighting(self) -> Lighting:
        learned = (self.strengths, self.ambient, self.hidden, self.output, self.tone(), self.grade)
        return replace(Lighting(*map(to_array, learned)), edge_squarings=self._edge_squarings)

    def decals(self) -> list[DecalPicture]:
        tables = (self.decal_color, self.decal_fade, self.decal_facing)
        return [DecalPicture(*each) for each in zip(*map(to_array, tables), strict=True)]

    def _toned(self, radiance: Tensor) -> Tensor:
        # Black has no slope to learn from, so the gradient passes straight through the clamp.
        radiance = radiance + (radiance.clamp(min=1e-4) - radiance).detach()
        return _curve(self.tone()[None], 0, _ramp(radiance))

    def _under_decals(self, probe: Tensor, root: Tensor) -> Tensor:
        covered = (probe[marcher.DECAL] >= 0).nonzero()[:, 0]
        if not len(covered):
            return root
        which = probe[marcher.DECAL, covered].long()
        x, y, z, facing = probe[marcher.DECAL_POINT, covered] * 0.5 + 0.5
        row, down = _knot(x, model.DECAL_SIDE)
        lines = self.decal_color.permute(0, 1, 3, 2).reshape(-1, model.DECAL_SIDE)
        line = (which * model.DECAL_SIDE + row) * 4 + torch.arange(4).to(row)[:, None]
        color = torch.lerp(_curve(lines, line, z), _curve(lines, line + 4, z), down)
        opacity = _curve(self.decal_fade, which, y) * _curve(self.decal_facing, which, facing)
        mixed = torch.lerp(root[:, covered], color[:3], color[3] * opacity)
        return root.index_copy(1, covered, mixed)


def to_array(tensor: Tensor) -> F32:
    return tensor.detach().cpu().numpy().copy()


def _highlight(
    to_light: Tensor, normal: Tensor, view: Tensor, albedo: Tensor, learned: Tensor
) -> Tensor:
    roughness, coat, metal = learned
    alpha = _squared(0.6 + 0.45 * functional.softsign(roughness), 1)
    half = _unit(to_light + view)
    n_l, n_v = ((normal * way).sum(0).clamp(min=0.02) for way in (to_light, view))
    n_h, turned = (normal * half).sum(0).relu(), 1 - (half * view).sum(0)
    peak = alpha / (n_h * n_h * (alpha * alpha - 1) + 1)
    lobe = 0.5 * peak * peak / torch.lerp(2 * n_l * n_v, n_l + n_v, alpha)
    fresnel = 0.04 + 0.96 * _squared(turned, 2) * turned
    return torch.addcmul(fresnel * coat, albedo, metal).mul(lobe)


def _parameter(values: F32) -> nn.Parameter:
    return nn.Parameter(torch.tensor(values, dtype=torch.float32))


def _ramp(radiance: Tensor) -> Tensor:
    return (radiance / (1 + radiance)).sqrt()


def _squared(values: Tensor, times: int) -> Tensor:
    for _ in range(times):
        values = values * values
    return values


def _unit(vectors: Tensor) -> Tensor:
    return vectors * ((vectors * vectors).sum(0) + 1e-12).rsqrt()


def _affine(weights: Tensor, inputs: Tensor) -> Tensor:
    return torch.addmm(weights[:, -1:], weights[:, :-1], inputs)


def _knot(at: Tensor, knots: int) -> tuple[Tensor, Tensor]:
    """The knot below `at`, which runs from 0 to 1, and the fraction of the way to the next."""
    scaled = at * (knots - 1)
    below = scaled.detach().long().clamp(0, knots - 2)
    return below, scaled - below


def _curve(curves: Tensor, which: Tensor | int, at: Tensor) -> Tensor:
    """Piecewise linear `curves` (C, K), each point reading its own."""
    below, fraction = _knot(at, curves.shape[1])
    index = which * curves.shape[1] + below
    flat, knots = index.flatten(), curves.flatten()
    low, high = knots.gather(0, flat), knots[1:].gather(0, flat)
    return torch.lerp(low.view(index.shape), high.view(index.shape), fraction)
