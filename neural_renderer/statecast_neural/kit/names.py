"""Finds the model that a name means: by its words first, and then by what they mean."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from statecast.arrays import F32
from statecast.errors import InputError
from statecast_neural.kit.embedding import Embedder, installed_embedder
from statecast_neural.kit.model import Model
from statecast_neural.words import words_of

CLAY = "clay"
_NEAR_ENOUGH = 0.55  # A cosine.
_MOST_WORDS = 12
_MOST_REMEMBERED = 20_000
# They say which one, or how it was made, and never what it is.
_FILLERS = frozenset(
    words_of(
        "north south east west left right front back top bottom upper lower inner outer middle big "
        "large small little tall short long wide red green blue yellow white black grey gray mesh "
        "instance node csg static rigid body area shape copy model prefab lod sm of the block "
        "blockout placeholder proxy piece segment section corner main old new"
    )
)
# Meaning is loose: a sword is near a knight, and a boat near water. These draw such names off.
_DECOYS = words_of(
    "furniture table chair bed shelf weapon sword gun armour tool lamp torch light fire smoke boat "
    "ship aircraft bicycle bridge stairs ramp ladder roof window sign flag book food bottle "
    "clothing machine wheel pipe cloud sky bird fish insect box cube cylinder object thing toy "
    "prop trigger camera spawn marker level effect button"
)


@dataclass(frozen=True)
class Match:
    model: str  # CLAY if there is none.
    how: str  # "name", "synonym", "meaning", "override" or "nothing".
    similarity: float | None = None  # Of a match by meaning.

    def __str__(self) -> str:
        how = self.how if self.similarity is None else f"{self.how}, {self.similarity:.2f}"
        return self.model if self.model == CLAY else f"{self.model} (by {how})"


class Matcher:
    """Matching by meaning needs the embedding model to be installed; the rest does not."""

    def __init__(self, models: Mapping[str, Model], *, by_meaning: bool = True) -> None:
        self._models, self._by_meaning = models, by_meaning
        self._phrases: dict[tuple[str, ...], Match] = {}
        for name in models:
            self._phrases.setdefault(_words(name), Match(name, "name"))
        for name, model in models.items():
            for synonym in model.synonyms:
                self._phrases.setdefault(_words(synonym), Match(name, "synonym"))
        self._phrases.pop((), None)
        self._found: dict[tuple[str, ...], Match] = {}

    def match(self, name: str, overrides: Mapping[tuple[str, ...], str] | None = None) -> Match:
        """`overrides` comes from `read_overrides`."""
        words = _words(name)
        if overrides and words in overrides:
            return Match(overrides[words], "override")
        if name in self._models:
            return Match(name, "name")
        if (found := self._found.get(words)) is None:
            if len(self._found) > _MOST_REMEMBERED:
                self._found.clear()
            found = self._found[words] = self._search(words)
        return found

    def read_overrides(self, text: str) -> dict[tuple[str, ...], str]:
        """From `oak=pine, mob=wolf`."""
        overrides = {}
        for entry in filter(str.strip, text.split(",")):
            name, equals, wanted = (piece.strip() for piece in entry.partition("="))
            if not equals or not _words(name):
                raise InputError(f"the option names is written NAME=MODEL,..., not {entry!r:.80}")
            known = {model.lower(): model for model in (*self._models, CLAY)}
            if wanted.lower() not in known:
                raise InputError(
                    f"there is no model {wanted!r:.80}; use: {', '.join(sorted(known))}"
                )
            overrides[_words(name)] = known[wanted.lower()]
        return overrides

    def _search(self, words: tuple[str, ...]) -> Match:
        if words in self._phrases:
            return self._phrases[words]
        words = tuple(word for word in words if word not in _FILLERS and len(word) > 1)
        # English names a thing last: a stone wall is a wall, and a wall torch is not.
        for start in range(len(words)):
            if found := self._phrases.get(words[start:]):
                # But an enemy is whatever comes before: `wolf_enemy`.
                before = self._phrases.get(words[start - 1 : start]) if start else None
                both_walk = before and self._walks(before) and self._walks(found)
                return before if before and both_walk and found.how == "synonym" else found
        if words and self._by_meaning and self._embedder:
            cosines = self._meanings @ self._embedder.embed([" ".join(words)])[0]
            best, phrases = int(cosines.argmax()), list(self._phrases.values())
            if best < len(phrases) and cosines[best] >= _NEAR_ENOUGH:
                return Match(phrases[best].model, "meaning", float(cosines[best]))
        # As in `tree_round`. Ground and walls lend their names to what stands on them.
        first = self._phrases.get(words[:1])
        if first and (model := self._models[first.model]).forms and model.habit != "repeats":
            return first
        return Match(CLAY, "nothing")

    def _walks(self, match: Match) -> bool:
        return self._models[match.model].habit == "walks"

    @cached_property
    def _embedder(self) -> Embedder | None:
        return installed_embedder() if self._phrases else None

    @cached_property
    def _meanings(self) -> F32:
        assert self._embedder
        return self._embedder.embed([*map(" ".join, self._phrases), *_DECOYS])


def _words(name: str) -> tuple[str, ...]:
    return tuple(map(_singular, words_of(name)[:_MOST_WORDS]))


def _singular(word: str) -> str:
    for ending, plain in (("lves", "lf"), ("ies", "y"), ("shes", "sh"), ("ches", "ch")):
        if word.endswith(ending):
            return word.removesuffix(ending) + plain
    is_plural = len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us", "is"))
    return word[:-1] if is_plural else word
