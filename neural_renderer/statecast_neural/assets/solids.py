"""Coloured triangles, and the few shapes that every built-in asset is made of."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from statecast.arrays import F32, F64, I64
from statecast.srgb import to_linear

PAINT = "paint"  # As a colour: whatever the team or the box says.


@dataclass(frozen=True, eq=False)
class Solid:
    vertices: F64  # (V, 3) metres
    normals: F64  # (V, 3)
    triangles: I64  # (T, 3)
    colors: F64  # (V, 4) linear albedo, then a grey that the paint multiplies, which adds to it.

    def under(self, matrix: F64 | F32) -> "Solid":
        linear = matrix[:3, :3].astype(np.float64)
        vertices = self.vertices @ linear.T + matrix[:3, 3]
        triangles = self.triangles if np.linalg.det(linear) > 0 else self.triangles[:, ::-1]
        return Solid(vertices, unit(self.normals @ np.linalg.inv(linear)), triangles, self.colors)

    def at(self, x: float = 0, y: float = 0, z: float = 0, **turns: float) -> "Solid":
        return self.under(pose(x, y, z, **turns))

    def scaled(self, x: float, y: float, z: float) -> "Solid":
        return self.under(np.diag([x, y, z, 1.0]))

    def shaded(self, factor: ArrayLike) -> "Solid":
        """Albedo times a number, or a column with one for each vertex."""
        return replace(
            self, colors=np.clip(self.colors * np.asarray(factor), 0, (0.9, 0.9, 0.9, 1))
        )

    def stained(self, color: str, amount: F64) -> "Solid":
        share = np.clip(amount, 0, 1)[:, None]
        return replace(self, colors=self.colors * (1 - share) + rgba(color) * share)

    def mottled(self, amount: float, size: float) -> "Solid":
        return self.shaded(1 + amount * noise(self.vertices / size)[:, None])

    def reshaped(self, vertices: F64) -> "Solid":
        return Solid(vertices, smooth(vertices, self.triangles), self.triangles, self.colors)

    def mirrored(self) -> "Solid":
        """With its twin on the other side of X = 0."""
        return join([self, self.scaled(-1, 1, 1)])

    @property
    def bounds(self) -> F64:
        """(4, 4) from the cube [-1, 1] to the box round it."""
        low, high = self.vertices.min(axis=0), self.vertices.max(axis=0)
        half = np.maximum(high - low, 1e-3 * (high - low).max()) / 2
        return np.asarray(pose(*(low + high) / 2) @ np.diag([*half, 1]))


def join(solids: Iterable[Solid]) -> Solid:
    each = list(solids)
    starts = np.cumsum([0, *(len(solid.vertices) for solid in each)])
    return Solid(
        np.concatenate([solid.vertices for solid in each]),
        np.concatenate([solid.normals for solid in each]),
        np.concatenate([s.triangles + start for s, start in zip(each, starts, strict=False)]),
        np.concatenate([solid.colors for solid in each]),
    )


def pose(
    x: float = 0, y: float = 0, z: float = 0, *, pitch: float = 0, yaw: float = 0, roll: float = 0
) -> F64:
    """(4, 4): turns in degrees about Z, X and Y, in that order, and then a move."""
    matrix = np.eye(4)
    for degrees, (a, b) in ((roll, (0, 1)), (pitch, (1, 2)), (yaw, (2, 0))):
        turn, cos, sin = np.eye(4), np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        turn[a, a], turn[a, b], turn[b, a], turn[b, b] = cos, -sin, sin, cos
        matrix = turn @ matrix
    matrix[:3, 3] = x, y, z
    return matrix


def about(pivot: Sequence[float], **turns: float) -> F64:
    return pose(*pivot, **turns) @ pose(*-np.array(pivot))


def rgba(color: str) -> F64:
    """From six hexadecimal digits of sRGB, or PAINT."""
    if color == PAINT:
        return np.array([0, 0, 0, 0.9])
    return np.append(to_linear(np.array(list(bytes.fromhex(color))) / 255), 0)


def rgb(color: str) -> tuple[float, float, float]:
    red, green, blue, _ = rgba(color).tolist()
    return red, green, blue


def unit(vectors: F64) -> F64:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12))


def smooth(vertices: F64, triangles: I64) -> F64:
    a, b, c = vertices[triangles.T]
    sums = np.zeros_like(vertices)
    np.add.at(sums, triangles, np.cross(b - a, c - a)[:, None])
    return unit(sums)


_WAVES = np.random.default_rng(7).normal(size=(4, 12)) * np.geomspace(1.2, 4, 12)


def noise(points: F64) -> F64:
    """(N,) smooth, mostly within [-1, 1], with features about a unit across."""
    return np.asarray(np.sin(points @ _WAVES[:3] + 9 * _WAVES[3]).sum(axis=1) / 4)


def sheet(points: F64, color: str) -> Solid:
    """From a grid of points (rows, columns, 3)."""
    rows, columns = points.shape[:2]
    corner = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).reshape(-1, 1, 1)
    triangles = (corner + np.array([[0, columns, 1], [1, columns, columns + 1]])).reshape(-1, 3)
    vertices = points.reshape(-1, 3)
    colors = np.tile(rgba(color), (len(vertices), 1))
    return Solid(vertices, smooth(vertices, triangles), triangles, colors)


def block(x: float, y: float, z: float, color: str, bevel: float = 0.01, step: float = 9) -> Solid:
    """A box about the origin with rounded edges, and a vertex every `step` to take stains."""
    half = np.array([x, y, z]) / 2
    bevel = min(bevel, 0.98 * float(half.min()))
    inner = half - bevel
    rim = np.array([0.4, 1.0] if bevel > 0.035 else [1.0]) * bevel
    lines = [
        np.concatenate([-h - rim[::-1], np.linspace(-h, h, int(2 * h / step) + 2), h + rim])
        for h in inner
    ]
    faces = []
    for axis in range(3):
        u, v = (axis + 1) % 3, (axis + 2) % 3
        for side in (-1, 1):
            grid = np.full((len(lines[u]), len(lines[v]), 3), side * half[axis])
            grid[..., u], grid[..., v] = lines[u][::side, None], lines[v]
            faces.append(sheet(grid, color))
    cube = join(faces)
    core = np.clip(cube.vertices, -inner, inner)
    normals = unit(cube.vertices - core)
    return Solid(core + bevel * normals, normals, cube.triangles, cube.colors)


def egg(x: float, y: float, z: float, color: str, detail: int = 10) -> Solid:
    """An ellipsoid with these radii."""
    angles = np.linspace(0, np.pi, detail + 1)
    ball = lathe(list(zip(np.sin(angles), -np.cos(angles), strict=True)), color, 2 * detail)
    return replace(ball, normals=unit(ball.vertices)).scaled(x, y, z)


def lathe(profile: Sequence[tuple[float, float]], color: str, sides: int = 20) -> Solid:
    """Radii and heights, turned about Y."""
    radius, height = np.array(profile).T[:, :, None]
    angle = np.linspace(0, 2 * np.pi, sides + 1)
    axes = np.broadcast_arrays(radius * np.cos(angle), height, radius * np.sin(angle))
    return _seamless(sheet(np.stack(axes, axis=-1), color), sides + 1)


def disc(radius: float, thickness: float, color: str, sides: int = 20) -> Solid:
    half, inner = thickness / 2, radius - min(thickness, radius) / 5
    lower = [(0, -half), (0.97 * inner, -half), (inner, -half), (radius, -0.6 * half)]
    return lathe([*lower, *((r, -h) for r, h in lower[::-1])], color, sides)


def tube(path: ArrayLike, radii: ArrayLike, color: str, sides: int = 12) -> Solid:
    """Along a path of points, with rounded ends."""
    points = np.array(path, float)
    radius = np.broadcast_to(np.array(radii, float), len(points))
    along = unit(np.gradient(points, axis=0))
    rise, width = np.array([[1], [0.87], [0.5]]), np.array([0, 0.5, 0.87])
    before, after = (points[i] + s * rise * radius[i] * along[i] for i, s in ((0, -1), (-1, 1)))
    points = np.concatenate([before, points, after[::-1]])
    radius = np.concatenate([width * radius[0], radius, width[::-1] * radius[-1]])
    along = np.pad(along, ((3, 3), (0, 0)), "edge")
    side = unit(np.cross(along, np.eye(3)[np.abs(along).max(axis=0).argmin()]))
    angle = np.linspace(0, 2 * np.pi, sides + 1)[:, None]
    ring = side[:, None] * np.cos(angle) + np.cross(side, along)[:, None] * np.sin(angle)
    return _seamless(sheet(points[:, None] + radius[:, None, None] * ring, color), sides + 1)


def beam(start: ArrayLike, end: ArrayLike, width: float, depth: float, color: str) -> Solid:
    """A squared timber between two points."""
    a, b = np.array(start, float), np.array(end, float)
    along = unit(b - a)
    side = unit(np.cross(along, (0, 0, 1) if abs(along[2]) < 0.9 else (0, 1, 0)))
    matrix = np.column_stack([side, along, np.cross(side, along), (a + b) / 2])
    length = float(np.linalg.norm(b - a))
    return block(width, length, depth, color, min(width, depth) / 8, 0.2).under(matrix)


def leaves(roots: F64, along: F64, facing: F64, width: float, colors: F64) -> Solid:
    """Folded diamonds. `along` (N, 3) runs from stalk to tip, and `width` is a share of it."""
    side = unit(np.cross(along, facing)) * np.linalg.norm(along, axis=1, keepdims=True) * width / 2
    middle = roots + 0.45 * along + 0.25 * np.cross(side, unit(along))
    vertices = np.stack([roots, middle + side, roots + along, middle - side], axis=1).reshape(-1, 3)
    triangles = np.arange(len(vertices)).reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    return Solid(vertices, smooth(vertices, triangles), triangles, np.repeat(colors, 4, axis=0))


def _seamless(solid: Solid, columns: int) -> Solid:
    normals = solid.normals.reshape(-1, columns, 3).copy()
    normals[:, 0] = normals[:, -1] = unit(normals[:, 0] + normals[:, -1])
    return replace(solid, normals=normals.reshape(-1, 3))
