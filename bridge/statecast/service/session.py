"""One client: its scene, its views and its recording."""

import logging
import math
from collections.abc import Callable, Sequence

from statecast import limits
from statecast.errors import InputError, StatecastError
from statecast.render.contract import Frame
from statecast.render.registry import Catalog
from statecast.scene.state import Scene
from statecast.service.listener import Listener
from statecast.service.recordings import Recordings
from statecast.service.router import Peer
from statecast.service.timings import TimingLog
from statecast.service.view import View
from statecast.stages import Stopwatch, stage
from statecast.wire import pictures, wire_pb2

log = logging.getLogger(__name__)

FrameHook = Callable[[Frame], object]

_STATE_FIELDS = {
    *("full", "kinds", "despawns", "spawns", "changes", "poses"),
    *("environment", "input", "settings"),
}


class Session:
    def __init__(
        self,
        peer: Peer,
        listener: Listener,
        catalog: Catalog,
        recording: Recordings,
        on_frame: FrameHook | None,
        timings: TimingLog | None,
    ) -> None:
        self.stopwatch, self._timings = Stopwatch(), timings
        self.recording = recording
        self._peer, self._listener = peer, listener
        self._catalog, self._on_frame = catalog, on_frame
        self._scene = Scene()
        self._views: dict[int, View] = {}  # The one that has waited longest comes first.
        self._behind = False  # An update was refused, so the scene is not what the client thinks.
        self._last_error = ""
        self._shown = 1  # How many views the last update had.

    @property
    def due(self) -> float:
        """When there is next something to draw, on the monotonic clock."""
        if self._listener.router.is_backed_up(self._peer):
            return math.inf
        return min((view.due for view in self._views.values()), default=math.inf)

    def receive(self, message: wire_pb2.ClientMessage, parts: Sequence[memoryview]) -> None:
        if message.HasField("update"):
            with self.stopwatch.running(), stage("scene"):
                self._update(message.update)
        elif message.HasField("captured") and not self._behind:
            self._captured(message.captured, parts)

    def draw(self, now: float) -> None:
        """Draws for one view that is due."""
        self._draw(next(view for view in self._views.values() if view.due <= now))

    def _update(self, update: wire_pb2.Update) -> None:
        if self._behind and not update.full:
            self._listener.send(self._peer, wire_pb2.ServiceMessage(resync=wire_pb2.Resync()))
            return
        try:
            self._catalog.choose(update.settings.renderer, update.settings.look)
        except InputError as error:
            self._behind = True
            self._report(error, tick=update.tick, fatal=True)
            return
        listed = {view.id for view in update.views}
        for view in self._views.values():
            if view.id not in listed:
                view.hold()
        try:
            self._scene.apply(update)
        except Exception as error:  # Whatever one client sends, the others play on.
            self._behind = any(field.name in _STATE_FIELDS for field, _ in update.ListFields())
            self._report(error, tick=update.tick)
            return
        self._behind = False
        self.recording.write_update(update, self._scene)
        self._take_orders(update)

    def _take_orders(self, update: wire_pb2.Update) -> None:
        self._shown = len(update.views) or self._shown
        for message in update.views:
            if message.id not in self._views:
                self._views[message.id] = View(message.id, self._scene, self._catalog)
            self._views[message.id].order(message, cut=update.full)
        for view_id in self._views.keys() - self._scene.views:
            while self._views[view_id].due < math.inf:
                self._draw(self._views[view_id])
            del self._views[view_id]
        # Drawing before reading on holds back a lockstep client that runs far ahead.
        while sum(view.backlog for view in self._views.values()) > limits.LOCKSTEP_ORDERS:
            view = max(self._views.values(), key=lambda view: view.backlog)
            self._draw(view)

    def _captured(self, captured: wire_pb2.Captured, parts: Sequence[memoryview]) -> None:
        try:
            pictures.decode_picture(self._scene, captured, parts)  # Only sound ones are recorded.
        except Exception as error:
            self._report(error, tick=captured.tick, command=captured.command)
        else:
            self.recording.write_captured(captured, parts)

    def _draw(self, view: View) -> None:
        self._views[view.id] = self._views.pop(view.id)
        try:
            with self.stopwatch.running():
                with stage("draw"):
                    frames = view.draw(self._shown)
                with stage("encode"):
                    encoded = [view.encode(frame) for frame in frames]
        except Exception as error:  # A renderer is anybody's code.
            self._report(error, tick=view.tick, context="the renderer failed: ")
            return
        for frame, (message, parts) in zip(frames, encoded, strict=True):
            times = self.stopwatch.take()
            if view.wishes.timed:
                for name, milliseconds in times.items():
                    message.stages.add(name=name, milliseconds=milliseconds)
            self._listener.send(self._peer, wire_pb2.ServiceMessage(frame=message), parts)
            self.recording.write_drawn(view.id, frame.tick)
            if self._timings:
                self._timings.add(times)
            if self._on_frame:
                self._on_frame(frame)

    def _report(
        self,
        error: Exception,
        *,
        tick: int,
        command: int = 0,
        fatal: bool = False,
        context: str = "",
    ) -> None:
        expected = isinstance(error, StatecastError)
        text = context + (str(error) if expected else f"{type(error).__name__}: {error}")
        text = text[: limits.TEXT_CHARACTERS].encode(errors="replace").decode()
        if text != self._last_error:  # The same fault tends to come back on every tick.
            self._last_error = text
            log.warning("tick %d: %s", tick, text, exc_info=None if expected else error)
        reply = wire_pb2.Error(message=text, fatal=fatal, tick=tick, command=command)
        self._listener.send(self._peer, wire_pb2.ServiceMessage(error=reply))
