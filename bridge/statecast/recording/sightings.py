"""Finds an entity in a recording, by what a person calls it."""

from difflib import get_close_matches

from statecast.errors import InputError
from statecast.recording.reader import Moment, Recording
from statecast.scene.who import is_meant, whose

_NAMED = 12


def first_sighting(recording: Recording, who: str, start: float = 0.0) -> tuple[Moment, int]:
    """The first moment from `start` on that has such an entity, and the lowest id among them."""
    moment = recording.at_time(start)
    if found := whose(who, moment.scene.entities):
        return moment, found[0]
    for index, entry in recording.entries(start):
        spawns = entry.update.spawns if index > moment.index else ()
        if found := [e.id for e in spawns if is_meant(who, e.id, e.name, e.category)]:
            return next(recording.since_index(index)), min(found)
    categories = sorted({each.category for each in moment.scene.entities.values()})
    categories = get_close_matches(who[:80], categories, _NAMED, cutoff=0)  # The likest first.
    raise InputError(
        f"no entity of {recording.location} has the id, name or category {who!r:.80}; "
        f"among its categories are {', '.join(map(repr, categories)) or 'none'}"
    )
