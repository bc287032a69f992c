"""One view's orders, and the work that fills them."""

import copy
import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from statecast.render.contract import Frame, is_thread_safe
from statecast.render.registry import Catalog
from statecast.scene.state import Scene, Settings
from statecast.service.calls import Claim
from statecast.service.easel import Easel, Order
from statecast.stages import stage
from statecast.wire import pictures, wire_pb2
from statecast.wire.codec import Buffer


class Drawn(NamedTuple):
    frame: Frame
    message: wire_pb2.Frame
    parts: list[Buffer]


class View:
    def __init__(self, view_id: int, scene: Scene, catalog: Catalog) -> None:
        self.id = view_id
        self.wishes = wire_pb2.View()  # The last order, which says how frames are sent.
        self.tick = 0  # Of the last shot that was taken up.
        self._scene, self._catalog = scene, catalog
        self._orders: deque[Order] = deque()
        self._wants_newest = False  # An order whose shot is not taken until it can be drawn.
        self._cut = False
        self._easel = Easel(catalog)
        self._settings = scene.settings  # Of the last shot that was taken up.

    @property
    def backlog(self) -> int:
        return len(self._orders)

    @property
    def due(self) -> float:
        """When there is next something to draw, on the monotonic clock."""
        return -math.inf if self._orders or self._wants_newest else self._easel.flush_at

    @property
    def claims(self) -> tuple[Claim, ...]:
        """Of the next work: a stream that owes frames is flushed before another takes over."""
        orders = [self._orders[0].settings] if self._orders else []
        if self._wants_newest and not (orders and orders[0].lockstep):
            orders = [self._scene.settings]
        owing = [self._settings] if self._easel.flush_at < math.inf else []
        return tuple(map(self._claim, orders + owing))

    def order(self, message: wire_pb2.View, *, cut: bool) -> None:
        """Follows an update that gave this view a camera."""
        self._cut |= cut or message.cut
        if message.draw:
            # A copy of its own: a reference keeps the update alive, and CopyFrom grows an arena.
            self.wishes = copy.copy(message)
            self._wants_newest = True
        if self._scene.settings.lockstep:
            self.hold()

    def hold(self) -> None:
        """Takes the ordered shot now, before the scene moves on."""
        if not self._wants_newest:
            return
        settings = self._scene.settings
        while self._orders and not self._orders[-1].settings.lockstep:
            self._cut |= self._orders.pop().cut
        with stage("scene"):
            self._orders.append(Order(self._scene.shot(self.id), settings, self._cut))
        self._wants_newest = self._cut = False

    def take_work(self, views: int) -> Callable[[], list[Drawn]]:
        """The next piece. It touches neither the scene nor this view, which may move on."""
        self.hold()
        order = self._orders.popleft() if self._orders else None
        if order:
            self.tick, self._settings = order.shot.tick, order.settings
        easel, wishes = self._easel, self.wishes

        def encode(frame: Frame) -> Drawn:
            depth, quality = wishes.depth, wishes.jpeg_quality
            encoded = pictures.encode_frame(frame, wishes.id, depth=depth, jpeg_quality=quality)
            return Drawn(frame, *encoded)

        def work() -> list[Drawn]:
            with stage("draw"):
                frames = easel.draw(order, views=views, any_size=wishes.any_size)
            with stage("encode"):
                return list(map(encode, frames))

        return work

    def give_up(self) -> None:
        """Leaves a stream that has failed. The next order opens another."""
        self._easel = Easel(self._catalog)

    def _claim(self, settings: Settings) -> Claim:
        renderer = self._catalog.choose(settings.renderer, settings.look)
        name = settings.renderer or self._catalog.renderers[0]
        return Claim(name, renderer, not is_thread_safe(renderer, settings.options))
