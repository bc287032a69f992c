"""A world's state as named values, and its keys and HUD as plain data, for models of its rules.

A name is the formula that reads the value: `clock`, `red.health`.
"""

import re
from typing import Any

from statecast.scene.snapshot import Value
from statecast_engine.language.program import Program
from statecast_engine.running.world import World
from statecast_engine.state.columns import Kind

_BODY = ("x", "y", "z", "vx", "vy", "vz", "heading", "visible")
_MOST_ENTITIES = 16
_LONE_VALUE = re.compile(r"\{\s*(?:(?:ceil|floor|round|int)\(([\w.]+)\)|([\w.]+))\s*(?::[^{}]*)?\}")


def protagonists(world: World) -> list[str]:
    """The entities that players control, and those that they have a relation to."""
    run, state = world.watch(), world.state
    rows = [int(player.scope(run).get("self")[0]) for player in world.program.players.values()]
    links = [name for name, kind in world.program.symbols.kinds.items() if kind is Kind.ENTITY]
    rows += [int(state.columns[k][row]) for row in rows for k in links if k in state.columns]
    return list(dict.fromkeys(filter(None, map(state.name, rows))))[:_MOST_ENTITIES]


def hidden_values(world: World, names: list[str]) -> dict[str, Value]:
    """What a scene's attributes leave out: where these entities are, and their timers."""
    state, symbols = world.state, world.program.symbols
    values: dict[str, Value] = {}
    for name in names:
        if row := state.row(name):
            timers = symbols.sorts[state.texts[state.columns["type"][row]]].timers
            for key in (*_BODY, *timers):
                values[f"{name}.{key}"] = state.columns[key][row].item()
    return values


def described(program: Program) -> dict[str, Any]:
    """What playing needs to know of a game when there is no engine."""
    world, players = World(program), {}
    for name, player in program.players.items():
        actor = world.state.name(int(player.scope(world.watch()).get("self")[0]))
        keys: dict[str, list[str]] = {key: [] for key in player.keys}
        for binding in player.bindings:
            called = (str(deed.subject) for deed in binding.deeds if deed.verb == "call")
            keys.get(binding.key, []).extend(called)
        players[str(name)] = {"entity": actor, "keys": keys}
    return {
        "name": str(program.document.name),
        "players": players,
        "actions": {str(name): written_by(program, name) for name in program.actions},
        "gauges": _gauges(program),
    }


def written_by(program: Program, action: str) -> list[str]:
    """The facts and attributes that an action itself assigns to, whoever has them."""
    deeds = program.actions[action].deeds
    return list(dict.fromkeys(str(deed.subject[1]) for deed in deeds if deed.verb == "set"))


def _gauges(program: Program) -> list[dict[str, Any]]:
    """The items of the HUD that always show one value, as a bar or as a number."""
    gauges = []
    for display in program.hud:
        source, text = display.source, str(display.source.text or "")
        gauge = {"at": str(source.at), "color": str(source.color)}
        numbers = list(_LONE_VALUE.finditer(text))
        if source.when:
            continue
        if source.bar and display.max.literal is not None:
            label = "" if "{" in text else text
            most = float(display.max.literal)
            gauges.append(gauge | {"value": source.bar.strip(), "text": label, "most": most})
        elif not source.bar and len(numbers) == text.count("{") == 1:
            label = _LONE_VALUE.sub("{}", text)
            gauges.append(gauge | {"value": numbers[0][1] or numbers[0][2], "text": label})
    return gauges
