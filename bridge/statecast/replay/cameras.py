"""Cameras that the game never had. Each depends only on its frame, so frames can be drawn apart."""

import json
import math
from dataclasses import dataclass
from typing import Annotated, Protocol

import numpy as np
import pydantic
import yaml

from statecast.arrays import F64
from statecast.errors import InputError
from statecast.recording import Recording
from statecast.recording.sightings import first_sighting
from statecast.render.contract import Shot
from statecast.render.registry import parse_options
from statecast.scene.camera import Camera, cubic_through, look_at
from statecast.scene.snapshot import Snapshot
from statecast.storage import Location

PATH_BYTES = 2**20
_ORBIT_SECONDS = 12.0
_CIRCLE_OPTIONS = ("distance", "height", "angle", "seconds")
_Number = Annotated[float, pydantic.Field(ge=-1e9, le=1e9, allow_inf_nan=False)]


class Rig(Protocol):
    def camera(self, scene: Snapshot, seconds: float, recorded: Camera) -> Camera:
        """`seconds` into the recording, at the size of the `recorded` camera."""


@dataclass(frozen=True)
class Circle:
    """Goes round an entity or a point. One that does not turn follows it."""

    target: int | tuple[float, ...]
    distance: float  # Metres along the ground, as `height` is above the target.
    height: float
    degrees: float  # At time zero, from +Z towards +X.
    degrees_a_second: float

    def camera(self, scene: Snapshot, seconds: float, recorded: Camera) -> Camera:
        if isinstance(self.target, int):
            if self.target not in scene.boxes.ids:
                return recorded
            centre, _ = _ball_round(scene, self.target)
        else:
            centre = np.array(self.target)
        angle = math.radians(self.degrees + seconds * self.degrees_a_second)
        offset = [self.distance * math.sin(angle), self.height, self.distance * math.cos(angle)]
        return _placed(recorded, centre + np.array(offset), centre)


class Waypoint(pydantic.BaseModel, extra="forbid", frozen=True):
    time: _Number
    at: tuple[_Number, _Number, _Number]
    look_at: tuple[_Number, _Number, _Number]
    fov: Annotated[float, pydantic.Field(ge=1, le=170)] | None = None


@dataclass(frozen=True)
class Flight:
    """A cubic through waypoints. It rests at the first before it, and at the last after it."""

    times: tuple[float, ...]
    points: tuple[tuple[float, ...], ...]  # Eye, target and, if it is given, the field of view.

    def camera(self, scene: Snapshot, seconds: float, recorded: Camera) -> Camera:
        point = cubic_through(np.array(self.times), np.array(self.points), seconds)
        if len(point) > 6:
            size, fov = (recorded.width, recorded.height), float(point[6].clip(1, 170))
            recorded = Camera.perspective(width=size[0], height=size[1], fov_y_degrees=fov)
        return _placed(recorded, point[:3], point[3:6])


def read_rig(text: str, recording: Recording, opening: Shot, start: float) -> Rig | None:
    """`recorded`, `orbit[:WHO][,NAME=VALUE...]`, `follow:WHO[,...]` or a file.

    `opening` is the first shot, `start` seconds into the recording.
    """
    head, *settings = text.split(",")
    kind, _, who = (piece.strip() for piece in head.partition(":"))
    if text.strip().lower() == "recorded":
        return None
    if kind.lower() not in ("orbit", "follow"):
        if not Location.of(text).exists():
            raise InputError(
                f"a camera is recorded, orbit, orbit:WHO, follow:WHO or a file, not {text!r:.80}"
            )
        return _read_flight(Location.of(text))
    if kind.lower() == "follow" and not who:
        raise InputError("say whom to follow, as in --camera follow:player")
    given = _circle_options(settings)
    target: int | tuple[float, ...]
    if who:
        moment, target = first_sighting(recording, who, start)
        if target not in moment.scene.boxes.ids:
            raise InputError(f"{who!r} has no box for a camera to look at")
        centre, radius = _ball_round(moment.scene, target)
        x, _, z = opening.camera.world_from_camera[:3, 3] - centre
        distance, height = 4 * radius + 1, 1.5 * radius + 0.4
    else:
        centre = _looked_at(opening)
        x, height, z = opening.camera.world_from_camera[:3, 3] - centre
        target, distance = tuple(centre.tolist()), math.hypot(x, z)
    period = given.get("seconds", _ORBIT_SECONDS if kind.lower() == "orbit" else 0.0)
    rate = 360 / period if period else 0.0
    degrees = given.get("angle", math.degrees(math.atan2(x, z))) - start * rate
    return Circle(
        target, given.get("distance", distance), given.get("height", float(height)), degrees, rate
    )


def _circle_options(texts: list[str]) -> dict[str, float]:
    given = {}
    for name, value in parse_options(texts).items():
        if name.lower() not in _CIRCLE_OPTIONS:
            raise InputError(f"a camera takes {', '.join(_CIRCLE_OPTIONS)}, not {name!r:.80}")
        if isinstance(value, bool | str) or not (value == 0 or 1e-6 < abs(value) < 1e9):
            raise InputError(f"a camera's {name} is a number, not {value!r:.80}")
        given[name.lower()] = float(value)
    return given


def _ball_round(scene: Snapshot, entity: int) -> tuple[F64, float]:
    poses = scene.boxes.world_from_box[scene.boxes.ids == entity].astype(np.float64)
    centre = poses[:, :, 3].mean(axis=0)
    reach = np.linalg.norm(poses[:, :, 3] - centre, axis=1)
    return centre, float((reach + np.linalg.norm(poses[:, :, :3], axis=(1, 2))).max())


def _looked_at(shot: Shot) -> F64:
    """The point straight ahead, as deep as most of what is in the middle of the picture."""
    depth = Shot(shot.scene, shot.camera.resized(64, 64)).maps.depth
    seen = (part[np.isfinite(part)] for part in (depth[24:40, 24:40], depth))
    ahead = next((float(np.median(part)) for part in seen if part.size), 10.0)
    return np.asarray(shot.camera.world_from_camera[:3] @ [0, 0, -ahead, 1], np.float64)


def _placed(lens: Camera, eye: F64, target: F64) -> Camera:
    return Camera(lens.width, lens.height, look_at(eye, target), lens.clip_from_camera)


class _Loader(yaml.SafeLoader):
    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        """Merges of merges repeat their keys, so that a few lines could fill the memory."""
        super().flatten_mapping(node)
        node.value = list({id(key): (key, value) for key, value in node.value}.values())


def _read_flight(file: Location) -> Flight:
    with file.open() as opened:
        data = opened.read(PATH_BYTES + 1)
    if len(data) > PATH_BYTES:
        raise InputError(f"{file} is past the limit of {PATH_BYTES:,} bytes for a camera path")
    try:
        # YAML reads JSON too, except for its tabs.
        listed = json.loads(data) if file.suffix == ".json" else yaml.load(data, _Loader)
        waypoints = pydantic.TypeAdapter(list[Waypoint]).validate_python(listed or [])
    except pydantic.ValidationError as error:
        fault = error.errors(include_input=False)[0]
        number, *field = fault["loc"] or [None]
        where = f"waypoint {number + 1}: " if isinstance(number, int) else ""
        raise InputError(
            f"{file}: {where}{''.join(f'{f}: ' for f in field[:1])}{fault['msg']}"
        ) from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{file} is no camera path: {' '.join(str(error).split())}") from None
    times = tuple(each.time for each in waypoints)
    if not times or (np.diff(times) <= 0).any():
        raise InputError(f"{file} needs waypoints, each with a later time than the one before")
    lenses = [(each.time, each.fov) for each in waypoints if each.fov]
    fovs = np.interp(times, *np.transpose(lenses))[:, None] if lenses else np.empty((len(times), 0))
    rows = ((*w.at, *w.look_at, *fov) for w, fov in zip(waypoints, fovs.tolist(), strict=True))
    return Flight(times, tuple(rows))
