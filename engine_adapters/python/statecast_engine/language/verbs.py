"""The built-in effects that are written as calls: moving, removing, events and endings."""

from collections.abc import Callable, Mapping

import numpy as np

from statecast.arrays import F64, I64
from statecast_engine.document.findings import Mistake, suggest
from statecast_engine.jointed.driven import check_learned
from statecast_engine.language import terms
from statecast_engine.language.context import Call
from statecast_engine.language.functions import place
from statecast_engine.language.scope import Batch, Scope
from statecast_engine.language.symbols import BUILT_IN_EVENTS, Plain
from statecast_engine.language.templates import argument_template
from statecast_engine.language.terms import Effect, Term
from statecast_engine.language.writing import checked
from statecast_engine.state import angles
from statecast_engine.state import columns as c
from statecast_engine.state.columns import Column, Kind, kind_of_value

MESSAGES = 4  # That one `say` gives, however many entities it runs for.

Columns = dict[str, Column]
Steer = Callable[..., None]


def _walk(columns: Columns, rows: I64, vx: F64, vz: F64) -> None:
    np.add.at(columns[c.WALK_X], rows, vx)
    np.add.at(columns[c.WALK_Z], rows, vz)
    np.maximum.at(columns[c.PACE], rows, np.sqrt(vx * vx + vz * vz))
    columns[c.WALKING][rows] = True


def _face(columns: Columns, rows: I64, dx: F64, dz: F64) -> None:
    turned = (dx != 0) | (dz != 0)
    columns["heading"][rows[turned]] = angles.heading_of(dx[turned], dz[turned])


def _walk_facing(columns: Columns, rows: I64, dt: float, vx: F64, vz: F64) -> None:
    _walk(columns, rows, vx, vz)
    _face(columns, rows, columns[c.WALK_X][rows], columns[c.WALK_Z][rows])


def _forward(columns: Columns, rows: I64, dt: float, speed: F64) -> None:
    sine, cosine = angles.sine_cosine(columns["heading"][rows])
    _walk(columns, rows, -sine * speed, -cosine * speed)


def _strafe(columns: Columns, rows: I64, dt: float, speed: F64) -> None:
    sine, cosine = angles.sine_cosine(columns["heading"][rows])
    _walk(columns, rows, cosine * speed, -sine * speed)


def _push(columns: Columns, rows: I64, dt: float, speed: F64) -> None:
    sine, cosine = angles.sine_cosine(columns["heading"][rows])
    np.subtract.at(columns["vx"], rows, sine * speed)
    np.subtract.at(columns["vz"], rows, cosine * speed)


def _turn(columns: Columns, rows: I64, dt: float, rate: F64) -> None:
    columns["heading"][rows] = angles.wrapped(columns["heading"][rows] + rate * dt)


def _jump(columns: Columns, rows: I64, dt: float, speed: F64) -> None:
    standing = columns["grounded"][rows]
    columns["vy"][rows[standing]] = speed[standing]


def _steering(steer: Steer, usage: str) -> Callable[[Call], Effect]:
    def build(call: Call) -> Effect:
        count = usage.count(",") + 1
        call.takes(count, count, usage)
        subject, given = call.subject(), [call.context.number(node) for node in call.arguments]
        if steer is not _turn:
            call.context.note("steer", (call.name, subject.types), call.line)

        def effect(scope: Scope) -> None:
            rows = scope.full(subject.evaluate(scope))
            real = rows != 0
            values = [checked("vx", scope.full(t.evaluate(scope))[real], call.line) for t in given]
            steer(scope.run.state.columns, rows[real], scope.run.dt, *values)

        return effect

    return build


def _towards(call: Call) -> Effect:
    """`face(place)`, and `chase(place, speed)`, which stops on the place."""
    chasing = call.name == "chase"
    call.takes(1 + chasing, 1 + chasing, "entity, speed" if chasing else "entity")
    subject, to = call.subject().evaluate, place(call.context, call.arguments[0])
    speed = call.context.number(call.arguments[1]).evaluate if chasing else None

    def effect(scope: Scope) -> None:
        rows, columns = scope.full(subject(scope)), scope.run.state.columns
        x, _, z, there = to(scope)
        real = (rows != 0) & there
        dx = checked("x", (x - columns["x"][rows])[real], call.line)
        dz = checked("z", (z - columns["z"][rows])[real], call.line)
        if speed:
            pace = checked("vx", scope.full(speed(scope))[real], call.line)
            share = np.minimum(
                pace / np.maximum(np.sqrt(dx * dx + dz * dz), 1e-9), 1 / scope.run.dt
            )
            _walk_facing(columns, rows[real], 0, dx * share, dz * share)
        else:
            _face(columns, rows[real], dx, dz)

    return effect


def _perform(call: Call) -> Effect:
    call.takes(1, 2, '"action", seconds')
    context, subject, learned = call.context, call.subject(), call.context.book.learned
    if not subject.types & context.symbols.jointed:
        fix = "give its type a `skeleton` or a `motion`"
        raise Mistake(call.line, "only a jointed character can `perform`", fix)
    action = context.of_kind(call.arguments[0], Kind.TEXT)
    if action.literal and (able := subject.types & context.symbols.jointed) <= set(learned):
        known = sorted({name for each in able for name in learned[each]})
        check_learned(action.literal, min(able), known, call.line)
    seconds = context.number(call.arguments[1]) if call.arguments[1:] else context.literal(0.0)

    def effect(scope: Scope) -> None:
        rows, columns = scope.full(subject.evaluate(scope)), scope.run.state.columns
        real = rows != 0
        lasting = checked("seconds", scope.full(seconds.evaluate(scope))[real], call.line)
        columns[c.ORDER][rows[real]] = scope.full(action.evaluate(scope))[real]
        columns[c.ORDER_LEFT][rows[real]] = lasting

    return effect


def _remove(call: Call) -> Effect:
    call.takes(0, 1, "entity")
    context = call.context
    entity = context.of_kind(call.arguments[0], Kind.ENTITY) if call.arguments else call.subject()
    context.note("remove", entity.types, call.line)

    def effect(scope: Scope) -> None:
        scope.run.state.columns[c.EXISTS][entity.evaluate(scope)] = False

    return effect


def carried(call: Call, name: str, defaults: Mapping[str, Plain]) -> dict[str, Term]:
    """The values of an event or an action, from keywords and defaults."""
    for key in call.keywords.keys() - defaults.keys():
        fix = suggest(key, defaults, "declare it under `events:`, or the action's `params:`")
        raise Mistake(call.line, f"`{name}` has no value `{key}`", fix)
    return {
        key: call.context.of_kind(call.keywords[key], kind_of_value(default))
        if key in call.keywords
        else call.context.literal(default)
        for key, default in defaults.items()
    }


def _emit(call: Call) -> Effect:
    call.takes(1, 3, "event, entity, other", keywords=True)
    context, name = call.context, call.word(0)
    if name in BUILT_IN_EVENTS or name not in context.symbols.events:
        raise Mistake(call.line, f"`{name}` cannot be emitted", "name an event of your own")
    given = [context.of_kind(node, Kind.ENTITY) for node in call.arguments[1:]]
    subject, other = [*(given or [call.subject_or_none()]), terms.NONE][:2]
    values = carried(call, name, context.symbols.events[name])
    context.note("emit", name, call.line)

    def effect(scope: Scope) -> None:
        # An event for an entity that turns out to be none must not become one for everybody.
        scope = scope.where(subject.evaluate(scope) != 0) if given or call.owner else scope
        if scope.size:
            subjects, others = (
                scope.full(subject.evaluate(scope)),
                scope.full(other.evaluate(scope)),
            )
            data = {key: scope.full(term.evaluate(scope)) for key, term in values.items()}
            scope.run.events.append(Batch(name, subjects, others, data, scope.run.cause))

    return effect


def _say(call: Call) -> Effect:
    call.takes(1, 1, '"text"')
    message = argument_template(call.context, call.arguments[0])

    def effect(scope: Scope) -> None:
        texts = [message(scope.pick(np.array([n]))) for n in range(min(scope.size, MESSAGES))]
        scope.run.messages += dict.fromkeys(texts)

    return effect


def _end(call: Call) -> Effect:
    call.takes(0, 1, '"text"')
    message = argument_template(call.context, call.arguments[0]) if call.arguments else None
    outcome = "won" if call.name == "win" else "lost"

    def effect(scope: Scope) -> None:
        state = scope.run.state
        if not state.outcome:
            state.outcome, state.ending = outcome, message(scope) if message else ""

    return effect


VERBS: dict[str, Callable[[Call], Effect]] = {
    "move": _steering(lambda columns, rows, dt, vx, vz: _walk(columns, rows, vx, vz), "vx, vz"),
    "walk": _steering(_walk_facing, "vx, vz"),
    "forward": _steering(_forward, "speed"),
    "strafe": _steering(_strafe, "speed"),
    "push": _steering(_push, "speed"),
    "turn": _steering(_turn, "degrees_a_second"),
    "jump": _steering(_jump, "speed"),
    "face": _towards,
    "chase": _towards,
    "perform": _perform,
    "remove": _remove,
    "emit": _emit,
    "say": _say,
    "win": _end,
    "lose": _end,
}
