"""A world as the scene that goes over the wire."""

import itertools
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from statecast import limits
from statecast.arrays import U32
from statecast.scene.snapshot import Entity, Event, Snapshot, Value
from statecast_engine.language.program import Program
from statecast_engine.language.scope import Scope
from statecast_engine.playing.boxes import FACTS_ID, HILLS, PART_IDS, Land, drawn_boxes, wire_ids
from statecast_engine.playing.daylight import daylight
from statecast_engine.running.failures import Blame
from statecast_engine.running.report import Report
from statecast_engine.running.world import World
from statecast_engine.state import colors
from statecast_engine.state.columns import ACTION_TIME, BOXED, BUILT_IN, STRIDE, Column, Kind
from statecast_engine.state.table import State


class Scenery:
    """Only the entities whose attributes have changed are described again."""

    def __init__(self) -> None:
        self._program: Program | None = None
        self._land: Land | None = None
        self._sent: dict[str, list[str]] = {}
        self._entities: dict[int, Entity] = {}
        self._ids: Column = np.zeros(0)
        self._values: dict[str, Column] = {}
        self._texts: list[str] = []

    def _prepare(self, program: Program) -> None:
        self._program, self._values, self._ids, self._entities = program, {}, np.zeros(0), {}
        self._land = Land.of(program.ground) if program.ground else None
        # Timers stay home: a renderer takes any change of attributes as a change of state.
        self._sent = {
            sort.name: [n for n in sort.defaults if n not in (*BUILT_IN, BOXED, *clocks)]
            for sort in program.symbols.sorts.values()
            for clocks in [(*sort.timers, *((ACTION_TIME, STRIDE) if sort.is_jointed else ()))]
        }

    def snapshot(self, world: World) -> Snapshot:
        program, run, blame = world.program, world.watch(), Blame()
        if program is not self._program or world.state.texts[: len(self._texts)] != self._texts:
            self._prepare(program)
        self._texts = list(world.state.texts)
        with blame.catching(program.source, world.tick):
            boxes = drawn_boxes(program, run, self._land, blame)
            hour = float(program.hour.evaluate(Scope(run))[0])
        sky = program.document.sky
        self._describe(world, boxes.ids)
        return Snapshot(
            boxes,
            daylight(hour, colors.linear(sky.color or ""), sky.fog),
            proxies={HILLS: self._land.proxy} if self._land and self._land.proxy else {},
            entities=self._entities,
            input=dict.fromkeys(world.state.held, 1.0),
        )

    def _describe(self, world: World, drawn: U32) -> None:
        state, kinds = world.state, world.program.symbols.kinds
        ids = state.columns["id"][1:]
        values = {
            name: state.columns["id"][column] if kinds[name] is Kind.ENTITY else column.copy()
            for name in {"category", "type", *itertools.chain(*self._sent.values())}
            for column in [state.columns[name][1:]]
        }
        values[":name"] = state.columns[":group"][1:].copy()
        was = np.minimum(np.searchsorted(self._ids, ids), len(self._ids) - 1)
        changed = np.ones(len(ids), bool)
        if len(self._ids):
            changed = self._ids[was] != ids
            for name, column in values.items():
                changed |= column != self._values[name][was]
        gone = self._ids[:0] if np.array_equal(ids, self._ids) else np.setdiff1d(self._ids, ids)
        self._ids, self._values = ids.copy(), values
        updates = {FACTS_ID: _facts(world)}
        if self._entities.get(FACTS_ID) == updates[FACTS_ID]:
            updates = {}
        rows = np.flatnonzero(changed) + 1
        for entity_id, row in zip(wire_ids(ids[changed]).tolist(), rows.tolist(), strict=True):
            updates[entity_id] = self._entity(world.program, state, row)
        if updates or len(gone):
            self._entities = self._entities | updates
            for entity_id in wire_ids(gone).tolist():
                self._entities.pop(entity_id, None)
        if world.program.parts:
            self._describe_parts(drawn[drawn >= PART_IDS].tolist(), updates)

    def _describe_parts(self, ids: list[int], updates: dict[int, Entity]) -> None:
        entities = {key: each for key, each in self._entities.items() if key < PART_IDS}
        for key in ids:
            owner = key % PART_IDS
            if key in self._entities and owner not in updates:
                entities[key] = self._entities[key]
            else:
                entities[key] = replace(entities[owner], relations={"part_of": (owner,)})
        self._entities = entities

    def _entity(self, program: Program, state: State, row: int) -> Entity:
        attributes: dict[str, Value] = {}
        relations = {}
        for name in self._sent[state.texts[state.columns["type"][row]]]:
            value, kind = state.columns[name][row], program.symbols.kinds[name]
            if kind is not Kind.ENTITY:
                attributes[str(name)] = state.plain(value, kind)
            elif value:
                relations[str(name)] = tuple(wire_ids(state.columns["id"][[value]]).tolist())
        category = state.texts[state.columns["category"][row]] or "thing"
        return Entity(category, state.name(row), attributes, relations)


def _facts(world: World) -> Entity:
    timers = world.program.document.timers
    facts = (item for item in world.facts.items() if item[0] not in timers)
    return Entity("facts", "facts", dict(itertools.islice(facts, limits.ATTRIBUTES)))


def wire_events(report: Report, signed: Collection[str] = ()) -> list[Event]:
    """Without contacts and spawns, which the scene itself shows. `signed` ones say who did them."""
    found = report.happenings(skip=("touch", "collide", "spawn"))
    return [
        Event(
            each.name,
            int(wire_ids(np.array([each.subject_id]))[0]) if each.subject_id else 0,
            {
                **({"by": each.subject or ""} if each.name in signed else {}),
                **each.values,
                **({"other": each.other} if each.other else {}),
            },
        )
        for each in itertools.islice(found, limits.EVENTS)
    ]
