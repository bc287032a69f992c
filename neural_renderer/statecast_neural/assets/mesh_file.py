"""Reads a glTF or OBJ file as coloured triangles, cut small enough to carry its textures."""

import logging
import os
import re
from pathlib import Path
from typing import Any

import numpy as np
import trimesh

from statecast import limits
from statecast.arrays import F64
from statecast.errors import InputError
from statecast.srgb import to_linear
from statecast_neural.assets.solids import Solid, join, unit
from statecast_neural.words import words_of

MAX_BYTES = 2**29
MAX_TRIANGLES = 2_000_000
_LONGEST_SIDE = 192  # Voxels
_VOXELS_A_FACET = 16  # Of the grid, for each on the surface: it bounds the file's size.
_PLAIN = 0.6
_MATERIALS = re.compile(rb"(?m)^mtllib +(.*\S)")
# The columns of a corner.
_PLACE, _NORMAL, _COLOR, _UV = slice(0, 3), slice(3, 6), slice(6, 9), slice(9, 11)

_log = logging.getLogger("statecast.bake")


def read_mesh_file(path: Path, voxels: int) -> tuple[Solid, float]:
    """Its triangles, turned to face -Z, and the size of voxel that gives about this many."""
    limits.check(path.stat().st_size, MAX_BYTES, f"bytes in {path}")
    if path.suffix.lower() == ".obj":
        for name in map(os.fsdecode, _MATERIALS.findall(path.read_bytes())):
            if not os.path.isfile(path.parent / name):  # noqa: PTH113 - It takes any name.
                _log.warning("%s has no colours, as its material file %r is missing", path, name)
    try:
        scene = trimesh.load_scene(path, file_type=path.suffix.lower()[1:], process=False)
        meshes = [m for m in scene.dump() if isinstance(m, trimesh.Trimesh) and len(m.faces)]
        limits.check(sum(len(m.faces) for m in meshes), MAX_TRIANGLES, f"triangles in {path}")
        surfaces = [_surface(mesh, is_obj=path.suffix.lower() == ".obj") for mesh in meshes]
    except InputError:
        raise
    except Exception as error:  # Its parsers raise whatever the damage leads them to.
        raise InputError(f"{path} cannot be read ({type(error).__name__}: {error})") from error
    if not all(np.isfinite(corners).all() for corners, *_ in surfaces):
        raise InputError(f"{path} has a NaN or infinite number")
    area = sum(float(mesh.area) for mesh in meshes)
    if not area > 0:
        raise InputError(f"{path} has no triangles; compressed meshes are not read")
    size = np.ptp(np.concatenate([corners[..., _PLACE] for corners, *_ in surfaces]), axis=(0, 1))
    by_volume = np.cbrt(np.maximum(size, size.max() / 16).prod() / voxels)
    by_area = np.sqrt(min(area, 2 * (size @ np.roll(size, 1))) * _VOXELS_A_FACET / voxels)
    voxel = float(max(size.max() / _LONGEST_SIDE, by_volume, by_area))
    solid = join(_solid(*surface, voxel) for surface in surfaces)
    if not len(solid.triangles):
        raise InputError(f"{path} is wholly transparent")
    return solid.at(yaw=180), voxel  # Both formats' models face +Z.


def _surface(mesh: Any, *, is_obj: bool) -> tuple[F64, F64 | None, bool]:
    """Corners (T, 3, 11), the linear texture with its alpha, and whether it takes paint."""
    visual, count = mesh.visual, len(mesh.vertices)
    colors: Any = np.ones((count, 3))
    uv, texture = np.zeros((count, 2)), None
    material = getattr(visual, "material", None)
    if material is None:
        colors = visual.vertex_colors[:, :3] / 255 if visual.defined else _PLAIN * colors
        colors = to_linear(colors) if is_obj and visual.defined else colors
    else:
        image = getattr(material, "image" if is_obj else "baseColorTexture", None)
        if image is not None and visual.uv is not None:
            uv, texture = visual.uv, np.asarray(image.convert("RGBA")) / np.float32(255)
            texture[..., :3] = to_linear(texture[..., :3])
            if not is_obj and material.alphaMode in (None, "OPAQUE"):
                texture[..., 3] = 1
        factor = getattr(material, "diffuse" if is_obj else "baseColorFactor", None)
        if factor is not None and not (is_obj and texture is not None):
            colors *= factor[:3] / 255
        if (painted := visual.vertex_attributes.get("color")) is not None:
            scale = np.iinfo(painted.dtype).max if painted.dtype.kind == "u" else 1
            colors *= painted[:, :3] / scale
    corners = np.hstack([mesh.vertices, mesh.vertex_normals, colors, uv])[mesh.faces]
    # Without normals of its own, a crate's shared corners would make it look like a pillow.
    flat = mesh.face_normals[:, None]
    creased = ((corners[..., _NORMAL] * flat).sum(axis=2) < 0.85).any(axis=1)
    corners[creased, :, _NORMAL] = flat[creased]
    words = words_of(getattr(material, "name", None) or "")
    return corners, texture, "paint" in words or "team" in words


def _solid(corners: F64, texture: F64 | None, takes_paint: bool, voxel: float) -> Solid:
    if texture is not None:
        corners = _cut(corners, 1.5 * voxel)
        # One colour a triangle, read at its middle, so that an atlas's cells do not bleed.
        u, v = corners[..., _UV].mean(axis=1).T % 1
        height, width = texture.shape[:2]
        texels = texture[((1 - v) * height).astype(int) % height, (u * width).astype(int) % width]
        corners[..., _COLOR] *= texels[:, None, :3]
        corners = corners[texels[:, 3] >= 0.5]
    flat = corners.reshape(-1, corners.shape[2])
    colors = np.zeros((len(flat), 4))
    if takes_paint:
        colors[:, 3] = flat[:, _COLOR].max(axis=1).clip(0, 1)
    else:
        colors[:, :3] = flat[:, _COLOR].clip(0, 1)
    return Solid(
        flat[:, _PLACE], unit(flat[:, _NORMAL]), np.arange(len(flat)).reshape(-1, 3), colors
    )


def _cut(corners: F64, longest: float) -> F64:
    """Halves each triangle's longest edge until none is longer than this."""
    done = [corners[:0]]
    while len(corners) and 2 * len(corners) + sum(map(len, done)) < MAX_TRIANGLES:
        places = corners[..., _PLACE]
        lengths = np.linalg.norm(np.roll(places, -1, axis=1) - places, axis=2)
        small = lengths.max(axis=1) <= longest
        done.append(corners[small])
        order = (lengths[~small].argmax(axis=1)[:, None] + np.arange(3)) % 3
        a, b, c = np.take_along_axis(corners[~small], order[..., None], axis=1).transpose(1, 0, 2)
        middle = (a + b) / 2
        corners = np.concatenate([np.stack([a, middle, c], 1), np.stack([middle, b, c], 1)])
    return np.concatenate([*done, corners])
