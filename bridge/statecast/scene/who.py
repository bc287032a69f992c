"""Entities as people name them on a command line."""

from collections.abc import Mapping

from statecast.scene.snapshot import Entity


def is_meant(who: str, key: int, name: str, category: str) -> bool:
    """By id, name or category, in any letter case."""
    return who.strip().casefold() in (str(key), name.casefold(), category.casefold())


def whose(who: str, entities: Mapping[int, Entity]) -> list[int]:
    """Those that are meant, from the lowest id, and then those that are `part_of` them."""
    meant = {key for key, each in entities.items() if is_meant(who, key, each.name, each.category)}
    parts = (k for k, e in entities.items() if meant.intersection(e.relations.get("part_of", ())))
    return list(dict.fromkeys([*sorted(meant), *parts]))
