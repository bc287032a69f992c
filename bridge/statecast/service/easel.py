"""A view's stream. Only the call that draws touches it, so one that hangs can be left with it."""

import math
import time
from dataclasses import dataclass

from statecast.render.contract import Frame, Shot, Stream
from statecast.render.options import target_fps_of
from statecast.render.registry import Catalog
from statecast.render.scaling import Governor, scaled, stretched
from statecast.scene.state import Settings

# An adapter stops ordering while it waits, so a stream that answers late would hold its last
# frames for ever. It is flushed after this long without an order; in lockstep, at once.
FLUSH_SECONDS = 0.05


@dataclass(frozen=True)
class Order:
    shot: Shot
    settings: Settings
    cut: bool


class Easel:
    def __init__(self, catalog: Catalog) -> None:
        self.flush_at = math.inf  # On the monotonic clock; infinite if no frame is owed.
        self._catalog = catalog
        self._stream: Stream | None = None
        self._choice: object = None  # What the stream was opened with.
        self._governor: Governor | None = None
        self._size = 0, 0  # Of the last shot, before it was scaled.
        self._owed = 0

    def draw(self, order: Order | None, *, views: int, any_size: bool) -> list[Frame]:
        """Without an order it flushes. `views` is how many share the time of a frame."""
        started = time.perf_counter()
        frames = self._push(order) if order else self._flush()
        if self._governor and not any_size:
            frames = [stretched(frame, *self._size) for frame in frames]
        if self._governor and order:
            self._governor.note(views * (time.perf_counter() - started))
        return frames

    def _push(self, order: Order) -> list[Frame]:
        settings = order.settings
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
        self.flush_at = time.monotonic() + patience if self._owed else math.inf
        return frames + ready

    def _flush(self) -> list[Frame]:
        frames = self._stream.flush() if self._stream is not None and self._owed else []
        self._owed, self.flush_at = 0, math.inf
        return frames
