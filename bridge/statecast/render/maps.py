"""The renderer that needs no look: it shows the control maps themselves."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from statecast import _projector
from statecast.errors import InputError
from statecast.projector import Direction, Projector
from statecast.projector.maps import Extra
from statecast.projector.pose_control import depth_levels, encode_pose_control, parse_datum
from statecast.render.contract import Frame, RendererConfig, Shot
from statecast.scene.snapshot import Value
from statecast.stages import stage

MAP_NAMES = ("entities", "identity", "semantic", "bones", "direction", "depth")

DIRECTION_COLORS = {
    Direction.NONE: (0, 0, 0),
    Direction.STILL: (128, 128, 128),
    Direction.FORWARD: (60, 110, 255),
    Direction.BACKWARD: (255, 220, 50),
    Direction.LEFT: (50, 220, 230),
    Direction.RIGHT: (240, 60, 60),
    Direction.UP: (70, 210, 80),
    Direction.DOWN: (220, 70, 220),
}
_DIRECTION_PALETTE = np.array([DIRECTION_COLORS[way] for way in Direction], np.uint8)

# Over the camera's shoulder, so that no side in view is black and no two sides of a cube match.
_LIGHT_IN_CAMERA = np.array([-0.3, 0.75, 0.6])
_EXTRAS: dict[str, list[Extra]] = {"entities": ["normal"], "bones": ["bone"]}


@dataclass(frozen=True)
class MapsRenderer:
    """The option `map` is one of `MAP_NAMES`. The first is the default."""

    defaults: Mapping[str, Value] = field(default_factory=dict)
    has_history = False
    option_names = ("map", "datum")

    def is_thread_safe(self, options: Mapping[str, Value]) -> bool:
        return True

    def open_stream(self, options: Mapping[str, Value]) -> "MapsStream":
        options = {**self.defaults, **options}
        given = options.get("map", MAP_NAMES[0])
        name = str(given).strip().lower()
        if name not in MAP_NAMES:
            raise InputError(f"there is no map {given!r}; choose from {', '.join(MAP_NAMES)}")
        return MapsStream(name, parse_datum(options))


class MapsStream:
    """Each shot gives its frame at once, with no history."""

    def __init__(self, map_name: str, datum: float = 0.0) -> None:
        self._map_name, self._datum = map_name, datum
        self._projector = Projector()

    def push(self, shot: Shot) -> list[Frame]:
        camera = shot.camera
        with stage("project"):
            maps = self._projector.compile(
                shot.scene.boxes,
                camera,
                proxies=shot.scene.proxies,
                extras=_EXTRAS.get(self._map_name, []),
            )
        match self._map_name:
            case "entities":
                light = camera.world_from_camera[:3, :3] @ _LIGHT_IN_CAMERA
                light /= np.linalg.norm(light)
                rgb = _projector.paint(maps.identity, maps.normal, tuple(light))
            case "identity":
                rgb = _projector.paint(maps.identity)
            case "semantic":
                rgb = _projector.paint(maps.semantic)
            case "bones":
                assert maps.bone is not None
                rgb = encode_pose_control(camera, maps.depth, maps.bone, self._datum)
            case "direction":
                rgb = _DIRECTION_PALETTE.take(maps.direction, axis=0)
            case _:
                rgb = np.stack([depth_levels(maps.depth)] * 3, axis=-1)
        return [Frame(shot.tick, camera, rgb, maps.depth)]

    def flush(self) -> list[Frame]:
        return []

    def reset(self) -> None:
        """There is no history to forget."""


def load(config: RendererConfig) -> MapsRenderer:
    renderer = MapsRenderer(config.options)
    renderer.open_stream({})  # A bad default is refused now, not when a game connects.
    return renderer
