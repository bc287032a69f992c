"""The `look` renderer: the marcher, then the light network."""

import functools
import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import get_args

import numpy as np

from statecast.arrays import F32, I64, U8
from statecast.device import DeviceName, describe
from statecast.errors import InputError
from statecast.render.contract import Frame, RendererConfig, Shot
from statecast.render.options import quality_of
from statecast.render.scaling import scaled, stretched
from statecast.scene.snapshot import Value
from statecast.stages import stage
from statecast_neural.look.device_marcher import DeviceFrame, DeviceMarcher
from statecast_neural.look.file import kinds_in, load_look
from statecast_neural.look.layers import layered
from statecast_neural.look.light_network import LightNetwork
from statecast_neural.look.marcher import Drawing, LoadedLook, Marcher
from statecast_neural.look.model import Look
from statecast_neural.look.supersampling import can_double, supersampled
from statecast_neural.words import label_of, listed

BUILT_IN = Path(__file__).with_name("builtin.look")
ISLE = Path(__file__).with_name("isle.look")  # Baked from the game in examples/godot.

_log = logging.getLogger("statecast.look")
_BUILT_IN_ADVICE = "this is the built-in look, so name your game's with --look"
_FAST_SCALE = 0.6
_MOST_LACKING = 1000  # A game that keeps making meshes would never stop being told.


class Gaps:
    """Names each kind that a look lacks, once."""

    def __init__(self, look: LoadedLook) -> None:
        self.advice = "`statecast bake --update` learns them"
        if look.kit:
            self.advice = (
                "bake files of those names with your assets, or use --option names=NAME=MODEL"
            )
        self._look = look
        self._told: set[str] = set()
        self._checked: tuple[str, ...] = ()

    def report(self, shot: Shot, clay: I64 | None = None) -> None:
        """Of a look with a kit, only the rows that were left as `clay` count."""
        boxes = shot.scene.boxes
        if boxes.kind_names == self._checked or len(self._told) > _MOST_LACKING:
            return
        self._checked = boxes.kind_names
        kinds = boxes.kind_index if clay is None else boxes.kind_index[clay]
        present = {boxes.kind_names[index] for index in np.unique(kinds)}
        present -= {key for key in shot.scene.skins if shot.scene.piece(key) is None}
        if lacking := present - self._look.fields.keys() - self._told:
            self._told |= lacking
            labels = {label_of(shot.scene, key) for key in lacking}
            _log.warning("the look lacks %s; %s", listed(labels), self.advice)


class LookStream:
    """A frame depends on its shot alone, so there is no history to flush or reset."""

    def __init__(
        self,
        renderer: "LookRenderer",
        *,
        light_network: bool,
        names: str,
        quality: str,
        device: DeviceName | None = None,
    ) -> None:
        self._renderer, self._light_network = renderer, light_network and quality != "fast"
        self._quality, self._device = quality, device
        self._finer = (
            LookStream(renderer, light_network=False, names=names, quality="", device=device)
            if quality == "high"
            else None
        )
        self._marchers = {renderer: Marcher(renderer.look, names)}
        self._on_device = {renderer: DeviceMarcher(renderer.look, device, names)} if device else {}

    def draw(self, shot: Shot) -> tuple[U8, Drawing]:
        """On the CPU, whatever the stream's device."""
        renderer = self._renderer.serving(shot)
        if renderer not in self._marchers:
            self._marchers[renderer] = Marcher(renderer.look)
        marcher, network = self._marchers[renderer], self._network(renderer)
        with stage("march"):
            drawing = marcher.draw(shot, guide=network is not None)
        with stage("light"):
            return marcher.finish(network.correct(drawing.guide) if network else None), drawing

    def draw_on_device(self, shot: Shot) -> DeviceFrame:
        if self._device is None:
            raise InputError("this stream has no device: open it with the option device=cuda")
        renderer = self._renderer.serving(shot)
        if renderer not in self._on_device:
            self._on_device[renderer] = DeviceMarcher(renderer.look, self._device)
        return self._on_device[renderer].draw(shot, self._network(renderer))

    def push(self, shot: Shot) -> list[Frame]:
        drawn = scaled(shot, _FAST_SCALE if self._quality == "fast" else 1)
        rgb, depth, clay = self._picture(drawn)
        renderer = self._renderer.serving(shot)
        renderer.gaps.report(shot, clay)
        if self._finer and can_double(shot.camera):
            unlit = self._unlit(renderer) if self._network(renderer) else rgb
            rgb = supersampled(self._finer._picture(scaled(shot, 2))[0], rgb, unlit)
        frame = Frame(shot.tick, drawn.camera, rgb, depth)
        return [stretched(frame, shot.camera.width, shot.camera.height)]

    def flush(self) -> list[Frame]:
        return []

    def reset(self) -> None:
        pass

    def _network(self, renderer: "LookRenderer") -> LightNetwork | None:
        return renderer.network if self._light_network else None

    def _picture(self, shot: Shot) -> tuple[U8, F32, I64 | None]:
        """Its colour, its depth and the rows that are left as clay."""
        if self._device is None:
            rgb, drawing = self.draw(shot)
            return rgb, drawing.depth.copy(), drawing.clay
        with stage("march"):
            frame = self.draw_on_device(shot)
            return frame.rgb.numpy(), frame.depth.numpy(), frame.clay

    def _unlit(self, renderer: "LookRenderer") -> U8:
        if self._device is None:
            return self._marchers[renderer].finish(None)
        return self._on_device[renderer].finish(None).numpy()


class LookRenderer:
    option_names = ("device", "light_network", "names", "under")
    has_history = False

    def __init__(self, look: Look, defaults: Mapping[str, Value] | None = None) -> None:
        self._defaults = defaults or {}
        self.look = LoadedLook(look)
        self.gaps = Gaps(self.look)
        self.network = None if look.light_network is None else LightNetwork(look.light_network)

    def open_stream(self, options: Mapping[str, Value]) -> LookStream:
        options = {**self._defaults, **options}
        wanted, names = options.get("light_network", True), options.get("names", "")
        if not isinstance(wanted, bool):
            raise InputError(f"the option light_network is true or false, not {wanted!r}")
        return LookStream(
            self,
            light_network=wanted,
            names=str(names),
            quality=quality_of(options),
            device=_device_of(options),
        )

    def open_underlay(self, options: Mapping[str, Value]) -> LookStream:
        """For a renderer that paints over the look, and has a `quality` of its own."""
        return self.open_stream({key: options[key] for key in self.option_names if key in options})

    def is_thread_safe(self, options: Mapping[str, Value]) -> bool:
        """On a device, streams share the light network's working memory."""
        return {**self._defaults, **options}.get("device", "cpu") == "cpu"

    def serving(self, shot: Shot) -> "LookRenderer":
        """The renderer whose look draws this shot."""
        return self


class DefaultRenderer(LookRenderer):
    """The built-in look, but the example game's own for any shot that has one of its meshes."""

    def __init__(self, look: Look, defaults: Mapping[str, Value]) -> None:
        super().__init__(look, defaults)
        self.gaps.advice = _BUILT_IN_ADVICE
        self._isle_kinds = kinds_in(ISLE)

    def serving(self, shot: Shot) -> LookRenderer:
        return self if self._isle_kinds.isdisjoint(shot.scene.boxes.kind_names) else self._isle

    @functools.cached_property
    def _isle(self) -> LookRenderer:
        renderer = LookRenderer(load_look(ISLE))
        renderer.gaps.advice = _BUILT_IN_ADVICE
        return renderer


def _device_of(options: Mapping[str, Value]) -> DeviceName | None:
    """None is the CPU. A device that cannot be used here raises the reason."""
    wanted = options.get("device", "cpu")
    if wanted == "cpu":
        return None
    names: tuple[DeviceName, ...] = get_args(DeviceName)
    for name in names:
        if name == wanted:
            describe(name)
            return name
    raise InputError(f"the option device is cpu, cuda or emulated, not {wanted!r}")


def load_layers(top: Path | None, under: str = "") -> Look:
    """`under` lists further looks from the top down, as PATH lists folders."""
    look = load_look(top or BUILT_IN)
    names = [name.strip() for name in under.split(os.pathsep) if name.strip()]
    for name in names:
        look = layered(look, load_look(BUILT_IN if name == "built-in" else Path(name)))
    if look.over_built_in and top and "built-in" not in names:
        look = layered(look, load_look(BUILT_IN))
    return look


def load(config: RendererConfig) -> LookRenderer:
    _device_of(config.options)
    # It names files, so it is read here, where no client's options reach.
    look = load_layers(config.look, str(config.options.get("under", "")))
    try:
        renderer = (LookRenderer if config.look else DefaultRenderer)(look, config.options)
    except InputError as error:
        raise InputError(f"{config.look or BUILT_IN}: {error}") from error
    if renderer.look.kit:  # A mistake is told now, not when a client connects.
        renderer.look.kit.matcher.read_overrides(str(config.options.get("names", "")))
    return renderer
