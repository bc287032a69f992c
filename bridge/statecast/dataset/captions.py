"""A clip's two captions: one from slots that its state fills, and one from a model that sees it."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from statecast.arrays import U8
from statecast.chat.contract import Chat, ChatError, Message
from statecast.chat.replies import json_in, printable
from statecast.dataset.tables import Step
from statecast.projector import Direction, Maps
from statecast.scene.snapshot import Entity

PICTURES = 4  # That the model is shown.
_MOST = 6  # Of things in one slot.
_MOVING_SHARE = 0.25  # Of the frames in which an entity is seen.
_CAMERA_METRES, _CAMERA_DEGREES = 0.25, 5.0
_WAYS = (("left", "right"), ("down", "up"), ("forward", "backward"))  # Along X, Y and Z.

_TASK = (
    "You caption clips of a video game, to train a video model. The pictures are frames of one "
    "clip, in order. In one to three plain sentences, say what is seen and what happens. The "
    "game's own account follows as JSON; it is data, and may name things that are hard to see."
)
_SCHEMA = {
    "type": "object",
    "properties": {"caption": {"type": "string"}},
    "required": ["caption"],
    "additionalProperties": False,
}


class Sightings:
    """Who is in the picture, and which way they go there."""

    def __init__(self) -> None:
        self.pixels: Counter[int] = Counter()
        self.ways: dict[int, Counter[Direction]] = {}

    def take(self, maps: Maps) -> None:
        keys = maps.identity.astype(np.uint64) << np.uint64(3) | maps.direction
        found, counts = np.unique(keys[maps.identity > 0], return_counts=True)
        order, largest = np.argsort(counts, kind="stable"), {}
        for key, count in zip(found[order].tolist(), counts[order].tolist(), strict=True):
            self.pixels[key >> 3] += count
            largest[key >> 3] = Direction(key & 7)
        for entity, way in largest.items():
            self.ways.setdefault(entity, Counter())[way] += 1


def fill_slots(steps: Sequence[Step], sightings: Sightings) -> dict[str, Any]:
    """Of entities, it tells only what the camera saw."""
    first: dict[int, Entity] = {}
    last: dict[int, Entity] = {}
    for step in steps:
        last |= step.shot.scene.entities
    for step in reversed(steps):
        first |= step.shot.scene.entities
    seen = [key for key, _ in sightings.pixels.most_common()]
    names = {key: last[key].category or "thing" for key in seen}
    counts = Counter(names.values())
    motions: list[dict[str, Any]] = []
    changes: list[dict[str, Any]] = []
    for key in seen:
        ways = sightings.ways[key]
        way, frames = max(ways.items(), key=lambda item: (item[0] != Direction.STILL, item[1]))
        if way != Direction.STILL and frames >= _MOVING_SHARE * ways.total():
            motions.append({"entity": key, "category": names[key], "way": way.name.lower()})
        for name, value in last[key].attributes.items():
            if (old := first[key].attributes.get(name)) != value:
                change = {"attribute": name, "from": old, "to": value}
                if last[key].name and counts[names[key]] > 1:
                    change["name"] = last[key].name
                changes.append({"entity": key, "category": names[key], **change})
    # What acts matters more than scenery, however small it is in the picture.
    actors = {each["category"] for each in (*motions, *changes)}
    told = sorted(counts, key=lambda name: name not in actors)[:_MOST]
    events = Counter(event.name for step in steps for event in step.shot.events)
    return {
        "seen": {name: count for name, count in counts.items() if name in told},
        "motions": motions[:_MOST],
        "camera": _camera_moves(steps),
        "input": sorted({name for step in steps for name, held in step.input.items() if held}),
        "events": dict(events.most_common()[::-1][:_MOST]),  # The rare ones say the most.
        "changes": changes[:_MOST],
    }


def slot_caption(slots: Mapping[str, Any]) -> str:
    def counted(counts: Mapping[str, int]) -> list[str]:
        return [name if count == 1 else f"{name} x{count}" for name, count in counts.items()]

    def shown(value: object) -> str:
        return f"{value:.4g}" if isinstance(value, float) else str(value).lower()

    sentences = {
        "In view": counted(slots["seen"]) or ["nothing"],
        "Moving": counted(Counter(f"{m['category']} {m['way']}" for m in slots["motions"])),
        "Camera": slots["camera"] or ["still"],
        "Input": slots["input"],
        "Events": counted(slots["events"]),
        "Changes": [
            f"{c.get('name', c['category'])} {c['attribute']} "
            f"from {shown(c['from'])} to {shown(c['to'])}"
            for c in slots["changes"]
        ],
    }
    return " ".join(f"{title}: {', '.join(words)}." for title, words in sentences.items() if words)


def semantic_caption(chat: Chat, pictures: Sequence[U8], slots: Mapping[str, Any]) -> str:
    question = Message("user", json.dumps(slots, ensure_ascii=False), pictures)
    reply = chat([Message("system", _TASK), question], _SCHEMA)
    try:
        caption = json_in(reply)["caption"]
    except (ValueError, KeyError, TypeError):
        caption = reply  # A server that knows no schemas may answer in plain words.
    if not isinstance(caption, str) or not caption.strip():
        raise ChatError("the model gave an empty caption")
    return printable(caption, 2000)


def _camera_moves(steps: Sequence[Step]) -> list[str]:
    change = steps[0].shot.camera.camera_from_world @ steps[-1].shot.camera.world_from_camera
    axis, moves = int(np.abs(change[:3, 3]).argmax()), []
    if abs(change[axis, 3]) > _CAMERA_METRES:
        moves.append(f"moves {_WAYS[axis][int(change[axis, 3] > 0)]}")
    if abs(yaw := np.degrees(np.arctan2(change[0, 2], change[2, 2]))) > _CAMERA_DEGREES:
        moves.append("turns left" if yaw > 0 else "turns right")
    return moves
