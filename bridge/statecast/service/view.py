"""One view's orders, and the renderer's stream that fills them."""

import copy
import math
import time
from collections import deque
from dataclasses import dataclass

from statecast.render.contract import Frame, Shot, Stream
from statecast.render.options import target_fps_of
from statecast.render.registry import Catalog
from statecast.render.scaling import Governor, scaled, stretched
from statecast.scene.state import Scene, Settings
from statecast.stages import stage
from statecast.wire import pictures, wire_pb2
from statecast.wire.codec import Buffer

# An adapter stops ordering while it waits, so a stream that answers late would hold its last
# frames for ever. It is flushed after this long without an order; in lockstep, at once.
FLUSH_SECONDS = 0.05


@dataclass(frozen=True)
class _Order:
    shot: Shot
    settings: Settings
    cut: bool


class View:
    def __init__(self, view_id: int, scene: Scene, catalog: Catalog) -> None:
        self.id = view_id
        self.wishes = wire_pb2.View()  # The last order, which says how frames are sent.
        self.tick = 0  # Of the last shot that was taken up.
        self._scene, self._catalog = scene, catalog
        self._orders: deque[_Order] = deque()
        self._wants_newest = False  # An order whose shot is not taken until it can be drawn.
        self._cut = False
        self._stream: Stream | None = None
        self._choice: object = None  # What the stream was opened with.
        self._governor: Governor | None = None
        self._size = 0, 0  # Of the last shot, before it was scaled.
        self._owed = 0
        self._flush_at = math.inf

    @property
    def backlog(self) -> int:
        return len(self._orders)

    @property
    def due(self) -> float:
        """When there is next something to draw, on the monotonic clock."""
        return -math.inf if self._orders or self._wants_newest else self._flush_at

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
            self._orders.append(_Order(self._scene.shot(self.id), settings, self._cut))
        self._wants_newest = self._cut = False

    def draw(self, views: int = 1) -> list[Frame]:
        """Does the next piece of work. If the renderer raises, its stream is given up.

        `views` is how many share the time of a frame.
        """
        self.hold()
        try:
            started, is_order = time.perf_counter(), bool(self._orders)
            frames = self._push(self._orders.popleft()) if is_order else self._flush()
            if self._governor and not self.wishes.any_size:
                frames = [stretched(frame, *self._size) for frame in frames]
            if self._governor and is_order:
                self._governor.note(views * (time.perf_counter() - started))
            return frames
        except Exception:
            self._stream, self._owed, self._flush_at = None, 0, math.inf
            raise

    def encode(self, frame: Frame) -> tuple[wire_pb2.Frame, list[Buffer]]:
        depth, quality = self.wishes.depth, self.wishes.jpeg_quality
        return pictures.encode_frame(frame, self.id, depth=depth, jpeg_quality=quality)

    def _push(self, order: _Order) -> list[Frame]:
        self.tick, settings = order.shot.tick, order.settings
        choice = settings.renderer, settings.look, settings.options
        frames = self._flush() if order.cut or choice != self._choice else []
        if self._stream is None or choice != self._choice:
            renderer = self._catalog.choose(settings.renderer, settings.look)
            target = target_fps_of({**self._catalog.options, **settings.options})
            self._governor = Governor(target) if target else None
            self._stream, self._choice = renderer.open_stream(settings.options), choice
        elif order.cut:
            self._stream.reset()
        self._size = order.shot.camera.width, order.shot.camera.height
        ready = self._stream.push(scaled(order.shot, self._governor.scale if self._governor else 1))
        self._owed = max(0, self._owed + 1 - len(ready))
        patience = 0 if settings.lockstep else FLUSH_SECONDS
        self._flush_at = time.monotonic() + patience if self._owed else math.inf
        return frames + ready

    def _flush(self) -> list[Frame]:
        frames = self._stream.flush() if self._stream is not None and self._owed else []
        self._owed, self._flush_at = 0, math.inf
        return frames
