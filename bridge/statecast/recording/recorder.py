"""Records a run while it plays."""

import contextlib
import logging
import math
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self

from google.protobuf.message import Message
from google.protobuf.wrappers_pb2 import BytesValue
from mcap import records

from statecast import limits
from statecast.files import OutputError
from statecast.recording import layout
from statecast.recording.backlog import Backlog
from statecast.recording.chunk_writer import ChunkWriter
from statecast.scene.kinds import KindTable
from statecast.scene.state import Scene
from statecast.wire import recording_pb2, wire_pb2

log = logging.getLogger(__name__)

FLUSH_SECONDS = 0.5  # The most that a killed process loses, while the disk keeps up.
KEYFRAME_SECONDS = 0.75
LIVE_BYTES = 64 * 2**20  # What may wait for the disk in live play.
_PATIENT_BYTES = 2**20  # What may wait for it otherwise.
# Larger scenes get fewer keyframes, so that these take about 1% of a core and 100 kB a second.
_ROWS_A_SECOND = 1500
_KIND_BYTES_A_SECOND = 100_000
_ROW_BYTES = 150  # Of memory that a waiting state holds.
_LONGEST_STEP = 86_400.0  # Seconds. It keeps a wild clock within MCAP's 64-bit times.
_TICKS_REMEMBERED = 4096

_Entry = Sequence[tuple[str, Message]]  # Topics and messages that stay in one chunk.


class Recorder:
    """Writes an MCAP file, compressing on a thread of its own.

    An unwritable path raises `OutputError` at once. If the disk fails later, the next call raises
    it, once; the calls after that do nothing, and what was written stays readable. An earlier file
    at the path stays as it is until there is something to record.

    A `live` recorder never waits for the disk: once far behind it leaves out pictures, then ticks,
    and notes the gap. With `flush_seconds` infinite, the same calls always give the same bytes.
    """

    def __init__(
        self, path: Path | str, *, live: bool = False, flush_seconds: float = FLUSH_SECONDS
    ) -> None:
        self.path = Path(path)
        try:
            file = self.path.open("ab")
            try:
                self._writer = ChunkWriter(file, *layout.schemas_and_channels())
            except OSError:
                with contextlib.suppress(OSError):  # It would only repeat the failure.
                    file.close()
                raise
        except OSError as error:
            raise OutputError(self.path, error) from error
        self._live = live
        self._scene: Scene | None = None
        self._scene_time = 0.0
        self._log_time = 0  # Nanoseconds. It follows the scene's time, but never runs back.
        self._progress = recording_pb2.Keyframe()
        self._keyframe_time = 0
        self._keyframe_kinds: KindTable | None = None
        self._written_kinds: KindTable | None = None  # The writing thread's.
        self._arrivals: dict[int, float] = {}  # When each recent tick came.
        self._gap = recording_pb2.Gap()
        self._missed: tuple[wire_pb2.Update, Scene] | None = None  # The last tick left out.
        self._warned = self._stopped = False
        self._backlog = Backlog(self._writer, flush_seconds)

    def write_setup(self, setup: recording_pb2.Setup) -> None:
        """Before the first update."""
        if self._is_recording():
            self._put([(layout.SETUP, setup)])

    def write_update(self, update: wire_pb2.Update, scene: Scene) -> None:
        """Records `update`, which has just been applied to `scene`.

        The first update of a scene is stored as the whole scene, so recording can start mid-run.
        """
        if not self._is_recording():
            return
        follows = scene is self._scene
        step = update.time - self._scene_time
        if follows and math.isfinite(step) and step > 0:
            # The difference of rounded times, so that rounding does not add up over an hour.
            ends = [round(each * layout.NANOSECONDS) for each in (self._scene_time, update.time)]
            self._log_time += min(ends[1] - ends[0], round(_LONGEST_STEP * layout.NANOSECONDS))
        self._scene, self._scene_time = scene, update.time
        self._arrivals[update.tick] = time.monotonic()
        if len(self._arrivals) > _TICKS_REMEMBERED:
            del self._arrivals[next(iter(self._arrivals))]

        if self._is_behind(0.5 if self._missed else 1.0):
            self._gap.updates += 1
            self._missed = _views_and_events(update), scene.copy()
            return
        self._put_gap()
        if self._missed or not (follows or update.full):
            self._put_whole(_views_and_events(update), scene.copy())
        else:
            self._put([(layout.UPDATES, update)])
        self._progress.updates += 1
        self._progress.highest_tick = max(self._progress.highest_tick, update.tick)
        if self._is_keyframe_due(scene):
            self._put_keyframe(scene.copy())

    def write_captured(self, captured: wire_pb2.Captured, parts: Sequence[bytes]) -> None:
        """Records the engine's picture of the last update, with its pixels as they were sent."""
        if not self._is_recording():
            return
        size = captured.capture.camera.width, captured.capture.camera.height
        for part in parts:
            layout.check_pixels(part, *size)
        if self._missed or self._is_behind(0.5):
            self._gap.pictures += 1
            return
        head = wire_pb2.Captured.FromString(captured.SerializeToString())

        def entry() -> _Entry:
            pixels = (BytesValue(value=layout.pack_pixels(part, *size)) for part in parts)
            return [(layout.CAPTURED, head), *((layout.PIXELS, each) for each in pixels)]

        self._put_later(entry, sum(map(len, parts)))

    def write_drawn(self, view: int, tick: int) -> None:
        """Notes that a frame of this tick has just been sent."""
        if self._is_recording() and tick in self._arrivals and not self._missed:
            age = time.monotonic() - self._arrivals[tick]
            self._put([(layout.FRAMES, recording_pb2.Drawn(view=view, tick=tick, age=age))])

    def close(self, patience: float | None = None) -> bool:
        """Whether the file was finished within `patience` seconds. If not, call it again."""
        if self._missed:  # The last tick is kept, so that the file tells how long play went on.
            self._gap.updates -= 1
            self._put_gap()
            self._put_whole(*self._missed)
        self._put_gap()
        if not self._backlog.close(patience):
            return False
        self._is_recording()
        self._stopped = True
        return True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _is_recording(self) -> bool:
        if (failure := self._backlog.failure) is not None and not self._stopped:
            self._stopped = True
            raise OutputError(self.path, failure) from failure
        return not self._stopped

    def _is_behind(self, share: float) -> bool:
        if not self._live:
            self._backlog.wait_for_room(_PATIENT_BYTES)
        if not self._live or self._backlog.size <= share * LIVE_BYTES:
            return False
        if not self._warned:
            self._warned = True
            log.warning("the disk is too slow for %s: the recording will have gaps", self.path)
        return True

    def _is_keyframe_due(self, scene: Scene) -> bool:
        waited = (self._log_time - self._keyframe_time) / layout.NANOSECONDS
        if waited < max(KEYFRAME_SECONDS, scene.size / _ROWS_A_SECOND):
            return False
        if self._keyframe_kinds is None or scene.kinds is self._keyframe_kinds:
            return True
        return waited * _KIND_BYTES_A_SECOND >= scene.kinds.mesh_bytes

    def _put(self, entry: _Entry) -> None:
        encoded = _encoded(entry, self._log_time)
        size = sum(len(message.data) for message in encoded)
        self._backlog.put(lambda: self._writer.add(encoded), size)

    def _put_later(self, entry: Callable[[], _Entry], size: int) -> None:
        """Leaves making the entry to the writing thread."""
        now = self._log_time
        self._backlog.put(lambda: self._writer.add(_encoded(entry(), now)), size)

    def _put_gap(self) -> None:
        if self._gap.updates or self._gap.pictures:
            self._put([(layout.GAPS, self._gap)])
            self._gap.Clear()

    def _put_whole(self, moment: wire_pb2.Update, scene: Scene) -> None:
        def entry() -> _Entry:
            whole = scene.full_update()
            del whole.views[:], whole.events[:]
            whole.MergeFrom(moment)
            return [(layout.REMAINDERS, _remainder(scene)), (layout.UPDATES, whole)]

        self._missed = None
        self._put_later(entry, scene.size * _ROW_BYTES)

    def _put_keyframe(self, scene: Scene) -> None:
        now = self._keyframe_time = self._log_time
        self._keyframe_kinds = scene.kinds
        head = _encoded([(layout.KEYFRAMES, self._progress)], now)

        def write() -> None:
            entry: list[tuple[str, Message]] = [
                (layout.REMAINDERS, _remainder(scene)),
                (layout.STATE, scene.full_update(kinds=False)),
            ]
            if scene.kinds is not self._written_kinds:
                entry.insert(0, (layout.KINDS, wire_pb2.Update(kinds=scene.kinds.messages())))
            body = _encoded(entry, now)
            if sum(len(message.data) for message in body) <= limits.MESSAGE_BYTES:
                self._written_kinds = scene.kinds
                self._writer.flush()
                self._writer.add(head)  # A block of its own, which a search can read alone.
                self._writer.add(body)

        self._backlog.put(write, scene.size * _ROW_BYTES)


def _views_and_events(update: wire_pb2.Update) -> wire_pb2.Update:
    return wire_pb2.Update(views=update.views, events=update.events)


def _remainder(scene: Scene) -> recording_pb2.Remainder:
    remainder = scene.remainder()
    return recording_pb2.Remainder(
        categories=remainder.categories,
        kinds=remainder.kinds,
        parts=remainder.parts.astype("<u4").tobytes(),
        velocities=remainder.velocities.astype("<f4").tobytes(),
    )


def _encoded(entry: _Entry, log_time: int) -> list[records.Message]:
    return [
        records.Message(
            channel_id=layout.CHANNELS[topic],
            sequence=0,
            log_time=log_time,
            publish_time=log_time,
            data=message.SerializeToString(),
        )
        for topic, message in entry
    ]
