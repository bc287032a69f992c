"""A type's `motion`, compiled: the driver of its model file, and its character there."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from statecast.errors import StatecastError
from statecast.motion.contract import MODEL_BYTES, Driver, load_driver
from statecast_engine.document import schema
from statecast_engine.document.findings import Mistake, suggest
from statecast_engine.document.reading import line_of
from statecast_engine.language.symbols import Sort


class Models:
    """The model files that a program names: from `known`, or else from its folder."""

    def __init__(self, folder: Path, known: Mapping[str, bytes]) -> None:
        self._folder, self._known = folder, known
        self.files: dict[str, bytes] = {}
        self._drivers: dict[str, Driver] = {}

    def driver(self, name: str) -> Driver:
        if name not in self._drivers:
            data = self._known.get(name) or self._read(name)
            try:
                self._drivers[name] = load_driver(data, name)
            except StatecastError as error:
                cause, _, fix = str(error).partition("; ")
                raise Mistake(line_of(name), cause, fix) from None
            self.files[str(name)] = data
        return self._drivers[name]

    def _read(self, name: str) -> bytes:
        path, line = self._folder / name, line_of(name)
        try:
            if not path.is_file():
                fix = "make one with `statecast train motion`"
                raise Mistake(line, f"there is no motion model at {path}", fix)
            if path.stat().st_size > MODEL_BYTES:
                raise Mistake(line, f"{path} is past the limit of {MODEL_BYTES:,} bytes")
            return path.read_bytes()
        except OSError as error:
            raise Mistake(line, f"cannot read the motion model {path}: {error.strerror}") from None


class Driven:
    def __init__(self, sort: Sort, source: schema.Motion, models: Models, rate: int) -> None:
        self.driver, self.line = models.driver(source.model), line_of(source.model)
        bodies, category = self.driver.bodies, str(sort.defaults["category"])
        names = [source.character] if source.character else [sort.name, category]
        if not source.character and len(bodies) == 1:
            names += list(bodies)
        self.character = next((str(name) for name in names if name in bodies), "")
        if not self.character:
            cause = f"{source.model} has no character `{names[0]}`"
            fix = f"give one of {', '.join(bodies)} as `character:`"
            raise Mistake(line_of(names[0]) or self.line, cause, fix)
        if rate % self.driver.rate:
            cause = f"{source.model} takes {self.driver.rate} steps a second, and the world {rate}"
            raise Mistake(self.line, cause, f"make `physics.rate` a multiple of {self.driver.rate}")
        self.ticks = rate // self.driver.rate
        """In one step of the model."""
        self.body = body = bodies[self.character]
        for name in source.chooses:
            check_learned(name, self.character, body.actions)
        chosen = source.chooses or [name for name in body.actions if name not in body.final]
        self.allowed = np.isin(self.driver.actions, chosen)
        self.cap = source.separation or np.inf
        self.identity = models.files[source.model], self.character


def check_learned(action: str, character: str, learned: Sequence[str], line: int = 0) -> None:
    if action not in learned:
        cause = f"the motion model has not learned `{action}` for `{character}`"
        raise Mistake(line_of(action) or line, cause, suggest(action, learned))
