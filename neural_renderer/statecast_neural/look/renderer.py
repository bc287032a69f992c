"""The `look` renderer: the marcher, then the light network."""

from collections.abc import Mapping
from pathlib import Path

from statecast.arrays import U8
from statecast.errors import InputError
from statecast.render.contract import Frame, RendererConfig, Shot
from statecast.scene.snapshot import Value
from statecast_neural.look.file import load_look
from statecast_neural.look.light_network import LightNetwork
from statecast_neural.look.marcher import Drawing, LoadedLook, Marcher
from statecast_neural.look.model import Look

BUILT_IN = Path(__file__).with_name("builtin.look")


class LookStream:
    """A frame depends on its shot alone, so there is no history to flush or reset."""

    def __init__(self, marcher: Marcher, network: LightNetwork | None) -> None:
        self._marcher = marcher
        self._network = network

    def draw(self, shot: Shot) -> tuple[U8, Drawing]:
        drawing = self._marcher.draw(shot)
        correction = self._network.correct(drawing.guide) if self._network else None
        return self._marcher.finish(correction), drawing

    def push(self, shot: Shot) -> list[Frame]:
        rgb, drawing = self.draw(shot)
        return [Frame(shot.tick, shot.camera, rgb, drawing.depth.copy())]

    def flush(self) -> list[Frame]:
        return []

    def reset(self) -> None:
        pass


class LookRenderer:
    def __init__(self, look: Look) -> None:
        self.look = LoadedLook(look)
        self._network = None if look.light_network is None else LightNetwork(look.light_network)

    def open_stream(self, options: Mapping[str, Value]) -> LookStream:
        return LookStream(Marcher(self.look), self._network)


def load(config: RendererConfig) -> LookRenderer:
    path = config.look or BUILT_IN
    look = load_look(path)
    try:
        return LookRenderer(look)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
