"""One client: its scene, its views and its recording."""

import logging
import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial

from statecast import limits
from statecast.errors import InputError, StatecastError
from statecast.render.contract import Frame
from statecast.render.registry import Catalog
from statecast.scene.state import Scene
from statecast.service.calls import Calls
from statecast.service.listener import Listener, Received
from statecast.service.recordings import Recordings
from statecast.service.router import Peer
from statecast.service.timings import TimingLog
from statecast.service.view import Drawn, View
from statecast.stages import Stopwatch, stage
from statecast.wire import pictures, wire_pb2

log = logging.getLogger(__name__)

FrameHook = Callable[[Frame], object]

INBOX_BYTES = 64 * 2**20  # Of messages that wait behind a full backlog of orders.
_MESSAGE_BYTES = 2048  # What one takes besides its data.
_LOAD_SECONDS = 1.0  # In which the time that a client has taken fades to a third.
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
        calls: Calls,
        recording: Recordings,
        on_frame: FrameHook | None,
        timings: TimingLog | None,
    ) -> None:
        self._stopwatch, self._timings = Stopwatch(), timings
        self.recording = recording
        self._peer, self._listener = peer, listener
        self._catalog, self._calls, self._on_frame = catalog, calls, on_frame
        self._scene = Scene()
        self._views: dict[int, View] = {}  # The one that has waited longest comes first.
        self._leaving: list[View] = []  # Gone from the scene, but with frames to come.
        self._inbox: deque[Received | None] = deque()  # None stands for what was turned away.
        self._inbox_bytes = 0
        self._drawing: View | None = None
        self._has_ended = False
        self._behind = False  # An update was refused, so the scene is not what the client thinks.
        self._last_error = ""
        self._shown = 1  # How many views the last update had.
        self._load, self._loaded_at = 0.0, time.monotonic()

    @property
    def due(self) -> float:
        """When there is next something that can be drawn, on the monotonic clock."""
        # One that orders on without reading is drawn for all the same, or its inbox would fill.
        is_deaf = not self._inbox and self._listener.router.is_backed_up(self._peer)
        if self._drawing or is_deaf:
            return math.inf
        return min((view.due for view in self._drawable()), default=math.inf)

    @property
    def is_full(self) -> bool:
        return self._inbox_bytes >= INBOX_BYTES

    def load(self, now: float) -> float:
        """The seconds that it has lately taken of the service."""
        return self._load * math.exp((self._loaded_at - now) / _LOAD_SECONDS)

    def receive(self, received: Received) -> None:
        if not self.is_full:
            self._inbox.append(received)
            self._inbox_bytes += received.size + _MESSAGE_BYTES
            self._catch_up()
        elif self._inbox[-1]:
            self._inbox.append(None)
            reason = (
                f"updates that wait for the renderer are past the limit of {INBOX_BYTES:,} bytes"
            )
            self._report(InputError(reason), tick=received.message.update.tick)

    def draw(self, now: float) -> None:
        """Draws for one view that is due. The loop may go on meanwhile, and even end this."""
        view = next(view for view in self._drawable() if view.due <= now)
        if self._views.get(view.id) is view:
            self._views[view.id] = self._views.pop(view.id)
        claims, watch = view.claims, Stopwatch()
        with watch.running():
            try:
                work = view.take_work(self._shown)
            except Exception as error:
                self._settle(view, watch, now, error)
                return
            self._drawing = view
            self._calls.make(claims, work, partial(self._settle, view, watch, now))

    def end(self) -> None:
        """Nothing more is drawn, but all that the client sent is recorded."""
        self._has_ended = True
        self._views, self._leaving = {}, []
        self._catch_up()

    def _drawable(self) -> list[View]:
        views = self._leaving[:1] or list(self._views.values())
        return [view for view in views if self._calls.admit(view.claims)] if self._calls else views

    def _charge(self, since: float) -> None:
        now = time.monotonic()
        self._load, self._loaded_at = self.load(now) + now - since, now

    def _catch_up(self) -> None:
        while self._inbox and self._backlog() <= limits.LOCKSTEP_ORDERS:
            if (received := self._inbox.popleft()) is None:
                self._behind = True
                continue
            self._inbox_bytes -= received.size + _MESSAGE_BYTES
            self._stopwatch.add("decode", 1000 * received.decode_seconds)
            message, started = received.message, time.monotonic()
            if message.HasField("update"):
                with self._stopwatch.running(), stage("scene"):
                    self._update(message.update)
            elif message.HasField("captured") and not self._behind:
                self._captured(message.captured, received.parts)
            self._charge(started - received.decode_seconds)

    def _backlog(self) -> int:
        return sum(view.backlog for view in (*self._leaving, *self._views.values()))

    def _update(self, update: wire_pb2.Update) -> None:
        if self._behind and not update.full:
            self._tell(wire_pb2.ServiceMessage(resync=wire_pb2.Resync()))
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
        if not self._has_ended:
            self._take_orders(update)

    def _take_orders(self, update: wire_pb2.Update) -> None:
        self._shown = len(update.views) or self._shown
        for message in update.views:
            if message.id not in self._views:
                self._views[message.id] = View(message.id, self._scene, self._catalog)
            self._views[message.id].order(message, cut=update.full)
        for view_id in self._views.keys() - self._scene.views:
            view = self._views.pop(view_id)
            if view.due < math.inf or view is self._drawing:
                self._leaving.append(view)

    def _captured(self, captured: wire_pb2.Captured, parts: Sequence[memoryview]) -> None:
        try:
            pictures.decode_picture(self._scene, captured, parts)  # Only sound ones are recorded.
        except Exception as error:
            self._report(error, tick=captured.tick, command=captured.command)
        else:
            self.recording.write_captured(captured, parts)

    def _settle(
        self, view: View, watch: Stopwatch, since: float, outcome: list[Drawn] | BaseException
    ) -> None:
        self._drawing = None
        if self._has_ended:
            return
        if isinstance(outcome, BaseException):
            view.give_up()
            self._report(outcome, tick=view.tick, context="the renderer failed: ")
        else:
            for name, milliseconds in watch.take().items():
                self._stopwatch.add(name, milliseconds)
            self._send(view, outcome)
        self._leaving = [each for each in self._leaving if each.due < math.inf]
        self._charge(since)
        self._catch_up()

    def _send(self, view: View, drawn: list[Drawn]) -> None:
        for frame, message, parts in drawn:
            times = self._stopwatch.take()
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
        error: BaseException,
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
        self._tell(wire_pb2.ServiceMessage(error=reply))

    def _tell(self, message: wire_pb2.ServiceMessage) -> None:
        if not self._has_ended:  # A client that has greeted again would take it for news.
            self._listener.send(self._peer, message)
