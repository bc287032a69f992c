"""A recording's messages, gathered into one entry for each update.

A damaged recording is read as far as it is sound, and `on_damage` is then told what is wrong. One
that has nothing sound in it, or is no recording at all, raises `InputError`.
"""

import logging
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import BinaryIO

import numpy as np
from google.protobuf.message import DecodeError
from google.protobuf.wrappers_pb2 import BytesValue
from mcap.records import Channel

from statecast.errors import InputError
from statecast.recording import layout
from statecast.recording.chunk_reader import DamageError, read_messages
from statecast.render.contract import Picture
from statecast.scene.state import Remainder, Scene
from statecast.storage import Location
from statecast.wire import fields, recording_pb2, wire_pb2
from statecast.wire.census import bounded
from statecast.wire.pictures import decode_picture

OnDamage = Callable[[str], object]
Messages = Iterator[tuple[str, int, bytes]]  # Topic, log time and data.

warn: OnDamage = logging.getLogger(__name__).warning


class NoTicksError(InputError):
    """A recording is empty, as is that of a service which nobody joined."""


@dataclass(frozen=True)
class Capture:
    """An engine's picture, still packed."""

    captured: wire_pb2.Captured
    packed: list[bytes]

    @property
    def is_whole(self) -> bool:
        has_depth = self.captured.depth != wire_pb2.DEPTH_ENCODING_NONE
        return len(self.packed) == self.captured.capture.color + has_depth

    def picture(self, scene: Scene) -> Picture:
        camera = self.captured.capture.camera
        parts = [layout.unpack_pixels(part, camera.width, camera.height) for part in self.packed]
        return decode_picture(scene, self.captured, parts)


@dataclass
class Entry:
    """An update, and what was recorded between it and the next."""

    update: wire_pb2.Update
    time: float  # Seconds into the recording.
    remainder: Remainder | None = None
    lost_updates: int = 0  # Just before this one.
    lost_pictures: int = 0
    captures: list[Capture] = field(default_factory=list)
    drawn: list[recording_pb2.Drawn] = field(default_factory=list)  # Of this tick or earlier ones.

    def apply(self, scene: Scene, name: object) -> None:
        try:
            if self.remainder:
                scene.restore(self.update, self.remainder)
            else:
                scene.apply(self.update)
        except InputError as error:
            tick = self.update.tick
            raise InputError(f"{name} has a bad update at tick {tick}: {error}") from error


def read_entries(location: Location, on_damage: OnDamage) -> Iterator[Entry]:
    with location.open() as file:
        yield from gather(own_messages(file, location), location, on_damage)


def own_messages(
    file: BinaryIO, name: object, channels: Mapping[int, Channel] | None = None
) -> Messages:
    """Without `channels`, `file` is at its start. With them it is at any record."""
    if channels is None and not layout.MAGIC.startswith(file.read(len(layout.MAGIC))):
        raise InputError(f"{name} is not a recording: it is no MCAP file")
    for channel, time, data in read_messages(file, channels):
        version = channel.metadata.get(layout.VERSION_KEY)
        if version is None:  # Another program's channel.
            continue
        if version != str(layout.VERSION):
            raise InputError(
                f"{name} has recording format {version[:20]!r}, and this Statecast reads format "
                f"{layout.VERSION}: upgrade Statecast"
            )
        yield channel.topic, time, data


def gather(
    messages: Messages, name: object, on_damage: OnDamage, tick: int | None = None
) -> Iterator[Entry]:
    """`tick` is the last one before `messages`, if any is."""
    entry, reason = None, None
    remainder: bytes | None = None
    capture, lost = None, 0
    try:
        for topic, time, data in messages:
            if topic == layout.UPDATES:
                update = bounded(wire_pb2.Update, data)
                if entry:
                    yield entry
                rest = None if remainder is None else decode_remainder(remainder)
                entry, tick = Entry(update, time / layout.NANOSECONDS, rest, lost), update.tick
                remainder, capture, lost = None, None, 0
            elif topic in (layout.REMAINDERS, layout.STATE):  # A keyframe's state uses its own up.
                remainder = data if topic == layout.REMAINDERS else None
            elif topic == layout.GAPS:
                gap = recording_pb2.Gap.FromString(data)
                lost += gap.updates
                if entry:
                    entry.lost_pictures += gap.pictures
            elif topic == layout.FRAMES and entry:
                entry.drawn.append(recording_pb2.Drawn.FromString(data))
            elif topic == layout.CAPTURED:
                capture = Capture(bounded(wire_pb2.Captured, data), [])
            elif topic == layout.PIXELS and capture:
                capture.packed.append(BytesValue.FromString(data).value)
            if entry and capture and capture.is_whole:
                entry.captures.append(capture)
                capture = None
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror or error}") from error
    except DecodeError:
        reason = "a message is malformed"
    except DamageError as error:
        reason = str(error)
    if tick is None and reason:
        raise NoTicksError(f"{name} is damaged before its first tick: {reason}")
    if tick is None:
        raise NoTicksError(f"{name} has no Statecast updates in it")
    if entry:
        yield entry
    if reason:
        on_damage(f"{name} is damaged after tick {tick}: {reason}. Everything before that is used.")


def decode_remainder(data: bytes) -> Remainder:
    message = bounded(recording_pb2.Remainder, data)
    return Remainder(
        message.categories,
        message.kinds,
        fields.packed(message.parts, np.uint32, (), "a remainder's parts"),
        fields.packed(message.velocities, np.float32, (3,), "a remainder's velocities"),
    )
