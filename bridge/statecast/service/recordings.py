"""A recording for each client. A disk that fails is reported once, and play goes on."""

import itertools
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from statecast.errors import StatecastError
from statecast.recording import Recorder
from statecast.scene.state import Scene
from statecast.wire import wire_pb2

log = logging.getLogger(__name__)


class RecordingFiles:
    """The first client gets `run.mcap`, and later ones the first free `run-2.mcap`, and so on."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._first: Recorder | None = Recorder(path)  # Now, so that a bad path fails now.

    def open(self) -> Recorder:
        if first := self._first:
            self._first = None
            return first
        stem = self._path.stem
        siblings = (self._path.with_stem(f"{stem}-{number}") for number in itertools.count(2))
        path = next(path for path in siblings if not path.exists())
        log.info("recording another client to %s", path)
        return Recorder(path)

    def close(self) -> None:
        if self._first:
            try:
                self.open().close()
            except StatecastError as error:
                log.error("%s", error)


class Recording:
    """It takes a file at the first update, so a client that only greets uses none."""

    def __init__(self, files: RecordingFiles | None) -> None:
        self._files = files
        self._recorder: Recorder | None = None

    def write_update(self, update: wire_pb2.Update, scene: Scene) -> None:
        with self._reporting():
            if files := self._files:
                self._files = None
                self._recorder = files.open()
            if self._recorder:
                self._recorder.write_update(update, scene)

    def write_captured(self, captured: wire_pb2.Captured, parts: Sequence[memoryview]) -> None:
        with self._reporting():
            if self._recorder:
                self._recorder.write_captured(captured, [bytes(part) for part in parts])

    def close(self) -> None:
        with self._reporting():
            if self._recorder:
                self._recorder.close()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield  # A recorder raises once, and then does nothing.
        except (StatecastError, OSError) as error:
            log.error("the recording has stopped: %s", error)
