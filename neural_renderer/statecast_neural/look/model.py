"""What a look holds. native/marcher/look.h reads the same arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from statecast.arrays import F32, F64, I64, U8
from statecast.scene.proxy import Proxy
from statecast.scene.snapshot import Kind
from statecast.srgb import to_levels
from statecast_neural.kit.model import Kit
from statecast_neural.look.places import Places

# The channels of a material. Each is stored as a byte, from [0, 1] or from [-1, 1].
ALBEDO = slice(0, 3)  # Square roots, in [0, 1].
NORMAL = slice(3, 6)  # In the grid's axes.
FEATURES = slice(6, 8)
# A kit's piece has these for features: the root of the grey that its paint multiplies, which adds
# to its albedo, and the share of its surroundings that it does not hide from itself.
PAINTED, OPEN = 6, 7
CHANNELS = 8

LATENTS = 4
SHADER_INPUTS = 16
SHADER_HIDDEN = 24
SHADER_OUTPUTS = 13
COAT = 11  # The output that scales a clear coat's highlight. At 1 it is that of most materials.
TONE_KNOTS = 33
DECAL_SIDE = 24
DECAL_KNOTS = 12

CELL_CORNERS = np.indices((2, 2, 2)).reshape(3, 8).T  # (8, 3) steps from its lowest, in C order.


@dataclass(frozen=True)
class Grid:
    """Vertices that span a box and a margin round it."""

    shape: tuple[int, int, int]
    extent: tuple[float, float, float]  # Where the last vertex is, in the box's coordinates.
    # Along these axes it spans one period of a proxy's appearance, and repeats.
    tiles: tuple[bool, bool, bool] = (False, False, False)

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1] * self.shape[2]

    @property
    def grid_from_box(self) -> F32:
        """(3, 4). A vertex's grid coordinates are its indices."""
        centre = (np.array(self.shape) - 1) / 2
        return np.column_stack([np.diag(centre / self.extent), centre]).astype(np.float32)

    @property
    def box_from_grid(self) -> F64:
        """(4, 4)"""
        return np.asarray(np.linalg.inv(np.vstack([self.grid_from_box, (0, 0, 0, 1)])), np.float64)

    def positions(self, keys: I64) -> F32:
        """The grid coordinates (N, 3) of vertices, given by their places in C order."""
        return np.stack(np.unravel_index(keys, self.shape), axis=1).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Field:
    """The shape and material of one kind."""

    grid: Grid
    distance: U8 | None  # `grid.shape`, from `encode_distance`. None: a proxy gives the shape.
    occupied: U8  # A bit a vertex, in C order and lowest bit first: those that have material.
    material: U8  # (occupied vertices, CHANNELS)
    latent: F32 = field(default_factory=lambda: np.zeros(LATENTS, np.float32))
    # The base colour that its albedo stands for. A part of another is tinted, unless this is None.
    color: F32 | None = None
    bounds: F32 | None = None  # (3, 4) `box_from_bounds`: a tighter box than the grid's.
    proxy: Proxy | None = None  # Traced in place of the state's, which has more triangles.
    revision: str = ""  # Of the kind, when it was baked.
    coarser: tuple["Field", ...] = ()  # Materials alone, each at every other vertex of the last.

    @classmethod
    def sparse(cls, grid: Grid, distance: U8 | None, keys: I64, material: F32) -> "Field":
        """A field with `material`, as floats, at the vertices `keys`, which are sorted."""
        occupied = np.zeros((grid.size + 7) // 8, np.uint8)
        np.bitwise_or.at(occupied, keys >> 3, (1 << (keys & 7)).astype(np.uint8))
        return cls(grid, distance, occupied, encode_material(material))

    def is_outdated(self, kind: Kind | None) -> bool:
        return bool(kind and kind.revision and self.revision and kind.revision != self.revision)

    def keys(self) -> I64:
        return np.flatnonzero(np.unpackbits(self.occupied, bitorder="little"))


@dataclass(frozen=True, eq=False)
class DecalPicture:
    color: F32  # (DECAL_SIDE, DECAL_SIDE, 4) over the box's X and Z: albedo's root, and opacity.
    fade: F32  # (DECAL_KNOTS,) opacity along the box's Y.
    facing: F32  # (DECAL_KNOTS,) opacity by the cosine between the surface's normal and that Y.


def _zeros(*shape: int) -> F32:
    return np.zeros(shape, np.float32)


def _srgb_tone() -> F32:
    """sRGB, with a shoulder so that no brightness is without a slope to learn from."""
    knots = np.linspace(0, 0.999, TONE_KNOTS) ** 2
    radiance = knots / (1 - knots)
    rolled = radiance / (1 + radiance**3) ** (1 / 3)
    return np.asarray(to_levels(rolled) + 0.04 * knots**2, np.float32)


@dataclass(frozen=True, eq=False)
class Lighting:
    """How the state's light becomes a pixel. The default is Lambert's law, shown in sRGB."""

    # Of the sun, the ambient light, the lamps and the fog.
    strengths: F32 = field(default_factory=lambda: np.ones(4, np.float32))
    ambient: F32 = field(default_factory=lambda: _zeros(3))  # Added to the state's.
    # A one-layer network for what depends on the view: gloss, rims, the sky's reflection.
    hidden: F32 = field(default_factory=lambda: _zeros(SHADER_HIDDEN, SHADER_INPUTS + 1))
    output: F32 = field(default_factory=lambda: _zeros(SHADER_OUTPUTS, SHADER_HIDDEN + 1))
    tone: F32 = field(default_factory=_srgb_tone)  # Even steps of sqrt(x / (1 + x)).
    grade: F32 = field(default_factory=lambda: np.eye(3, 4, dtype=np.float32))
    # How often the colours of an edge's rays are squared before their mean is taken.
    edge_squarings: F32 = field(default_factory=lambda: _zeros(1))


@dataclass(frozen=True, eq=False)
class Look:
    """The default look knows no kind, so it draws everything as clay."""

    fields: Mapping[str, Field] = field(default_factory=dict)  # By kind key.
    categories: Mapping[str, str] = field(default_factory=dict)  # The kind that stands in for each.
    decals: Mapping[str, DecalPicture] = field(default_factory=dict)
    lighting: Lighting = field(default_factory=Lighting)
    sky: U8 | None = None  # (S, S, 3) sRGB on an unfolded octahedron, with +Y in the middle.
    light_network: bytes | None = None  # ONNX
    places: Places | None = None
    kit: Kit | None = None  # What it knows by category. Its pieces are among the fields.
    over_built_in: bool = False  # It is played with the built-in look under it.


def encode_distance(voxels: F32) -> U8:
    """Signed distance as bytes: steps of 1/32 voxel from -4 to 2, then of 1/2 up to 33.5."""
    steps = np.where(voxels > 2, np.floor(60 + 2 * voxels), np.rint(32 * voxels))
    return np.asarray(np.clip(steps, -128, 127) + 128, np.uint8)


def encode_material(material: F32) -> U8:
    unit = material.copy(order="C")
    unit[:, ALBEDO.stop :] = unit[:, ALBEDO.stop :] * 0.5 + 0.5
    return np.rint(np.clip(unit, 0, 1) * 255).astype(np.uint8)


def decode_material(material: U8) -> F32:
    values = material.astype(np.float32) / np.float32(255)
    values[:, ALBEDO.stop :] = values[:, ALBEDO.stop :] * 2 - 1
    return values
