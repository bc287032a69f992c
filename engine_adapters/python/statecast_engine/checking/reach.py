"""Which rules, actions and endings can never happen, whatever the players do."""

from collections.abc import Iterator

from statecast_engine.checking.ranges import ZERO, Knowledge, Range, described, widened
from statecast_engine.document.findings import Finding
from statecast_engine.document.reading import line_of
from statecast_engine.language.actions import CompiledAction
from statecast_engine.language.context import Deed
from statecast_engine.language.program import Program
from statecast_engine.language.rules import CONTACTS, CompiledRule
from statecast_engine.language.terms import Outline
from statecast_engine.state.columns import BOXED, BUILT_IN, JOINTED, Kind

_PATIENCE = 4  # Rounds for which a bound may move before it is given up.

Obstacle = tuple[int, str, str]
"""A line, a cause and a fix."""


class Reach:
    """Starts from the first state, and adds what each possible effect can do until nothing is new.

    Actions and events count as possible, since a script can order them.
    """

    def __init__(self, program: Program) -> None:
        self._program, self._symbols = program, program.symbols
        self._known = Knowledge()
        self._known = self._learned([])
        self._known = self._learned(program.first_deeds)
        rounds = 0
        while (grown := self._grown(rounds >= _PATIENCE)) != self._known:
            self._known, rounds = grown, rounds + 1
        for _ in range(2):  # Takes back what widening gave away, as for `min(meter + 1, 80)`.
            self._known = self._learned(list(self._deeds()))

    def _grown(self, widen: bool) -> Knowledge:
        old, new = self._known, self._learned(list(self._deeds()))
        for key, values in old.slots.items():
            found = new.slots.get(key, values)
            new.slots[key] = widened(values, found) if widen else values | found
        return Knowledge(new.slots, old.made | new.made, old.lasting & new.lasting)

    def _deeds(self) -> Iterator[Deed]:
        program = self._program
        lists = [program.first_deeds]
        lists += [b.deeds for player in program.players.values() for b in player.bindings]
        lists += [rule.deeds for rule in program.rules if not self._stops_rule(rule)]
        lists += [act.deeds for act in program.actions.values() if not self._stops_action(act)]
        for deed in (deed for deeds in lists for deed in deeds):
            if all(self._known.range(guard).can_hold for guard in deed.guards):
                yield deed

    def _learned(self, deeds: list[Deed]) -> Knowledge:
        symbols, known = self._symbols, Knowledge()
        removed = {name for deed in deeds if deed.verb == "remove" for name in deed.subject}
        known.made = {deed.subject for deed in deeds if deed.verb == "spawn"}
        first = self._program.first_deeds
        known.lasting = {deed.subject for deed in first if deed.verb == "spawn"} - removed

        kept = {*BUILT_IN, *(JOINTED if symbols.jointed else ())}  # The engine changes those.

        def add(key: Outline, values: Range) -> None:
            if key[0] == "fact" or key[1] not in kept:
                known.slots[key] = known.slots.get(key, values) | values

        for name, value in symbols.facts.items():
            add(("fact", name), Range.of(value))
        for name in self._program.document.timers:
            add(("fact", name), ZERO)
        for sort in symbols.sorts.values():
            for name, value in sort.defaults.items():
                add(("column", name), Range.of(value))
                # Timers run down, and what is gone reads as 0.
                if name in sort.timers or (sort.name in removed and not isinstance(value, str)):
                    add(("column", name), ZERO)
        for deed in deeds:
            if deed.verb == "set":
                add(deed.subject, self._known.range(deed.value))
        return known

    def _missing(self, types: frozenset[str], names: list[str]) -> Obstacle | None:
        if not types or types & self._known.made:
            return None
        fix = "add one under `entities:`, or spawn one"
        return line_of(names[0]), f"no `{names[0]}` is ever made", fix

    def _never(self, outline: Outline, source: str) -> Obstacle | None:
        if self._known.range(outline).can_hold:
            return None
        symbols = self._symbols
        flags = {name for name, kind in symbols.kinds.items() if kind is Kind.FLAG}
        flags |= {name for name, value in symbols.facts.items() if isinstance(value, bool)}
        reasons = described(self._known.slots, outline, flags)
        for types in _types_in(outline):
            name = min(types, key=lambda each: len(symbols.sorts[each].lineage), default="")
            if not types & self._known.made:
                reasons.append(f"no `{name}` is ever made")
            elif types & self._known.lasting:
                reasons.append(f"nothing removes a `{name}`")
        return line_of(source), f"`{source.strip()}` never holds", ", and ".join(reasons[:3])

    def _stops_rule(self, rule: CompiledRule) -> Obstacle | None:
        source, document = rule.source, self._program.document
        sides = (
            (rule.for_, source.for_),
            (frozenset() if rule.with_ground else rule.with_, source.with_),
        )
        for types, names in sides:
            if obstacle := self._missing(types, names):
                return obstacle
            if rule.on in CONTACTS and types and not any(map(self._has_box, types)):
                return line_of(names[0]), f"a `{names[0]}` has no box", "give it `body: ghost`"
        is_fact = rule.on in document.timers
        if is_fact or any(rule.on in sort.timers for sort in self._symbols.sorts.values()):
            timer = self._known.slots.get(("fact" if is_fact else "column", rule.on), Range())
            if timer.high <= 0 and rule.on not in self._emitted():
                fix = "set it to a number of seconds"
                return line_of(rule.on), f"timer `{rule.on}` is never started", fix
        return self._never(rule.when.outline, source.when or "")

    def _has_box(self, type_name: str) -> bool:
        entries = self._program.document.entities
        own = (entries[name].body for name, t in self._symbols.entities.items() if t == type_name)
        return bool(self._symbols.sorts[type_name].defaults[BOXED]) or any(own)

    def _stops_action(self, action: CompiledAction) -> Obstacle | None:
        source = self._program.document.actions[action.name]
        obstacles = (
            self._missing(action.by, source.by),
            self._missing(action.targets, [source.target or ""]),
            *(self._never(outline, text) for outline, text in action.needs),
        )
        return next(filter(None, obstacles), None)

    def _emitted(self) -> set[str]:
        program = self._program
        bindings = [binding for player in program.players.values() for binding in player.bindings]
        lists = [each.deeds for group in (program.rules, bindings) for each in group]
        lists += [action.deeds for action in program.actions.values()]
        return {deed.subject for deeds in lists for deed in deeds if deed.verb == "emit"}

    def findings(self) -> Iterator[Finding]:
        program, document = self._program, self._program.document
        stopped = [(f"{r.label} can never fire", self._stops_rule(r)) for r in program.rules]
        stopped += [
            (f"{action.label} can never be done", self._stops_action(action))
            for action in program.actions.values()
        ]
        for outcome, test, _ in program.endings:
            source = (document.win if outcome == "won" else document.lose) or ""
            stopped.append((f"the game can never be {outcome}", self._never(test.outline, source)))
        for what, obstacle in stopped:
            if obstacle:
                line, cause, fix = obstacle
                # A flag that is a rule's whole condition may be a switch, for debugging say.
                switches = (n for n, value in self._symbols.facts.items() if value is False)
                is_switch = "fire" in what and any(cause.startswith(f"`{n}` ") for n in switches)
                yield Finding(line, f"{what}: {cause}", fix, "warning" if is_switch else "error")
        timers = {timer for sort in self._symbols.sorts.values() for timer in sort.timers}
        silent = (
            document.events.keys()
            - self._emitted()
            - timers
            - {*document.timers, *document.actions}
        )
        for rule in program.rules:
            if rule.on in silent:
                cause = f"nothing emits `{rule.on}`, so {rule.label} fires only if a script does"
                yield Finding(line_of(rule.on), cause, f"write `emit({rule.on})`", "warning")


def _types_in(outline: Outline) -> Iterator[frozenset[str]]:
    if outline[0] in ("some", "population"):
        yield outline[1]
    for part in outline[1:]:
        if isinstance(part, tuple):
            yield from _types_in(part)
