"""Draws shots with a look's fields, sky and light. The work is in native/marcher."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from statecast.arrays import F32, I32, I64, U8
from statecast.errors import InputError
from statecast.render.contract import Shot
from statecast.scene.boxes import DEFAULT_COLOR
from statecast.scene.environment import Environment, Fog, Sun
from statecast.scene.snapshot import Kind
from statecast_neural import _marcher
from statecast_neural.kit.dressing import Dresser
from statecast_neural.kit.weather import weather_of
from statecast_neural.look.kit import LoadedKit
from statecast_neural.look.model import Look
from statecast_neural.look.skins import LoadedSkins

GUIDE_CHANNELS = 12  # Colour, near and wide occlusion, sunlight, upwardness, cover, the latent.
CORRECTION_CHANNELS = 4  # A gain less one, and an offset for each of R, G and B.

# The planes of a probe, as native/marcher/draw.cpp writes them.
PART = 0  # Its row in the boxes; -1 is sky.
DEPTH = 1
POINT = slice(2, 5)  # In its field's grid.
NORMAL = slice(5, 8)  # In its field's axes.
NORMAL_TO_WORLD = slice(8, 17)  # 3 x 3, with the sign that turns the normal to the viewer.
VIEW = slice(17, 20)  # Towards the eye.
SUNLIT = 20
LAMPS = slice(21, 24)
HAZE = 24  # Optical depth.
DECAL = 25  # Its place in the look's decals; -1 is none.
DECAL_POINT = slice(26, 30)  # In the decal's box, then the cosine of the normal to its Y.
OPACITY = 30
GLINTS = slice(31, 34)  # The lamps' highlights.
TO_LAMPS = slice(34, 37)  # Their directions, summed by how much light each gives.
PLANES = 37

_PLAIN = Kind()
_DARK = np.float32(0.004)  # Added to both colours of a tint, since a black albedo says nothing.


class LoadedLook:
    """A look in the form that the marcher reads. It never changes, so views share it."""

    def __init__(self, look: Look) -> None:
        self.fields = {kind: index for index, kind in enumerate(look.fields)}
        self.categories = {name: self.fields[kind] for name, kind in look.categories.items()}
        self.decals = {kind: index for index, kind in enumerate(look.decals)}
        # The last entry answers for -1, which is clay.
        self.needs_proxy = np.array([f.distance is None for f in look.fields.values()] + [False])
        self.meshes = {kind: f.proxy.mesh for kind, f in look.fields.items() if f.proxy}
        self._landmarks = look.places.landmarks if look.places else None
        colors = [(np.nan,) * 3 if f.color is None else f.color for f in look.fields.values()]
        self._colors = np.array([*colors, (np.nan,) * 3], np.float32)
        self.kit = LoadedKit(look.kit, self.fields) if look.kit else None
        try:
            self.native = _marcher.Look(look, self.kit.arrays if self.kit else None)
        except ValueError as error:  # It checks whatever its kernels rely on.
            raise InputError(f"it is damaged ({error})") from error

    def field_of_parts(self, shot: Shot) -> I32:
        """Each part's field: its kind's, else its category's, else -1 for clay."""
        boxes = shot.scene.boxes
        by_kind = np.array([self.fields.get(name, -1) for name in boxes.kind_names], np.int32)
        by_category = np.array([self.categories.get(n, -1) for n in boxes.category_names], np.int32)
        own = by_kind[boxes.kind_index]
        return np.where(own >= 0, own, by_category[boxes.category_index])

    def tint_of_parts(self, shot: Shot, field: I32) -> F32:
        """(N, 3) what multiplies each part's albedo. One that was given no colour keeps it."""
        colors = shot.scene.boxes.colors
        with np.errstate(over="ignore"):  # A game's colours have no limit.
            tints = (colors + _DARK) / (self._colors[field] + _DARK)
        tints[
            np.isnan(tints[:, 0]) | (colors == np.array(DEFAULT_COLOR, np.float32)).all(axis=1)
        ] = 1
        return tints

    def knows_level(self, shot: Shot) -> bool:
        """Whether the look's places belong to this scene."""
        return self._landmarks is not None and self._landmarks.stand_in(shot.scene.boxes)


@dataclass(frozen=True, eq=False)
class Drawing:
    """Views of a marcher's buffers, which hold until it next draws."""

    color: F32  # (3, H, W) sRGB in [0, 1]
    depth: F32  # (H, W)
    traced: I32  # (H, W) rows of what was marched, among which a kit puts its pieces.
    guide: F32  # (GUIDE_CHANNELS, h, w): half size, rounded up to a multiple of 16.
    rows: I64 | None = None  # The box that each of those stands for, if a kit dressed them.
    clay: I64 | None = None  # The boxes that the kit had no model for.

    @cached_property
    def part(self) -> I32:
        """(H, W) rows of the boxes; -1 is sky."""
        if self.rows is None:
            return self.traced
        return np.asarray(np.append(self.rows, -1).astype(np.int32)[self.traced])


class Marcher:
    """Owns the buffers of one view. Not for two threads at once."""

    def __init__(self, look: LoadedLook, names: str = "") -> None:
        self._stager = Stager(look, names)
        self._native = _marcher.Marcher(look.native)

    def draw(self, shot: Shot, *, antialias: bool = True, guide: bool = True) -> Drawing:
        """Without `guide`, the drawing's is left as it was."""
        stage = self._stager.stage(shot)
        buffers = self._native.draw(shot.camera, stage, antialias, guide)
        return Drawing(*buffers, stage.get("rows"), stage.get("clay"))

    def finish(self, correction: F32 | None) -> U8:
        """The last drawing as a new frame (H, W, 3), under the light network's answer."""
        return self._native.finish(correction)

    def probe(self, shot: Shot) -> F32:
        """Everything that shading starts from, as planes (PLANES, H, W), for training to read."""
        return self._native.probe(shot.camera, self._stager.stage(shot))


class Stager:
    """Turns shots into the arrays that a marcher reads."""

    def __init__(self, look: LoadedLook, names: str = "") -> None:
        """`names` overrides what the look's kit takes names for, as in `oak=pine,mob=wolf`."""
        self._look = look
        self._dresser = look.kit and Dresser(look.kit.wardrobe, look.kit.matcher, names)
        self._skins = LoadedSkins()

    def stage(self, shot: Shot) -> dict[str, Any]:
        scene, boxes = shot.scene, shot.scene.boxes
        proxied = {kind: index for index, kind in enumerate(scene.proxies)}
        mesh = np.array([proxied.get(k, -1) for k in boxes.kind_names], np.int32)[boxes.kind_index]
        kinds = [scene.kinds.get(name, _PLAIN) for name in boxes.kind_names]
        traits = np.array([(kind.casts_shadow, *_fading(kind)) for kind in kinds], np.float32)
        field = self._look.field_of_parts(shot)
        skins = self._skins.of_parts(scene)
        # A field made for a proxy has no shape of its own, and one made without does not fit it.
        field[(self._look.needs_proxy[field] != (mesh >= 0)) & (skins["skin"] < 0)] = -1
        lamps = [
            (
                *lamp.position,
                *lamp.color,
                *lamp.direction,
                lamp.range,
                lamp.decay,
                lamp.cone_degrees,
            )
            for lamp in scene.environment.lamps
        ]
        decals = [
            (*decal.world_from_box, self._look.decals[decal.kind])
            for decal in scene.environment.decals
            if decal.kind in self._look.decals
        ]
        kit, light = self._look.kit, scene.environment
        if kit and kit.outdoors:
            light = weather_of(light).environment
        plain = {
            "world_from_box": boxes.world_from_box,
            "colors": boxes.colors,
            "tints": self._look.tint_of_parts(shot, field),
            "places": self._look.knows_level(shot),
            "field": field,
            "mesh": mesh,
            "traits": traits.reshape(-1, 4)[boxes.kind_index],
            **skins,
            "meshes": [
                self._look.meshes.get(k) or proxy.mesh for k, proxy in scene.proxies.items()
            ],
            "daylight": np.append(daylight(light), _shadow_fade(light, shot)),
            "lamps": np.array(lamps, np.float32).reshape(-1, 12),
            "decals": np.array(decals, np.float32).reshape(-1, 13),
        }
        if not (kit and self._dresser):
            return plain
        dressed = self._dresser.dress(shot, field < 0)
        clay = np.flatnonzero((field < 0) & (dressed.model < 0))
        return kit.stage(shot, dressed, plain) | {"clay": clay}


def _fading(kind: Kind) -> tuple[float, float, bool]:
    """Opacity, before it is eased, at the camera and for each metre from it; then dithering."""
    if kind.fade is None:
        return 1.0, 0.0, False
    span = kind.fade.solid - kind.fade.unseen
    slope = 1 / math.copysign(max(abs(span), 1e-3), span)
    return -kind.fade.unseen * slope, slope, kind.fade.dithered


def _shadow_fade(light: Environment, shot: Shot) -> F32:
    sun, is_perspective = light.sun, shot.camera.is_perspective
    depths = (sun.shadow_fades_from, sun.shadow_fades_to) if sun and is_perspective else (0, 0)
    return np.array(depths, np.float32)


def daylight(environment: Environment) -> F32:
    """(17,): sun direction and colour, ambient, fog and background colours, shadow, fog density."""
    sun = environment.sun or Sun(color=(0, 0, 0), shadow=0)
    fog = environment.fog or Fog(color=(0, 0, 0), density=0)
    direction = np.array(sun.direction) / max(float(np.linalg.norm(sun.direction)), 1e-20)
    colors = (*sun.color, *environment.ambient, *fog.color, *environment.background)
    return np.array([*direction, *colors, sun.shadow, fog.density], np.float32)
