"""Less geometry for the marcher to meet: tight boxes, and proxies with fewer triangles."""

import dataclasses
import functools
import importlib
import logging
from typing import Any

import numpy as np

from statecast.arrays import F32, F64
from statecast.scene.proxy import Proxy
from statecast_neural import pixels
from statecast_neural.look.model import Field

_log = logging.getLogger("statecast.bake")

_FIT_POINTS = 600
_MARGIN = 1.5  # Voxels past the vertices with material, for the penumbra.
_WORTH_A_BOX = 0.8  # Of the grid's volume.
_WORTH_SIMPLIFYING = 20_000  # Triangles
_TOLERANCE = 0.5  # Voxels: any farther, and a hit could find no material.
_SEAM_WEIGHT = 100.0  # An open edge may meet the next piece of ground.


def tightened(field: Field, proxy: Proxy | None) -> Field:
    """With whichever of the two is worth having. Neither moves the surface by a voxel."""
    if any(field.grid.tiles):
        return field
    if proxy is None:
        return dataclasses.replace(field, bounds=_tight_box(field))
    return dataclasses.replace(field, proxy=_simplified(field, proxy))


@functools.cache
def _open3d() -> Any:
    try:
        open3d = importlib.import_module("open3d")
    except (ImportError, OSError) as error:  # It links to libGL, which a server may lack.
        _log.warning("the look will draw slower, because Open3D did not load: %s", error)
        return None
    # It warns on stdout, where a command's figures go.
    open3d.utility.set_verbosity_level(open3d.utility.VerbosityLevel.Error)
    return open3d


def _tight_box(field: Field) -> F32 | None:
    if _open3d() is None:
        return None
    points = field.grid.positions(field.keys()).astype(np.float64)
    # The farthest point in each of many directions is all of the hull that a fit needs.
    ways = np.random.default_rng(0).normal(size=(3, _FIT_POINTS))
    some = points[:: len(points) // 10_000 + 1]
    outline = _vectors(some[np.unique((some @ ways).argmax(axis=0))])
    try:
        axes = _open3d().geometry.OrientedBoundingBox.create_from_points_minimal(outline, True).R
    except RuntimeError:  # Too few points for a hull.
        return None
    axes = np.linalg.qr(axes).Q  # Its own are not always square.
    along = points @ axes
    low, high = along.min(axis=0) - _MARGIN, along.max(axis=0) + _MARGIN
    if np.prod(high - low) > _WORTH_A_BOX * field.grid.size:
        return None
    grid_from_bounds = np.column_stack([axes * (high - low) / 2, axes @ (high + low) / 2])
    return np.asarray((field.grid.box_from_grid @ pixels.affine(grid_from_bounds))[:3], np.float32)


def _simplified(field: Field, proxy: Proxy) -> Proxy | None:
    """Takes a third of the triangles again and again, for as long as the surface stays put."""
    if len(proxy.triangles) < _WORTH_SIMPLIFYING or _open3d() is None:
        return None
    vertices = pixels.transform(field.grid.grid_from_box, proxy.vertices).astype(np.float64)
    triangles = _open3d().utility.Vector3iVector(proxy.triangles.astype(np.int32))
    whole = _open3d().geometry.TriangleMesh(_vectors(vertices), triangles)
    best = whole = whole.remove_duplicated_vertices()
    while len(best.triangles) > _WORTH_SIMPLIFYING // 10:
        target = len(best.triangles) // 3
        fewer = best.simplify_quadric_decimation(target, boundary_weight=_SEAM_WEIGHT)
        if not 0 < len(fewer.triangles) < 2 * target:
            break
        if max(_farthest(whole, fewer), _farthest(fewer, whole)) > _TOLERANCE:
            break
        best = fewer.remove_unreferenced_vertices()
    if best is whole:
        return None
    in_box = pixels.transform(field.grid.box_from_grid, np.asarray(best.vertices, np.float32))
    return Proxy(in_box.clip(-1, 1), np.asarray(best.triangles), proxy.one_sided)


def _farthest(mesh: Any, other: Any) -> float:
    """How far the corners and centres of a mesh's triangles get from another mesh."""
    scene = _open3d().t.geometry.RaycastingScene()
    scene.add_triangles(_open3d().t.geometry.TriangleMesh.from_legacy(other))
    corners = np.asarray(mesh.vertices, np.float32)[np.asarray(mesh.triangles)]
    points = np.concatenate([corners.reshape(-1, 3), corners.mean(axis=1)])
    return float(scene.compute_distance(points).numpy().max())


def _vectors(points: F64) -> Any:
    return _open3d().utility.Vector3dVector(points)
