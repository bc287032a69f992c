"""Fitting a state to a program: a new state, or a running one whose program has changed."""

import numpy as np

from statecast_engine.document.findings import Finding, ProgramError
from statecast_engine.document.reading import line_of
from statecast_engine.language.names import POINTER
from statecast_engine.language.program import Program
from statecast_engine.language.spawning import default_values
from statecast_engine.state.columns import (
    DTYPES,
    HIDDEN,
    HIDDEN_JOINTED,
    Kind,
    kind_of,
    kind_of_value,
)
from statecast_engine.state.table import State

_ONE_WAY = "a running world cannot follow that change; start it again"


def _models(program: Program) -> dict[str, tuple[bytes, str]]:
    return {name: part.identity for name, part in program.driven.items()}


def fit(state: State, program: Program, before: Program | None = None) -> None:
    """Adds what `program` needs. Values that are still their type's default follow a new one."""
    symbols, rows = program.symbols, len(state) if state.columns else 1
    flags = {rule.done: Kind.FLAG for rule in program.rules if rule.source.once}
    clocks = {
        action.ready_at: Kind.NUMBER for action in program.actions.values() if action.cooldown
    }
    for text in (*symbols.sorts, *symbols.entities, *sorted(program.book.texts)):
        state.code(text)
    conflicts = []
    hidden = HIDDEN | (HIDDEN_JOINTED if symbols.jointed else {})
    for name, kind in (hidden | symbols.kinds | flags | clocks).items():
        column = state.columns.setdefault(str(name), np.zeros(rows, DTYPES[kind]))
        if kind_of(column) is not kind:
            conflicts.append((name, f"`{name}` was {kind_of(column)}, and is now {kind}"))
    for name, kind in (flags | clocks).items():
        state.facts.setdefault(name, np.zeros(1, DTYPES[kind]))
    for name in POINTER:
        state.facts.setdefault(f":{name}", np.zeros(1))
    for rule in program.rules:
        if rule.source.after is not None:
            state.facts.setdefault(rule.since, np.array([state.time]))
    for name, value in symbols.facts.items():
        fact = state.facts.setdefault(str(name), state.stored(value, kind_of_value(value)))
        if kind_of(fact) is not kind_of_value(value):
            conflicts.append((name, f"`{name}` was {kind_of(fact)}, and is now `{value}`"))
    for name in sorted(before.symbols.sorts.keys() - symbols.sorts.keys()) if before else ():
        if (state.columns["type"] == state.code(name)).any():
            conflicts.append(("", f"the type `{name}` is gone, but it still has entities"))
    if conflicts:
        findings = [Finding(line_of(name), cause, _ONE_WAY) for name, cause in conflicts]
        raise ProgramError(findings, program.source)
    if before and _models(before) != _models(program):
        state.memories = {}
    for name, sort in symbols.sorts.items():
        new = default_values(state, sort)
        if before and name in before.symbols.sorts:
            old = default_values(state, before.symbols.sorts[name])
            members = state.columns["type"] == state.code(name)
            for key, default in new.items():
                column = state.columns[key]
                column[members & (column == old.get(key, 0))] = default
