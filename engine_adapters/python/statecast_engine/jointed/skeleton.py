"""A type's skeleton, compiled: a plan's bones at its size, with those that the program declares."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from statecast.arrays import F64
from statecast_engine.document import schema
from statecast_engine.document.findings import Mistake, suggest
from statecast_engine.document.reading import line_of
from statecast_engine.jointed.plans import PLANS, Bone, Plan, Point
from statecast_engine.language.context import Book
from statecast_engine.language.formulas import Formulas
from statecast_engine.language.terms import Term
from statecast_engine.state.colors import check_color
from statecast_engine.state.columns import Kind

_THICKNESS = 0.1


@dataclass(frozen=True)
class Turn:
    """A formula for one angle of one bone."""

    bone: int
    angle: int  # Pitch, heading or roll.
    degrees: Term


class Skeleton:
    """Parents come before their children. At rest every bone has the entity's own axes."""

    def __init__(self, book: Book, type_name: str, declared: schema.Skeleton) -> None:
        self.line = line_of(type_name)
        self.plan: Plan | None = PLANS.get(declared.plan or "")
        height = float(book.symbols.sorts[type_name].defaults["height"])
        self.scale = height / self.plan.height if self.plan else 1.0
        planned = self.plan.bones if self.plan else {}
        bones = {name: _scaled(bone, self.scale) for name, bone in planned.items()}
        for name, given in declared.bones.items():
            bones[name] = _declared(name, given, bones)
            check_color(given.color)
        if not bones:
            fix = "give it `plan: biped`, `plan: quadruped` or `bones:`"
            raise Mistake(self.line, f"the skeleton of `{type_name}` has no bones", fix)
        self.names = [str(name) for name in bones]
        self.index = {name: number for number, name in enumerate(self.names)}
        self.parents = [self.index.get(bone.parent or "", -1) for bone in bones.values()]
        self.starts = np.array([bone.start for bone in bones.values()], float)
        self.ends = np.array([bone.end for bone in bones.values()], float)
        self.half_axes = np.array([_half_axes(bone) for bone in bones.values()])
        self.colors = [declared.bones.get(name, schema.Bone()).color for name in bones]
        context = Formulas(book, book.symbols.family(type_name))
        self.turns = [
            Turn(self.index[name], angle, context.formula(source, Kind.NUMBER))
            for name, given in declared.bones.items()
            for angle, source in enumerate((given.pitch, given.heading, given.roll))
            if source is not None
        ]
        legs = {name for leg in self.plan.legs for name in leg.bones} if self.plan else set()
        for name in (name for name in declared.bones if name in legs):
            if any(turn.bone == self.index[name] for turn in self.turns):
                cause = f"the gait turns `{name}`, so a formula cannot"
                raise Mistake(line_of(name), cause, "remove its `pitch`, `heading` and `roll`")

    @property
    def leg_length(self) -> float:
        """Without a plan, half its height."""
        if self.plan is None:
            return max(float(np.ptp(np.append(self.ends[:, 1], 0))) / 2, 0.01)
        upper, lower, _ = (self.index[name] for name in self.plan.legs[0].bones)
        return max(float(self.starts[upper, 1] - self.ends[lower, 1]), 0.01)


def _scaled(bone: Bone, scale: float) -> Bone:
    start, end = (cast(Point, tuple(scale * v for v in at)) for at in (bone.start, bone.end))
    return Bone(bone.parent, start, end, (scale * bone.thickness[0], scale * bone.thickness[1]))


def _declared(name: str, given: schema.Bone, earlier: dict[str, Bone]) -> Bone:
    line, parent = line_of(name), given.parent
    if parent and (parent not in earlier or name in earlier):
        if name in earlier:
            raise Mistake(line, f"the plan gives `{name}` its parent", "remove `parent`")
        fix = suggest(parent, earlier, "declare a parent before its children")
        raise Mistake(line_of(parent), f"unknown bone `{parent}`", fix)
    if name in earlier:
        bone = earlier[name]
    elif given.to is None:
        fix = suggest(name, earlier, "write where it ends at rest, as `to: [x, y, z]`")
        raise Mistake(line, f"the new bone `{name}` has no `to`", fix)
    else:
        start = earlier[parent].end if parent else (0.0, 0.0, 0.0)
        bone = Bone(parent, start, start, (_THICKNESS, _THICKNESS))
    width, other = given.thickness or bone.thickness
    start, end = (cast(Point, tuple(p)) for p in (given.from_ or bone.start, given.to or bone.end))
    if not 1e-4 < np.abs(np.subtract(end, start)).max() < 1e6:
        raise Mistake(line, f"the bone `{name}` has no usable length", "move `from` or `to`")
    return replace(bone, start=start, end=end, thickness=(width, other))


def _half_axes(bone: Bone) -> F64:
    """(3, 3). The entity's axis that is nearest to the bone is turned onto it."""
    along = np.subtract(bone.end, bone.start, dtype=float)
    length, nearest = float(np.sqrt(along @ along)), int(np.abs(along).argmax())
    source, target = np.eye(3)[nearest], along / length * np.sign(along[nearest])
    cross = np.outer(target, source) - np.outer(source, target)
    turn = np.eye(3) + cross + cross @ cross / (1 + source @ target)
    return np.asarray(turn * np.insert(np.array(bone.thickness, float), nearest, length) / 2)
