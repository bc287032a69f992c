"""The fixed step: orders, timers, rules, physics and endings, with events resolved after each."""

from collections.abc import Collection, Sequence

import numpy as np

from statecast.arrays import I64, Bools
from statecast_engine import limits
from statecast_engine.document.findings import suggest
from statecast_engine.document.reading import line_of
from statecast_engine.jointed import cast
from statecast_engine.language.keys import ALWAYS
from statecast_engine.language.names import POINTER
from statecast_engine.language.program import Program
from statecast_engine.language.rules import CONTACTS, CompiledRule
from statecast_engine.language.scope import Batch, Failure, Refusal, Run, Scope
from statecast_engine.language.searches import Members
from statecast_engine.language.terms import Effect
from statecast_engine.physics.motion import Laws, advance
from statecast_engine.running.failures import Blame
from statecast_engine.running.orders import Act, CameraPath, Key, Mouse, Order, Steer
from statecast_engine.running.report import Report
from statecast_engine.state import columns as c
from statecast_engine.state.columns import EXISTS, Kind, kind_of_value
from statecast_engine.state.table import State

_NOBODY = np.zeros(1, np.int64)
_NOBODY.flags.writeable = False
_NO_JOINTS = "its type has no `skeleton` or `motion`"


class Stepper:
    """Changes its state in place. After a `RuleError` that state is half stepped."""

    def __init__(self, program: Program, state: State) -> None:
        self.program, self.state, self._blame = program, state, Blame()
        self._rules: dict[str, list[CompiledRule]] = {}
        for rule in program.rules:
            self._rules.setdefault(rule.on, []).append(rule)
        sorts = program.symbols.sorts.values()
        self._timers = {
            timer: Members(frozenset(sort.name for sort in sorts if timer in sort.timers))
            for sort in sorts
            for timer in sort.timers
        }
        self._jointed = bool(program.symbols.jointed)
        gravity = program.document.physics.gravity
        self._laws = Laws(program.dt, gravity, program.ground, self._heard())

    def _heard(self) -> Bools:
        codes = {name: self.state.code(name) for name in self.program.symbols.sorts}
        heard = np.zeros((max(codes.values(), default=0) + 1,) * 2, bool)
        for rule in (rule for event in CONTACTS for rule in self._rules.get(event, ())):
            selves = [codes[name] for name in rule.for_ or codes]
            others = [codes[name] for name in (rule.with_ if rule.source.with_ else codes)]
            heard[np.ix_(selves, others + [0] * rule.with_ground)] = True
        return heard | heard.T

    def _begin(self) -> tuple[Run, Report]:
        report, program = Report(), self.program
        run = Run(self.state, program.dt, program.ground)
        run.messages, run.started = report.messages, report.started
        return run, report

    def _start(self, run: Run, label: str, line: int) -> None:
        run.cause = self._blame.label = label
        self._blame.line = line

    def populate(self, names: Sequence[str], started: Collection[str] = ()) -> Report:
        """Makes these entries of `entities:`, and runs the `start` rules not yet `started`."""
        run, report = self._begin()
        scope = Scope(run)
        with self._blame.catching(self.program.source, self.state.tick):
            for phase in (0, 1):
                for name in names:
                    self._start(run, f"entity `{name}`", line_of(name))
                    self.program.entries[name][phase](scope)
            self._resolve(run, report)
            for rule in self._rules.get("start", ()):
                if rule.name not in started:
                    self._start(run, rule.label, rule.line)
                    rule(run, Batch("start", _NOBODY, _NOBODY))
            self._resolve(run, report)
        self.state.compact()
        return report

    def apply(self, effect: Effect) -> Report:
        """Runs an effect between ticks."""
        run, report = self._begin()
        run.refusals = report.refusals
        with self._blame.catching(self.program.source, self.state.tick):
            self._start(run, "the effect", 0)
            effect(Scope(run))
            run.refusals = None
            self._resolve(run, report)
        self.state.compact()
        return report

    def step(self, orders: Sequence[Order]) -> Report:
        state, (run, report) = self.state, self._begin()
        if state.outcome:
            acts = (order for order in orders if isinstance(order, Act))
            report.refusals += [Refusal(act.name, act.by, "the game is over") for act in acts]
            return report
        with self._blame.catching(self.program.source, state.tick):
            run.refusals = report.refusals
            jointed = cast.Tick(self.program, run) if self._jointed else None
            self._obey(run, orders)
            run.refusals = None
            self._resolve(run, report)
            self._count_down(run)
            self._resolve(run, report)
            self._dispatch(run, Batch("tick", _NOBODY, _NOBODY))
            self._resolve(run, report)
            if jointed:
                self._steer(orders, report.refusals)
                line = next((part.line for part in self.program.driven.values()), 0)
                self._start(run, "the motion model", line)
                jointed.drive()
            self._start(run, "the search for collisions", 0)
            self._note_contacts(run, *advance(state, self._laws))
            if jointed:
                jointed.follow()
            self._resolve(run, report)
            state.columns["age"][1:] += run.dt
            state.tick, state.time = state.tick + 1, state.time + run.dt
            for outcome, test, line in self.program.endings:
                self._start(run, "the ending", line)
                if not state.outcome and test.evaluate(Scope(run))[0]:
                    state.outcome = outcome
        state.compact()
        return report

    def _obey(self, run: Run, orders: Sequence[Order]) -> None:
        state = self.state
        for order in orders:
            match order:
                case Mouse(dx, dy, x, z):
                    if dx or dy:  # An order that only points says nothing of motion.
                        run.inputs = {"mouse_dx": float(dx), "mouse_dy": float(dy)}
                    for name, metres in zip(POINTER, (x, z), strict=True):
                        if metres is not None:
                            state.facts[f":{name}"][0] = metres
                case CameraPath(waypoints, camera):
                    rows = [[state.time + time, *at, *look_at] for time, at, look_at in waypoints]
                    state.flights[camera or ""] = rows
                case Act():
                    self._act(run, order)
        keys = [order for order in orders if isinstance(order, Key)]
        before, state.held = state.held, []
        for name, player in self.program.players.items():
            down = {key.name for key in keys if key.player in (None, name)}
            state.held += sorted(f"{name}/{key}" for key in down)
            for binding in player.bindings:
                is_new = not binding.tapped or f"{name}/{binding.key}" not in before
                if (binding.key in down and is_new) or binding.key == ALWAYS:
                    self._start(run, binding.label, binding.line)
                    binding.effect(player.scope(run))

    def _steer(self, orders: Sequence[Order], refusals: list[Refusal]) -> None:
        """After the rules, so that it outweighs them."""
        state, columns = self.state, self.state.columns
        for order in (order for order in orders if isinstance(order, Steer)):
            row = state.row(order.by)
            type_name = state.texts[columns["type"][row]]
            if not columns[EXISTS][row] or type_name not in self.program.symbols.jointed:
                cause = _NO_JOINTS if columns[EXISTS][row] else self._absence(order.by)
                reason = f"there is no jointed character `{order.by}`; {cause}"
                refusals.append(Refusal(order.action or "move", order.by, reason))
                continue
            if order.action is not None:
                columns[c.ORDER][row], columns[c.ORDER_LEFT][row] = state.code(order.action), 0
            if order.velocity is not None:
                vx, vz = order.velocity
                columns[c.WALK_X][row], columns[c.WALK_Z][row] = vx, vz
                columns[c.PACE][row], columns[c.WALKING][row] = np.sqrt(vx * vx + vz * vz), True
            if order.heading is not None:
                columns["heading"][row] = order.heading

    def _act(self, run: Run, act: Act) -> None:
        assert run.refusals is not None
        state, action = self.state, self.program.actions.get(act.name)
        for name in (act.by, act.target):
            if name is not None and not state.columns[EXISTS][state.row(name)]:
                reason = f"there is no `{name}`; {self._absence(name)}"
                run.refusals.append(Refusal(act.name, act.by, reason))
                return
        actor, target = (state.stored(name, Kind.ENTITY) for name in (act.by, act.target))
        values = {key: state.stored(v, kind_of_value(v)) for key, v in act.values.items()}
        if action is None:
            run.events.append(Batch(act.name, actor, target, values))
            return
        self._start(run, action.label, action.line)
        if act.by is None and action.by and self.program.players:
            actor = next(iter(self.program.players.values())).scope(run).get("self")
        action(Scope(run), actor, target, values)

    def _absence(self, name: str) -> str:
        """The likely reason why no entity has this name."""
        names = {self.state.name(row) for row in range(1, min(len(self.state), 2000))}
        return suggest(name, names - {name}, "it is gone, or was never made")

    def _count_down(self, run: Run) -> None:
        state, dt = self.state, run.dt
        for name in self.program.document.timers:
            if (timer := state.facts[name])[0] > 0:
                timer -= dt
                if timer[0] < dt / 1000:
                    timer[0] = 0
                    run.events.append(Batch(name, _NOBODY, _NOBODY))
        for name, members in self._timers.items():
            column = state.columns[name]
            rows = np.flatnonzero(column > 0)
            rows = rows[members(state, rows)]
            column[rows] -= dt
            if len(rows := rows[column[rows] < dt / 1000]):
                column[rows] = 0
                run.events.append(Batch(name, rows, np.zeros_like(rows)))

    def _note_contacts(self, run: Run, first: I64, second: I64) -> None:
        state = self.state
        if not len(first) and not len(state.contacts):
            return
        a, b = (state.columns["id"][rows].astype(np.uint64) for rows in (first, second))
        pairs = np.minimum(a, b) << np.uint64(32) | np.maximum(a, b)
        known = np.append(state.contacts, np.uint64(0))
        is_new = known[np.searchsorted(state.contacts, pairs)] != pairs
        state.contacts = np.sort(pairs)
        for name, one, two in (
            ("collide", first[is_new], second[is_new]),
            ("touch", first, second),
        ):
            if len(one) and name in self._rules:
                both = two != 0
                subjects, others = np.append(one, two[both]), np.append(two, one[both])
                run.events.append(Batch(name, subjects, others))

    def _dispatch(self, run: Run, batch: Batch) -> None:
        for rule in self._rules.get(batch.name, ()):
            self._start(run, rule.label, rule.line)
            rule(run, batch)

    def _resolve(self, run: Run, report: Report) -> None:
        for _ in range(limits.EVENT_ROUNDS):
            if not run.events:
                return
            batches, run.events = run.events, []
            for batch in batches:
                report.note(self.state, batch)
                self._dispatch(run, batch)
        if run.events:
            last = run.events[-1]
            line = next((rule.line for rule in self.program.rules if rule.label == last.cause), 0)
            self._start(run, last.cause, line)
            cause = f"runs away: it still raises `{last.name}` after {limits.EVENT_ROUNDS} rounds"
            raise Failure(cause, "give it a `when:` that ends the chain of events")
