"""Records a run while it plays."""

import contextlib
import math
import queue
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.protobuf.message import Message
from google.protobuf.wrappers_pb2 import BytesValue
from mcap import records

from statecast.files import OutputError
from statecast.recording import layout
from statecast.recording.chunk_writer import ChunkWriter
from statecast.scene.state import Scene
from statecast.wire import wire_pb2

FLUSH_SECONDS = 0.5  # The most that a killed process loses, while the disk keeps up.
_QUEUED_ENTRIES = 64  # State is never dropped: past this, the caller waits for the disk.
_LONGEST_STEP = 86_400.0  # Seconds. It keeps a wild clock within MCAP's 64-bit times.

_UPDATES, _CAPTURED, _PIXELS = 1, 2, 3
_CHANNELS: dict[int, tuple[str, type[Message]]] = {
    _UPDATES: (layout.UPDATES, wire_pb2.Update),
    _CAPTURED: (layout.CAPTURED, wire_pb2.Captured),
    _PIXELS: (layout.PIXELS, BytesValue),
}


class Recorder:
    """Writes an MCAP file, compressing on a thread of its own.

    An unwritable path raises `OutputError` at once. If the disk fails later, the next call raises
    it, once; the calls after that do nothing, and what was written stays readable.
    """

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        with contextlib.ExitStack() as on_failure:
            try:
                self._file = self.path.open("wb")
                on_failure.callback(self._close_file)
                self._writer = ChunkWriter(self._file, *_schemas_and_channels())
            except OSError as error:
                raise OutputError(self.path, error) from error
            on_failure.pop_all()
        self._scene: Scene | None = None
        self._scene_time = 0.0
        self._log_time = 0  # Nanoseconds. It follows the scene's time, but never runs back.
        self._failure: OSError | None = None
        self._stopped = False
        self._entries: queue.Queue[list[records.Message] | None] = queue.Queue(_QUEUED_ENTRIES)
        self._thread = threading.Thread(target=self._drain, name="recorder", daemon=True)
        self._thread.start()

    def write_update(self, update: wire_pb2.Update, scene: Scene) -> None:
        """Records `update`, which has just been applied to `scene`.

        The first update of a scene is stored as the whole scene, so recording can start mid-run.
        """
        if not self._is_recording():
            return
        if scene is self._scene:
            step = update.time - self._scene_time
            if math.isfinite(step) and step > 0:
                self._log_time += round(min(step, _LONGEST_STEP) * 1e9)
        elif not update.full:
            update = _made_whole(update, scene)
        self._scene, self._scene_time = scene, update.time
        self._entries.put([self._message(_UPDATES, update)])

    def write_captured(self, captured: wire_pb2.Captured, parts: Sequence[bytes]) -> None:
        """Records the engine's picture of the last update, with its pixels as they were sent."""
        if not self._is_recording():
            return
        camera = captured.capture.camera
        packed = [layout.pack_pixels(part, camera.width, camera.height) for part in parts]
        pixels = [self._message(_PIXELS, BytesValue(value=part)) for part in packed]
        self._entries.put([self._message(_CAPTURED, captured), *pixels])

    def close(self) -> None:
        if self._thread.is_alive():
            self._entries.put(None)
            self._thread.join()
        self._is_recording()
        self._stopped = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _is_recording(self) -> bool:
        if self._failure is not None and not self._stopped:
            self._stopped = True
            raise OutputError(self.path, self._failure) from self._failure
        return not self._stopped

    def _message(self, channel: int, message: Message) -> records.Message:
        return records.Message(
            channel_id=channel,
            sequence=0,
            log_time=self._log_time,
            publish_time=self._log_time,
            data=message.SerializeToString(),
        )

    def _drain(self) -> None:
        closing = False
        try:
            while not closing:
                closing = self._write_for(FLUSH_SECONDS)
                self._writer.flush()
            self._writer.finish()
            self._file.close()
        except OSError as error:
            self._failure = error
            self._close_file()
            while not closing:  # Nobody may be left waiting on a full queue.
                closing = self._entries.get() is None

    def _write_for(self, seconds: float) -> bool:
        """Returns early, with true, when the recorder is closed."""
        deadline = time.monotonic() + seconds
        with contextlib.suppress(queue.Empty):
            while (left := deadline - time.monotonic()) > 0:
                entry = self._entries.get(timeout=left)
                if entry is None:
                    return True
                self._writer.add(entry)
        return False

    def _close_file(self) -> None:
        with contextlib.suppress(OSError):  # It would only repeat the failure that led here.
            self._file.close()


def _made_whole(update: wire_pb2.Update, scene: Scene) -> wire_pb2.Update:
    whole = scene.full_update()
    del whole.views[:], whole.events[:]
    whole.views.extend(update.views)
    whole.events.extend(update.events)
    return whole


def _schemas_and_channels() -> tuple[list[records.Schema], list[records.Channel]]:
    schemas, channels = [], []
    for number, (topic, message_type) in _CHANNELS.items():
        descriptor = message_type.DESCRIPTOR
        files = FileDescriptorSet()
        files.file.add().ParseFromString(descriptor.file.serialized_pb)  # Neither imports another.
        schemas.append(
            records.Schema(
                id=number,
                name=descriptor.full_name,
                encoding="protobuf",
                data=files.SerializeToString(),
            )
        )
        channels.append(
            records.Channel(
                id=number,
                schema_id=number,
                topic=topic,
                message_encoding="protobuf",
                metadata={layout.VERSION_KEY: str(layout.VERSION)},
            )
        )
    return schemas, channels
