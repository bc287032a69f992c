"""What a program declares: its types, attributes, facts, events and names."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from statecast_engine import limits
from statecast_engine.document.findings import Finding, Mistake, noting, suggest
from statecast_engine.document.reading import line_of
from statecast_engine.document.schema import Document, Entity, Motion, Part, Skeleton, Type
from statecast_engine.document.values import FLAGS, SWITCHES, Switch
from statecast_engine.state.colors import check_color
from statecast_engine.state.columns import BOXED, BUILT_IN, JOINTED, Kind, kind_of_value

BUILT_IN_EVENTS = ("tick", "start", "spawn", "collide", "touch")
RESERVED = ("self", "other", "target", "facts", "none", "true", "false")
Plain = float | bool | str

_BODIES = {
    "fixed": (True, True, True),
    "dynamic": (True, False, True),
    "ghost": (False, True, True),
    "none": (False, True, False),
}


def body_values(body: str) -> dict[str, Plain]:
    solid, fixed, boxed = _BODIES[body]
    return {"solid": solid, "fixed": fixed, BOXED: boxed}


@dataclass
class Sort:
    """A type, with all that it inherits."""

    name: str
    defaults: dict[str, Plain]
    """Of each attribute that it has. A relation's is empty text."""
    lineage: tuple[str, ...] = ()
    timers: tuple[str, ...] = ()
    parts: dict[str, Part] = field(default_factory=dict)
    relations: dict[str, str] = field(default_factory=dict)
    skeleton: Skeleton | None = None
    motion: Motion | None = None

    @property
    def is_jointed(self) -> bool:
        return bool(self.skeleton or self.motion)


class Symbols:
    def __init__(self, document: Document, findings: list[Finding]) -> None:
        self.document, self.findings = document, findings
        self._sources = "\n".join(_strings(document.model_dump(warnings=False)))
        self.kinds: dict[str, Kind] = dict(BUILT_IN)
        self.sorts: dict[str, Sort] = {}
        self.entities: dict[str, str] = {}
        """The type of each entry under `entities:`."""
        self.facts: dict[str, Plain] = {}
        self.events: dict[str, dict[str, Plain]] = {}
        self.living: Callable[[str], str | None] = lambda name: None
        """The type of an entity that was spawned, where formulas come to a running world."""
        for name in document.types:
            with noting(findings):
                self._declare_type(name, ())
        for name, entity in document.entities.items():
            with noting(findings):
                self._declare_entity(name, entity)
        self.everything = frozenset(self.sorts)
        for sort in self.sorts.values():
            self._finish(sort)
        self._declare_facts("", {**document.facts, **document.timers})
        self._declare_events()
        if len(self.kinds) - len(BUILT_IN) > limits.ATTRIBUTES or len(self.sorts) > limits.TYPES:
            limit = f"{limits.ATTRIBUTES} attribute names or {limits.TYPES} types"
            findings.append(Finding(0, f"the program is past the limit of {limit}"))

    def family(self, name: str, line: int = 0) -> frozenset[str]:
        """A type and those that extend it."""
        if name == "entity" and name not in self.sorts:
            return self.everything
        if name not in self.sorts:
            fix = suggest(name, self.sorts, "declare it under `types:`")
            if name in self.entities:
                fix = f"that is an entity, and its type is `{self.entities[name]}`"
            raise Mistake(line_of(name) or line, f"unknown type `{name}`", fix)
        return frozenset(s.name for s in self.sorts.values() if name in (s.name, *s.lineage))

    @property
    def jointed(self) -> frozenset[str]:
        return frozenset(name for name, sort in self.sorts.items() if sort.is_jointed)

    def attributes(self, types: frozenset[str]) -> set[str]:
        return set(BUILT_IN).union(*(self.sorts[name].defaults for name in types)) - {BOXED}

    def pointed_to(self, types: frozenset[str], relation: str) -> frozenset[str]:
        targets = {self.sorts[name].relations.get(relation) for name in types}
        return frozenset().union(*(self.family(target) for target in targets if target))

    def type_of_entity(self, name: str) -> str | None:
        group, _, number = name.rpartition("_")
        if name in self.entities:
            return None if self.is_group(name) else self.entities[name]
        if number.isdecimal() and self.is_group(group):
            entry = self.document.entities[group]
            if 1 <= float(number) <= (entry.count or len(entry.places or ())):
                return self.entities[group]
        return self.living(name)

    def is_group(self, name: str) -> bool:
        entry = self.document.entities.get(name)
        return name in self.entities and bool(entry and (entry.count is not None or entry.places))

    def settle(self, name: str, value: Plain) -> Plain:
        """`light: on` is a flag, unless the program treats `light` as text."""
        if not isinstance(value, Switch):
            return value
        as_text = re.search(rf"""\b{re.escape(name)}\s*[=!]?=\s*["']""", self._sources)
        if self.kinds.get(name) is Kind.TEXT or (as_text and name not in self.kinds):
            return value
        return SWITCHES[value.lower()]

    def _declare_type(self, name: str, heirs: tuple[str, ...]) -> Sort:
        if name in self.sorts:
            return self.sorts[name]
        declared = self.document.types.get(name, Type())
        sort = Sort(name, {"width": 1.0, "height": 1.0, "depth": 1.0, "mass": 1.0, "gravity": 1.0})
        sort.defaults |= {
            "friction": 0.5,
            "visible": True,
            "category": name,
            **body_values("fixed"),
        }
        with noting(self.findings):
            _check_free(name)
            if parent := declared.extends:
                if parent in (name, *heirs):
                    raise Mistake(line_of(parent), f"type `{name}` extends itself")
                if parent not in self.document.types:
                    fix = suggest(parent, self.document.types)
                    raise Mistake(line_of(parent), f"unknown type `{parent}`", fix)
                base = self._declare_type(parent, (*heirs, name))
                sort = Sort(name, dict(base.defaults), (parent, *base.lineage), base.timers)
                sort.parts, sort.relations = dict(base.parts), dict(base.relations)
                sort.skeleton, sort.motion = base.skeleton, base.motion
        self.sorts[name] = sort
        for key in ("category", "color", "mass", "bounce", "friction", "gravity"):
            if (value := getattr(declared, key)) is not None:
                sort.defaults[key] = value
        if declared.motion and sort.defaults["solid"]:  # It has to come down the hills.
            sort.defaults |= body_values("dynamic")
        sort.defaults |= {"type": name, **(body_values(declared.body) if declared.body else {})}
        sort.defaults |= zip(("width", "height", "depth"), declared.size or (), strict=False)
        sort.parts |= declared.parts
        sort.timers = tuple(dict.fromkeys((*sort.timers, *declared.timers)))
        timers = {timer: 0.0 for timer in declared.timers if timer not in sort.defaults}
        sort.skeleton = declared.skeleton or sort.skeleton
        sort.motion = declared.motion or sort.motion
        kept = JOINTED if sort.is_jointed else {}
        for key in (key for key in (*declared.attributes, *declared.timers) if key in kept):
            cause = f"every jointed character has its own `{key}`"
            self.findings.append(Finding(line_of(key), cause, "choose another name"))
        for key, value in (timers | declared.attributes | kept).items():
            with noting(self.findings):
                sort.defaults[key] = value = self.settle(key, value)
                self._declare_attribute(key, kind_of_value(value), value)
        for key, target in declared.relations.items():
            with noting(self.findings):
                self._declare_attribute(key, Kind.ENTITY, "")
                sort.defaults[key], sort.relations[key] = "", target
        return sort

    def _declare_attribute(self, name: str, kind: Kind, value: Plain) -> None:
        _check_free(name)
        if name in ("id", "type"):
            raise Mistake(
                line_of(name), f"every entity has its own `{name}`", "choose another name"
            )
        if self.kinds.setdefault(name, kind) is not kind:
            cause = f"`{name}` is {self.kinds[name]} elsewhere, but `{value}` is {kind}"
            raise Mistake(line_of(name), cause, "an attribute has one kind of value in all types")

    def _declare_entity(self, name: str, entity: Entity) -> None:
        type_name = entity.type or name
        implied = entity.type is None or not self.document.types
        if type_name not in self.document.types and not implied and type_name not in self.sorts:
            self.family(type_name)
        sort = self._declare_type(type_name, ())
        self.entities[name] = type_name
        _check_free(name)
        group, _, number = name.rpartition("_")
        entry = self.document.entities.get(group, Entity())
        if number.isdecimal() and 1 <= float(number) <= (entry.count or len(entry.places or ())):
            cause = f"`{name}` is also the name of one of `{group}`"
            raise Mistake(line_of(name), cause, "choose another name")
        if type_name in self.document.types:
            return
        # An entity that has no declared type declares its own attributes.
        for key, given in entity.attributes.items():
            value = self.settle(key, given)
            is_formula = isinstance(value, str) and value.startswith("=")
            value = 0.0 if is_formula and key not in self.kinds else value
            if not (isinstance(value, str) and self.kinds.get(key, Kind.TEXT) is not Kind.TEXT):
                self._declare_attribute(key, kind_of_value(value), value)
                sort.defaults.setdefault(key, "" if is_formula and value else value)

    def _finish(self, sort: Sort) -> None:
        with noting(self.findings):
            color = sort.defaults.get("color", "")
            check_color(color if isinstance(color, str) else None)
        for key, target in list(sort.relations.items()):
            sort.relations[key] = "entity"
            with noting(self.findings):
                self.family(target)
                sort.relations[key] = target
        for timer in sort.timers:
            if self.kinds.get(timer) is not Kind.NUMBER or timer in BUILT_IN:
                self.findings.append(Finding(line_of(timer), f"`{timer}` cannot be a timer"))

    def _declare_facts(self, prefix: str, facts: Mapping[str, Any]) -> None:
        for name, value in facts.items():
            with noting(self.findings):
                _check_free(name)
                if isinstance(value, dict):
                    self._declare_facts(f"{prefix}{name}.", value)
                else:
                    self.facts[prefix + name] = self.settle(name, value)

    def _declare_events(self) -> None:
        document = self.document
        timers = [timer for sort in self.sorts.values() for timer in sort.timers]
        emitted = re.findall(r"""\bemit\(\s*["']?([^\W\d]\w*)""", self._sources)
        self.events = {name: {} for name in (*BUILT_IN_EVENTS, *emitted, *timers, *document.timers)}
        carried = {name: action.params for name, action in document.actions.items()}
        for name, values in (*document.events.items(), *carried.items()):
            if name in BUILT_IN_EVENTS:
                cause = f"`{name}` is a built-in event"
                self.findings.append(Finding(line_of(name), cause, "choose another name"))
            else:
                self.events[name] = {key: self.settle(key, value) for key, value in values.items()}


def _check_free(name: str) -> None:
    if name.lower() in RESERVED[3:] or name == "self" or name in set(FLAGS) - {"on", "off"}:
        raise Mistake(line_of(name), f"`{name}` is a word of the language", "choose another name")


def _strings(node: object) -> Iterator[str]:
    if isinstance(node, str):
        yield node
    elif isinstance(node, dict):
        for key, value in node.items():
            if key != "description":
                yield from _strings(value)
    elif isinstance(node, list | tuple):
        for item in node:
            yield from _strings(item)
