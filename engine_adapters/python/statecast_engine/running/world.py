"""A running world: the engine's Python API."""

import copy
import json
import re
import textwrap
from collections.abc import Callable, Mapping
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np

from statecast.errors import InputError
from statecast_engine.document.findings import Finding, Mistake, ProgramError, suggest
from statecast_engine.document.reading import Scalar, read_text
from statecast_engine.language.context import Book
from statecast_engine.language.effects import Effects
from statecast_engine.language.program import Program
from statecast_engine.language.scope import Run, Scope
from statecast_engine.language.searches import ALL, Members
from statecast_engine.running.adoption import fit
from statecast_engine.running.failures import Blame
from statecast_engine.running.history import History
from statecast_engine.running.orders import Order, understood
from statecast_engine.running.report import Report
from statecast_engine.running.saves import is_save, read_save, write_save
from statecast_engine.running.stepping import Stepper
from statecast_engine.state.columns import EXISTS, Column, Kind, kind_of
from statecast_engine.state.table import State

_FILE = re.compile(r"(?i)(?!.*: )[^\n{#]+\.(ya?ml|json|save)")
T = TypeVar("T")
Source = Program | str | Mapping[str, Any]


def _program(source: Source, before: Program | None = None) -> Program:
    if isinstance(source, Program):
        return source
    if isinstance(source, PathLike) or (isinstance(source, str) and _FILE.fullmatch(source)):
        raise InputError(
            f"`World` takes a program's text; for a file, write World.load('{source}')"
        )
    text = source if isinstance(source, str) else _as_json(source)
    return Program(text, folder=before.folder, files=before.files) if before else Program(text)


def _as_json(value: object) -> str:
    try:
        return json.dumps(value, indent=1, ensure_ascii=False, default=lambda v: v.tolist())
    except (TypeError, ValueError, AttributeError) as error:
        raise InputError(f"a program holds only what JSON can: {error}") from None


class World:
    """Made from a program's text or from the same as a dict; `World.load` reads a file.

    Whatever raises an error leaves the world as it was.
    """

    def __init__(self, program: Source, *, seed: int | None = None) -> None:
        program = _program(program)
        if seed is not None and (not isinstance(seed, Integral) or abs(seed) >= 2**64):
            raise InputError(f"a seed is a whole number of at most 64 bits, not {seed!r}")
        state = State(program.document.seed if seed is None else int(seed))
        fit(state, program)
        self._stepper = Stepper(program, state)
        self.report = self._stepper.populate(list(program.entries))
        """Of the last step."""
        self._history = History(self._stepper)

    @classmethod
    def load(cls, path: str | PathLike[str], *, seed: int | None = None) -> Self:
        """Starts a YAML or JSON program, or resumes a save."""
        path = Path(path)
        if not is_save(path):
            return cls(Program(read_text(path), str(path)), seed=seed)
        if seed is not None:
            raise InputError(f"{path} is a save, which has its own seed")
        world = cls.__new__(cls)
        world._stepper, world.report = Stepper(*read_save(path)), Report()
        world._history = History(world._stepper)
        return world

    def save(self, path: str | PathLike[str]) -> None:
        write_save(Path(path), self.program, self.state)

    @property
    def program(self) -> Program:
        return self._stepper.program

    @property
    def state(self) -> State:
        """The engine's own tables. Read them only: `do` changes them so that `rewind` knows."""
        return self._stepper.state

    @property
    def tick(self) -> int:
        return self.state.tick

    @property
    def time(self) -> float:
        return self.state.time

    @property
    def outcome(self) -> str | None:
        """`won`, `lost`, or None while the game is on. Once it is over, nothing moves."""
        return self.state.outcome or None

    def digest(self) -> str:
        """A hash of the whole state, the same for two worlds only if every bit is."""
        return self.state.digest()

    def step(self, *orders: Order | str) -> Report:
        """One tick. Text is a key that is down, or a sentence such as "soldier_3 dies"."""
        given, tick = tuple(understood(self.program, order) for order in orders), self.tick
        try:
            self.report = self._stepper.step(given)
        except BaseException:
            self._stepper = self._history.back_to(tick)
            raise
        if self.tick > tick:
            self._history.record(self._stepper, given)
        return self.report

    def rewind(self, ticks: int) -> None:
        if not isinstance(ticks, Integral) or ticks < 0:
            raise InputError(f"rewind takes a whole number of ticks from 0, not {ticks!r}")
        self._stepper, self.report = self._history.back_to(self.tick - ticks), Report()

    @property
    def rewindable(self) -> int:
        """How many ticks back `rewind` can go."""
        return self.tick - self._history.earliest

    def branch(self) -> Self:
        """A world with the same past and its own future."""
        twin = copy.copy(self)
        twin._stepper, twin._history = (
            Stepper(self.program, self.state.copy()),
            self._history.copy(),
        )
        return twin

    def change(self, program: Source) -> None:
        """Goes on under another program. Its new entries under `entities:` are made."""
        program, state = _program(program, self.program), self.state.copy()
        fit(state, program, self.program)
        stepper = Stepper(program, state)
        new = [name for name in program.entries if name not in self.program.entries]
        stepper.populate(new, started=self.program.document.rules)
        self._keep(stepper)

    def set_rule(self, name: str, rule: str | Mapping[str, Any] | None) -> None:
        """Adds or replaces one rule, given as YAML or a dict; None removes it."""
        program, text = self.program, None
        if isinstance(rule, str):
            body = textwrap.indent(textwrap.dedent(rule), "    ")
            text = f"rules:\n  {_as_json(name)}:\n{body}"
        elif rule is not None:
            text = _as_json({"rules": {name: rule}})
        elif name not in program.document.rules:
            raise InputError(f"unknown rule `{name}`; {suggest(name, program.document.rules)}")
        amendments = [*program.amendments, (name, text)]
        self.change(Program(program.text, program.source, amendments, files=program.files))

    def do(self, effects: str) -> Report:
        """Runs effects at once, between ticks: `world.do("hero.health = 5")`."""
        lines = [Scalar(line, n) for n, line in enumerate(textwrap.dedent(effects).split("\n"), 1)]
        effect, book = self._compiled(lambda context: context.effects(lines))
        stepper = Stepper(self.program, self.state.copy())
        for text in sorted(book.texts):
            stepper.state.code(text)
        report = stepper.apply(effect)
        self._keep(stepper)
        return report

    def ask(self, formula: str) -> Any:
        """The value of a formula: `world.ask("count(soldier)")`. Entities come as names."""
        term, book = self._compiled(lambda context: context.formula(formula))
        run = self.watch()
        if not book.texts <= set(self.state.texts):  # New text would change the digest.
            run.state = self.state.copy()
        with Blame().catching("formula", self.tick):
            return run.state.plain(term.evaluate(Scope(run))[0], term.kind)

    def watch(self) -> Run:
        """For evaluating formulas without changing anything."""
        return Run(self.state, self.program.dt, self.program.ground, watching=True)

    @property
    def facts(self) -> dict[str, Any]:
        facts = {str(name): self.state.facts[name] for name in self.program.symbols.facts}
        return {name: self.state.plain(fact[0], kind_of(fact)) for name, fact in facts.items()}

    def names(self, type_name: str = "entity") -> list[str]:
        return [self.state.name(row) for row in self._rows(type_name)]

    def column(self, type_name: str, attribute: str) -> Column:
        """A copy of one attribute, in the order of `names`."""
        rows, symbols = self._rows(type_name), self.program.symbols
        known = symbols.attributes(symbols.family(type_name))
        if attribute not in known:
            raise InputError(f"unknown attribute `{attribute}`; {suggest(attribute, known)}")
        values, kind = self.state.columns[attribute][rows], symbols.kinds[attribute]
        if kind in (Kind.TEXT, Kind.ENTITY):
            return np.array([self.state.plain(value, kind) for value in values], object)
        return values

    def __contains__(self, name: str) -> bool:
        return bool(self.state.columns[EXISTS][self.state.row(name)])

    def __getitem__(self, name: str) -> dict[str, Any]:
        """A copy of an entity's attributes and relations."""
        if name not in self:
            raise KeyError(f"there is no entity `{name}`")
        state, symbols, row = self.state, self.program.symbols, self.state.row(name)
        keys = symbols.attributes(frozenset([state.texts[state.columns["type"][row]]]))
        return {str(k): state.plain(state.columns[k][row], symbols.kinds[k]) for k in sorted(keys)}

    def _rows(self, type_name: str) -> Column:
        try:
            return np.flatnonzero(Members(self.program.symbols.family(type_name))(self.state, ALL))
        except Mistake as mistake:
            raise InputError(str(mistake)) from None

    def _keep(self, stepper: Stepper) -> None:
        self._stepper = stepper
        self._history.mark(stepper)

    def _compiled(self, compile_: Callable[[Effects], T]) -> tuple[T, Book]:
        findings: list[Finding] = []
        symbols = copy.copy(self.program.symbols)
        symbols.findings, symbols.living = findings, self._type_of
        book = Book(symbols, actions=self.program.book.actions, learned=self.program.book.learned)
        try:
            result = compile_(Effects(book))
        except Mistake as mistake:
            raise ProgramError([*findings, mistake.finding], "formula") from None
        if findings:
            raise ProgramError(findings, "formula")
        return result, book

    def _type_of(self, name: str) -> str | None:
        return self.state.texts[self.state.columns["type"][self.state.row(name)]] or None
