"""The scene at any tick of a recording."""

import io
import itertools
import math
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from google.protobuf.message import DecodeError

from statecast.errors import InputError
from statecast.recording import layout
from statecast.recording.chunk_reader import DamageError
from statecast.recording.entries import (
    Entry,
    Messages,
    OnDamage,
    decode_remainder,
    gather,
    own_messages,
    read_entries,
    warn,
)
from statecast.recording.index import read_index
from statecast.render.contract import Picture, Shot
from statecast.scene.camera import Camera
from statecast.scene.kinds import KindTable
from statecast.scene.snapshot import Event, Snapshot
from statecast.scene.state import Scene
from statecast.storage import Location
from statecast.wire import codec, recording_pb2, wire_pb2
from statecast.wire.census import bounded

_KEYFRAME_HEAD_BYTES = 256  # Enough of a chunk to hold its `Keyframe`.
_UNSOUND = (DamageError, DecodeError, InputError, StopIteration)


@dataclass(frozen=True, eq=False)
class Moment:
    """One update of a recording, and the scene that it leaves. Reading on does not change it."""

    index: int  # How many updates came before it.
    entry: Entry
    state: Scene  # To play on from here, apply updates to a `copy` of it.

    @property
    def tick(self) -> int:
        return self.state.tick

    @property
    def time(self) -> float:
        """Seconds into the recording. A shot has the game's own time."""
        return self.entry.time

    @property
    def scene(self) -> Snapshot:
        return self.state.snapshot()

    @cached_property
    def events(self) -> tuple[Event, ...]:
        return tuple(map(codec.decode_event, self.entry.update.events))

    @cached_property
    def cameras(self) -> Mapping[int, Camera]:
        """By view, for those that have one in this tick."""
        return {view.id: self.state.camera(view.id) for view in self.entry.update.views}

    def shot(self, view: int | Camera | None = None) -> Shot:
        """From a view, the first if none is named, or from a camera of your own."""
        if isinstance(view, Camera):
            return self.state.shot_from(view)
        camera = self.cameras.get(next(iter(self.cameras), 0) if view is None else view)
        if camera is None:
            whose = "" if view is None else f" for view {view}"
            raise InputError(f"tick {self.tick} has no camera{whose}")
        return self.state.shot_from(camera)

    def pictures(self) -> list[Picture]:
        """The engine's own colour and depth of this tick, where they were recorded."""
        return [capture.picture(self.state) for capture in self.entry.captures]


class Recording:
    """A recording at a path or an fsspec URL. Opening it reads only its index.

    It holds no open file, and each reading has its own, so threads may share it.
    """

    def __init__(self, path: Location | Path | str, *, on_damage: OnDamage = warn) -> None:
        self.location = Location.of(path)
        self._on_damage = on_damage
        self._kinds = (0, KindTable())  # The last that were read, by offset.
        next(read_entries(self.location, lambda _: None))  # What is no recording is refused now.
        with self.location.open() as file:
            self._index = read_index(file)

    def __iter__(self) -> Iterator[Moment]:
        return self.between()

    @cached_property
    def setup(self) -> recording_pb2.Setup:
        """How the run was started. It is empty if no service wrote the file."""
        with self.location.open() as file, suppress(*_UNSOUND):
            topic, _, data = next(own_messages(file, self.location))
            if topic == layout.SETUP:
                return bounded(recording_pb2.Setup, data)
        return recording_pb2.Setup()

    @cached_property
    def last(self) -> Moment:
        """Its `time` is the recording's length."""
        keyframe = len(self._index.times) - 2  # The last one may have no update after it.
        while not (found := deque(self._read(keyframe, lambda *_: True), maxlen=1)):
            keyframe -= 1  # Damage follows it at once.
        return found[0]

    def at(self, tick: int) -> Moment:
        """The first moment with this tick."""
        for moment in self.since_tick(tick):
            if moment.tick == tick:
                return moment
            raise InputError(f"{self.location} has no tick {tick}; the next is {moment.tick}")
        raise InputError(f"{self.location} ends before tick {tick}")

    def at_time(self, seconds: float) -> Moment:
        """The last moment that is no later than this."""
        found = deque(self.between(seconds, math.nextafter(seconds, math.inf), lead=True), maxlen=1)
        if not found:
            raise InputError(f"{self.location} has nothing at {seconds:g} seconds")
        return found[0]

    def since_tick(self, tick: int) -> Iterator[Moment]:
        """From the first moment that has reached this tick."""
        keyframe = self._search(lambda head: head.highest_tick >= tick)
        return self._read(keyframe, lambda _, entry: entry.update.tick >= tick)

    def since_index(self, index: int) -> Iterator[Moment]:
        """From the moment with this `index`."""
        keyframe = self._search(lambda head: head.updates > index)
        return self._read(keyframe, lambda number, _: number >= index)

    def between(
        self, start: float = 0.0, end: float = math.inf, *, lead: bool = False
    ) -> Iterator[Moment]:
        """From `start` up to `end`, in seconds. With `lead`, also the last moment before them."""
        keyframe = self._before(start) - lead
        found = self._read(keyframe, lambda _, entry: entry.time >= start, lead)
        return itertools.takewhile(lambda moment: moment.time < end, found)

    def entries(self, start: float = 0.0) -> Iterator[tuple[int, Entry]]:
        """Each entry and its index, from somewhere before `start`. No scene is built for them."""
        with self.location.open() as file:
            scene, count, messages = self._start(file, self._before(start) - 1)
            tick = scene.tick if count else None
            yield from enumerate(gather(messages, self.location, self._on_damage, tick), count)

    def readable_from(self, start: float) -> float | None:
        """`start` if `entries` gets that far; else a later one that is clear of damage, if any."""
        keyframes = self._index.times[self._before(start) + 1 :]
        later = (round(time / layout.NANOSECONDS + 0.01, 2) for time in keyframes)
        for seconds in itertools.chain([start], later):
            if any(entry.time >= seconds for _, entry in self.entries(seconds)):
                return seconds
        return None

    def _before(self, seconds: float) -> int:
        """The last keyframe that is earlier, or -1."""
        return bisect_left(self._index.times, seconds, key=lambda t: t / layout.NANOSECONDS) - 1

    def _search(self, is_too_late: Callable[[recording_pb2.Keyframe], bool]) -> int:
        """The last keyframe that is not, or -1."""
        with self.location.open() as file:

            def judge(offset: int) -> bool:
                file.seek(offset)
                start = io.BytesIO(file.read(_KEYFRAME_HEAD_BYTES))
                with suppress(*_UNSOUND):
                    _, _, data = next(own_messages(start, self.location, self._index.channels))
                    return is_too_late(recording_pb2.Keyframe.FromString(data))
                return True

            return bisect_left(self._index.offsets, True, key=judge) - 1

    def _read(
        self, keyframe: int, has_begun: Callable[[int, Entry], bool], lead: bool = False
    ) -> Iterator[Moment]:
        with self.location.open() as file:
            scene, count, messages = self._start(file, keyframe)
            tick = scene.tick if count else None
            entries = gather(messages, self.location, self._on_damage, tick)
            begun, before = False, None
            for index, entry in enumerate(entries, count):
                entry.apply(scene, self.location)
                begun = begun or has_begun(index, entry)
                if begun and before:
                    yield before
                before = Moment(index, entry, scene.copy()) if lead and not begun else None
                if begun:
                    yield Moment(index, entry, scene.copy())
            if before:
                yield before

    def _start(self, file: BinaryIO, keyframe: int) -> tuple[Scene, int, Messages]:
        """From the nearest sound keyframe: the scene, the updates before it, and what follows."""
        for row in range(keyframe, -1, -1):
            with suppress(*_UNSOUND):
                kinds = self._kinds_at(file, self._index.kinds[row])
                messages = self._messages(file, self._index.offsets[row])
                head = recording_pb2.Keyframe.FromString(_next(messages, layout.KEYFRAMES))
                remainder = decode_remainder(_next(messages, layout.REMAINDERS))
                state = bounded(wire_pb2.Update, _next(messages, layout.STATE))
                scene = Scene()
                scene.restore(state, remainder, kinds)
                return scene, head.updates, messages
        file.seek(0)
        return Scene(), 0, own_messages(file, self.location)

    def _kinds_at(self, file: BinaryIO, offset: int) -> KindTable:
        known, kinds = self._kinds
        if known != offset:
            data = _next(self._messages(file, offset), layout.KINDS)
            kinds = KindTable().declaring(bounded(wire_pb2.Update, data).kinds)
            self._kinds = offset, kinds
        return kinds

    def _messages(self, file: BinaryIO, offset: int) -> Messages:
        file.seek(offset)
        return own_messages(file, self.location, self._index.channels)


def _next(messages: Messages, wanted: str) -> bytes:
    return next(data for topic, _, data in messages if topic == wanted)
