"""Compiles a subset of Python's expressions into functions over columns."""

import ast
import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from statecast_engine.document.findings import Mistake, suggest
from statecast_engine.language import terms
from statecast_engine.language.context import Call, Context
from statecast_engine.language.functions import FUNCTIONS
from statecast_engine.language.names import reference
from statecast_engine.language.parsing import parse_formula
from statecast_engine.language.scope import Scope
from statecast_engine.language.searches import SEARCHES, is_search
from statecast_engine.language.terms import Term
from statecast_engine.state.columns import Column, Kind

ARITHMETIC: dict[type[ast.AST], tuple[str, np.ufunc]] = {
    ast.Add: ("+", np.add),
    ast.Sub: ("-", np.subtract),
    ast.Mult: ("*", np.multiply),
    ast.Div: ("/", np.divide),
    ast.FloorDiv: ("//", np.floor_divide),
    ast.Mod: ("%", np.remainder),
}
_COMPARISONS: dict[type[ast.AST], tuple[str, np.ufunc]] = {
    ast.Eq: ("==", np.equal),
    ast.Is: ("==", np.equal),
    ast.NotEq: ("!=", np.not_equal),
    ast.IsNot: ("!=", np.not_equal),
    ast.Lt: ("<", np.less),
    ast.LtE: ("<=", np.less_equal),
    ast.Gt: (">", np.greater),
    ast.GtE: (">=", np.greater_equal),
}


class Formulas(Context):
    def formula(self, source: str, kind: Kind | None = None) -> Term:
        node = parse_formula(source)
        if kind is Kind.FLAG:
            return self.condition(node)
        return self.of_kind(node, kind) if kind else self.term(node)

    def term(self, node: ast.expr) -> Term:
        match node:
            case ast.Constant(None):
                return terms.NONE
            case ast.Constant(bool(value) | str(value)):
                return self.literal(value)
            case ast.Constant(int(number) | float(number)):
                if number > 1e300 or not math.isfinite(number):
                    raise Mistake(node.lineno, "the number is too large")
                return self.literal(float(number))
            case ast.Name() | ast.Attribute():
                return reference(self, node)
            case ast.UnaryOp(ast.Not(), operand):
                return negated(self.condition(operand))
            case ast.UnaryOp(ast.UAdd(), operand):
                return self.number(operand)
            case ast.UnaryOp(ast.USub(), operand):
                return binary("-", np.subtract, self.literal(0.0), self.number(operand))
            case ast.BinOp(left, ast.Pow(), right):
                return _power(self.number(left), self.number(right), node.lineno)
            case ast.BinOp(left, operator, right) if type(operator) in ARITHMETIC:
                return binary(*ARITHMETIC[type(operator)], self.number(left), self.number(right))
            case ast.BoolOp(operator, values):
                join = both if isinstance(operator, ast.And) else either
                return _joined(join, [self.condition(value) for value in values])
            case ast.Compare(left, operators, others):
                chain = zip([left, *others], operators, others, strict=False)
                return _joined(both, [self._comparison(*link) for link in chain])
            case ast.IfExp(test, body, orelse):
                chosen = self.term(body)
                return _choice(self.condition(test), chosen, self.of_kind(orelse, chosen.kind))
            case ast.Call():
                return self._call(Call.of(self, node))
        fix = (
            "write `**` for a power"
            if "^" in ast.unparse(node)
            else "docs/reference/worlds.md lists what is"
        )
        raise Mistake(node.lineno, f"`{ast.unparse(node)}` is not part of the language", fix)

    def _call(self, call: Call) -> Term:
        if is_search(call):
            return SEARCHES[call.name](call)
        if call.name not in FUNCTIONS:
            fix = suggest(call.name, {*FUNCTIONS, *SEARCHES})
            raise Mistake(call.line, f"`{call.name}` is not a function that gives a value", fix)
        return FUNCTIONS[call.name](call)

    def _comparison(self, left: ast.expr, operator: ast.cmpop, right: ast.expr) -> Term:
        if isinstance(operator, ast.In | ast.NotIn):
            if not isinstance(right, ast.Tuple | ast.List) or not right.elts:
                raise Mistake(left.lineno, "`in` needs a list", 'write it as `in ("a", "b")`')
            found = _joined(either, [self._comparison(left, ast.Eq(), e) for e in right.elts])
            return found if isinstance(operator, ast.In) else negated(found)
        symbol, function = _COMPARISONS[type(operator)]
        first = self.term(left) if symbol in ("==", "!=") else self.number(left)
        second = self.of_kind(right, first.kind)
        if first.outline == ("column", "type") and second.literal is not None:
            self.symbols.family(second.literal, right.lineno)
        if first.kind is Kind.ENTITY:
            a, b = first.evaluate, second.evaluate
            return Term(
                Kind.FLAG, lambda s: function(terms.present(s, a(s)), terms.present(s, b(s)))
            )
        return binary(symbol, function, first, second, Kind.FLAG)


def binary(symbol: str, function: np.ufunc, a: Term, b: Term, kind: Kind = Kind.NUMBER) -> Term:
    if kind is Kind.NUMBER and a.literal is not None and b.literal is not None:
        with np.errstate(all="ignore"):
            return terms.constant(float(function(a.literal, b.literal)), kind)
    first, second = a.evaluate, b.evaluate
    return Term(kind, lambda s: function(first(s), second(s)), (symbol, a.outline, b.outline))


def negated(term: Term) -> Term:
    inner = term.evaluate
    return Term(Kind.FLAG, lambda scope: ~inner(scope), ("not", term.outline))


def _joined(join: Callable[[Term, Term], Term], parts: list[Term]) -> Term:
    """As a balanced tree, so that a long chain is not a deep one."""
    if len(parts) <= 2:
        return functools.reduce(join, parts)
    return join(_joined(join, parts[: len(parts) // 2]), _joined(join, parts[len(parts) // 2 :]))


def both(a: Term, b: Term) -> Term:
    """`b` is evaluated only in the lanes where `a` holds."""
    first, second = a.evaluate, b.evaluate

    def evaluate(scope: Scope) -> Column:
        result = first(scope)
        lanes = result.nonzero()[0]
        if len(lanes) == len(result):
            return second(scope)
        if len(lanes):
            result = result.copy()
            result[lanes] = second(scope.pick(lanes))
        return result

    return Term(Kind.FLAG, evaluate, ("and", a.outline, b.outline))


def either(a: Term, b: Term) -> Term:
    return negated(both(negated(a), negated(b)))


def _choice(test: Term, a: Term, b: Term) -> Term:
    condition, first, second = test.evaluate, a.evaluate, b.evaluate
    return Term(
        a.kind,
        lambda scope: np.where(condition(scope), first(scope), second(scope)),
        ("if", test.outline, a.outline, b.outline),
        a.types | b.types,
    )


def _power(base: Term, exponent: Term, line: int) -> Term:
    """By multiplying: `pow` rounds differently from one processor to the next."""
    inner, times = base.evaluate, exponent.literal
    if times == 0.5:
        return Term(Kind.NUMBER, lambda scope: np.sqrt(inner(scope)))
    if times not in range(1, 17):
        raise Mistake(line, "a power must be 0.5, or a whole number from 1 to 16")

    def evaluate(scope: Scope) -> Any:
        return functools.reduce(np.multiply, [inner(scope)] * int(times))

    return Term(Kind.NUMBER, evaluate)
