"""Learns materials and lighting together, on coarse grids and then on the fields' own.

The coarse pass settles what is colour and what is light, and covers what no picture saw. The fine
pass adds detail by plain gradient descent, which moves a vertex only as far as its pixels ask:
Adam would turn a rarely seen vertex into a speck.
"""

import dataclasses

import numpy as np
import torch
from torch import Tensor

from statecast.arrays import F32
from statecast_neural.bake.clock import Stage
from statecast_neural.bake.descent import Adam, descend
from statecast_neural.bake.lessons import Lessons
from statecast_neural.bake.lookup import Blend, FieldIndex
from statecast_neural.bake.samples import BATCH, Samples
from statecast_neural.bake.shader import to_array
from statecast_neural.bake.shape import cell_corners
from statecast_neural.bake.smoothing import denoised, fill_unseen
from statecast_neural.look import marcher, model
from statecast_neural.look.model import Field, Grid, Look

_COARSENESS = 4
# These are by channel.
_COARSE_RATES = torch.tensor([1, 1, 1, 0.5, 0.5, 0.5, 1, 1]) * 0.02
_COARSE_DECAY = torch.tensor([0, 0, 0, 1, 1, 1, 1, 1]) * 0.004
# A highlight is so sensitive to the normal that larger steps turn it to grain.
_FINE_RATES = torch.tensor([1, 1, 1, 0.15, 0.15, 0.15, 0.5, 0.5]) * 1.5
_LOWEST, _HIGHEST = torch.tensor([0, 0, 0, -1, -1, -1, -1, -1.0]), torch.ones(model.CHANNELS)


class _Table:
    """The materials of all of a look's fields, as the rows of one tensor."""

    def __init__(self, look: Look, device: torch.device) -> None:
        self.locate = FieldIndex(look.fields, device).locate
        self._counts = [len(field.material) for field in look.fields.values()]
        stored = np.concatenate([field.material for field in look.fields.values()])
        self.rows = torch.from_numpy(model.decode_material(stored)).to(device)
        self.coverage = self.rows.new_zeros(len(stored), 1)  # How many samples each row has met.
        self._limits = _LOWEST.to(device), _HIGHEST.to(device)

    def by_field(self, table: Tensor) -> list[F32]:
        """A copy of each field's rows, on the host."""
        return np.split(to_array(table), np.cumsum(self._counts)[:-1])

    def cover(self, where: Blend) -> None:
        where.add(self.coverage, self.coverage.new_ones(len(where.rows), 1))

    def clamp(self) -> None:
        self.rows.clamp_(*self._limits)


def fit_coarse(look: Look, samples: Samples, stage: Stage, learns_light: bool) -> Look:
    """`look`, whose fields have shapes and normals, with smooth materials and perhaps lighting."""
    coarse = Look({kind: _coarsened(field) for kind, field in look.fields.items()})
    device = samples.device
    table = _Table(coarse, device)
    lessons = Lessons(_randomized(look) if learns_light else look, stage, learns_light, device)
    table.rows[:, model.NORMAL].zero_()  # Here it is what is added to the shape's own normal.
    adam = Adam([table.rows], [_COARSE_RATES.to(device)], epsilon=1e-3)
    decay = _COARSE_DECAY.to(device)

    def step(rng: np.random.Generator, pace: float) -> None:
        batch = samples.batch(rng)
        where = table.locate(batch.field, batch.at / _COARSENESS)
        material = where.read(table.rows)
        material[model.NORMAL] += batch.points.probe[marcher.NORMAL]
        gradient = torch.zeros_like(table.rows)
        where.add(gradient, lessons.learn(batch, material, pace))
        adam.step([gradient], pace)
        # What the shape's normal and the kind's latent can explain, they should.
        table.rows.mul_(1 - pace * decay)
        table.clamp()
        table.cover(where)

    descend(stage, step, device)
    if learns_light and not lessons.places_help():
        look = dataclasses.replace(look, places=None)
    filled, coverage = table.by_field(table.rows), table.by_field(table.coverage)
    for field, material, met in zip(coarse.fields.values(), filled, coverage, strict=True):
        fill_unseen(field, material, met[:, 0] > 4)
    rows, refined = torch.from_numpy(np.concatenate(filled)).to(device), []
    for index, field in enumerate(look.fields.values()):
        at = torch.from_numpy(field.grid.positions(field.keys())).to(device) / _COARSENESS
        where = table.locate(at.new_full((len(at),), index, dtype=torch.int32), at)
        material = to_array(where.read(rows).T)
        material[:, model.NORMAL] += model.decode_material(field.material)[:, model.NORMAL]
        refined.append(material)
    return _learned(look, lessons, refined)


def fit_fine(look: Look, samples: Samples, stage: Stage, learns_light: bool) -> Look:
    device = samples.device
    table, lessons = _Table(look, device), Lessons(look, stage, learns_light, device)
    # A vertex that many of a batch's samples pull at once must take smaller steps.
    for field, at in samples.places():
        table.cover(table.locate(field, at))
    damping = 1 / (1 + 2 * table.coverage[:, 0] * BATCH / len(samples))
    rates = _FINE_RATES.to(device)

    def step(rng: np.random.Generator, pace: float) -> None:
        batch = samples.batch(rng)
        rows, weights = where = table.locate(batch.field, batch.at)
        pull = lessons.learn(batch, where.read(table.rows), 0.2 * pace)
        damped = weights * damping.index_select(0, rows.flatten()).view_as(weights)
        Blend(rows, damped).add(table.rows, pull * (-pace * rates))
        if rng.random() < 0.05:
            table.clamp()

    descend(stage, step, device)
    materials, evidence = table.by_field(table.rows), table.by_field(table.coverage)
    return _learned(look, lessons, list(map(denoised, look.fields.values(), materials, evidence)))


def _randomized(look: Look) -> Look:
    """Units and latents that are all zero never part ways, and roughness needs a highlight."""
    rng = np.random.default_rng(0)
    hidden = rng.normal(0, 0.35, look.lighting.hidden.shape).astype(np.float32)
    latents = rng.normal(0, 0.5, (len(look.fields), model.LATENTS)).astype(np.float32)
    fields = {
        kind: dataclasses.replace(field, latent=latent)
        for (kind, field), latent in zip(look.fields.items(), latents, strict=True)
    }
    output = look.lighting.output.copy()
    output[model.COAT, -1] = 1
    lighting = dataclasses.replace(look.lighting, hidden=hidden, output=output)
    return dataclasses.replace(look, fields=fields, lighting=lighting)


def _coarsened(field: Field) -> Field:
    nx, ny, nz = ((side - 1) // _COARSENESS + 2 for side in field.grid.shape)
    grid = Grid((nx, ny, nz), field.grid.extent)
    lowest = np.array(np.unravel_index(field.keys(), field.grid.shape)) // _COARSENESS
    keys = np.unique(cell_corners(grid, np.unique(np.ravel_multi_index(tuple(lowest), grid.shape))))
    grey = model.decode_material(field.material[:1])
    return Field.sparse(grid, None, keys, np.repeat(grey, len(keys), axis=0))


def _learned(look: Look, lessons: Lessons, materials: list[F32]) -> Look:
    fields, shader = {}, lessons.shader
    for (kind, field), material, latent in zip(
        look.fields.items(), materials, to_array(shader.latents), strict=True
    ):
        # A normal too long to store is shortened, since clipping it would turn it.
        material[:, model.NORMAL] /= np.abs(material[:, model.NORMAL]).max(1, initial=1)[:, None]
        stored = model.encode_material(material)
        fields[kind] = dataclasses.replace(field, material=stored, latent=latent)
    decals = dict(zip(look.decals, shader.decals(), strict=True))
    places = lessons.places() if look.places else None
    return dataclasses.replace(
        look, fields=fields, decals=decals, lighting=shader.lighting(), places=places
    )
