"""What a recording holds and what it lacks, from one reading of it."""

import io
from collections import Counter
from collections.abc import Callable
from typing import Any

from statecast.recording.reader import Moment, Recording
from statecast.recording.responses import Responses
from statecast.recording.sightings import first_sighting
from statecast.recording.tally import Tally
from statecast.storage import Location

STUTTER = 1.5  # A tick that takes this many times as long as the usual one.


class _Counts:
    def __init__(self) -> None:
        self.ticks = self.most_entities = self.most_parts = self.restarts = 0
        self.lost_ticks = self.lost_pictures = self.pictures = self.ticks_in_view = 0
        self.steps, self.ages = Tally(), Tally()
        self.strides: Counter[int] = Counter()
        self.events: Counter[str] = Counter()
        self.categories: Counter[str] = Counter()
        self.views: dict[int, tuple[int, int]] = {}
        self.settings: list[dict[str, Any]] = []

    def take(self, moment: Moment, last: Moment | None) -> None:
        entry, update, scene = moment.entry, moment.entry.update, moment.scene
        self.ticks += last is None or moment.tick != last.tick
        self.most_entities = max(self.most_entities, len(scene.entities))
        self.most_parts = max(self.most_parts, len(scene.boxes))
        self.lost_ticks += entry.lost_updates
        self.lost_pictures += entry.lost_pictures
        self.pictures += len(entry.captures)
        self.events.update(event.name for event in update.events)
        known = last.scene.entities if last else {}
        self.categories.update(each.category for each in update.spawns if each.id not in known)
        for view in update.views:
            self.ticks_in_view += 1
            self.views.setdefault(view.id, (view.camera.width, view.camera.height))
        for drawn in entry.drawn:
            self.ages.add(drawn.age)
        if last is None or moment.state.settings != last.state.settings:
            self.settings.append({"seconds": moment.time, **vars(moment.state.settings)})
        if last and not entry.lost_updates:
            self.restarts += update.full
            if moment.tick > last.tick and moment.time > last.time:
                self.steps.add(moment.time - last.time)
                self.strides[moment.tick - last.tick] += 1


def summarise(
    path: Location | str, who: str | None = None, on_time: Callable[[float], object] = lambda _: 0
) -> dict[str, Any]:
    """Plain data, ready for JSON. `on_time` is told how many seconds have been read."""
    damage: list[str] = []
    recording, counts, responses = (
        Recording(path, on_damage=damage.append),
        _Counts(),
        Responses(who),
    )
    if who:
        first_sighting(recording, who)
    first = last = None
    for moment in recording:
        counts.take(moment, last)
        responses.take(moment)
        first, last = moment.tick if first is None else first, moment
        on_time(moment.time)
    assert last is not None
    with recording.location.open() as file:
        size = file.seek(0, io.SEEK_END)
    setup, step = recording.setup, counts.steps.quantile(0.5)
    return {
        "bytes": size,
        "seconds": last.time,
        "ticks": counts.ticks,
        "first_tick": first,
        "last_tick": last.tick,
        "ticks_a_second": round(1 / step, 2) if step else None,
        "restarts": counts.restarts,
        "adapter": setup.adapter,
        "service": {key: list(getattr(setup, key)) for key in ("renderers", "looks", "options")},
        "settings": counts.settings,
        "views": {str(view): list(size) for view, size in counts.views.items()},
        "pictures": counts.pictures,
        "entities": {
            "total": counts.categories.total(),
            "most_at_once": counts.most_entities,
            "most_parts": counts.most_parts,
            "categories": dict(counts.categories.most_common()),
        },
        "events": dict(counts.events.most_common()),
        "presses": dict(responses.presses),
        "dropped": _dropped(counts, step),
        "damage": damage[-1] if damage else None,
        "latency": _latency(counts, responses, last.index + 1),
    }


def _dropped(counts: _Counts, step: float) -> dict[str, int | None]:
    usual = max(counts.strides, key=counts.strides.__getitem__, default=1)
    return {
        "ticks_not_sent": sum(max(gap // usual - 1, 0) * n for gap, n in counts.strides.items()),
        "ticks_not_written": counts.lost_ticks,
        "pictures_not_written": counts.lost_pictures,
        "stutters": sum(n for took, n in counts.steps.counts.items() if took > STUTTER * step),
        # A file that notes no frame cannot tell.
        "frames_not_drawn": max(counts.ticks_in_view - len(counts.ages), 0)
        if counts.ages
        else None,
    }


def _latency(counts: _Counts, responses: Responses, updates: int) -> dict[str, Any]:
    pairs = sorted(responses.by_outcome.items(), key=lambda item: (-len(item[1]), item[0]))
    return {
        "control": responses.to_frame.milliseconds(),
        "control_in_state": responses.to_state.milliseconds(),
        "consequence": responses.to_outcome.milliseconds(),
        "tick_to_frame": counts.ages.milliseconds(),
        "restless_share": round(responses.restless_ticks / updates, 4),
        "outcomes": [
            {"action": action, "outcome": outcome, **(tally.milliseconds() or {})}
            for (action, outcome), tally in pairs
            if 2 * len(tally) >= responses.presses[action]
        ],
    }
