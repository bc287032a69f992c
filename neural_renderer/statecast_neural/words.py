"""The names that a game gave, and the words in them."""

import re
from collections.abc import Collection

from statecast.scene.snapshot import Snapshot

_MOST_LISTED = 12
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")


def label_of(scene: Snapshot, kind: str) -> str:
    """What the game calls a kind, or else its key."""
    described = scene.kinds.get(kind)
    return described.label if described and described.label else kind


def listed(names: Collection[str]) -> str:
    """The first few, for a message."""
    more = f" and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(map(repr, sorted(names)[:_MOST_LISTED])) + more


def words_of(name: str) -> list[str]:
    """`PineTree_02` and `pine-tree` both give pine and tree."""
    return [word.lower() for word in _WORD.findall(name)]
