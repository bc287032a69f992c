"""The words in a name that a game gave."""

import re

from statecast.scene.snapshot import Snapshot

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")


def label_of(scene: Snapshot, kind: str) -> str:
    """What the game calls a kind, or else its key."""
    described = scene.kinds.get(kind)
    return described.label if described and described.label else kind


def words_of(name: str) -> list[str]:
    """`PineTree_02` and `pine-tree` both give pine and tree."""
    return [word.lower() for word in _WORD.findall(name)]
