"""A whole world program, compiled."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from statecast.arrays import F64
from statecast_engine.document.findings import Finding, Mistake, ProgramError, noting
from statecast_engine.document.loading import load_document
from statecast_engine.document.reading import line_of
from statecast_engine.document.schema import Document
from statecast_engine.jointed.animation import Animation
from statecast_engine.jointed.driven import Driven, Models
from statecast_engine.jointed.skeleton import Skeleton
from statecast_engine.language.actions import CompiledAction
from statecast_engine.language.context import DICE, Book, Deed
from statecast_engine.language.formulas import Formulas
from statecast_engine.language.parsing import parse_formula
from statecast_engine.language.presentation import Camera, Display, Part, Player
from statecast_engine.language.rules import CompiledRule
from statecast_engine.language.scope import Run, Scope
from statecast_engine.language.spawning import entry
from statecast_engine.language.symbols import Symbols
from statecast_engine.language.terms import Effect, Term
from statecast_engine.physics.ground import Ground
from statecast_engine.state.colors import check_color
from statecast_engine.state.columns import GAITS, Kind
from statecast_engine.state.table import State

Amendment = tuple[str, str | None]
"""A rule's name, and a program that has only its new form; or None to drop the rule."""


class Program:
    """Raises `ProgramError` with all the mistakes that can be found without running it.

    A model that it names is one of `files`, or else is in `folder`: by default, that of `source`.
    """

    def __init__(
        self,
        text: str,
        source: str = "world",
        amendments: Sequence[Amendment] = (),
        *,
        folder: Path | None = None,
        files: Mapping[str, bytes] | None = None,
    ) -> None:
        self.folder = folder or Path(source).parent
        self.text, self.source, self.amendments = text, source, list(amendments)
        findings: list[Finding] = []
        self.document = document = load_document(text, source, findings)
        for name, rule in amendments:
            if rule is None:
                document.rules = {key: kept for key, kept in document.rules.items() if key != name}
            else:
                document.rules = document.rules | load_document(rule, source, findings).rules
        self.symbols = Symbols(document, findings)
        self.book = Book(self.symbols)
        self.dt = 1 / document.physics.rate
        self.ground: Ground | None = None
        with noting(findings):
            self.ground = _ground(document)
        self._compile_bodies(Models(self.folder, files or {}), findings)
        self._compile_state(document, findings)
        self._compile_views(document, findings)
        if findings:
            raise ProgramError(findings, source)

    @property
    def keys(self) -> set[str]:
        """Those that any player has bound."""
        return {key for player in self.players.values() for key in player.keys}

    def _compile_bodies(self, models: Models, findings: list[Finding]) -> None:
        self.skeletons: dict[str, Skeleton] = {}
        self.driven: dict[str, Driven] = {}
        self.files = models.files
        for name, sort in self.symbols.sorts.items():
            with noting(findings):
                if sort.skeleton:
                    self.skeletons[name] = Skeleton(self.book, name, sort.skeleton)
            with noting(findings):
                if sort.motion:
                    part = Driven(sort, sort.motion, models, self.document.physics.rate)
                    self.driven[name], self.book.learned[name] = part, part.body.actions
                    self.book.texts.update(part.body.actions)
        self.animations = {name: Animation(each) for name, each in self.skeletons.items()}
        self.book.texts.update(GAITS if self.symbols.jointed else ())

    def _compile_state(self, document: Document, findings: list[Finding]) -> None:
        book = self.book
        self.entries: dict[str, tuple[Effect, Effect]] = {}
        self.first_deeds: list[Deed] = []
        self.actions: dict[str, CompiledAction] = {}
        self.rules: list[CompiledRule] = []
        self.endings: list[tuple[str, Term, int]] = []
        for name in self.symbols.entities:
            with noting(findings):
                context = Formulas(book)
                self.entries[name] = entry(context, name, document.entities[name])
                self.first_deeds += context.deeds
        for name, action in document.actions.items():
            with noting(findings):
                book.actions[name] = self.actions[name] = CompiledAction(book, name, action)
        for name, rule in document.rules.items():
            with noting(findings):
                self.rules.append(CompiledRule(book, name, rule))
        for outcome, source in (("lost", document.lose), ("won", document.win)):
            with noting(findings):
                if source is not None:
                    test = Formulas(book).formula(source, Kind.FLAG)
                    self.endings.append((outcome, test, line_of(source)))

    def _compile_views(self, document: Document, findings: list[Finding]) -> None:
        book = self.book
        self.parts: dict[str, list[Part]] = {}
        self.cameras: dict[str, Camera] = {}
        self.players: dict[str, Player] = {}
        self.hud: list[Display] = []
        for sort in self.symbols.sorts.values():
            for name, part in sort.parts.items():
                with noting(findings):
                    self.parts.setdefault(sort.name, []).append(Part(book, sort.name, name, part))
        for name, camera in document.cameras.items():
            with noting(findings):
                self.cameras[name] = Camera(book, name, camera)
        for name, player in document.players.items():
            with noting(findings):
                self.players[name] = Player(book, name, player)
        for display in document.hud if len(self.players) == len(document.players) else ():
            with noting(findings):
                self.hud.append(Display(book, display, self.players))
        with noting(findings):
            self.hour = Formulas(book).formula(document.sky.hour, Kind.NUMBER)
        for color in (document.sky.color, document.terrain.color if document.terrain else None):
            with noting(findings):
                check_color(color)


def _ground(document: Document) -> Ground | None:
    terrain = document.terrain
    if terrain is None:
        return None
    width, depth = terrain.size
    if terrain.height is None:
        return Ground(width / 2, depth / 2, terrain.fenced)
    # The ground never changes, so its formula sees nothing of the world.
    context = Formulas(Book(Symbols(Document(), [])))
    context.bind("x", Kind.NUMBER)
    context.bind("z", Kind.NUMBER)
    height = context.number(parse_formula(terrain.height)).evaluate
    line, blank = line_of(terrain.height), State(0)

    def relief(x: F64, z: F64) -> F64:
        scope = Scope(Run(blank, 0, None), max(len(x), len(z)), x=x, z=z)
        with np.errstate(all="ignore"):
            return np.nan_to_num(scope.full(height(scope))).clip(-1e6, 1e6)

    try:
        relief(np.zeros(1), np.zeros(1))
    except KeyError:  # It searched the entities.
        context.used.add(DICE)
    if DICE in context.used:
        fix = "use only x and z, as in `2 * sin(9 * x) * cos(7 * z)`"
        raise Mistake(line, "the terrain's height must be the same each time", fix)
    return Ground(width / 2, depth / 2, terrain.fenced, relief)
