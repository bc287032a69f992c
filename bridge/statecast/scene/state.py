"""The state that a connection's updates build.

An update is first turned into new tables, which is where it can be refused, and only then are
they put in place. Python loops run over what the update names, never over the scene.
"""

import copy
import logging
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from statecast import limits
from statecast.arrays import F32, U32
from statecast.errors import InputError
from statecast.render.contract import Shot
from statecast.scene.boxes import DEFAULT_COLOR, Boxes
from statecast.scene.camera import Camera
from statecast.scene.environment import Environment
from statecast.scene.kinds import KindTable
from statecast.scene.names import Names
from statecast.scene.parts import Columns, Parts
from statecast.scene.snapshot import Entity, Event, Snapshot, Value
from statecast.wire import codec, fields, wire_pb2

log = logging.getLogger(__name__)

_NAMED_IN_A_WARNING = 10


@dataclass(frozen=True)
class Settings:
    """How a client wants to be drawn. Empty names mean the service's defaults."""

    renderer: str = ""
    look: str = ""
    lockstep: bool = False
    options: Mapping[str, Value] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Remainder:
    """What a full update cannot say of a scene that has a past."""

    categories: Sequence[str]  # In the order of their indices.
    kinds: Sequence[str]
    parts: U32  # (N,) the handles of those whose velocity was measured.
    velocities: F32  # (N, 3)


@dataclass
class _View:
    camera: Camera
    shown: Parts | None = None  # As of its last shot; None after a cut.
    events: deque[Event] = field(default_factory=lambda: deque(maxlen=limits.EVENTS))
    shot: Shot | None = None  # Of the present tick, once asked for.


class Scene:
    def __init__(self) -> None:
        self.tick = 0
        self.time = 0.0
        self.settings = Settings()
        self._categories = Names(limits.CATEGORIES, "categories")
        self._kind_keys = Names(limits.KINDS + limits.CATEGORIES, "kinds")
        self._kinds = KindTable()
        self._parts = self._earlier_parts = Parts()
        self._entities: dict[int, Entity] = {}
        self._entities_lent = False  # A snapshot holds the dictionary: copy it before a change.
        self._environment = Environment()
        self._input: Mapping[str, float] = {}
        self._events: tuple[Event, ...] = ()
        self._views: dict[int, _View] = {}
        self._warned: set[int] = set()
        self._snapshot: Snapshot | None = None

    @property
    def views(self) -> tuple[int, ...]:
        """The ids of the views that have a camera."""
        return tuple(self._views)

    @property
    def kinds(self) -> KindTable:
        return self._kinds

    @property
    def size(self) -> int:
        """The length of its longest table, which the work of `full_update` goes by."""
        return max(
            len(self._parts.columns.handles), len(self._entities), len(self._kind_keys.names)
        )

    def camera(self, view_id: int) -> Camera:
        return self._views[view_id].camera

    def copy(self) -> "Scene":
        """The same state, to go its own way. It takes no time, and its views have no history."""
        self._entities_lent = True
        other = copy.copy(self)
        other._views = {view_id: _View(view.camera) for view_id, view in self._views.items()}
        other._warned = set(self._warned)
        return other

    def remainder(self) -> Remainder:
        columns, names = self._parts.columns, (self._categories.names, self._kind_keys.names)
        rows = columns.measured
        return Remainder(*names, columns.handles[rows], columns.velocities[rows])

    def restore(
        self, update: wire_pb2.Update, remainder: Remainder, kinds: KindTable | None = None
    ) -> None:
        """Becomes, to the bit, the scene that gave this `full_update` and `remainder`."""
        fresh = Scene()
        self._categories = fresh._categories.including(remainder.categories)
        self._kind_keys = fresh._kind_keys.including(remainder.kinds)
        fresh._kinds = kinds or fresh._kinds
        self._apply(update, fresh)
        order = fields.packed(update.poses.parts, np.uint32, (), "poses.parts")
        self._parts = self._parts.resumed(order, remainder.parts, remainder.velocities)

    def apply(self, update: wire_pb2.Update) -> None:
        """Applies the whole update, or raises `InputError` and changes nothing."""
        self._apply(update, Scene() if update.full else self)

    def _apply(self, update: wire_pb2.Update, base: "Scene") -> None:
        time = fields.number(update.time, "the time")
        kinds = base._kinds.declaring(update.kinds)
        entities = base._entity_changes(update)

        parts, categories, kind_keys = base._parts, self._categories, self._kind_keys
        recolored = [kind.id for kind in update.kinds if kind.id in base._kinds.handles]
        if recolored:
            parts = parts.recolored({handle: kinds.handles[handle][1] for handle in recolored})
        spawned = None
        if update.spawns:
            spawned, categories, kind_keys = self._spawned_parts(update.spawns, kinds)
        if update.spawns or update.despawns:
            gone = [*update.despawns, *(spawn.id for spawn in update.spawns)]
            parts = parts.respawned(np.array(gone, np.uint32), spawned)
            limits.check(len(parts.columns.handles), limits.PARTS, "parts")
        parts = _posed(parts, update.poses, spawned, 0.0 if update.full else time - self.time)

        environment, actions, settings = base._environment, base._input, self.settings
        if update.HasField("environment"):
            environment = codec.decode_environment(update.environment)
        if update.HasField("input"):
            actions = codec.decode_input(update.input)
        if update.HasField("settings"):
            settings = _decode_settings(update.settings)
        limits.check(len(update.events), limits.EVENTS, "events")
        events = tuple(map(codec.decode_event, update.events))
        cameras = base._cameras(update.views)

        # Nothing below can refuse the update.
        self._entities, self._entities_lent = base._entities, base._entities_lent
        self._views, self._earlier_parts = base._views, base._parts
        self.tick, self.time, self.settings = update.tick, time, settings
        self._kinds, self._categories, self._kind_keys = kinds, categories, kind_keys
        self._parts, self._environment, self._input = parts, environment, actions
        self._events, self._snapshot = events, None
        self._change_entities(entities)
        self._move_views(update.views, cameras)
        self._warn_of_lost_boxes()

    def snapshot(self) -> Snapshot:
        if self._snapshot is None:
            columns = self._parts.columns
            if not columns.finite.all():
                columns = columns.take(columns.finite)
            columns.handles.flags.writeable = False
            boxes = Boxes.indexed(
                ids=columns.entities,
                world_from_box=columns.world_from_box,
                velocities=columns.velocities,
                bones=columns.bones,
                colors=columns.colors,
                category_names=self._categories.names,
                category_index=columns.category_index,
                kind_names=self._kind_keys.names,
                kind_index=columns.kind_index,
            )
            self._entities_lent = True
            self._snapshot = Snapshot(
                boxes=boxes,
                environment=self._environment,
                kinds=self._kinds.kinds,
                proxies=self._kinds.proxies,
                entities=self._entities,
                input=self._input,
                parts=columns.handles,
                skins=self._kinds.skins,
            )
        return self._snapshot

    def shot(self, view_id: int) -> Shot:
        """From a view's last camera. Previous poses and events reach back to its last shot."""
        view = self._views.get(view_id)
        if view is None:
            raise InputError(f"view {view_id} has no camera")
        if view.shot is None:
            view.shot = self._shot(view.camera, view.shown or self._parts, tuple(view.events))
            view.shown = self._parts
            view.events.clear()
        return view.shot

    def shot_from(self, camera: Camera) -> Shot:
        """From any camera. Previous poses and events reach back one update."""
        return self._shot(camera, self._earlier_parts, self._events)

    def full_update(self, *, kinds: bool = True) -> wire_pb2.Update:
        """The update that builds this state from nothing. It orders no frame.

        Measured velocities are left at zero: given ones would last until each part's next pose.
        """
        columns, settings = self._parts.columns, self.settings
        update = wire_pb2.Update(
            tick=self.tick,
            time=self.time,
            full=True,
            kinds=self._kinds.messages() if kinds else (),
            poses=wire_pb2.Poses(
                parts=columns.handles.astype("<u4").tobytes(),
                world_from_box=columns.world_from_box.astype("<f4").tobytes(),
                velocities=(columns.velocities * ~columns.measured[:, None])
                .astype("<f4")
                .tobytes(),
            ),
            environment=codec.encode_environment(self._environment),
            events=map(codec.encode_event, self._events),
            input=codec.encode_input(self._input),
            views=[
                wire_pb2.View(id=view_id, camera=codec.encode_camera(view.camera))
                for view_id, view in self._views.items()
            ],
            settings=wire_pb2.Settings(
                renderer=settings.renderer,
                look=settings.look,
                lockstep=settings.lockstep,
                options=fields.encode_attributes(settings.options),
            ),
        )
        if self._environment == Environment():  # The wire would round its numbers.
            update.ClearField("environment")
        spawns = {
            entity_id: update.spawns.add(
                id=entity_id,
                category=entity.category,
                name=entity.name,
                attributes=fields.encode_attributes(entity.attributes),
                relations=fields.encode_relations(entity.relations),
            )
            for entity_id, entity in self._entities.items()
        }
        numbers = np.stack([columns.entities, columns.handles, columns.kind_handles, columns.bones])
        for (entity_id, handle, kind, bone), color, own in zip(
            numbers.T.tolist(), columns.colors.tolist(), columns.own_color.tolist(), strict=True
        ):
            spawns[entity_id].parts.add(id=handle, kind=kind, bone=bone, color=color if own else ())
        return update

    def _shot(self, camera: Camera, earlier: Parts, events: tuple[Event, ...]) -> Shot:
        previous: F32 = self._parts.poses_in(earlier)
        if not (finite := self._parts.columns.finite).all():
            previous = previous[finite]
        previous.flags.writeable = False
        return Shot(self.snapshot(), camera, self.tick, self.time, previous, events)

    def _entity_changes(self, update: wire_pb2.Update) -> dict[int, Entity | None]:
        """What each entity that the update names becomes; None if it goes."""
        limits.check(len(update.despawns), limits.ENTITIES, "despawns")
        limits.check(len(update.spawns), limits.ENTITIES, "entities")
        limits.check(len(update.changes), limits.ENTITIES, "entity changes")
        limits.check(sum(len(spawn.parts) for spawn in update.spawns), limits.PARTS, "parts")
        changes: dict[int, Entity | None] = dict.fromkeys(update.despawns)
        for spawn in update.spawns:
            if not spawn.id:
                raise InputError("an entity has the id 0; ids start at 1")
            if changes.pop(spawn.id, None) is not None:
                raise InputError(f"entity {spawn.id} is spawned twice in one update")
            changes[spawn.id] = Entity(
                category=fields.name(spawn.category, "a category"),
                name=fields.name(spawn.name, "an entity's name"),
                attributes=fields.decode_attributes(spawn.attributes),
                relations=fields.decode_relations(spawn.relations),
            )
        for change in update.changes:
            entity = changes.get(change.id, self._entities.get(change.id))
            if entity is None:
                raise InputError(f"there is a change to entity {change.id}, which is not there")
            changes[change.id] = replace(
                entity,
                attributes=fields.decode_attributes(change.attributes, entity.attributes),
                relations=fields.decode_relations(change.relations, entity.relations),
            )
        growth = sum((new is not None) - (key in self._entities) for key, new in changes.items())
        limits.check(len(self._entities) + growth, limits.ENTITIES, "entities")
        return changes

    def _spawned_parts(
        self, spawns: Sequence[wire_pb2.Entity], kinds: KindTable
    ) -> tuple[Columns, Names, Names]:
        """The new rows, and the tables of categories and kind keys that they index."""
        numbers, categories, keys, colors, own_color = [], [], [], [], []
        for spawn in spawns:
            entity_id, category = spawn.id, spawn.category
            for part in spawn.parts:
                if part.kind and part.kind not in kinds.handles:
                    raise InputError(f"entity {entity_id} uses the undeclared kind {part.kind}")
                key, color = kinds.handles[part.kind] if part.kind else (category, DEFAULT_COLOR)
                numbers.append((part.id, entity_id, part.bone, part.kind, 0, 0))
                categories.append(category)
                keys.append(key)
                colors.append(fields.vector(part.color, "a part's colour", color))
                own_color.append(bool(part.color))
        category_names = self._categories.including(categories)
        kind_keys = self._kind_keys.including(keys)
        table = np.array(numbers, np.uint32).reshape(-1, 6)
        table[:, 4], table[:, 5] = kind_keys.find(keys), category_names.find(categories)
        columns = Columns.unposed(
            table, np.array(colors, np.float32).reshape(-1, 3), np.array(own_color, np.bool_)
        )
        return columns, category_names, kind_keys

    def _cameras(self, views: Sequence[wire_pb2.View]) -> dict[int, Camera]:
        limits.check(len(views), limits.VIEWS, "views")
        cameras: dict[int, Camera] = {}
        for view in views:
            if view.id in cameras:
                raise InputError(f"view {view.id} is given twice")
            if view.HasField("camera"):
                cameras[view.id] = codec.decode_camera(view.camera)
            elif view.id in self._views:
                cameras[view.id] = self._views[view.id].camera
            else:
                raise InputError(f"view {view.id} has no camera")
        return cameras

    def _change_entities(self, changes: Mapping[int, Entity | None]) -> None:
        if changes and self._entities_lent:
            self._entities, self._entities_lent = dict(self._entities), False
        for entity_id, entity in changes.items():
            if entity is None:
                self._entities.pop(entity_id, None)
                self._warned.discard(entity_id)
            else:
                self._entities[entity_id] = entity

    def _move_views(self, views: Sequence[wire_pb2.View], cameras: Mapping[int, Camera]) -> None:
        for message in views:
            # Taken out and put back, so that the view unused for longest comes first.
            view = self._views.pop(message.id, None) or _View(cameras[message.id])
            self._views[message.id] = view
            view.camera = cameras[message.id]
            if message.cut:
                view.shown = None
        for view_id in list(self._views)[: -limits.VIEWS]:
            del self._views[view_id]
        for view in self._views.values():
            view.events.extend(self._events)
            view.shot = None

    def _warn_of_lost_boxes(self) -> None:
        columns = self._parts.columns
        if columns.finite.all():
            return
        if new := sorted(set(columns.entities[~columns.finite].tolist()) - self._warned):
            self._warned.update(new)
            named = [f"{key} ({self._entities[key].category})" for key in new[:_NAMED_IN_A_WARNING]]
            more = f" and {len(new) - len(named):,} more" if len(new) > len(named) else ""
            log.warning(
                "a box with a NaN or infinite number is left out: entity %s%s",
                ", ".join(named),
                more,
            )


def _posed(parts: Parts, message: wire_pb2.Poses, spawned: Columns | None, elapsed: float) -> Parts:
    handles = fields.packed(message.parts, np.uint32, (), "poses.parts")
    limits.check(len(handles), limits.PARTS, "poses")
    poses = fields.packed(message.world_from_box, np.float32, (3, 4), "poses.world_from_box")
    velocities = fields.packed(message.velocities, np.float32, (3,), "poses.velocities")
    if len(poses) != len(handles) or len(velocities) not in (0, len(handles)):
        raise InputError(
            f"poses has {len(handles):,} parts, but {len(poses):,} matrices "
            f"and {len(velocities):,} velocities"
        )
    rows = parts.rows_of(handles)
    if spawned is not None and not (given := np.isin(spawned.handles, handles)).all():
        raise InputError(
            f"part {spawned.handles[~given][0]} of entity {spawned.entities[~given][0]} "
            "is spawned without a pose"
        )
    return parts.posed(rows, poses, velocities if len(velocities) else None, elapsed)


def _decode_settings(message: wire_pb2.Settings) -> Settings:
    return Settings(
        renderer=fields.name(message.renderer, "a renderer's name"),
        look=fields.name(message.look, "a look's name"),
        lockstep=message.lockstep,
        options=fields.decode_attributes(message.options),
    )
