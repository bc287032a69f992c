"""Each client's recordings. A disk that fails is reported once, and play goes on."""

import itertools
import logging
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from statecast import limits
from statecast.errors import StatecastError
from statecast.files import OutputError
from statecast.recording import Recorder
from statecast.render.registry import Catalog
from statecast.scene.state import Scene
from statecast.wire import recording_pb2, wire_pb2

log = logging.getLogger(__name__)

MOST_REQUESTED = 10_000  # Files that clients may start, in one run of a service.
_CLOSING_SECONDS = 0.1  # Past this, a file is finished while play goes on.


def setup_of(hello: wire_pb2.Hello, catalog: Catalog) -> recording_pb2.Setup:
    model = {f"model.{name}": value for name, value in vars(catalog.model).items() if value}
    options = [f"{name}={value}" for name, value in {**catalog.options, **model}.items()]
    return recording_pb2.Setup(
        adapter=hello.adapter,
        actions=hello.actions,
        renderers=catalog.renderers,
        looks=catalog.looks,
        options=[text.encode(errors="replace").decode() for text in options],
    )


class _Source:
    """Where recorders come from. It sees to those that a slow disk keeps from closing."""

    def __init__(self) -> None:
        self._finishing: list[threading.Thread] = []

    def finish_later(self, recorder: Recorder) -> None:
        self._finishing = [thread for thread in self._finishing if thread.is_alive()]
        self._finishing.append(threading.Thread(target=_finish, args=(recorder,), daemon=True))
        self._finishing[-1].start()

    def close(self) -> None:
        for thread in self._finishing:
            thread.join()


def _finish(recorder: Recorder) -> None:
    try:
        recorder.close()
    except StatecastError as error:
        log.error("%s", error)


class RecordingFiles(_Source):
    """The first client gets `run.mcap`, and later ones the next free `run-2.mcap`, and so on.

    With `keep_earlier`, the first is treated as a later one if its file is there already.
    """

    def __init__(self, path: Path, *, keep_earlier: bool = False) -> None:
        super().__init__()
        self._path = path
        self._numbers = itertools.count(2)  # Kept, or the thousandth client tries a thousand names.
        self._first: Recorder | None = None
        if keep_earlier and path.is_file() and path.stat().st_size:
            log.info("%s is kept, and recordings take the next free number", path)
        else:
            self._first = Recorder(path, live=True)  # A bad path fails now.

    def open(self) -> Recorder:
        if first := self._first:
            self._first = None
            return first
        stem = self._path.stem
        siblings = (self._path.with_stem(f"{stem}-{number}") for number in self._numbers)
        path = next(path for path in siblings if not path.exists())
        log.info("recording to %s", path)
        return Recorder(path, live=True)

    def close(self) -> None:
        if self._first:
            _finish(self.open())
        super().close()


class RecordingFolder(_Source):
    """Holds the recordings that clients start, each named for the moment it began."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        try:
            path.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=path).close()  # Now, so that a bad folder fails now.
        except FileExistsError as error:
            raise OutputError(path, "it is not a folder") from error
        except OSError as error:
            raise OutputError(path, error) from error
        self._path = path
        self._opened = 0

    def open(self) -> Recorder:
        limits.check(self._opened + 1, MOST_REQUESTED, "recordings")
        self._opened += 1
        moment = time.strftime("%Y-%m-%d_%H-%M-%S")
        for number in itertools.count(1):
            path = self._path / (f"{moment}.mcap" if number == 1 else f"{moment}_{number}.mcap")
            with suppress(FileExistsError):
                path.touch(exist_ok=False)  # Another service may share the folder.
                break
        log.info("recording to %s", path)
        return Recorder(path, live=True)


class Recording:
    """It takes a file at the first update, so a client that only greets uses none."""

    def __init__(
        self,
        files: RecordingFiles | RecordingFolder | None,
        setup: recording_pb2.Setup,
        on_failure: Callable[[str], object] | None = None,
    ) -> None:
        self._files, self._setup, self._on_failure = files, setup, on_failure
        self._has_begun = False
        self._recorder: Recorder | None = None

    def write_update(self, update: wire_pb2.Update, scene: Scene) -> None:
        with self._reporting():
            if self._files and not self._has_begun:
                self._has_begun = True
                self._recorder = self._files.open()
                self._recorder.write_setup(self._setup)
            if self._recorder:
                self._recorder.write_update(update, scene)

    def write_captured(self, captured: wire_pb2.Captured, parts: Sequence[memoryview]) -> None:
        with self._reporting():
            if self._recorder:
                self._recorder.write_captured(captured, [bytes(part) for part in parts])

    def write_drawn(self, view: int, tick: int) -> None:
        with self._reporting():
            if self._recorder:
                self._recorder.write_drawn(view, tick)

    def close(self) -> None:
        recorder, self._recorder = self._recorder, None
        with self._reporting():
            if recorder and self._files and not recorder.close(_CLOSING_SECONDS):
                self._files.finish_later(recorder)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield  # A recorder raises once, and then does nothing.
        except (StatecastError, OSError) as error:
            log.error("the recording has stopped: %s", error)
            if self._on_failure:
                self._on_failure(str(error))


class Recordings:
    """One client's: that of its whole run, and the one that it starts and stops itself.

    `tell` is given the reason whenever the second cannot be written.
    """

    def __init__(
        self,
        files: RecordingFiles | None,
        folder: RecordingFolder | None,
        setup: recording_pb2.Setup,
        tell: Callable[[str], object],
    ) -> None:
        self._whole = Recording(files, setup)
        self._requested: Recording | None = None
        self._folder, self._setup, self._tell = folder, setup, tell

    def write_update(self, update: wire_pb2.Update, scene: Scene) -> None:
        if update.HasField("settings"):
            self._request(update.settings.record)
        for recording in filter(None, (self._whole, self._requested)):
            recording.write_update(update, scene)

    def write_captured(self, captured: wire_pb2.Captured, parts: Sequence[memoryview]) -> None:
        for recording in filter(None, (self._whole, self._requested)):
            recording.write_captured(captured, parts)

    def write_drawn(self, view: int, tick: int) -> None:
        for recording in filter(None, (self._whole, self._requested)):
            recording.write_drawn(view, tick)

    def close(self) -> None:
        for recording in filter(None, (self._whole, self._requested)):
            recording.close()

    def _request(self, is_wanted: bool) -> None:
        if is_wanted and self._requested is None:
            self._requested = Recording(self._folder, self._setup, self._refuse)
            if self._folder is None:
                self._refuse("the service has no folder for recordings; start it with --record-dir")
        elif not is_wanted and self._requested:
            self._requested.close()
            self._requested = None

    def _refuse(self, reason: str) -> None:
        self._tell(f"cannot record: {reason}")
