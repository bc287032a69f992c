"""Path traces any shot with Mitsuba, from the triangles that a look's kit was learned from."""

import math
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from statecast.arrays import F32, F64, I32, U8
from statecast.render.contract import Picture, Shot
from statecast_neural import pixels
from statecast_neural.assets.built_in import built_in_library
from statecast_neural.assets.library import Library
from statecast_neural.assets.solids import Solid, join, unit
from statecast_neural.kit.dressing import Dresser
from statecast_neural.kit.model import MOTTLE_SCALE, Covering
from statecast_neural.kit.names import Matcher
from statecast_neural.kit.terrain import corner_normals
from statecast_neural.kit.wardrobe import Wardrobe
from statecast_neural.kit.weather import Weather, weather_of
from statecast_neural.tracing.engine import mesh_of, mitsuba
from statecast_neural.tracing.film import develop

_BOUNCES = 5
_LANES = 2**22  # Paths in flight at once.
_BRIGHTEST = 16.0  # Of one path, so that a rare caustic does not leave a speck.
_SKY_ROWS = 48
_FACES = np.array(
    [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
)
_CUBE = pixels.BOX_CORNERS[_FACES[:, [0, 1, 2, 0, 2, 3]]].reshape(-1, 3, 3)


class PathTracer:
    """Lamps, decals, fades and the bending of skins are left out."""

    def __init__(self, library: Library | None = None, names: str = "") -> None:
        """`library` is the built-in one by default. `names` is the look renderer's option."""
        self._library = library or built_in_library()
        kit = self._library.kit
        assert kit.clouds, "a user's library goes over the built-in one"
        self._clouds, self._wardrobe = kit.clouds, Wardrobe(kit)
        self._dresser = Dresser(self._wardrobe, Matcher(kit.models), names)
        self._materials: dict[float | Covering, Any] = {}

    def picture(self, shot: Shot, samples: int = 64, seed: int = 0) -> Picture:
        staged = self.stage(shot)
        return Picture(shot, staged.render(samples, seed), staged.first_hits()[0], solid=True)

    def stage(self, shot: Shot) -> "Staged":
        mi, _ = mitsuba()
        weather = weather_of(shot.scene.environment)
        scene: dict[str, Any] = {"type": "scene", **self._lights(weather)}
        for index, (surface, each) in enumerate(self._solids(shot).items()):
            solid = join(solid for solid, _ in each)
            counts = [len(solid.triangles) for solid, _ in each]
            owners = np.repeat([owner for _, owner in each], counts).astype(np.float32)[:, None]
            places = _places(solid) / surface.period if isinstance(surface, Covering) else None
            scene[f"mesh{index}"] = mesh_of(
                solid,
                self._material(surface),
                places,
                vertex_color=solid.colors.astype(np.float32),
                face_owner=owners,
            )
        return Staged(mi.load_dict(scene, optimize=False), shot, weather, self._clouds)

    def _solids(self, shot: Shot) -> dict[float | Covering, list[tuple[Solid, int]]]:
        """In the world, with their rows of the boxes, by their covering or else their roughness.

        Their colours are painted already, and so have three columns.
        """
        dressed, wardrobe, boxes = self._dresser.dress(shot), self._wardrobe, shot.scene.boxes
        solids: dict[float | Covering, list[tuple[Solid, int]]] = defaultdict(list)
        for row, covering in zip(dressed.kept, dressed.covering, strict=True):
            if np.isfinite(pose := boxes.world_from_box[row]).all():
                proxy = shot.scene.proxies.get(boxes.kind_names[boxes.kind_index[row]])
                corners = (proxy.mesh.corners if proxy else _CUBE) @ pose[:, :3].T + pose[:, 3]
                normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
                normals = np.repeat(normals, 3, axis=0)
                if proxy and covering >= 0:
                    smooth = corner_normals(proxy, pose)
                    normals = smooth.reshape(-1, 3) @ np.linalg.pinv(pose[:, :3])
                colors = np.tile(boxes.colors[row].clip(0, 1), (len(normals), 1))
                triangles = np.arange(len(normals)).reshape(-1, 3)
                solid = Solid(
                    corners.reshape(-1, 3), unit(normals.astype(float)), triangles, colors
                )
                solids[wardrobe.coverings[covering] if covering >= 0 else 0.0].append((solid, row))
        for index, pose in enumerate(dressed.world_from_piece):
            if np.isfinite(pose).all() and np.linalg.det(pose[:, :3].astype(np.float64)):
                piece = dressed.piece[index]
                solid = self._library.assets[wardrobe.keys[piece]].solid.under(pose)
                colors = solid.colors[:, :3] + solid.colors[:, 3:] * dressed.paint[index]
                solid = replace(solid, colors=(colors * dressed.tint[index]).clip(0, 1))
                solids[float(wardrobe.roughness[piece])].append((solid, dressed.owner[index]))
        return solids

    def _lights(self, weather: Weather) -> dict[str, Any]:
        mi, _ = mitsuba()
        down = np.linspace(0, np.pi, _SKY_ROWS)[:, None]
        around = (np.arange(2 * _SKY_ROWS) + 0.5) * np.pi / _SKY_ROWS
        axes = np.sin(down) * np.sin(around), np.cos(down), -np.sin(down) * np.cos(around)
        ways = np.stack(np.broadcast_arrays(*axes), axis=-1).astype(np.float32)
        sky = weather.sky(self._clouds, ways, disc=False).astype(np.float32)
        return {
            "sky": {"type": "envmap", "bitmap": mi.Bitmap(sky)},
            "sun": {
                "type": "directional",
                "direction": [-axis for axis in weather.sun.direction],
                "irradiance": {"type": "rgb", "value": [math.pi * c for c in weather.sun.color]},
                "sampling_weight": 6.0,  # Bounced rays find the sky well enough.
            },
        }

    def _material(self, surface: float | Covering) -> Any:
        if surface not in self._materials:
            if isinstance(surface, Covering):
                material = _covered(surface)
            else:
                material = _coated({"type": "mesh_attribute", "name": "vertex_color"}, surface)
            loaded = mitsuba()[0].load_dict({"type": "twosided", "inner": material})
            self._materials[surface] = loaded
        return self._materials[surface]


class Staged:
    """A shot whose triangles Mitsuba has sorted, ready to be traced any number of times."""

    def __init__(self, scene: Any, shot: Shot, weather: Weather, clouds: Covering) -> None:
        self._scene, self._camera, self._weather = scene, shot.camera, weather
        ones = np.ones((shot.camera.height, shot.camera.width), np.float32)
        turn = shot.camera.world_from_camera[:3, :3].T
        ways = unit(pixels.unproject(shot.camera, ones) @ turn).astype(np.float32)
        self._sky = weather.sky(clouds, ways)

    def render(self, samples: int, seed: int = 0) -> U8:
        """(H, W, 3) sRGB"""
        return develop(self.radiance(samples, seed))

    def radiance(self, samples: int, seed: int = 0) -> F32:
        """(H, W, 3) from at least this many paths a pixel, spread evenly over it."""
        mi, dr = mitsuba()
        count, fog = self._camera.width * self._camera.height, self._weather.fog
        passes = -(-samples // max(_LANES // count, 1))
        sampler = mi.load_dict({"type": "multijitter", "sample_count": -(-samples // passes)})
        each = sampler.sample_count()  # It rounds up to a grid.
        sampler.set_samples_per_wavefront(each)
        path = mi.load_dict({"type": "path", "max_depth": _BOUNCES + 1, "rr_depth": 3})
        total = np.zeros((4, count), np.float32)
        for number in range(passes):
            sampler.seed(seed * passes + number, count * each)
            pixel = dr.arange(mi.UInt32, count * each) // each
            ray, _ = self._rays(pixel, sampler.next_2d())
            first = self._scene.ray_intersect_preliminary(ray, coherent=True)
            hit = first.is_valid()
            light = dr.minimum(path.sample(self._scene, sampler, ray, None, hit)[0], _BRIGHTEST)
            haze = first.t * dr.opaque(mi.Float, fog.density)
            air = mi.Color3f(*(dr.opaque(mi.Float, channel) for channel in fog.color))
            light = dr.lerp(air, light, 1 / (1 + haze + haze * haze / 2))
            light = dr.select(hit & dr.isfinite(light), light, 0)
            planes = [*light, dr.select(hit, 0, mi.Float(1))]
            dr.eval(planes)
            total += [dr.block_sum(plane, each).numpy() for plane in planes]
        mean = total.T.reshape(*self._sky.shape[:2], 4) / (passes * each)
        return np.asarray(mean[..., :3] + mean[..., 3:] * self._sky, np.float32)

    def first_hits(self) -> tuple[F32, I32]:
        """At each pixel's centre, the depth and the row of the boxes. Sky is inf and -1."""
        mi, dr = mitsuba()
        shape = self._sky.shape[:2]
        ray, stretch = self._rays(dr.arange(mi.UInt32, math.prod(shape)), mi.Point2f(0.5))
        hit = self._scene.ray_intersect(ray)
        owner = dr.select(hit.is_valid(), hit.shape.eval_attribute_1("face_owner", hit), -1)
        depth = hit.t / stretch + self._clip_depths()[0]
        return np.array(depth).reshape(shape), np.array(owner).astype(np.int32).reshape(shape)

    def _clip_depths(self) -> tuple[float, float]:
        z, w = self._camera.clip_from_camera[2:]
        near, far = (plane[3] / plane[2] if plane[2] else math.inf for plane in (w + z, w - z))
        return near, far if far > near else math.inf

    def _rays(self, pixel: Any, offset: Any) -> tuple[Any, Any]:
        """From the near plane to the far one, and the metres along each for a metre of depth."""
        mi, dr = mitsuba()
        camera, (near, far) = self._camera, self._clip_depths()
        x = (mi.Float(pixel % camera.width) + offset.x) / camera.width
        y = (mi.Float(pixel // camera.width) + offset.y) / camera.height

        def field(at_centres: F64) -> Any:
            """From its values at the pixels of a 2 x 2 frame, since it is affine."""
            across, down = (
                2 * (at_centres[0, 1] - at_centres[0, 0]),
                2 * (at_centres[1, 0] - at_centres[0, 0]),
            )
            corner = at_centres[0, 0] - (across + down) / 4
            a, b, c = (
                mi.Vector3f(*(dr.opaque(mi.Float, float(k)) for k in v))
                for v in (corner, across, down)
            )
            return a + b * x + c * y

        small, turn = camera.resized(2, 2), camera.world_from_camera[:3, :3].T
        start, onward = (
            pixels.unproject(small, np.full((2, 2), d, np.float32)) @ turn for d in (near, near + 1)
        )
        way = field(onward - start)
        stretch = dr.norm(way)
        ray = mi.Ray3f(field(start + camera.world_from_camera[:3, 3]), way / stretch)
        ray.maxt = stretch * dr.opaque(mi.Float, min(far - near, 1e30))
        return ray, stretch


def _places(solid: Solid) -> F32:
    """Where each vertex of unshared triangles lies on a covering, in metres."""
    a, b, c = solid.vertices[solid.triangles.T]
    across, up, deep = np.abs(np.repeat(unit(np.cross(b - a, c - a)), 3, axis=0)).T
    x, y, z = solid.vertices.T
    level = up > 0.5
    return np.stack([np.where(~level & (across > deep), z, x), np.where(level, z, y)], axis=1)


def _coated(albedo: dict[str, Any], roughness: float) -> dict[str, Any]:
    if not roughness:
        return {"type": "diffuse", "reflectance": albedo}
    return {"type": "principled", "base_color": albedo, "roughness": math.sqrt(roughness)}


def _covered(covering: Covering) -> dict[str, Any]:
    mi, _ = mitsuba()

    def texture(values: F64, scale: float = 1) -> dict[str, Any]:
        bitmap = mi.Bitmap(np.ascontiguousarray(values, np.float32))
        to_uv = mi.ScalarTransform3f().scale([1 / scale, 1 / scale])
        return {"type": "bitmap", "bitmap": bitmap, "raw": True, "to_uv": to_uv}

    texels = covering.texels / 255
    albedo = texels[..., :3] ** 2
    blend = {
        "type": "blendbsdf",
        "weight": texture(texels[..., 5:6], MOTTLE_SCALE),
        "plain": _coated(texture(albedo), covering.roughness),
        "mottled": _coated(texture((albedo * covering.mottled).clip(0, 1)), covering.roughness),
    }
    x, z = 2 * texels[..., 3] - 1, 2 * texels[..., 4] - 1
    # On level ground the tangent is +X, so the bitangent is -Z.
    normals = unit(np.stack([x, -z, np.ones_like(x)], axis=-1))
    return {"type": "normalmap", "normalmap": texture((normals + 1) / 2), "inner": blend}
