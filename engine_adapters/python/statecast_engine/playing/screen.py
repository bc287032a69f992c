"""The adapter: sends a world to a service, and puts its players' frames side by side."""

import math
from collections.abc import Sequence

import numpy as np

from statecast.arrays import U8
from statecast.client import Client
from statecast.errors import InputError
from statecast.render.contract import Frame
from statecast.scene.camera import Camera
from statecast_engine.document.findings import suggest
from statecast_engine.playing import hud
from statecast_engine.playing.cameras import Viewpoint, pointed_at, viewpoints
from statecast_engine.playing.scenery import Scenery, wire_events
from statecast_engine.running.report import Report
from statecast_engine.running.world import World

NOTICE_SECONDS = 2.5


class Screen:
    """`cameras` names the views to show; the default is one for each player."""

    def __init__(
        self,
        world: World,
        client: Client,
        size: tuple[int, int] = (960, 540),
        cameras: Sequence[str] = (),
    ) -> None:
        for name in cameras:
            if name not in world.program.cameras:
                hint = suggest(name, world.program.cameras) or "the world declares none"
                raise InputError(f"unknown camera `{name}`; {hint}")
        self.client, self.size, self._names = client, size, cameras
        self._scenery = Scenery()
        self.show(world)

    def show(self, world: World) -> None:
        """Cuts to another world."""
        self.world, self._cut = world, True
        first = next(iter(world.program.players), None)
        self._views = [Viewpoint(first, name) for name in self._names] or viewpoints(world)
        self._across = math.ceil(math.sqrt(len(self._views)))
        self._down = math.ceil(len(self._views) / self._across)
        self._tile = max(self.size[0] // self._across, 1), max(self.size[1] // self._down, 1)
        self._cameras: list[Camera] = []
        self._notices: dict[str, float] = {}
        self._told: Report | None = None
        self._tick = world.tick

    def notify(self, text: str) -> None:
        self._notices.pop(text, None)
        self._notices = dict([*self._notices.items()][-2:]) | {text: self.world.time}

    def send(self, *, draw: bool = False, depth: bool = False) -> list[Frame]:
        """Tells the service of this tick. With `draw` it gives each view's frame, with no HUD."""
        world, events = self.world, []
        if world.tick < self._tick:
            self.show(world)
        if world.report is not self._told:
            self._told, events = world.report, wire_events(world.report)
            for text in (*world.report.messages, *(r.reason for r in world.report.refusals)):
                # Cooldowns and bare conditions are reasons for the author, not for the player.
                if not text.startswith(("it is ready in ", "it needs ")):
                    self.notify(text)
        self._cameras = self._aimed()
        cut, self._cut, self._tick = self._cut, False, world.tick
        scene = self._scenery.snapshot(world)
        return self.client.send(
            scene, self._cameras, events=events, time=world.time, draw=draw, cut=cut, depth=depth
        )

    def draw(self, *extra: hud.Item) -> U8:
        """This tick's picture: every view, with its HUD."""
        world, (width, height) = self.world, self._tile
        picture = np.zeros((self.size[1], self.size[0], 3), np.uint8)
        for number, frame in enumerate(self.send(draw=True)):
            top, left = number // self._across * height, number % self._across * width
            shown = hud.items(world, self._players(self._views[number]))
            picture[top : top + height, left : left + width] = hud.overlay(frame.rgb, shown)
        picture[:, width : width * self._across : width] = 0
        picture[height : height * self._down : height] = 0
        fresh = (t for t, since in self._notices.items() if world.time - since < NOTICE_SECONDS)
        notices = [hud.Item(text, color="lightyellow") for text in fresh]
        return hud.overlay(picture, [*hud.ending(world), *notices, *extra])

    def _aimed(self) -> list[Camera]:
        return [view.camera(self.world, *self._tile) for view in self._views]

    def _players(self, view: Viewpoint) -> list[str]:
        """Its own, then those who have no view of their own."""
        others = {each.player for each in self._views if each.player != view.player}
        names = [name for name in self.world.program.players if name not in others]
        return sorted(names, key=lambda name: name != view.player)

    def pointed_at(self, u: float, v: float) -> tuple[float, float]:
        """The ground under a point of the last picture, or after a cut, of the next."""
        cameras = self._cameras or self._aimed()
        u, v = min(max(u, 0), 0.9999) * self._across, min(max(v, 0), 0.9999) * self._down
        number = min(int(v) * self._across + int(u), len(cameras) - 1)
        return pointed_at(self.world, cameras[number], u % 1, v % 1)
