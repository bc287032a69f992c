"""Puts what is in view, and its state, into words."""

import hashlib
from collections import Counter
from collections.abc import Mapping

import numpy as np

from statecast.scene.snapshot import Snapshot, Value
from statecast_neural.controls.sight import Sight
from statecast_neural.words import words_of

_MOST_PHRASES, _MOST_WORDS = 8, 6  # CLIP reads 75 tokens.
# Shares of the picture. Any change of prompt shifts the whole picture, so a phrase is slow to go.
_ENTERS, _STAYS = 0.002, 0.0005
_OPPOSITES = {"alive": "dead", "open": "closed", "lit": "unlit", "intact": "broken"}
_HEALTH = ("health", "hp")


class Captioner:
    def __init__(self) -> None:
        self._said: set[str] = set()

    def __call__(self, prompt: str, sight: Sight) -> str:
        """The prompt comes first, so that it is not what a text encoder cuts off."""
        shares = _shares(sight)
        scores = {
            phrase: share / (_STAYS if phrase in self._said else _ENTERS)
            for phrase, share in shares.items()
        }
        ranked = sorted(scores, key=lambda phrase: (-scores[phrase], phrase))
        self._said = {phrase for phrase in ranked[:_MOST_PHRASES] if scores[phrase] >= 1}
        return ", ".join(filter(None, [prompt, *sorted(self._said)]))


def state_digest(scene: Snapshot, entity_id: int) -> int:
    """63 bits that change with an entity's attributes, and are 0 if it has none.

    A float counts by its sign alone, or a timer would wipe its entity's memory on every tick.
    """
    entity = scene.entities.get(entity_id)
    if entity is None or not entity.attributes:
        return 0
    state = sorted(
        (name, value > 0 if isinstance(value, float) else value)
        for name, value in entity.attributes.items()
    )
    return digest(repr(state))


def digest(text: str) -> int:
    """The same in every run, as `hash` is not."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()) >> 1


def _shares(sight: Sight) -> Counter[str]:
    scene, rows = sight.shot.scene, sight.rows
    ids, firsts, which = np.unique(scene.boxes.ids[rows], return_index=True, return_inverse=True)
    sizes = np.bincount(which, sight.coverage[rows], len(ids)) / sight.part.size
    categories = scene.boxes.category_index[rows[firsts]]
    shares: Counter[str] = Counter()
    for index in np.argsort(-sizes, kind="stable")[:256].tolist():
        entity = scene.entities.get(int(ids[index]))
        noun = words_of(scene.boxes.category_names[categories[index]])[-_MOST_WORDS:]
        if noun:
            state = state_words(entity.attributes) if entity else []
            shares[" ".join([*state[:_MOST_WORDS], *noun])] += sizes[index]
    return shares


def state_words(attributes: Mapping[str, Value]) -> list[str]:
    words = []
    for name, value in sorted(attributes.items()):
        key = " ".join(word for word in words_of(name) if word != "is")
        if isinstance(value, str):
            words += words_of(value[:80])
        elif value is True and key != "alive":
            words.append(key)
        elif value is False and key in _OPPOSITES:
            words.append(_OPPOSITES[key])
        elif key in _HEALTH and value <= 0:
            words.append("dead")
    return list(dict.fromkeys(filter(None, words)))
