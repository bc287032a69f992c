"""Reads a recording back, through the same `Scene` as live play.

A damaged recording is read as far as it is sound, and `on_damage` is then told what is wrong. One
that has nothing sound in it, or is no recording at all, raises `InputError`.
"""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from google.protobuf.message import DecodeError
from google.protobuf.wrappers_pb2 import BytesValue

from statecast.errors import InputError
from statecast.recording import layout
from statecast.recording.chunk_reader import DamageError, read_messages
from statecast.render.contract import Picture, Shot
from statecast.scene.state import Scene
from statecast.wire import wire_pb2
from statecast.wire.pictures import decode_picture

OnDamage = Callable[[str], object]

_warn: OnDamage = logging.getLogger(__name__).warning


@dataclass(frozen=True)
class _Capture:
    captured: wire_pb2.Captured
    parts: list[bytes]


def read_updates(path: Path | str, *, on_damage: OnDamage = _warn) -> Iterator[wire_pb2.Update]:
    """The updates, as they were received."""
    for entry in _read(Path(path), on_damage, pictures=False):
        if isinstance(entry, wire_pb2.Update):
            yield entry


def read_shots(
    path: Path | str, *, view: int | None = None, on_damage: OnDamage = _warn
) -> Iterator[Shot]:
    """A shot for each tick in which `view` has a camera, whether or not it was drawn live."""
    return (shot for shot, _ in read_shots_and_cuts(path, view=view, on_damage=on_damage))


def read_shots_and_cuts(
    path: Path | str, *, view: int | None = None, on_damage: OnDamage = _warn
) -> Iterator[tuple[Shot, bool]]:
    """Each shot, and whether a renderer should forget its history first.

    With no `view` it follows the first one to appear, and picks again whenever the scene restarts.
    """
    scene = Scene()
    for update, shown, cut in _follow(read_updates(path, on_damage=on_damage), view):
        _apply(scene, update, path)
        if shown is not None:
            yield scene.shot(shown), cut


def read_shot_times(path: Path | str, *, view: int | None = None) -> list[float]:
    """The time of each shot, found without building the scene or reporting damage."""
    updates = read_updates(path, on_damage=lambda _: None)
    return [update.time for update, shown, _ in _follow(updates, view) if shown is not None]


def read_pictures(path: Path | str, *, on_damage: OnDamage = _warn) -> Iterator[Picture]:
    """The engine's own pictures, each with the state that it shows."""
    scene = Scene()
    for entry in _read(Path(path), on_damage, pictures=True):
        if isinstance(entry, wire_pb2.Update):
            _apply(scene, entry, path)
        else:
            yield decode_picture(scene, entry.captured, entry.parts)


def _follow(
    updates: Iterator[wire_pb2.Update], view: int | None
) -> Iterator[tuple[wire_pb2.Update, int | None, bool]]:
    """Each update, the view to make a shot of (if any), and whether that shot follows a cut."""
    followed, cut = view, False
    last_moment = None
    for update in updates:
        if update.full:
            followed, cut = view, last_moment is not None
        if followed is None and update.views:
            followed = update.views[0].id
        seen = next((each for each in update.views if each.id == followed), None)
        if seen is None:
            yield update, None, False
            continue
        cut = cut or seen.cut
        # A game that stands still for a capture reports the same tick again.
        moment = (update.tick, update.time, seen.camera)
        if moment == last_moment and not (update.poses.parts or update.despawns or update.changes):
            yield update, None, False
        else:
            yield update, seen.id, cut
            last_moment, cut = moment, False


def _apply(scene: Scene, update: wire_pb2.Update, path: Path | str) -> None:
    try:
        scene.apply(update)
    except InputError as error:
        raise InputError(f"{path} has a bad update at tick {update.tick}: {error}") from error


def _read(
    path: Path, on_damage: OnDamage, *, pictures: bool
) -> Iterator[wire_pb2.Update | _Capture]:
    tick = None
    try:
        with path.open("rb") as file:
            for entry in _entries(file, path, pictures):
                if isinstance(entry, wire_pb2.Update):
                    tick = entry.tick
                yield entry
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (DamageError, DecodeError) as error:
        reason = "a message is malformed" if isinstance(error, DecodeError) else error
        if tick is None:
            raise InputError(f"{path} is damaged before its first tick: {reason}") from error
        on_damage(f"{path} is damaged after tick {tick}: {reason}. Everything before that is used.")
    if tick is None:
        raise InputError(f"{path} has no Statecast updates in it")


def _entries(file: BinaryIO, path: Path, pictures: bool) -> Iterator[wire_pb2.Update | _Capture]:
    if not layout.MAGIC.startswith(file.read(len(layout.MAGIC))):
        raise InputError(f"{path} is not a recording: it is no MCAP file")
    capture: _Capture | None = None
    for channel, data in read_messages(file):
        version = channel.metadata.get(layout.VERSION_KEY)
        if version is None:  # Another program's channel.
            continue
        if version != str(layout.VERSION):
            raise InputError(
                f"{path} has recording format {version[:20]!r}, and this Statecast reads format "
                f"{layout.VERSION}: upgrade Statecast"
            )
        if channel.topic == layout.UPDATES:
            capture = None
            yield wire_pb2.Update.FromString(data)
        elif channel.topic == layout.CAPTURED and pictures:
            capture = _Capture(wire_pb2.Captured.FromString(data), [])
        elif channel.topic == layout.PIXELS and capture is not None:
            camera = capture.captured.capture.camera
            packed = BytesValue.FromString(data).value
            capture.parts.append(layout.unpack_pixels(packed, camera.width, camera.height))
        if capture is not None and len(capture.parts) == _part_count(capture.captured):
            yield capture
            capture = None


def _part_count(captured: wire_pb2.Captured) -> int:
    return captured.capture.color + (captured.depth != wire_pb2.DEPTH_ENCODING_NONE)
