"""A mesh that bends with its bones, cut into a piece for each.

Linear blend skinning needs one matrix a joint, and a bone's box is that matrix times a constant.
So a skin is sent once, and the boxes that the state has anyway pose it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from statecast import limits
from statecast.arrays import F32, F64, I64, U32
from statecast.errors import InputError
from statecast.scene.proxy import Proxy, smooth_normals

_THINNEST = 1e-3  # Of a piece's longest side, so that a flat one has coordinates.


@dataclass(frozen=True, eq=False)
class Piece:
    """The triangles that follow one joint most, at rest and in their own bounds."""

    proxy: Proxy
    normals: F32  # (V, 3) of the proxy's vertices, in its coordinates and of any length.
    sources: U32  # (V,) which of the skin's vertices each is.
    box_from_piece: F32  # (3, 4) to its joint's box, which a stretched triangle may leave.


@dataclass(frozen=True, eq=False)
class Skin:
    kinds: tuple[str, ...]  # The key of each joint's kind.
    box_from_mesh: F32  # (J, 3, 4)
    vertices: F32  # (V, 3) at rest.
    joints: U32  # (V, W)
    weights: F32  # (V, W); each row adds up to 1.
    pieces: tuple[Piece | None, ...]  # None for a joint that only pulls at the others'.

    @property
    def triangle_count(self) -> int:
        return sum(len(piece.proxy.triangles) for piece in self.pieces if piece)

    def piece(self, kind: str) -> Piece | None:
        return self.pieces[self.kinds.index(kind)]


@dataclass(frozen=True, eq=False)
class Surface:
    """Part of a mesh, as an engine holds it."""

    vertices: F32  # (V, 3)
    normals: F32  # (V, 3), or empty.
    triangles: U32  # (T, 3)
    joints: U32  # (V, W)
    weights: F32  # (V, W)


def cut_skin(
    kinds: Sequence[str | None], mesh_from_box: F32, surfaces: Sequence[Surface], one_sided: bool
) -> Skin:
    """A joint with no kind has no box, so nothing follows it."""
    limits.check(len(kinds), limits.JOINTS, "joints in a skin")
    used = np.flatnonzero([kind is not None for kind in kinds])
    keys = tuple(kind for kind in kinds if kind is not None)
    if not keys or len(set(keys)) < len(keys):
        raise InputError("a skin needs joints, each of a kind of its own")
    if len(mesh_from_box) != len(kinds):
        raise InputError(f"a skin has {len(kinds)} joints, but {len(mesh_from_box)} boxes")
    box_from_mesh = _inverted(mesh_from_box[used])
    whole = _joined(surfaces, len(kinds))

    renumbered = np.full(len(kinds), -1)
    renumbered[used] = np.arange(len(used))
    joints = renumbered[whole.joints]
    weights = np.where(joints >= 0, whole.weights.clip(0), 0).astype(np.float64)
    weights[weights.sum(axis=1) == 0, 0] = 1
    weights /= weights.sum(axis=1, keepdims=True)
    joints = joints.clip(0)

    owners = _owners(whole.triangles, joints, weights)
    pieces: list[Piece | None] = [None] * len(keys)
    for joint, rows in _grouped(owners):
        pieces[joint] = _piece(whole, whole.triangles[rows], box_from_mesh[joint], one_sided)
    return Skin(
        keys,
        box_from_mesh.astype(np.float32),
        whole.vertices,
        joints.astype(np.uint32),
        weights.astype(np.float32),
        tuple(pieces),
    )


def _inverted(boxes: F32) -> F64:
    axes = boxes[:, :, :3].astype(np.float64)
    if not np.isfinite(boxes).all() or (np.abs(np.linalg.det(axes)) < 1e-30).any():
        raise InputError("a skin's boxes must be finite, and not flat")
    inverse = np.linalg.inv(axes)
    inverted = np.concatenate([inverse, -inverse @ boxes[:, :, 3:]], axis=2)
    if np.abs(inverted).max() > np.finfo(np.float32).max:
        raise InputError("a skin's boxes must be finite, and not flat")
    return inverted


def _joined(surfaces: Sequence[Surface], joint_count: int) -> Surface:
    limits.check(sum(len(s.triangles) for s in surfaces), limits.PROXY_TRIANGLES, "skin triangles")
    limits.check(sum(len(s.vertices) for s in surfaces), limits.PROXY_VERTICES, "skin vertices")
    surfaces = [surface for surface in surfaces if len(surface.triangles)]
    if not surfaces:
        raise InputError("a skin has no triangles")
    for s in surfaces:
        count = len(s.vertices)
        if len(s.joints) != count or len(s.weights) != count or len(s.normals) not in (0, count):
            raise InputError(
                "a skin needs joints and weights for every vertex, and normals or none"
            )
        if s.triangles.max() >= count or s.joints.max() >= joint_count:
            raise InputError("a skin names a vertex or a joint that it does not have")
        if not all((np.abs(a) <= limits.MAGNITUDE).all() for a in (s.vertices, s.weights)):
            raise InputError("a skin's vertices or weights have a NaN or infinite number")
    width = max(s.joints.shape[1] for s in surfaces)
    firsts = np.cumsum([0, *(len(s.vertices) for s in surfaces[:-1])]).astype(np.uint32)
    return Surface(
        np.concatenate([s.vertices for s in surfaces]),
        np.concatenate([_normals(s) for s in surfaces]),
        np.concatenate([s.triangles + first for s, first in zip(surfaces, firsts, strict=True)]),
        np.concatenate(
            [np.pad(s.joints, ((0, 0), (0, width - s.joints.shape[1]))) for s in surfaces]
        ),
        np.concatenate(
            [np.pad(s.weights, ((0, 0), (0, width - s.weights.shape[1]))) for s in surfaces]
        ),
    )


def _normals(surface: Surface) -> F32:
    if len(surface.normals):
        return np.asarray(np.nan_to_num(surface.normals).clip(-1, 1))
    return smooth_normals(surface.vertices, surface.triangles)


def _owners(triangles: U32, joints: I64, weights: F64) -> I64:
    """For each triangle, the joint that has the most weight over its three corners."""
    pulls = joints[triangles].reshape(len(triangles), -1).astype(np.int16)
    shares = weights.astype(np.float32)[triangles].reshape(len(triangles), -1)
    totals = [((pulls == column[:, None]) * shares).sum(axis=1) for column in pulls.T]
    return np.asarray(pulls[np.arange(len(pulls)), np.argmax(totals, axis=0)], np.int64)


def _grouped(values: I64) -> Iterator[tuple[int, I64]]:
    order = np.argsort(values, kind="stable")
    distinct, starts = np.unique(values[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, starts[1:]), strict=True)


def _piece(whole: Surface, triangles: U32, box_from_mesh: F64, one_sided: bool) -> Piece:
    sources, corners = np.unique(triangles, return_inverse=True)
    points = whole.vertices[sources].astype(np.float64)
    low, high = points.min(axis=0), points.max(axis=0)
    centre, half = (high + low) / 2, (high - low) / 2
    half = np.maximum(half, max(_THINNEST * half.max(), 1e-9))
    mesh_from_piece = np.vstack([np.column_stack([np.diag(half), centre]), (0, 0, 0, 1)])
    return Piece(
        Proxy((points - centre) / half, corners.reshape(-1, 3), one_sided),
        (whole.normals[sources] * half / half.max()).astype(np.float32),
        sources,
        (box_from_mesh @ mesh_from_piece).astype(np.float32),
    )
