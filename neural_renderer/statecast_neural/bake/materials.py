"""Learns materials and lighting together, on coarse grids and then on the fields' own.

The coarse pass settles what is colour and what is light, and covers what no picture saw. The fine
pass adds detail by plain gradient descent, which moves a vertex only as far as its pixels ask:
Adam would turn a rarely seen vertex into a speck.
"""

import dataclasses
import itertools
import math

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor
from torch.nn import functional

from statecast.arrays import F32, I32
from statecast_neural import _marcher
from statecast_neural.bake.clock import Stage
from statecast_neural.bake.samples import BATCH, Batch, Samples
from statecast_neural.bake.shader import Shader, to_array
from statecast_neural.bake.shape import cell_corners
from statecast_neural.look import marcher, model
from statecast_neural.look.marcher import LoadedLook
from statecast_neural.look.model import Field, Grid, Look

_COARSENESS = 4
_COARSE_RATES = torch.tensor([1, 1, 1, 0.5, 0.5, 0.5, 1, 1])  # By channel, as are the fine ones.
_FINE_RATES = np.array([1, 1, 1, 4, 4, 4, 1, 1], np.float32)
_OUTLIER = 0.08  # Errors past this, from particles and the like, pull no harder.
_LOWEST = torch.tensor([0, 0, 0, -1, -1, -1, -1, -1.0])


class _Table:
    """The materials of all of a look's fields, as the rows of one tensor."""

    def __init__(self, look: Look) -> None:
        self._native = LoadedLook(look).native
        self.counts = [len(field.material) for field in look.fields.values()]
        stored = np.concatenate([field.material for field in look.fields.values()])
        self.rows = torch.from_numpy(model.decode_material(stored))

    def locate(self, field: I32, at: F32) -> tuple[I32, F32]:
        """The rows (N, 8) round each point, and their weights."""
        return self._native.locate(field, at)

    def read(self, rows: I32, weights: F32) -> Tensor:
        index, share = torch.from_numpy(rows), torch.from_numpy(weights)
        return functional.embedding_bag(index, self.rows, per_sample_weights=share, mode="sum")

    def add_coverage(self, coverage: F32, rows: I32, weights: F32) -> None:
        _marcher.splat(coverage, rows, weights, np.ones((len(rows), 1), np.float32))


def fit_coarse(look: Look, samples: Samples, stage: Stage) -> Look:
    """`look`, whose fields have shapes and normals, with lighting and smooth materials."""
    coarse = Look({kind: _coarsened(field) for kind, field in look.fields.items()})
    table, shader = _Table(coarse), Shader(_with_random_shader(look))
    table.rows[:, model.NORMAL] = 0  # Here it is what is added to the shape's own normal.
    table.rows.grad = gradient = torch.zeros_like(table.rows)
    coverage = np.zeros((len(table.rows), 1), np.float32)
    materials, lighting = torch.optim.Adam([table.rows], eps=1e-3, fused=True), _optimizer(shader)
    errors = _Errors(stage)
    for batch in samples.batches():
        rows, weights = table.locate(batch.field, batch.at / np.float32(_COARSENESS))
        material = table.read(rows, weights).T.contiguous()
        material[model.NORMAL] += batch.points.probe[marcher.NORMAL]
        pull = errors.backward(shader, batch, material)
        _marcher.splat(gradient.zero_().numpy(), rows, weights, pull)
        table.add_coverage(coverage, rows, weights)
        elapsed = min(stage.elapsed(), 1)
        pace = 0.03 + 0.97 * math.cos(elapsed * math.pi / 2) ** 2
        materials.param_groups[0]["lr"] = 0.02 * pace
        before = table.rows.clone()
        materials.step()
        table.rows.copy_(torch.lerp(before, table.rows, _COARSE_RATES))
        # What the shape's normal and the kind's latent can explain, they should.
        table.rows[:, model.ALBEDO.stop :] *= 1 - 0.004 * pace
        table.rows.clamp_(_LOWEST, torch.ones(()))
        _step(shader, lighting, pace * min(errors.steps / 30, 1))
        if elapsed >= 1:
            break

    seen = np.split(coverage[:, 0] > 4, np.cumsum(table.counts)[:-1])
    for field, rows_of, known in zip(
        coarse.fields.values(), table.rows.split(table.counts), seen, strict=True
    ):
        _fill_unseen(field, rows_of.numpy(), known)
    refined = []
    for index, field in enumerate(look.fields.values()):
        at = field.grid.positions(field.keys()) / np.float32(_COARSENESS)
        material = table.read(*table.locate(np.full(len(at), index, np.int32), at)).numpy()
        material[:, model.NORMAL] += model.decode_material(field.material)[:, model.NORMAL]
        refined.append(material)
    return _learned(look, shader, refined)


def fit_fine(look: Look, samples: Samples, stage: Stage) -> Look:
    table, shader = _Table(look), Shader(look)
    lighting, errors = _optimizer(shader), _Errors(stage)
    # A vertex that many of a batch's samples pull at once must take smaller steps.
    crowding = np.zeros((len(table.rows), 1), np.float32)
    for batch in itertools.islice(samples.batches(), 16):
        table.add_coverage(crowding, *table.locate(batch.field, batch.at))
    damping = 1 / (1 + crowding[:, 0] / 8)
    for batch in samples.batches():
        rows, weights = table.locate(batch.field, batch.at)
        material = table.read(rows, weights).clamp_(_LOWEST, torch.full((), 1.0))
        pull = errors.backward(shader, batch, material.T.contiguous())
        elapsed = min(stage.elapsed(), 1)
        pace = 0.05 + 0.95 * math.cos(elapsed * math.pi / 2) ** 2
        pull *= -1.5 * pace * _FINE_RATES
        _marcher.splat(table.rows.numpy(), rows, weights * damping[rows], pull)
        _step(shader, lighting, 0.2 * pace * min(errors.steps / 30, 1))
        if elapsed >= 1:
            break
    return _learned(look, shader, [rows.numpy() for rows in table.rows.split(table.counts)])


class _Errors:
    """Measures each batch, and shows the running figure."""

    def __init__(self, stage: Stage) -> None:
        self.steps = 0
        self._mean = 0.0
        self._stage = stage

    def backward(self, shader: Shader, batch: Batch, material: Tensor) -> F32:
        """Leaves gradients on the shader, and returns those of the material (N, CHANNELS)."""
        color, target = shader(batch.points, material.requires_grad_()), batch.target
        with torch.no_grad():
            # Where the teacher clipped, anything past the limit is right.
            clipped = ((target >= 1) & (color > 1)) | ((target <= 0) & (color < 0))
            error = (color - target).masked_fill_(clipped, 0)
        color.backward(error.clamp(-_OUTLIER, _OUTLIER))
        self.steps += 1
        self._mean += (float(error.square().mean()) - self._mean) / min(self.steps, 50)
        psnr = -10 * math.log10(self._mean + 1e-10)
        self._stage.note = f"{self.steps * BATCH / 1e6:.0f}M samples, {psnr:.1f} dB"
        assert material.grad is not None
        return to_array(material.grad.T)


def _optimizer(shader: Shader) -> torch.optim.Optimizer:
    rates = {"grade": 0.001, "ambient": 0.002, "output": 0.003, "strengths": 0.005}
    groups = [{"params": [p], "rate": rates.get(n, 0.01)} for n, p in shader.named_parameters()]
    return torch.optim.Adam(groups, betas=(0.9, 0.99))


def _step(shader: Shader, optimizer: torch.optim.Optimizer, pace: float) -> None:
    for group in optimizer.param_groups:
        group["lr"] = group["rate"] * pace
    optimizer.step()
    optimizer.zero_grad()
    with torch.no_grad():
        for table in (shader.decal_color, shader.decal_fade, shader.decal_facing):
            table.clamp_(0, 1)


def _with_random_shader(look: Look) -> Look:
    """Hidden units that are all zero never learn. The output stays zero, so nothing changes yet."""
    hidden = np.random.default_rng(0).normal(0, 0.35, look.lighting.hidden.shape)
    lighting = dataclasses.replace(look.lighting, hidden=hidden.astype(np.float32))
    return dataclasses.replace(look, lighting=lighting)


def _coarsened(field: Field) -> Field:
    nx, ny, nz = ((side - 1) // _COARSENESS + 2 for side in field.grid.shape)
    grid = Grid((nx, ny, nz), field.grid.extent)
    lowest = np.array(np.unravel_index(field.keys(), field.grid.shape)) // _COARSENESS
    keys = np.unique(cell_corners(grid, np.unique(np.ravel_multi_index(tuple(lowest), grid.shape))))
    grey = model.decode_material(field.material[:1])
    return Field.sparse(grid, None, keys, np.repeat(grey, len(keys), axis=0))


def _fill_unseen(field: Field, material: F32, seen: np.typing.NDArray[np.bool_]) -> None:
    if seen.any() and not seen.all():
        at = field.grid.positions(field.keys())
        _, nearest = KDTree(at[seen]).query(at[~seen], k=list(range(1, min(4, seen.sum()) + 1)))
        material[~seen] = material[seen][nearest].mean(axis=1)


def _learned(look: Look, shader: Shader, materials: list[F32]) -> Look:
    fields = {}
    for (kind, field), material, latent in zip(
        look.fields.items(), materials, to_array(shader.latents), strict=True
    ):
        # A normal too long to store is shortened, since clipping it would turn it.
        material[:, model.NORMAL] /= np.abs(material[:, model.NORMAL]).max(1, initial=1)[:, None]
        stored = model.encode_material(material)
        fields[kind] = dataclasses.replace(field, material=stored, latent=latent)
    decals = dict(zip(look.decals, shader.decals(), strict=True))
    return dataclasses.replace(look, fields=fields, decals=decals, lighting=shader.lighting())
