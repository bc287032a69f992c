"""Learns a piece's field from rays shot at it from all round.

Each voxel takes the mean of what the rays saw there, so what is hidden does not stain it, and its
coarser levels are what the piece looks like from afar.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import ndimage

from statecast.arrays import F32, F64, U8, Bools
from statecast_neural import _marcher
from statecast_neural.assets.library import Asset
from statecast_neural.assets.solids import Solid, pose
from statecast_neural.kit.model import HALO_SIDE, Form
from statecast_neural.look import model
from statecast_neural.look.model import CELL_CORNERS, Field, Grid, encode_distance
from statecast_neural.tracing.engine import columns, mesh_of, mitsuba
from statecast_neural.tracing.shapes import signed_distances

_MARGIN = 2.3  # Voxels
_LEVELS = 4
_RAYS_A_VOXEL = 24
_RAYS_AT_ONCE = 2**18
_OPENNESS_RAYS = 3
_HALO_RAYS = 256
_PRIOR = 0.15  # How many rays the coarser level's opinion is worth.
_OPEN_PRIOR = 3  # Openness is the noisiest.
# Splatting blurs, and so does reading. Not of normals, whose length says how far they agree.
_SHARPENING = 0.2 * np.array([1, 1, 1, 0, 0, 0, 1, 1], np.float32)
# Bytes are rounded to these steps, which the eye cannot tell and which halve the file.
_STEPS = np.array([3, 3, 3, 7, 7, 7, 3, 12])


def learn_field(asset: Asset) -> Field:
    reach = asset.half / asset.voxel
    nx, ny, nz = (np.ceil(2 * (reach + _MARGIN)).astype(int) + 1).tolist()
    middle = (np.array([nx, ny, nz]) - 1) / 2
    grid = Grid((nx, ny, nz), tuple((middle / reach).tolist()))
    solid = asset.solid.under(pose(*middle) @ np.diag([*reach, 1]))
    distance = encode_distance(signed_distances(solid, grid.shape))

    sums = [_gather(solid, grid.shape)]
    needed = [_beside_surface(distance)]
    for _ in range(_LEVELS):
        sums.append(_halved(sums[-1]))
        needed.append(_halved(needed[-1][..., None].astype(np.float32))[..., 0] > 0)
    levels: list[Field] = []
    total = sums[-1].sum(axis=(0, 1, 2))
    coarser = np.broadcast_to(total[:-1] / max(total[-1], 1), (*sums[-1].shape[:3], model.CHANNELS))
    for level in reversed(range(_LEVELS + 1)):
        places = np.argwhere(needed[level])
        prior = _interpolated(coarser, places / 2)
        seen = sums[level][needed[level]]
        weights = np.full(model.CHANNELS, _PRIOR, np.float32)
        weights[model.OPEN] = _OPEN_PRIOR
        means = (seen[:, :-1] + weights * prior) / (seen[:, -1:] + weights)
        coarser = np.zeros((*needed[level].shape, model.CHANNELS), np.float32)
        coarser[needed[level]] = means
        means, prior = _rooted(means), _rooted(prior)
        means += _SHARPENING * (means - prior) * (seen[:, -1:] / (seen[:, -1:] + 4))
        nx, ny, nz = needed[level].shape
        levels.insert(0, _field(replace(grid, shape=(nx, ny, nz)), needed[level], means))
    return replace(levels[0], distance=distance, coarser=tuple(levels[1:]))


def learn_halo(form: Form, assembled: Solid) -> U8:
    mi, dr = mitsuba()
    scene = mi.load_dict({"type": "scene", "mesh": mesh_of(assembled)})
    z, x = np.meshgrid(*[np.linspace(-1, 1, HALO_SIDE)] * 2, indexing="ij")
    points = np.stack([x, 0 * x + 0.03, z], axis=-1).reshape(-1, 3) * form.halo_reach
    origins = dr.repeat(columns(mi.Point3f, points), _HALO_RAYS)
    way = mi.warp.square_to_cosine_hemisphere(_sampler(len(points), _HALO_RAYS, 0).next_2d())
    hidden = np.array(scene.ray_test(mi.Ray3f(origins, mi.Vector3f(way.x, way.z, way.y))))
    share = hidden.reshape(HALO_SIDE, HALO_SIDE, -1).mean(axis=2).clip(0, 0.8)
    window = np.clip(3 * (1 - (x**4 + z**4) ** 0.25), 0, 1)
    return np.asarray(np.rint(255 * ndimage.gaussian_filter(share, 0.5) * window), np.uint8)


def _sampler(count: int, each: int, seed: int) -> Any:
    sampler = mitsuba()[0].load_dict({"type": "multijitter", "sample_count": each})
    sampler.set_samples_per_wavefront(each)
    sampler.seed(seed, count * each)
    return sampler


def _gather(solid: Solid, shape: tuple[int, int, int]) -> F32:
    """(*shape, CHANNELS + 1) weighted sums of linear materials, and then of the weights."""
    sums = np.zeros((np.prod(shape), model.CHANNELS + 1), np.float32)
    strides = np.array([shape[1] * shape[2], shape[2], 1], np.int32)
    for points, values in _sightings(solid, np.array(shape) - 1.0):
        low = np.floor(points)
        # Sharper than trilinear, since reading will blend them again.
        above = points - low
        above = above * above * (3 - 2 * above)
        x, y, z = np.stack([1 - above, above], axis=-1).transpose(1, 0, 2)
        weights = (x[:, :, None, None] * y[:, None, :, None] * z[:, None, None]).reshape(-1, 8)
        rows = (low.astype(np.int32) @ strides)[:, None] + (CELL_CORNERS @ strides).astype(np.int32)
        _marcher.splat(sums, rows, np.ascontiguousarray(weights), values)
    return sums.reshape(*shape, -1)


def _sightings(solid: Solid, size: F32) -> Iterator[tuple[F32, F32]]:
    """Where rays from the grid's six faces first hit, and the material there, with a 1 after it."""
    mi, dr = mitsuba()
    colors = solid.colors.astype(np.float32)
    mesh = mesh_of(solid, vertex_bare=colors[:, :3], vertex_painted=colors[:, 3:])
    scene, rng = mi.load_dict({"type": "scene", "mesh": mesh}), np.random.default_rng(0)
    areas = np.tile(size.prod() / size, 2)
    total = int(_RAYS_A_VOXEL * areas.sum())
    for first in range(0, total, _RAYS_AT_ONCE):
        count = min(_RAYS_AT_ONCE, total - first)
        face = np.repeat(np.arange(6), rng.multinomial(count, areas / areas.sum()))
        starts, inward = rng.random((count, 3), np.float32), np.zeros((count, 3), np.float32)
        starts[np.arange(count), face % 3] = face // 3
        inward[np.arange(count), face % 3] = 1 - 2 * (face // 3)
        random = mi.load_dict({"type": "independent"})
        random.seed(first, count)

        def scattered(normal: Any, random: Any = random) -> Any:
            return mi.Frame3f(normal).to_world(
                mi.warp.square_to_cosine_hemisphere(random.next_2d())
            )

        ray = mi.Ray3f(columns(mi.Point3f, starts * size), scattered(columns(mi.Vector3f, inward)))
        hit = scene.ray_intersect(ray)
        found = hit.is_valid()
        face_normal = dr.mulsign(hit.n, -dr.dot(hit.n, ray.d))
        normal = dr.mulsign(hit.sh_frame.n, dr.dot(hit.sh_frame.n, face_normal))
        clear = mi.Float(0)
        for _ in range(_OPENNESS_RAYS):
            out = mi.Ray3f(hit.p + 0.05 * face_normal, scattered(normal))
            clear += dr.select(scene.ray_test(out, active=found), 0, 1 / _OPENNESS_RAYS)
        bare = mesh.eval_attribute_3("vertex_bare", hit, found)
        painted = mesh.eval_attribute_1("vertex_painted", hit, found)
        planes = [*hit.p, *bare, *normal, painted, clear, dr.select(found, mi.Float(1), 0)]
        dr.eval(planes)
        table = np.stack([plane.numpy() for plane in planes], axis=1)
        table = table[(table[:, -1] > 0) & np.isfinite(table).all(axis=1)]
        yield table[:, :3], np.ascontiguousarray(table[:, 3:])


def _beside_surface(distance: U8) -> Bools:
    """The corners of every cell that the surface passes through."""
    solid = distance <= 128
    crossed = ndimage.maximum_filter(solid, 2, origin=-1) & ndimage.maximum_filter(
        ~solid, 2, origin=-1
    )
    return np.asarray(ndimage.maximum_filter(crossed, 2))


def _halved(sums: F32) -> F32:
    """Each vertex gives all that it has to the one or two nearest of every other vertex."""
    for axis in range(3):
        lines = np.moveaxis(sums, axis, 0)
        result = np.zeros((len(lines) // 2 + 1, *lines.shape[1:]), np.float32)
        result[: (len(lines) + 1) // 2] = lines[::2]
        result[:-1] += lines[1::2] / 2
        result[1:] += lines[1::2] / 2
        sums = np.moveaxis(result, 0, axis)
    return sums


def _interpolated(values: F32, places: F64) -> F32:
    """At whole and half coordinates."""
    ends = np.stack([np.floor(places), np.ceil(places)]).astype(int)
    return np.asarray(
        sum(values[ends[i, :, 0], ends[j, :, 1], ends[k, :, 2]] for i, j, k in CELL_CORNERS) / 8
    )


def _rooted(means: F32) -> F32:
    roots = means.copy()
    for channels in (model.ALBEDO, model.PAINTED):
        roots[:, channels] = np.sqrt(means[:, channels].clip(0))
    return roots


def _field(grid: Grid, needed: Bools, means: F32) -> Field:
    material = means.astype(np.float32)
    material[:, model.PAINTED] = 2 * material[:, model.PAINTED] - 1
    material[:, model.OPEN] = 2 * material[:, model.OPEN] - 1
    field = Field.sparse(grid, None, np.flatnonzero(needed), material)
    zero = np.array([0, 0, 0, 128, 128, 128, 0, 255])
    rounded = np.rint((field.material - zero) / _STEPS) * _STEPS + zero
    return replace(field, material=rounded.clip(0, 255).astype(np.uint8))
