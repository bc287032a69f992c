"""Holds a state that a model has predicted against the rules of a world program.

It does not play the game. It asks of each key whether the last state lets its action be done. If
not, it finds what the action would have changed, by one tick with its `requires` lifted and one
without the key; and if the prediction has those changes, it takes them back. Both ticks have the
lawful actions that the prediction claims, so that those keep their effects.
"""

from collections import Counter
from collections.abc import Mapping, Sequence, Set

import numpy as np

from statecast.errors import InputError
from statecast_engine.checking.ranges import Range
from statecast_engine.checking.reach import Reach
from statecast_engine.language.actions import CompiledAction
from statecast_engine.language.presentation import Binding, Player
from statecast_engine.language.program import Program
from statecast_engine.language.scope import Run
from statecast_engine.playing.episodes import at_rate
from statecast_engine.playing.policies import autoplay
from statecast_engine.running.failures import Blame
from statecast_engine.running.orders import Key
from statecast_engine.running.stepping import Stepper
from statecast_engine.running.world import World
from statecast_engine.state.columns import WALKED, Column, Kind, kind_of
from statecast_engine.state.table import State

Values = Mapping[str, float]

_SAME = 1e-3  # Values that are nearer do not differ.
_LIKE = 0.25  # Of an action's change to a value. A prediction this near to it has that change.
_ENDINGS = frozenset(("won", "lost"))
_DECIMALS = 4  # A model's 99.99999 is a full meter.


class _Ranges(Reach):
    def of(self, name: str) -> Range:
        is_fact = name in self._symbols.facts
        return self._known.range(("fact", name) if is_fact else ("column", name.partition(".")[2]))


class Referee:
    """`names` are the predicted values, as `exposure` names them, `fps` times a second."""

    def __init__(
        self, text: str, source: str, names: Sequence[str], fps: float, seed: int | None = None
    ) -> None:
        self._fps, rate = fps, min(max(round(fps), 1), 1000)
        start = World(Program(text, source), seed=seed).state
        for name in names:
            if self._place(start, name) is None:
                raise InputError(f"{source} has no number `{name:.80}`; it is not the model's game")
        self._strict = at_rate(Program(text, source), rate)
        self._lenient = _without_requirements(at_rate(Program(text, source), rate))
        self._world = World(self._strict, seed=seed)
        run, players = self._world.watch(), self._strict.players.values()
        self._controlled = [player.scope(run).get("self")[0] for player in players]
        ranges = _Ranges(self._strict)
        self._ranges = {name: ranges.of(name) for name in names}
        self.vetoes = Counter[str]()
        """How often each action or value was rejected."""

    def review(self, before: Values, after: Values, events: Set[str]) -> tuple[Values, Set[str]]:
        """The next state and its events, each `WHO:ACTION`, without what cannot have happened."""
        state, values = self._loaded(before), dict(after)
        allowed, refused = self._calls(state)
        claimed = [self._likeliest(state, allowed[e], after) for e in allowed if e in events]
        lawful = self._stepped(state, *claimed)
        loaded, without, rejected = self._values(state), self._values(lawful), set[str]()
        for key, event in refused:
            done = self._values(self._stepped(state, *claimed, key))
            written = _differing(self._values(self._at_once(state, key)), loaded)
            changed = _differing(done, without)
            near = {name: _LIKE * abs(done[name] - without[name]) for name in changed}
            alike = {name for name in changed if abs(after[name] - done[name]) < near[name]}
            is_owned_up_to = event in events and event not in allowed
            if is_owned_up_to or alike & written or 2 * len(alike) > len(changed):
                values |= {name: without[name] for name in changed | written}
                rejected.add(event)
        if rejected and not lawful.outcome:
            events = events - _ENDINGS
        for name, bounds in self._ranges.items():
            kept = min(max(values[name], bounds.low), bounds.high)
            if abs(kept - values[name]) > _SAME:
                self.vetoes[name] += 1
            values[name] = float(kept)
        self.vetoes.update(rejected)
        if lawful.outcome and not _ENDINGS & events and self._must_end(state):
            self.vetoes["playing on"] += 1
            events = events | {lawful.outcome}
        return values, events - (rejected - allowed.keys())

    def _likeliest(self, state: State, keys: Sequence[Key], after: Values) -> Key:
        """Of keys that call one action, such as a step left or right."""

        def miss(key: Key) -> float:
            done = self._values(self._stepped(state, key))
            return sum(abs(done[name] - after[name]) for name in done)

        return keys[0] if len(keys) == 1 else min(keys, key=miss)

    def _at_once(self, state: State, key: Key) -> State:
        """With what the key's action sets at once, which the rest of a tick can undo."""
        player, scratch = self._lenient.players[key.player or ""], state.copy()
        for binding in (each for each in player.bindings if each.key == key.name):
            self._pressed(scratch, player, binding)
        return scratch

    def _must_end(self, state: State) -> bool:
        """Whether the next tick ends the game whichever key is pressed, as when time runs out."""
        keys = (Key(key, name) for name, each in self._strict.players.items() for key in each.keys)
        return all(self._stepped(state, key).outcome for key in keys)

    def autoplay(self, values: Values, frame: int, player: str) -> list[str]:
        """The keys that the program's own policy holds in a predicted state, as PLAYER/KEY."""
        state = self._world.state
        self._load(state, values)
        state.tick, state.time = frame, frame / self._fps
        orders = autoplay(self._world, [player])
        return [f"{player}/{order.name}" for order in orders if isinstance(order, Key)]

    def _calls(self, state: State) -> tuple[dict[str, list[Key]], list[tuple[Key, str]]]:
        """The actions that keys call, as events: the keys of each lawful one, and the refused."""
        allowed: dict[str, list[Key]] = {}
        refused: list[tuple[Key, str]] = []
        for player in self._strict.players.values():
            for binding in player.bindings:
                if not any(deed.verb == "call" for deed in binding.deeds):
                    continue
                key = Key(binding.key, player.name)
                run = self._pressed(state.copy(), player, binding)
                refused += [(key, f"{each.actor}:{each.action}") for each in run.refusals or ()]
                for batch in (each for each in run.events if each.name in self._strict.actions):
                    event = f"{state.name(batch.subjects[0])}:{batch.name}"
                    allowed.setdefault(event, []).append(key)
        return allowed, refused

    def _pressed(self, state: State, player: Player, binding: Binding) -> Run:
        run = Run(state, self._strict.dt, self._strict.ground)
        run.refusals = []
        with Blame().catching(self._strict.source, state.tick):
            binding.effect(player.scope(run))
        return run

    def _stepped(self, state: State, *keys: Key) -> State:
        stepper = Stepper(self._lenient, state.copy())
        stepper.step(list(dict.fromkeys(keys)))
        return stepper.state

    def _values(self, state: State) -> dict[str, float]:
        places = ((name, self._place(state, name)) for name in self._ranges)
        return {name: float(place[0][place[1]]) if place else 0.0 for name, place in places}

    def _loaded(self, values: Values) -> State:
        state = self._world.state.copy()
        self._load(state, values)
        return state

    def _load(self, state: State, values: Values) -> None:
        for name, value in values.items():
            if place := self._place(state, name):
                column, row = place
                is_flag = kind_of(column) is Kind.FLAG
                column[row] = value > 0.5 if is_flag else round(value, _DECIMALS)
        # No model is told who stands or has just walked, and physics would treat those otherwise.
        state.columns["grounded"] = np.abs(state.columns["vy"]) < _SAME
        state.columns[WALKED] = np.isin(np.arange(len(state)), self._controlled)

    @staticmethod
    def _place(state: State, name: str) -> tuple[Column, int] | None:
        who, _, attribute = name.partition(".")
        if name in state.facts:
            column, row = state.facts[name], 0
        elif attribute in state.columns and (row := state.row(who)):
            column = state.columns[attribute]
        else:
            return None
        return (column, row) if kind_of(column) in (Kind.NUMBER, Kind.FLAG) else None


def _differing(first: Values, second: Values) -> set[str]:
    return {name for name in first if abs(first[name] - second[name]) > _SAME}


def _without_requirements(program: Program) -> Program:
    book, document = program.book, program.document
    for name, action in document.actions.items():
        free = CompiledAction(book, name, action.model_copy(update={"requires": []}))
        book.actions[name] = program.actions[name] = free
    program.players = {name: Player(book, name, each) for name, each in document.players.items()}
    return program
