"""A world's entities, their parts and its terrain as the boxes that renderers draw."""

from dataclasses import dataclass

import numpy as np

from statecast.arrays import F64, I64
from statecast.scene.boxes import DEFAULT_COLOR, Boxes
from statecast.scene.proxy import Proxy
from statecast_engine.document.reading import line_of
from statecast_engine.jointed.cast import memories
from statecast_engine.language.presentation import Part
from statecast_engine.language.program import Program
from statecast_engine.language.scope import Run, Scope
from statecast_engine.physics.ground import Ground
from statecast_engine.running.failures import Blame
from statecast_engine.state import angles, colors
from statecast_engine.state.columns import ANGLES, BOXED, EXISTS, POSITION, SIZE, VELOCITY, Column
from statecast_engine.state.table import FIRST_ID

FACTS_ID, TERRAIN_ID = 1, 2
PART_IDS = 2**25  # A part with its own category is an entity on the wire, this far from its owner.
HILLS = "terrain:hills"
_CELLS = 128
_THICKNESS = 0.2


def wire_ids(ids: F64) -> I64:
    return FIRST_ID + (ids.astype(np.int64) - FIRST_ID) % (PART_IDS - FIRST_ID)


@dataclass(frozen=True)
class Land:
    world_from_box: F64
    proxy: Proxy | None

    @classmethod
    def of(cls, ground: Ground) -> "Land":
        low, high, proxy = -_THICKNESS, 0.0, None
        if ground.relief is not None:
            u, v = (grid.ravel() for grid in np.meshgrid(*[np.linspace(-1, 1, _CELLS + 1)] * 2))
            y = ground.height(u * ground.half_width, v * ground.half_depth)
            low, high = float(y.min()) - _THICKNESS, float(y.max())
            corner = np.arange(len(u)).reshape(_CELLS + 1, -1)[:-1, :-1].reshape(-1, 1)
            row = _CELLS + 1
            triangles = corner + np.array([0, row, 1, 1, row, row + 1])
            vertices = np.stack([u, (2 * y - low - high) / (high - low), v], axis=1)
            proxy = Proxy(vertices, triangles.reshape(-1, 3))
        box = np.zeros((1, 3, 4))
        box[0, :, :3] = np.diag([ground.half_width, (high - low) / 2, ground.half_depth])
        box[0, 1, 3] = (high + low) / 2
        return cls(box, proxy)


def _frames(foot: F64, turn: F64, size: F64) -> F64:
    """(N, 3, 4) from (3, N) each."""
    half_axes = angles.axes(*turn) * (size[:, None] / 2)
    return np.concatenate([half_axes, (foot + half_axes[1])[None]]).transpose(2, 1, 0)


def _part(run: Run, part: Part, number: int, rows: I64) -> tuple[Column, ...]:
    state, scope = run.state, Scope(run, len(rows), self=rows)
    if part.when:
        scope = scope.where(part.when.evaluate(scope))
        rows = scope.full(scope.get("self"))
    if not scope.size:
        return ()
    at, turn, size = (
        np.array([scope.full(term.evaluate(scope)) for term in terms])
        for terms in (part.at, part.angles, part.size)
    )
    frames = angles.axes(*state.stacked(ANGLES, rows)).transpose(2, 1, 0) @ _frames(at, turn, size)
    frames[:, :, 3] += state.stacked(POSITION, rows).T
    category, color = (
        scope.full(term.evaluate(scope)) if term else state.columns[name][rows]
        for term, name in ((part.category, "category"), (part.color, "color"))
    )
    ids = wire_ids(state.columns["id"][rows]) + (number * PART_IDS if part.category else 0)
    return ids, frames, state.stacked(VELOCITY, rows).T, category, color


@dataclass(frozen=True)
class _Bones:
    """The boxes of one type's characters, with each character's bones together."""

    group: tuple[Column, ...]
    numbers: I64
    kinds: list[str]


def _bones(program: Program, run: Run, type_name: str, rows: I64, texts: list[str]) -> _Bones:
    """Adds the bones' own colours to `texts`."""
    state, skeleton = run.state, program.skeletons.get(type_name)
    if part := program.driven.get(type_name):
        share = ((state.tick - 1) % part.ticks + 1) / part.ticks
        local = part.driver.boxes(part.character, memories(state, rows, [part] * len(rows)), share)
        names, numbers = part.body.bones, part.body.numbers
        is_plain = not program.symbols.sorts[type_name].defaults.get("color")
        learned = [colors.as_hex(color) if is_plain else None for color in part.body.colors]
        paints = dict(zip(names, learned, strict=True))
    else:
        local, names = (
            program.animations[type_name].boxes(run, rows),
            program.skeletons[type_name].names,
        )
        numbers, paints = np.arange(1, len(names) + 1), {}
    if skeleton:
        paints |= {
            name: color
            for name, color in zip(skeleton.names, skeleton.colors, strict=True)
            if color
        }
    frames = angles.axes(*state.stacked(ANGLES, rows)).transpose(2, 1, 0)[:, None] @ local
    frames[..., 3] += state.stacked(POSITION, rows).T[:, None]
    own = np.array([len(texts) + n if paints.get(name) else 0 for n, name in enumerate(names)])
    texts += [paints.get(name) or "" for name in names]
    color = np.where(own, own, state.columns["color"][rows, None]).ravel()
    each = rows.repeat(len(names))
    ids, category = wire_ids(state.columns["id"][each]), state.columns["category"]
    group = ids, frames.reshape(-1, 3, 4), state.stacked(VELOCITY, each).T, category[each], color
    kinds = [f"{texts[code] or 'thing'}/{name}" for code in category[rows] for name in names]
    return _Bones(group, np.tile(numbers, len(rows)), kinds)


def drawn_boxes(program: Program, run: Run, land: Land | None, blame: Blame) -> Boxes:
    state, columns = run.state, run.state.columns
    shown = columns[EXISTS] & columns["visible"]
    whole, texts, jointed = shown & columns[BOXED], list(state.texts), []
    for type_name in sorted(program.symbols.jointed):
        members = columns["type"] == state.code(type_name)
        whole &= ~members
        if len(rows := np.flatnonzero(members & shown)):
            blame.label, blame.line = f"the skeleton of `{type_name}`", line_of(type_name)
            jointed.append(_bones(program, run, type_name, rows, texts))
    groups = [each.group for each in jointed]
    for type_name, parts in program.parts.items():
        members = columns["type"] == state.code(type_name)
        whole &= ~members
        if len(rows := np.flatnonzero(members & shown)):
            for number, part in enumerate(parts, 1):
                blame.label, blame.line = f"part `{part.name}`", part.line
                groups.append(_part(run, part, number, rows))
    rows = np.flatnonzero(whole)
    frames = _frames(*(state.stacked(names, rows) for names in (POSITION, ANGLES, SIZE)))
    velocities, looks = state.stacked(VELOCITY, rows).T, ("category", "color")
    groups.append(
        (wire_ids(columns["id"][rows]), frames, velocities, *(columns[n][rows] for n in looks))
    )
    if land and (terrain := program.document.terrain):
        texts += [terrain.category, terrain.color or ""]
        codes = [np.array([value]) for value in (TERRAIN_ID, len(texts) - 2, len(texts) - 1)]
        groups.append((codes[0], land.world_from_box, np.zeros((1, 3)), *codes[1:]))
    ids, frames, velocities, category, color = map(
        np.concatenate, zip(*filter(None, groups), strict=True)
    )
    used, category = np.unique(category, return_inverse=True)
    names = list(dict.fromkeys(str(texts[code]) or "thing" for code in used))
    category = np.array([names.index(texts[code] or "thing") for code in used], int)[category]
    kinds, kind = names, category
    if land and land.proxy:
        kinds, kind = [*names, HILLS], np.where(ids == TERRAIN_ID, len(names), category)
    bones = np.zeros(len(ids), np.uint32)
    if jointed:
        keys = [key for each in jointed for key in each.kinds]
        index = {key: n for n, key in enumerate(dict.fromkeys([*kinds, *keys]))}
        kinds, kind = list(index), np.append([index[key] for key in keys], kind[len(keys) :])
        bones[: len(keys)] = np.concatenate([each.numbers for each in jointed])
    used, color = np.unique(color, return_inverse=True)
    palette = np.array([colors.linear(texts[code]) or DEFAULT_COLOR for code in used])
    return Boxes.indexed(
        ids=ids.astype(np.uint32),
        world_from_box=frames.astype(np.float32, order="C"),
        velocities=velocities.astype(np.float32, order="C"),
        bones=bones,
        colors=palette.reshape(-1, 3)[color].astype(np.float32),
        category_names=tuple(names),
        category_index=category.astype(np.uint32),
        kind_names=tuple(kinds),
        kind_index=kind.astype(np.uint32),
    )
