"""Play as named columns, a row a frame: from a data set's clips, or from its whole episodes.

A value is named `WHO.ATTRIBUTE`, or by itself if it is a fact. An event is `WHO:EVENT` or `EVENT`.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from statecast.arrays import F32
from statecast.dataset import DataSet, layout
from statecast.dataset.reader import Row
from statecast.recording import Recording
from statecast.scene.snapshot import Entity, Event, Value
from statecast.storage import Location

ENDINGS = ("won", "lost")
REFUSED = "refused"
_FACTS = "facts"
_MOST_VALUES = 1024  # Of one frame; those of the lowest ids.


class _Frame(NamedTuple):
    entities: Mapping[int, Entity]
    held: Mapping[str, float]
    events: Sequence[Event]


@dataclass(frozen=True, eq=False)
class Trace:
    """A frame's keys and events are those that led to it. It stops at the game's end."""

    frames: int
    values: dict[str, F32]  # NaN while there is none.
    keys: dict[str, F32]
    events: dict[str, F32]
    texts: dict[str, str]  # As they are in the first frame.
    happenings: list[tuple[int, str, Event]]  # Each with its frame and name; of clips only.

    def table(self, columns: Mapping[str, F32], names: Sequence[str]) -> F32:
        """(frames, names). What is not there reads as 0, as it does in a world program."""
        table = np.zeros((self.frames, len(names)), np.float32)
        for place, name in enumerate(names):
            table[:, place] = columns.get(name, 0)
        return np.nan_to_num(table, posinf=0, neginf=0)


def of_clip(data: DataSet, clip: Row) -> Trace:
    entities: list[dict[int, Entity]] = [{} for _ in range(data.frames)]
    for row in data.table(clip, "entities").to_pylist():
        attributes = json.loads(row["attributes"])
        entities[row["frame"]][row["entity"]] = Entity(row["category"], row["name"], attributes, {})
    columns = data.table(clip, "frames").select(["input", "events"]).to_pydict()
    frames = (
        _Frame(
            there,
            dict(zip(data.actions, held, strict=True)),
            [
                Event(each["name"], each["entity"], json.loads(each["attributes"]))
                for each in events
            ],
        )
        for there, held, events in zip(entities, columns["input"], columns["events"], strict=True)
    )
    return _traced(frames, keep_events=True)


def episodes(data: DataSet, split: str) -> list[Location]:
    """Those that the export played for a split. They hold far more than its clips do."""
    folder = data.folder / layout.EPISODES
    there = {child.name: child for child in folder.children()}
    ours = (each["recording"] for each in data.manifest["recordings"] if each["split"] == split)
    return [there[name] for name in ours if name in there]


def of_episode(episode: Location, fps: float) -> Trace:
    def frames() -> Iterator[_Frame]:
        count, held, events = 0, dict[str, float](), list[Event]()
        for moment in Recording(episode):
            scene = moment.scene
            held, events = held | dict(scene.input), [*events, *moment.events]
            if moment.time * fps > count - 1e-3:
                yield _Frame(scene.entities, held, events)
                count, held, events = count + 1, {}, []

    return _traced(frames(), keep_events=False)


def _traced(frames: Iterable[_Frame], *, keep_events: bool) -> Trace:
    values: list[dict[str, Value]] = []
    keys: list[Mapping[str, float]] = []
    happenings: list[tuple[int, str, Event]] = []
    for number, frame in enumerate(frames):
        values.append(dict(reversed(list(islice(_named(frame.entities), _MOST_VALUES)))))
        keys.append(frame.held)
        for event in frame.events:
            who = frame.entities.get(event.entity)
            name = f"{who.name or who.category}:{event.name}" if who else event.name
            happenings.append((number, name, event))
        if any(event.name in ENDINGS for event in frame.events):
            break
    count = len(values)
    events: dict[str, F32] = defaultdict(lambda: np.zeros(count, np.float32))
    for number, name, event in happenings:
        if event.name != REFUSED:
            events[name][number] = 1
    texts = {name: value for name, value in values[0].items() if isinstance(value, str)}
    return Trace(
        count,
        _columns(values, np.nan),
        _columns(keys, 0.0),
        dict(events),
        texts,
        happenings if keep_events else [],
    )


def _named(entities: Mapping[int, Entity]) -> Iterator[tuple[str, Value]]:
    for key in sorted(entities):
        each = entities[key]
        prefix = "" if each.category == _FACTS else f"{each.name or each.category}."
        for name, value in each.attributes.items():
            yield prefix + name, value


def _columns(rows: Sequence[Mapping[str, Value]], absent: float) -> dict[str, F32]:
    columns = {}
    for name in set[str]().union(*rows):
        found = [row.get(name, absent) for row in rows]
        if all(isinstance(value, int | float) for value in found):
            columns[name] = np.array(found, np.float32)
    return columns
