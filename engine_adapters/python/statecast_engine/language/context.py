"""What the compiler knows at one place in a program, and what it notes there for `check`."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from statecast.arrays import I64
from statecast_engine.document.findings import Mistake, closest
from statecast_engine.language import terms
from statecast_engine.language.scope import Scope
from statecast_engine.language.symbols import Symbols
from statecast_engine.language.terms import UNKNOWN, Outline, Term
from statecast_engine.state.columns import Column, Kind

DICE = ":dice"  # Noted like a local, as a formula that rolls dice differs from lane to lane.

SEARCH = ("search",)  # Read by whatever depends on which entities there are.
Read = tuple[Outline, Term | None]
"""A fact or an attribute, and whose it is."""

Perform = Callable[[Scope, I64, I64, Mapping[str, Column]], object]


@dataclass(frozen=True)
class Deed:
    """Something that an effect may do, under the conditions around it."""

    verb: str
    """set, spawn, remove, emit, call or steer."""
    subject: Any
    value: Outline
    guards: tuple[Outline, ...]
    line: int


@dataclass
class Book:
    """What all formulas of a program share."""

    symbols: Symbols
    texts: set[str] = field(default_factory=set)
    inputs: set[str] = field(default_factory=set)
    actions: dict[str, Perform] = field(default_factory=dict)
    learned: dict[str, Sequence[str]] = field(default_factory=dict)
    """For each type that a motion model drives, the actions that it can perform."""


class Context(ABC):
    def __init__(self, book: Book, types: frozenset[str] | None = None, action: str = "") -> None:
        self.book, self.symbols, self.action = book, book.symbols, action
        self.locals: dict[str, Term] = {}
        self.used: set[str] = set()
        self.deeds: list[Deed] = []
        self.reads: list[Read] = []
        self.guards: tuple[Outline, ...] = ()
        if types is not None:
            self.bind("self", Kind.ENTITY, types)

    @abstractmethod
    def term(self, node: ast.expr) -> Term: ...

    def bind(self, name: str, kind: Kind, types: frozenset[str] = frozenset()) -> None:
        self.locals[name] = terms.local(name, kind, types)

    def use(self, name: str) -> Term:
        self.used.add(name)
        return self.locals[name]

    def me(self, line: int, what: str) -> Term:
        if "self" not in self.locals:
            fix = "say whose it is, or give the rule `for: TYPE` or the player `controls: ENTITY`"
            raise Mistake(line, f"`{what}` needs an entity, and there is no `self` here", fix)
        return self.use("self")

    @contextmanager
    def block(self, guard: Outline | None = None) -> Iterator[None]:
        """Locals that are made inside end with it."""
        outer, guards = dict(self.locals), self.guards
        self.guards += (guard,) if guard else ()
        try:
            yield
        finally:
            self.locals, self.guards = outer, guards

    def note(self, verb: str, subject: object, line: int, value: Outline = UNKNOWN) -> None:
        self.deeds.append(Deed(verb, subject, value, self.guards, line))

    def text(self, value: str) -> Term:
        self.book.texts.add(str(value))
        return terms.text(value)

    def literal(self, value: float | bool | str) -> Term:
        if isinstance(value, str):
            return self.text(value)
        return terms.constant(value, Kind.FLAG if isinstance(value, bool) else Kind.NUMBER)

    def condition(self, node: ast.expr) -> Term:
        return terms.flag(self.term(node))

    def number(self, node: ast.expr) -> Term:
        return self.of_kind(node, Kind.NUMBER)

    def of_kind(self, node: ast.expr, kind: Kind) -> Term:
        if kind is Kind.TEXT and isinstance(node, ast.Name) and node.id in ("on", "off"):
            return self.text(node.id)
        try:
            term = self.term(node)
        except Mistake as mistake:
            texts = [name for name, each in self.symbols.kinds.items() if each is Kind.TEXT]
            texts += [name for name, each in self.symbols.facts.items() if isinstance(each, str)]
            if kind is Kind.TEXT and isinstance(node, ast.Name) and not closest(node.id, texts):
                fix = f'write "{node.id}" in quotes, if it is text'
                raise Mistake(node.lineno, mistake.finding.cause, fix) from None
            raise
        inner = term.evaluate
        if term.kind is Kind.FLAG and kind is Kind.NUMBER:
            return Term(kind, lambda scope: inner(scope) * 1.0, ("if", term.outline, *_ONE_OR_NONE))
        if isinstance(node, ast.Constant) and term.kind is Kind.TEXT and kind is Kind.NUMBER:
            digits = str(node.value).replace(".", "").isdecimal()
            fix = (
                _FIXES[term.kind, kind]
                if digits
                else 'to put a value into text, write "Score {score}"'
            )
            raise Mistake(
                node.lineno, f"`{ast.unparse(node)}` is text, where a number is needed", fix
            )
        if term.kind is not kind:
            cause = f"`{ast.unparse(node)}` is {term.kind}, where {kind} is needed"
            raise Mistake(node.lineno, cause, _FIXES.get((term.kind, kind), ""))
        return term


_ONE_OR_NONE = (("constant", 1.0), ("constant", 0.0))
_FIXES = {
    (Kind.NUMBER, Kind.TEXT): "put text in quotes",
    (Kind.NUMBER, Kind.FLAG): "write `true` or `false`, or compare it",
    (Kind.TEXT, Kind.NUMBER): "write numbers without quotes",
    (Kind.TEXT, Kind.ENTITY): "write an entity's name without quotes",
    (Kind.ENTITY, Kind.NUMBER): "name one of its attributes, such as `.x`",
}


@dataclass
class Call:
    """`name(arguments)` or `owner.name(arguments)`, which is the same with `owner` for `self`."""

    context: Context
    name: str
    owner: Term | None
    arguments: list[ast.expr]
    keywords: dict[str, ast.expr]
    line: int

    @classmethod
    def of(cls, context: Context, node: ast.Call) -> "Call":
        keywords = {keyword.arg or "**": keyword.value for keyword in node.keywords}
        match node.func:
            case ast.Name(name):
                return cls(context, name, None, node.args, keywords, node.lineno)
            case ast.Attribute(owner, name):
                subject = context.of_kind(owner, Kind.ENTITY)
                return cls(context, name, subject, node.args, keywords, node.lineno)
        raise Mistake(node.lineno, f"`{ast.unparse(node.func)}` is not a function")

    def subject(self) -> Term:
        return self.owner or self.context.me(self.line, f"{self.name}()")

    def subject_or_none(self) -> Term:
        return self.subject() if self.owner or "self" in self.context.locals else terms.NONE

    def takes(self, least: int, most: int, usage: str, keywords: bool = False) -> None:
        if not least <= len(self.arguments) <= most or (self.keywords and not keywords):
            cause = f"`{self.name}` has the wrong arguments"
            raise Mistake(self.line, cause, f"write `{self.name}({usage})`")

    def word(self, index: int) -> str:
        """An argument that names a type or an event, with or without quotes."""
        match self.arguments[index]:
            case ast.Name(name) | ast.Constant(str(name)):
                return name
        raise Mistake(self.line, f"`{ast.unparse(self.arguments[index])}` should be a name")
