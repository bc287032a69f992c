"""Messages to and from plain data. Decoding checks everything, and raises `InputError`."""

from collections.abc import Mapping, Sequence

import numpy as np
from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet

from statecast import limits
from statecast.arrays import F32, F64, U8
from statecast.errors import InputError
from statecast.scene.camera import Camera
from statecast.scene.environment import Decal, Environment, Fog, Lamp, Sun, Vector
from statecast.scene.proxy import Proxy
from statecast.scene.snapshot import Event
from statecast.wire import fields, wire_pb2
from statecast.wire.census import AnyMessage, bounded

PROTOCOL = 1

Buffer = bytes | bytearray | memoryview

_STATE = {wire_pb2.ClientMessage.UPDATE_FIELD_NUMBER, wire_pb2.ClientMessage.CAPTURED_FIELD_NUMBER}
_LOG18_NEAR = 0.01
_LOG18_FAR = 1e4
_LOG18_BACKGROUND = 2**18 - 1
_LOG18_STEP = float(np.log(_LOG18_FAR / _LOG18_NEAR)) / (_LOG18_BACKGROUND - 1)
_LOG18_DIGIT = np.clip(np.rint((np.arange(256) - 64) / 3), 0, 63).astype(np.int32)  # By level.


def parse(kind: type[AnyMessage], data: Buffer) -> AnyMessage:
    limits.check(len(data), limits.MESSAGE_BYTES, "bytes in a message")
    try:
        return bounded(kind, bytes(data))
    except (DecodeError, UnicodeDecodeError):
        raise InputError(
            f"malformed message: {len(data):,} bytes that are not a {kind.DESCRIPTOR.full_name}"
        ) from None


def parse_greeting(data: Buffer) -> wire_pb2.ClientMessage | None:
    """For a peer that has not been welcomed. A message that holds state is None, and unread."""
    if len(data) > limits.GREETING_BYTES:
        return None
    try:
        outline = UnknownFieldSet(Empty.FromString(bytes(data)))  # Its fields stay bytes.
    except DecodeError:
        raise InputError(f"malformed message: {len(data):,} bytes that are no greeting") from None
    if any(outline[index].field_number in _STATE for index in range(len(outline))):
        return None
    return parse(wire_pb2.ClientMessage, data)


def encode_camera(camera: Camera) -> wire_pb2.Camera:
    return wire_pb2.Camera(
        width=camera.width,
        height=camera.height,
        world_from_camera=camera.world_from_camera[:3].ravel().tolist(),
        clip_from_camera=camera.clip_from_camera.ravel().tolist(),
    )


def decode_camera(message: wire_pb2.Camera) -> Camera:
    pose = fields.numbers(message.world_from_camera, 12, "world_from_camera")
    projection = fields.numbers(message.clip_from_camera, 16, "clip_from_camera")
    return Camera(
        width=message.width,
        height=message.height,
        world_from_camera=np.array((*pose, 0, 0, 0, 1), np.float64).reshape(4, 4),
        clip_from_camera=np.array(projection).reshape(4, 4),
    )


def decode_transform(values: Sequence[float], what: str) -> F64:
    """Twelve numbers as a (3, 4) matrix."""
    return np.array(fields.numbers(values, 12, what)).reshape(3, 4)


def encode_environment(environment: Environment) -> wire_pb2.Environment:
    sun, fog = environment.sun, environment.fog
    return wire_pb2.Environment(
        sun=wire_pb2.Sun(**vars(sun)) if sun else None,
        ambient=environment.ambient,
        background=environment.background,
        fog=wire_pb2.Fog(**vars(fog)) if fog else None,
        lamps=[wire_pb2.Lamp(**vars(lamp)) for lamp in environment.lamps],
        decals=[wire_pb2.Decal(**vars(decal)) for decal in environment.decals],
    )


def decode_environment(message: wire_pb2.Environment) -> Environment:
    limits.check(len(message.lamps), limits.LAMPS, "lamps")
    limits.check(len(message.decals), limits.DECALS, "decals")
    return Environment(
        sun=_decode_sun(message.sun) if message.HasField("sun") else None,
        ambient=fields.vector(message.ambient, "the ambient light", (0.0, 0.0, 0.0)),
        background=fields.vector(message.background, "the background", Environment.background),
        fog=_decode_fog(message.fog) if message.HasField("fog") else None,
        lamps=tuple(map(_decode_lamp, message.lamps)),
        decals=tuple(map(_decode_decal, message.decals)),
    )


def _direction(direction: Vector, what: str) -> Vector:
    if max(map(abs, direction)) < 1 / limits.MAGNITUDE:
        raise InputError(f"{what} has no length")
    return direction


def _decode_sun(sun: wire_pb2.Sun) -> Sun:
    what = "the sun's direction"
    return Sun(
        direction=_direction(fields.vector(sun.direction, what), what),
        color=fields.vector(sun.color, "the sun's colour", Sun.color),
        shadow=fields.number(sun.shadow, "the sun's shadow", 0, 1),
        shadow_fades_from=fields.number(sun.shadow_fades_from, "where shadows start to fade", 0),
        shadow_fades_to=fields.number(sun.shadow_fades_to, "where shadows end", 0),
    )


def _decode_fog(fog: wire_pb2.Fog) -> Fog:
    return Fog(
        color=fields.vector(fog.color, "the fog's colour"),
        density=fields.number(fog.density, "the fog's density", 0),
    )


def _decode_lamp(lamp: wire_pb2.Lamp) -> Lamp:
    direction = fields.vector(lamp.direction, "a lamp's direction", Lamp.direction)
    return Lamp(
        position=fields.vector(lamp.position, "a lamp's position"),
        color=fields.vector(lamp.color, "a lamp's colour", Lamp.color),
        range=fields.number(lamp.range, "a lamp's range", 0),
        decay=fields.number(lamp.decay, "a lamp's decay"),
        direction=_direction(direction, "a spot's direction") if lamp.cone_degrees else direction,
        cone_degrees=fields.number(lamp.cone_degrees, "a lamp's cone", 0, 180),
    )


def _decode_decal(decal: wire_pb2.Decal) -> Decal:
    return Decal(
        kind=fields.name(decal.kind, "a decal's kind"),
        world_from_box=fields.numbers(decal.world_from_box, 12, "a decal's world_from_box"),
    )


def encode_proxy(proxy: Proxy) -> wire_pb2.Proxy:
    return wire_pb2.Proxy(
        vertices=np.asarray(proxy.vertices, "<f4").tobytes(),
        triangles=np.asarray(proxy.triangles, "<u4").tobytes(),
        one_sided=proxy.one_sided,
        periods=proxy.periods if any(proxy.periods) else (),
    )


def decode_proxy(message: wire_pb2.Proxy) -> Proxy:
    triangles = fields.packed(message.triangles, np.uint32, (3,), "a proxy's triangles")
    limits.check(len(triangles), limits.PROXY_TRIANGLES, "proxy triangles")
    vertices = fields.packed(message.vertices, np.float32, (3,), "a proxy's vertices")
    limits.check(len(vertices), limits.PROXY_VERTICES, "proxy vertices")
    periods = fields.vector(message.periods, "a proxy's periods", (0.0, 0.0, 0.0))
    return Proxy(vertices, triangles, message.one_sided, periods)


def encode_event(event: Event) -> wire_pb2.Event:
    attributes = fields.encode_attributes(event.attributes)
    return wire_pb2.Event(name=event.name, entity=event.entity, attributes=attributes)


def decode_event(message: wire_pb2.Event) -> Event:
    name = fields.name(message.name, "an event's name")
    return Event(name, message.entity, fields.decode_attributes(message.attributes))


def encode_input(actions: Mapping[str, float]) -> wire_pb2.Input:
    return wire_pb2.Input(
        actions=[wire_pb2.Action(name=name, strength=value) for name, value in actions.items()]
    )


def decode_input(message: wire_pb2.Input) -> dict[str, float]:
    limits.check(len(message.actions), limits.ACTIONS, "actions")
    return {
        fields.name(action.name, "an action's name"): fields.number(
            action.strength, "an action's strength"
        )
        for action in message.actions
    }


def decode_color(data: Buffer, width: int, height: int) -> U8:
    """(H, W, 3), sharing the memory of `data`."""
    return _pixels(data, width, height, 3, "colour")


def encode_depth(encoding: int, depth: F32) -> bytes:
    if encoding == wire_pb2.DEPTH_ENCODING_FLOAT32:
        return np.asarray(depth, "<f4").tobytes()
    if encoding != wire_pb2.DEPTH_ENCODING_LOG18:
        raise InputError(f"depth cannot be written in encoding {encoding}")
    clamped = np.clip(depth.astype(np.float64), _LOG18_NEAR, _LOG18_FAR)
    steps = np.rint(np.log(clamped / _LOG18_NEAR) / _LOG18_STEP)
    code = np.where(np.isfinite(depth), steps, _LOG18_BACKGROUND).astype(np.int32)
    return (64 + 3 * ((code[..., None] >> [12, 6, 0]) & 63)).astype(np.uint8).tobytes()


def decode_depth(encoding: int, data: Buffer, width: int, height: int) -> F32:
    """(H, W) metres along -Z, with `inf` for background."""
    if encoding == wire_pb2.DEPTH_ENCODING_FLOAT32:
        depth: F32 = _pixels(data, width, height, 4, "depth").view("<f4")[..., 0]
        if not (depth > -np.inf).all():
            raise InputError("the depth part holds NaN or minus infinity")
        return depth
    if encoding != wire_pb2.DEPTH_ENCODING_LOG18:
        raise InputError(f"depth encoding {encoding} is not known")
    digits = _LOG18_DIGIT[_pixels(data, width, height, 3, "depth")]
    code = digits[..., 0] << 12 | digits[..., 1] << 6 | digits[..., 2]
    depth = (_LOG18_NEAR * np.exp(code * _LOG18_STEP)).astype(np.float32)
    depth[code == _LOG18_BACKGROUND] = np.inf
    return depth


def _pixels(data: Buffer, width: int, height: int, pixel_bytes: int, what: str) -> U8:
    pixels = np.frombuffer(data, np.uint8)
    if len(pixels) != (size := width * height * pixel_bytes):
        raise InputError(
            f"the {what} part has {len(pixels):,} bytes, but {width}x{height} needs {size:,}"
        )
    return pixels.reshape(height, width, pixel_bytes)
