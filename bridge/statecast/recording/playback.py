"""Reads a recording from its start, through the same `Scene` as live play."""

from collections.abc import Iterator
from pathlib import Path

from statecast.recording.entries import OnDamage, read_entries, warn
from statecast.render.contract import Picture, Shot
from statecast.scene.state import Scene
from statecast.storage import Location
from statecast.wire import wire_pb2


class Follower:
    """Tells which updates give one view a shot.

    With no `view` it follows the first one to appear, and picks again whenever the scene restarts.
    """

    def __init__(self, view: int | None) -> None:
        self._view = self._followed = view
        self._cut = False
        self._last: object = None

    def take(self, update: wire_pb2.Update) -> tuple[wire_pb2.View, bool] | None:
        """The view to make a shot of, and whether that shot follows a cut."""
        if update.full:
            self._followed, self._cut = self._view, self._last is not None
        if self._followed is None and update.views:
            self._followed = update.views[0].id
        seen = next((each for each in update.views if each.id == self._followed), None)
        if seen is None:
            return None
        self._cut = self._cut or seen.cut
        # A game that stands still for a capture reports the same tick again.
        moment = (update.tick, update.time, seen.camera)
        if moment == self._last and not (update.poses.parts or update.despawns or update.changes):
            return None
        self._last, cut, self._cut = moment, self._cut, False
        return seen, cut


def read_updates(path: Path | str, *, on_damage: OnDamage = warn) -> Iterator[wire_pb2.Update]:
    """The updates, as they were received."""
    return (entry.update for entry in read_entries(Location.of(path), on_damage))


def read_shots(
    path: Path | str, *, view: int | None = None, on_damage: OnDamage = warn
) -> Iterator[Shot]:
    """A shot for each tick in which `view` has a camera, whether or not it was drawn live."""
    return (shot for shot, _ in read_shots_and_cuts(path, view=view, on_damage=on_damage))


def read_shots_and_cuts(
    path: Path | str, *, view: int | None = None, on_damage: OnDamage = warn
) -> Iterator[tuple[Shot, bool]]:
    """Each shot, and whether a renderer should forget its history first."""
    scene, follower = Scene(), Follower(view)
    for entry in read_entries(Location.of(path), on_damage):
        entry.apply(scene, path)
        if shown := follower.take(entry.update):
            yield scene.shot(shown[0].id), shown[1]


def read_shot_times(path: Path | str, *, view: int | None = None) -> list[float]:
    """The time of each shot, found without building the scene or reporting damage."""
    follower, updates = Follower(view), read_updates(path, on_damage=lambda _: None)
    return [update.time for update in updates if follower.take(update)]


def read_pictures(path: Path | str, *, on_damage: OnDamage = warn) -> Iterator[Picture]:
    """The engine's own pictures, each with the state that it shows."""
    scene = Scene()
    for entry in read_entries(Location.of(path), on_damage):
        entry.apply(scene, path)
        for capture in entry.captures:
            yield capture.picture(scene)
