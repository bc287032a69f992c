"""Compiles effects: assignments, `if`, `for` and calls. Each runs for all lanes before the next."""

import ast
from collections.abc import Mapping, Sequence

import numpy as np

from statecast_engine.document.findings import Finding, Mistake, noting, suggest
from statecast_engine.document.reading import line_of
from statecast_engine.language import names, terms
from statecast_engine.language.context import Call
from statecast_engine.language.formulas import ARITHMETIC, Formulas
from statecast_engine.language.ordering import clashes
from statecast_engine.language.parsing import parse_effects
from statecast_engine.language.scope import Scope
from statecast_engine.language.searches import source
from statecast_engine.language.spawning import spawn
from statecast_engine.language.terms import Effect, Term
from statecast_engine.language.verbs import VERBS, carried
from statecast_engine.language.writing import write
from statecast_engine.state.columns import JOINTED, Kind

_OTHER_WORDS = {
    "destroy": "remove", "delete": "remove", "despawn": "remove", "kill": "remove",
    "print": "say", "create": "spawn", "follow": "chase", "rotate": "turn",
}  # fmt: skip


def sequence(steps: Sequence[Effect]) -> Effect:
    def effect(scope: Scope) -> None:
        if scope.size:
            scope.run.spend((scope.size + 2_000) * len(steps))
            for step in steps:
                step(scope)

    return effect


class Effects(Formulas):
    def effects(self, lines: Sequence[str]) -> Effect:
        return self._block(parse_effects(lines) if lines else [])

    def lets(self, formulas: Mapping[str, str]) -> Effect:
        steps = []
        for name, formula in formulas.items():
            if names.is_taken(self, name) or names.find_slot(self, _name(name, line_of(name))):
                raise Mistake(line_of(name), f"`{name}` is taken", "choose another name")
            steps.append(self._define(name, self.formula(formula)))
        return sequence(steps)

    def _block(self, statements: list[ast.stmt]) -> Effect:
        steps, outer, findings = [], set(self.locals), self.symbols.findings
        known, lines = len(findings), dict[str, int]()
        with self.block():
            for statement in statements:
                with noting(findings):
                    steps.append(self._statement(statement))
                lines |= dict.fromkeys(self.locals.keys() - outer - lines.keys(), statement.lineno)
            unused = lines.keys() - self.used if len(findings) == known else set()
        # `helth = 0` would otherwise pass, as a new local.
        for name in unused:
            mistake = names.unknown_name(self, name, lines[name]).finding
            findings.append(
                Finding(mistake.line, mistake.cause, mistake.fix.split(", or write")[0])
            )
        return sequence(steps)

    def _statement(self, node: ast.stmt) -> Effect:
        match node:
            case ast.Assign([ast.Name() | ast.Attribute() as target], value):
                return self._assign(target, value)
            case ast.AugAssign(ast.Name() | ast.Attribute() as target, operator, value):
                return self._change(target, operator, value)
            case ast.If(test, body, orelse):
                return self._if(self.condition(test), body, orelse)
            case ast.For(ast.Name(name), items, body, []):
                return self._for(name, items, body)
            case ast.Expr(ast.Call() as call):
                return self._do(Call.of(self, call))
            case ast.Expr(ast.Name(name)) if name in VERBS or name in self.symbols.document.actions:
                return self._do(Call(self, name, None, [], {}, node.lineno))
            case ast.Pass():
                return sequence([])
            case ast.Expr(ast.Compare(_, [ast.Eq()])):
                fix = "write `=` to change it; `==` only compares"
            case ast.While():
                fix = "a rule already runs each tick; write `if`, or `for i in range(count)`"
            case _:
                fix = "write an assignment, a call, `if` or `for`"
        raise Mistake(node.lineno, f"`{ast.unparse(node).splitlines()[0]}` is not an effect", fix)

    def _define(self, name: str, value: Term) -> Effect:
        self.bind(name, value.kind, value.types)
        self.used.discard(name)

        def effect(scope: Scope) -> None:
            scope.values[name] = value.evaluate(scope)

        return effect

    def _value(self, node: ast.expr, kind: Kind | None) -> Term:
        if isinstance(node, ast.Call) and kind in (None, Kind.ENTITY):
            match node.func:
                case ast.Name("spawn") | ast.Attribute(_, "spawn"):
                    return spawn(Call.of(self, node))
        return self.of_kind(node, kind) if kind else self.term(node)

    def _writable(self, target: ast.expr) -> names.Slot | None:
        slot = names.find_slot(self, target)
        if slot and slot.owner and slot.name in JOINTED and slot.owner.types & self.symbols.jointed:
            cause = f"`{slot.name}` can be read, but not changed"
            raise Mistake(target.lineno, cause, 'order an action with `perform("name", seconds)`')
        return slot

    def _assign(self, target: ast.expr, value: ast.expr) -> Effect:
        slot = self._writable(target)
        if slot is None:
            assert isinstance(target, ast.Name)
            if names.is_taken(self, target.id):
                raise _fixed(target)
            return self._define(target.id, self._value(value, None))
        match value:  # As `+=`, so that it counts for every lane.
            case ast.BinOp(left, ast.Add() | ast.Sub() as operator, right):
                if slot.kind is Kind.NUMBER and ast.unparse(left) == ast.unparse(target):
                    return self._change(target, operator, right)
        term = self._value(value, slot.kind)
        self.note("set", slot.key, target.lineno, term.outline)
        return write(slot, term, target.lineno, None)

    def _change(self, target: ast.expr, operator: ast.operator, value: ast.expr) -> Effect:
        slot = self._writable(target)
        if slot is None:
            self.term(target)
            raise _fixed(target)
        if slot.kind is not Kind.NUMBER or type(operator) not in ARITHMETIC:
            cause = f"`{ast.unparse(target)}` is {slot.kind}, and cannot be changed that way"
            raise Mistake(target.lineno, cause, "write `=`")
        (symbol, fold), term = ARITHMETIC[type(operator)], self.number(value)
        self.note("set", slot.key, target.lineno, (symbol, slot.key, term.outline))
        return write(slot, term, target.lineno, fold)

    def _if(self, test: Term, body: list[ast.stmt], orelse: list[ast.stmt]) -> Effect:
        with self.block(test.outline):
            then = self._block(body)
        with self.block(("not", test.outline)):
            otherwise = self._block(orelse)

        def effect(scope: Scope) -> None:
            flags = test.evaluate(scope)
            if flags.any():
                then(scope.where(flags))
            if orelse and not flags.all():
                otherwise(scope.where(~flags))

        return effect

    def _for(self, name: str, node: ast.expr, statements: list[ast.stmt]) -> Effect:
        items, reads, deeds = source(self, node), len(self.reads), len(self.deeds)
        with self.block():
            self.bind(name, items.kind, items.types)
            body = self._block(statements)
            _, in_turn = clashes(self.reads[reads:], self.deeds[deeds:], [self.locals[name]])

        def effect(scope: Scope) -> None:
            lanes, found = items.expand(scope)
            inner = scope.pick(lanes)
            inner.values[name] = found
            if not in_turn:
                body(inner)
                return
            turns = np.arange(len(lanes)) - np.searchsorted(lanes, lanes)
            for turn in range(turns.max(initial=-1) + 1):
                scope.run.start()
                body(inner.where(turns == turn))

        return effect

    def _do(self, call: Call) -> Effect:
        actions = self.symbols.document.actions
        # An action may take a built-in effect's name, and inside it the name is the built-in's.
        if call.name in actions and not (call.name == self.action and call.name in _BUILT_IN):
            return self._perform(call)
        if call.name == "spawn":
            made = spawn(call).evaluate

            def effect(scope: Scope) -> None:
                made(scope)

            return effect
        if call.name not in VERBS:
            fix = suggest(_OTHER_WORDS.get(call.name, call.name), {*_BUILT_IN, *actions})
            raise Mistake(call.line, f"unknown action or effect `{call.name}`", fix)
        return VERBS[call.name](call)

    def _perform(self, call: Call) -> Effect:
        name, action = call.name, self.symbols.document.actions[call.name]
        aimed = action.target is not None
        usage = ", ".join(["target"] * aimed + [f"{key}=..." for key in action.params])
        call.takes(aimed, aimed + len(action.params), usage, keywords=True)
        call.keywords |= zip(action.params, call.arguments[aimed:], strict=False)
        actor = call.subject() if action.by else call.subject_or_none()
        able = [kind for kind in action.by if kind in self.symbols.sorts]
        if able and not any(self.symbols.family(kind) & actor.types for kind in able):
            raise Mistake(
                call.line, f"only `{able[0]}` can `{name}`", f"write `ENTITY.{name}(...)`"
            )
        target = self.of_kind(call.arguments[0], Kind.ENTITY) if aimed else terms.NONE
        params, actions = carried(call, name, self.symbols.events.get(name, {})), self.book.actions
        self.note("call", name, call.line)

        def effect(scope: Scope) -> None:
            values = {key: term.evaluate(scope) for key, term in params.items()}
            actions[name](scope, actor.evaluate(scope), target.evaluate(scope), values)

        return effect


_BUILT_IN = (*VERBS, "spawn")


def _name(name: str, line: int) -> ast.Name:
    return ast.Name(name, lineno=line)


def _fixed(target: ast.expr) -> Mistake:
    fix = "only attributes and facts change; a local is set once"
    return Mistake(target.lineno, f"`{ast.unparse(target)}` cannot be changed", fix)
