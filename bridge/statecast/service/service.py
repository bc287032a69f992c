"""The loop: apply everything that has arrived, draw one frame, and look again.

One thread does both. A frame is therefore always drawn from the newest state, and nothing is
handed between threads on the way from an update to its frame. Only while a frame is slow to come
does another thread keep the loop going for the other clients.
"""

import logging
import math
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future, wait
from functools import partial
from pathlib import Path
from typing import Self

from statecast.errors import InputError
from statecast.render.contract import Renderer
from statecast.render.registry import Catalog
from statecast.service.calls import Calls
from statecast.service.crew import Crew
from statecast.service.listener import Joined, Left, Listener, Received
from statecast.service.recordings import RecordingFiles, RecordingFolder, Recordings, setup_of
from statecast.service.router import Peer
from statecast.service.session import FrameHook, Session
from statecast.service.timings import TimingLog
from statecast.wire import wire_pb2

log = logging.getLogger(__name__)

_READING_SECONDS = 0.1  # The longest that a flood of updates may hold up drawing.
# Beside a renderer, a flood is read for this long and then left for as long. Each time that the
# renderer lets go of Python's lock, a thread that never rests would keep it for 5 ms.
_SHARING_SECONDS = 0.01
_LOADING_SECONDS = 0.1  # Between looks at whether to stop.
_ALONE_SECONDS, _CROWDED_SECONDS = 0.1, 0.01  # Between looks at whether a frame holds up the loop.
_LAST_FRAME_SECONDS = 2.0  # What stopping waits for it, if there is a `hang_timeout`.


class Service:
    """Listens from the moment it is made, and answers once `run` or `start` is called.

    `endpoint` may have the port `*`, and the attribute of that name then tells which was taken.
    `record` takes a client's whole run, and `record_dir` the recordings that clients start.
    With `keep_recordings`, no file that is at `record` already is replaced.
    `on_frame` is called on the service's thread with each frame sent; what it raises ends `run`.
    `timings` logs where each client's frames spend their time.
    `hang_timeout` is the seconds after which a renderer's call is given up; 0 is never.
    """

    def __init__(
        self,
        endpoint: str,
        renderers: Catalog | Mapping[str, Renderer],
        *,
        token: str | None = None,
        record: Path | str | None = None,
        record_dir: Path | str | None = None,
        capture_interval: float = 0.0,
        on_frame: FrameHook | None = None,
        timings: bool = False,
        hang_timeout: float = 0.0,
        keep_recordings: bool = False,
    ) -> None:
        if not 0 <= hang_timeout < math.inf:
            raise InputError(f"the hang timeout must be 0 or more, not {hang_timeout}")
        if not 0 <= capture_interval < math.inf:
            raise InputError(f"the capture interval must be 0 or more, not {capture_interval}")
        if capture_interval and record is None:
            raise InputError("captured pictures need a recording to go into: give --record")
        self._catalog = renderers if isinstance(renderers, Catalog) else Catalog.of(renderers)
        welcome = wire_pb2.Welcome(
            features=["lockstep", "depth", *([] if record_dir is None else ["record"])],
            renderers=self._catalog.renderers,
            looks=self._catalog.looks,
            capture_interval=capture_interval,
        )
        # The port comes first: a service that is started twice must not empty its own recording.
        self._listener = Listener(endpoint, welcome, token)
        try:
            self._folder = None if record_dir is None else RecordingFolder(Path(record_dir))
            self._files = None
            if record is not None:
                self._files = RecordingFiles(Path(record), keep_earlier=keep_recordings)
        except BaseException:
            self._listener.router.close()
            raise
        self.endpoint = self._listener.router.endpoint
        self._on_frame, self._timings = on_frame, timings
        self._sessions: dict[Peer, Session] = {}
        self._crew = Crew(self._turn, self._listener.router.wake)
        self._calls = Calls(self._crew, hang_timeout)
        self._rest_until = 0.0
        self._last_frame_seconds = _LAST_FRAME_SECONDS if hang_timeout else None
        self._running = threading.Lock()
        self._thread: threading.Thread | None = None
        self._failure: Exception | None = None

    @property
    def clients(self) -> int:
        return len(self._sessions)

    @property
    def has_failed(self) -> bool:
        """Whether the thread of `start` has ended with an error, which `close` will raise."""
        return self._failure is not None

    @property
    def is_drawing(self) -> bool:
        """Whether a thread is inside a renderer. After `close`, it is one that was given up."""
        return bool(self._calls)

    def run(self) -> None:
        """Serves until `stop`. Nobody is welcomed before the renderers have loaded."""
        self._prepare()
        with self._running:
            try:
                self._crew.run(lambda: _CROWDED_SECONDS if self.clients > 1 else _ALONE_SECONDS)
            finally:
                self._crew.finish(self._last_frame_seconds, self._calls.abandon)

    def start(self) -> Self:
        """Runs on a thread of its own. If that fails, `close` raises the error."""

        def run() -> None:
            try:
                self.run()
            except Exception as error:
                self._failure = error

        self._thread = threading.Thread(target=run, name="statecast service", daemon=True)
        self._thread.start()
        return self

    def stop(self) -> None:
        """Ends `run` after the frame in hand. Safe from any thread, or a signal handler."""
        self._crew.stop()

    def close(self) -> None:
        """Stops, finishes the recordings and frees the port."""
        self.stop()
        if self._thread:
            self._thread.join()
        with self._running:
            while self._sessions:  # First, because a client is told if its recording fails.
                self._part_with(next(iter(self._sessions)))
            self._listener.router.close(linger_seconds=0.1)
            for source in filter(None, (self._files, self._folder)):
                source.close()
        failure, self._failure = self._failure, None
        if failure:
            raise failure

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _prepare(self) -> None:
        """On a thread of its own, so that `stop` does not wait for a download."""
        loaded: Future[None] = Future()

        def load() -> None:
            try:
                self._catalog.prepare()
                loaded.set_result(None)
            except Exception as error:
                loaded.set_exception(error)

        threading.Thread(target=load, name="statecast loader", daemon=True).start()
        while not self._crew.is_stopping and not wait([loaded], _LOADING_SECONDS).done:
            pass
        if loaded.done():
            loaded.result()

    def _turn(self) -> None:
        due = min((session.due for session in self._sessions.values()), default=math.inf)
        now = time.monotonic()
        is_resting = now < self._rest_until and self._calls.are_awaited
        until = min(due, self._rest_until) if is_resting else due
        self._listener.router.wait(until - now, reading=not is_resting and self._may_read())
        self._calls.give_up_overdue()
        if not is_resting:
            self._read()
        if not (self._crew.is_stopping or self._crew.is_wanted_back):
            now = time.monotonic()
            if waiting := [session for session in self._sessions.values() if session.due <= now]:
                min(waiting, key=lambda session: session.load(now)).draw(now)

    def _may_read(self) -> bool:
        """Not reading holds back a lockstep client that runs far ahead, but everybody else too."""
        is_alone = self._listener.router.connections <= 1
        return not any(
            session.is_full and (is_alone or session.due < math.inf)
            for session in self._sessions.values()
        )

    def _read(self) -> None:
        started, is_sharing = time.monotonic(), self._calls.are_awaited
        deadline = started + (_SHARING_SECONDS if is_sharing else _READING_SECONDS)
        heard: dict[Peer, None] = {}  # The latest comes last.
        while time.monotonic() < deadline and not self._crew.is_wanted_back and self._may_read():
            match event := self._listener.receive():
                case None:
                    return
                case Received(peer):
                    self._sessions[peer].receive(event)
                    if peer in heard and self._holds_up(peer, [*heard]):
                        return
                    heard.pop(peer, None)
                    heard[peer] = None
                case Joined(peer, hello):
                    self._join(peer, hello)
                case Left(peer):
                    self._part_with(peer)
                    log.info("a client left")
        if is_sharing:
            self._rest_until = 2 * time.monotonic() - started

    def _holds_up(self, peer: Peer, heard: list[Peer]) -> bool:
        """Whether reading on would keep a frame from a client that has taken less time.

        Peers are read in turn, so one that was silent between two of `peer`'s messages has no more.
        """
        now, talking = time.monotonic(), heard[heard.index(peer) :]
        load = self._sessions[peer].load(now)
        return any(
            other not in talking and session.due <= now and session.load(now) < load
            for other, session in self._sessions.items()
        )

    def _join(self, peer: Peer, hello: wire_pb2.Hello) -> None:
        if earlier := self._sessions.get(peer):
            earlier.end()
        else:
            log.info("a client joined: %r", hello.adapter)
        recording = earlier.recording if earlier else self._recordings(peer, hello)
        timings = TimingLog() if self._timings else None
        self._sessions[peer] = Session(
            peer, self._listener, self._catalog, self._calls, recording, self._on_frame, timings
        )

    def _part_with(self, peer: Peer) -> None:
        self._sessions[peer].end()
        self._sessions[peer].recording.close()
        del self._sessions[peer]

    def _recordings(self, peer: Peer, hello: wire_pb2.Hello) -> Recordings:
        tell = partial(self._listener.refuse, peer, recording=True)
        return Recordings(self._files, self._folder, setup_of(hello, self._catalog), tell)
