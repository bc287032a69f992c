"""The controls by name, and the `controls` renderer, which shows one as a model would get it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

from statecast.arrays import U8
from statecast.errors import InputError
from statecast.projector.pose_control import parse_datum
from statecast.render.contract import Frame, RendererConfig, Shot
from statecast.scene.snapshot import Value
from statecast_neural.controls.bones import encode_bones
from statecast_neural.controls.depth import DepthEncoder
from statecast_neural.controls.normal import encode_normals
from statecast_neural.controls.pose import encode_pose
from statecast_neural.controls.segmentation import encode_segmentation
from statecast_neural.controls.sight import Sight, observe
from statecast_neural.look import renderer as looks

PUBLIC_CONTROLS = ("depth", "segmentation", "normal", "pose")  # Public ControlNets read these.
CONTROLS = (*PUBLIC_CONTROLS, "bones")

Encoder = Callable[[Sight], U8]  # Gives (H, W, 3), for one view's sights in their order.


def parse_control(text: str) -> tuple[str, float]:
    """`depth` or `depth:0.6`, as a name and a weight."""
    name, colon, weight = (piece.strip() for piece in text.lower().partition(":"))
    if name not in CONTROLS:
        raise InputError(f"there is no control {name!r:.80}; choose from {', '.join(CONTROLS)}")
    try:
        number = float(weight) if colon else 1.0
    except ValueError:
        number = math.nan
    if not 0 <= number <= 2:
        raise InputError(f"a control's weight is a number from 0 to 2, not {weight!r:.80}")
    return name, number


def parse_white(options: Mapping[str, Value]) -> float | None:
    white = options.get("white")
    if white is not None and (isinstance(white, bool | str) or not 0 < white < 1e6):
        raise InputError(f"the option white is a depth in metres, not {white!r:.80}")
    return white


def open_encoder(name: str, white: float | None = None, datum: float = 0.0) -> Encoder:
    if name == "bones":
        return partial(encode_bones, datum=datum)
    stateless = {"segmentation": encode_segmentation, "normal": encode_normals, "pose": encode_pose}
    return DepthEncoder(white) if name == "depth" else stateless[name]


class ControlStream:
    def __init__(
        self, look: looks.LookStream, name: str, white: float | None, datum: float = 0.0
    ) -> None:
        self._look, self._name, self._white, self._datum = look, name, white, datum
        self.reset()

    def push(self, shot: Shot) -> list[Frame]:
        sight = observe(self._look, shot)
        return [Frame(shot.tick, shot.camera, self._encode(sight), sight.depth)]

    def flush(self) -> list[Frame]:
        return []

    def reset(self) -> None:
        self._encode = open_encoder(self._name, self._white, self._datum)


@dataclass(frozen=True)
class ControlRenderer:
    """The option `control` is one of `CONTROLS`. The first is the default."""

    look: looks.LookRenderer
    defaults: Mapping[str, Value] = field(default_factory=dict)
    option_names = ("control", "white", "datum", *looks.LookRenderer.option_names)

    def open_stream(self, options: Mapping[str, Value]) -> ControlStream:
        options = {**self.defaults, **options}
        name, _ = parse_control(str(options.get("control", CONTROLS[0])))
        return ControlStream(
            self.look.open_underlay(options), name, parse_white(options), parse_datum(options)
        )


def load(config: RendererConfig) -> ControlRenderer:
    first = next(iter(config.model.controls), CONTROLS[0])
    renderer = ControlRenderer(looks.load(config), {"control": first, **config.options})
    renderer.open_stream({})  # A bad default is refused now, not when a game connects.
    return renderer
