"""Phrases as vectors. A branch keeps those that it was trained on, so playing needs no encoder."""

import logging
from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np

from statecast.arrays import F32
from statecast.errors import StatecastError
from statecast_neural.kit import embedding
from statecast_neural.words import words_of

_log = logging.getLogger("statecast.diffusion")

_AT_ONCE = 64
_UNSEEN = 4096  # Phrases whose vectors are kept.


class Vocabulary:
    def __init__(self, phrases: Sequence[str], vectors: F32) -> None:
        """`vectors` are (phrases, D), of unit length."""
        self.phrases, self.vectors = tuple(phrases), vectors
        self._rows = {phrase: row for row, phrase in enumerate(phrases)}
        self._centre = vectors.mean(axis=0)
        self._unseen = lru_cache(_UNSEEN)(self._embed)

    @classmethod
    def of(cls, phrases: Sequence[str]) -> "Vocabulary":
        """It downloads the text encoder if need be."""
        if embedding.installed_embedder() is None:
            embedding.download()
        if (encoder := embedding.installed_embedder()) is None:
            raise StatecastError(
                f"training needs the text encoder, and {embedding.FOLDER_VARIABLE} names none"
            )
        starts = range(0, len(phrases), _AT_ONCE)
        return cls(phrases, np.vstack([encoder.embed(phrases[n : n + _AT_ONCE]) for n in starts]))

    def __call__(self, phrases: Sequence[str]) -> F32:
        """(phrases, D), centred and with about unit variance. Background is zero."""
        result = np.zeros((len(phrases), len(self._centre)), np.float32)
        for row, phrase in zip(result, phrases, strict=True):
            if phrase:
                known = self._rows.get(phrase)
                vector = self._unseen(phrase) if known is None else self.vectors[known]
                row[:] = (vector - self._centre) * len(row) ** 0.5
        return result

    @cached_property
    def _encoder(self) -> embedding.Embedder | None:
        """Another encoder's vectors would mean nothing to the branch."""
        encoder = embedding.installed_embedder()
        if encoder:
            (vector,), known = encoder.embed(self.phrases[:1]), self.vectors[0]
            if vector.shape == known.shape and vector @ known > 0.99:
                return encoder
        _log.warning(
            "the branch's text encoder is not installed, so names that it was not trained on are "
            "matched by their words alone; `statecast names --download` installs it"
        )
        return None

    def _embed(self, phrase: str) -> F32:
        if self._encoder:
            return np.asarray(self._encoder.embed([phrase])[0])
        words = set(words_of(phrase))
        others = [set(words_of(known)) for known in self.phrases]
        likeness = [len(words & other) / max(len(words | other), 1) for other in others]
        return np.asarray(self.vectors[np.argmax(likeness)] if any(likeness) else self._centre)
