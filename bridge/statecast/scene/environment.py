"""The light of a scene. Colours are linear RGB, times their energy."""

from dataclasses import dataclass

Vector = tuple[float, float, float]


@dataclass(frozen=True)
class Sun:
    direction: Vector = (0.4, 0.8, 0.45)  # Towards the sun; of any length.
    color: Vector = (1.0, 1.0, 1.0)
    shadow: float = 1.0  # 0: no shadows; 1: opaque ones.
    # In a perspective view, shadows ease out between these depths. To 0, they never do.
    shadow_fades_from: float = 0.0
    shadow_fades_to: float = 0.0


@dataclass(frozen=True)
class Fog:
    color: Vector
    density: float  # Extinction a metre.


@dataclass(frozen=True)
class Lamp:
    position: Vector
    color: Vector = (1.0, 1.0, 1.0)
    range: float = 5.0
    decay: float = 1.0  # Light falls as distance ** -decay.
    direction: Vector = (0.0, -1.0, 0.0)
    cone_degrees: float = 0.0  # A spot's half-angle; 0 shines all round.


@dataclass(frozen=True)
class Decal:
    """A picture thrown down the -Y axis of a box, onto whatever is inside it."""

    kind: str
    world_from_box: tuple[float, ...]  # 3 x 4, row by row.


@dataclass(frozen=True)
class Environment:
    """The default is plain daylight."""

    sun: Sun | None = Sun()
    ambient: Vector = (0.35, 0.38, 0.45)
    background: Vector = (0.35, 0.5, 0.75)  # Shown where a renderer has no sky.
    fog: Fog | None = None
    lamps: tuple[Lamp, ...] = ()
    decals: tuple[Decal, ...] = ()
