"""The Python adapter: give it a scene, and get the service's frame."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from numbers import Integral
from time import monotonic
from typing import Self, TypeVar

from statecast.errors import InputError
from statecast.render.contract import Frame
from statecast.scene.boxes import Boxes
from statecast.scene.camera import Camera
from statecast.scene.environment import Environment
from statecast.scene.proxy import Proxy
from statecast.scene.snapshot import Entity, Event, Snapshot, Value
from statecast.wire import codec, fields, pictures, wire_pb2
from statecast.wire.changes import ChangeTracker
from statecast.wire.connection import Connection, NoServiceError, RefusedError, ServiceError
from statecast.wire.endpoint import DEFAULT_ENDPOINT, Endpoint

TICK_SECONDS = 1 / 60
_CLOSING_SECONDS = 10.0
_HELLO = wire_pb2.Hello(protocol=codec.PROTOCOL, adapter="Python")

T = TypeVar("T")


class Client:
    """It connects on first use, and again after a timeout or a restart of the service.

    `endpoint` and `token` default to STATECAST_ENDPOINT and STATECAST_TOKEN. `renderer` and `look`
    choose among those that the service was started with, and `options` go to the renderer.
    `timeout` is the longest wait for an answer, in seconds. Use a client from one thread at a time.
    A `jpeg_quality` from 1 to 100 has frames compressed, for a service across a network.
    """

    def __init__(
        self,
        endpoint: str | None = None,
        *,
        renderer: str = "",
        look: str = "",
        options: Mapping[str, Value] | None = None,
        token: str | None = None,
        timeout: float = 30.0,
        jpeg_quality: int = 0,
    ) -> None:
        self._endpoint = Endpoint.parse(
            endpoint or os.environ.get("STATECAST_ENDPOINT") or DEFAULT_ENDPOINT
        )
        if not self._endpoint.port or self._endpoint.host == "*":
            raise InputError(f"a client needs a host and a port, not {self._endpoint}")
        if not timeout > 0:
            raise InputError(f"timeout must be above 0 seconds, not {timeout}")
        if jpeg_quality not in range(101):
            raise InputError(f"jpeg_quality is a whole number up to 100, not {jpeg_quality!r}")
        self._jpeg_quality = int(jpeg_quality)
        self._token = token or os.environ.get("STATECAST_TOKEN")
        self._timeout = timeout
        self.choose(renderer=renderer, look=look, options=options)
        self._connection: Connection | None = None
        self._tracker = ChangeTracker()
        self._tick = 0
        self._refused_tick = -1
        self._is_unanswered = False  # The last tick ordered no frame.
        self._time = 0.0

    def render(
        self,
        boxes: Boxes,
        camera: Camera,
        *,
        attributes: Mapping[int, Mapping[str, Value]] | None = None,
        relations: Mapping[int, Mapping[str, Iterable[int]]] | None = None,
        environment: Environment | None = None,
        proxies: Mapping[str, Proxy] | None = None,
        events: Sequence[Event] = (),
        input: Mapping[str, float] | None = None,
        time: float | None = None,
        cut: bool = False,
        depth: bool = False,
    ) -> Frame:
        """Plays one tick. The arguments are the whole scene: what is left out is not there.

        `attributes` and `relations` are by entity id, and `proxies` by kind. `time` is in seconds,
        and advances by 1/60 if it is not given. `cut` resets the renderer's history, and `depth`
        asks for the frame's depth.
        """
        scene = Snapshot(
            boxes=_expect(boxes, Boxes, "boxes"),
            environment=_expect(environment or Environment(), Environment, "environment"),
            proxies={key: _expect(p, Proxy, "a proxy") for key, p in (proxies or {}).items()},
            entities=_entities(attributes or {}, relations or {}),
            input=_strengths(input or {}),
        )
        lens = codec.encode_camera(_expect(camera, Camera, "camera"))
        view = wire_pb2.View(camera=lens, draw=True, cut=cut, depth=depth)
        return self._deliver(scene, self._order(time, events, [view]))[0]

    def send(
        self,
        scene: Snapshot,
        cameras: Sequence[Camera],
        *,
        events: Sequence[Event] = (),
        time: float | None = None,
        draw: bool = True,
        cut: bool = False,
        depth: bool = False,
    ) -> list[Frame]:
        """Plays one tick for several views, and gives a frame for each.

        Without `draw`, the service only takes the state, and no answer is waited for. A refusal
        is then raised by a later call.
        """
        views = [
            wire_pb2.View(
                id=view, camera=codec.encode_camera(lens), draw=draw, cut=cut, depth=depth
            )
            for view, lens in enumerate(cameras)
        ]
        order = self._order(time, events, views)
        return self._deliver(_expect(scene, Snapshot, "scene"), order)

    def choose(
        self, *, renderer: str = "", look: str = "", options: Mapping[str, Value] | None = None
    ) -> None:
        """Replaces the choices that it was made with, from the next tick on."""
        self._settings = wire_pb2.Settings(
            renderer=renderer,
            look=look,
            lockstep=True,
            options=fields.encode_attributes(options or {}),
        )
        self._settings_sent = False

    def _order(
        self, time: float | None, events: Sequence[Event], views: list[wire_pb2.View]
    ) -> wire_pb2.Update:
        return wire_pb2.Update(
            tick=self._tick,
            time=self._time if time is None else _seconds(time),
            events=[codec.encode_event(_expect(each, Event, "an event")) for each in events],
            views=views,
        )

    def _deliver(self, scene: Snapshot, order: wire_pb2.Update) -> list[Frame]:
        self._tick, self._time = self._tick + 1, order.time + TICK_SECONDS
        for view in order.views:
            view.jpeg_quality = self._jpeg_quality
        was_connected = self._connection is not None
        try:
            return self._exchange(scene, order)
        except NoServiceError:
            if not was_connected:
                raise
        return self._exchange(scene, order)

    def close(self) -> None:
        """Waits briefly for ticks that were not drawn to arrive."""
        try:
            if self._connection and self._is_unanswered:
                with suppress(ServiceError):  # A greeting is answered after all that went before.
                    self._connection.send(wire_pb2.ClientMessage(hello=_HELLO))
                    deadline = monotonic() + min(self._timeout, _CLOSING_SECONDS)
                    while not self._connection.receive(deadline)[0].HasField("welcome"):
                        pass
        finally:
            self._hang_up()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _connect(self) -> Connection:
        connection = Connection(self._endpoint)
        try:
            connection.greet(_HELLO, self._token, self._timeout)
        except BaseException:
            connection.close()
            raise
        return connection

    def _hang_up(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection, self._tracker, self._refused_tick = None, ChangeTracker(), -1

    def _exchange(self, scene: Snapshot, order: wire_pb2.Update) -> list[Frame]:
        connection = self._connection = self._connection or self._connect()
        try:
            update = self._tracker.update(scene)
            update.MergeFrom(order)
            if update.full or not self._settings_sent:
                update.settings.CopyFrom(self._settings)
                self._settings_sent = True
            deadline = monotonic() + self._timeout
            connection.wait_for_room(deadline)
            connection.send(wire_pb2.ClientMessage(update=update))
            ordered, frames = [view.id for view in order.views if view.draw], dict[int, Frame]()
            self._is_unanswered = not ordered
            while len(frames) < len(ordered) or (not ordered and connection.has_news):
                try:
                    message, parts = connection.receive(deadline)
                except RefusedError as error:
                    if error.tick == self._refused_tick:  # Another view of a tick that has raised.
                        continue
                    self._refused_tick = error.tick
                    raise
                if message.HasField("frame") and message.frame.tick == order.tick:
                    frames[message.frame.view] = pictures.decode_frame(message.frame, parts)
                if message.HasField("resync"):
                    raise NoServiceError(f"the service on {self._endpoint} forgot this client")
            return [frames[view] for view in ordered]
        except (InputError, RefusedError):
            self._tracker = ChangeTracker()  # The connection is sound, but needs everything again.
            raise
        except BaseException:
            self._hang_up()
            raise


def _expect(value: T, kind: type[T], what: str) -> T:
    if not isinstance(value, kind):
        raise InputError(f"{what} must be a statecast.{kind.__name__}, not {type(value).__name__}")
    return value


def _entities(
    attributes: Mapping[int, Mapping[str, Value]],
    relations: Mapping[int, Mapping[str, Iterable[int]]],
) -> dict[int, Entity]:
    return {
        _entity_id(key): Entity(
            category="",
            attributes=_expect_mapping(attributes.get(key, {}), key),
            relations={
                name: _targets(name, targets)
                for name, targets in _expect_mapping(relations.get(key, {}), key).items()
            },
        )
        for key in {**attributes, **relations}
    }


def _expect_mapping(value: Mapping[str, T], entity_id: int) -> Mapping[str, T]:
    if not isinstance(value, Mapping):
        raise InputError(f"the attributes and relations of entity {entity_id} must be by name")
    return value


def _targets(relation: str, targets: Iterable[int]) -> tuple[int, ...]:
    if not isinstance(targets, Iterable):
        raise InputError(f"the relation {relation!r} must be a list of ids, not {targets!r:.80}")
    return tuple(map(_entity_id, targets))


def _strengths(held: Mapping[str, float]) -> dict[str, float]:
    try:
        return {name: float(strength) for name, strength in dict(held).items()}
    except (TypeError, ValueError):
        raise InputError('input must be strengths by action, such as {"fire": 1.0}') from None


def _seconds(time: float) -> float:
    try:
        return fields.number(time, "time")
    except TypeError:
        raise InputError(f"time must be a number of seconds, not {time!r:.80}") from None


def _entity_id(value: object) -> int:
    if not isinstance(value, Integral) or not 0 < int(value) < 2**32:
        raise InputError(f"an entity's id is a whole number from 1 to 2**32 - 1, not {value!r}")
    return int(value)
