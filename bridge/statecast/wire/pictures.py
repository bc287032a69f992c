"""Pictures on the wire: a message that describes them, then a part for colour and for depth."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from statecast.arrays import F32, U8
from statecast.errors import InputError
from statecast.render.contract import Frame, Picture, Shot
from statecast.scene.camera import Camera
from statecast.scene.snapshot import Snapshot
from statecast.scene.state import Scene
from statecast.wire import codec, compression, wire_pb2
from statecast.wire.codec import Buffer


def encode_frame(
    frame: Frame, view: int, *, depth: bool, jpeg_quality: int = 0
) -> tuple[wire_pb2.Frame, list[Buffer]]:
    """Raw parts share the frame's memory wherever its layout is already the wire's."""
    size = (frame.camera.height, frame.camera.width)
    if frame.rgb.shape != (*size, 3) or frame.rgb.dtype != np.uint8:
        raise InputError(
            f"a frame's colour must be uint8 {(*size, 3)}, not {frame.rgb.dtype} {frame.rgb.shape}"
        )
    message = wire_pb2.Frame(view=view, tick=frame.tick, camera=codec.encode_camera(frame.camera))
    parts: list[Buffer] = [np.ascontiguousarray(frame.rgb).data.cast("B")]
    if jpeg_quality:
        message.color = wire_pb2.COLOR_ENCODING_JPEG
        parts = [compression.pack_color(frame.rgb, jpeg_quality)]
    if depth and frame.depth is not None:
        if frame.depth.shape != size:
            raise InputError(f"a frame's depth must be {size}, not {frame.depth.shape}")
        if jpeg_quality:
            message.depth = wire_pb2.DEPTH_ENCODING_ZSTD_FLOAT16
            parts.append(compression.pack_depth(frame.depth))
        else:
            message.depth = wire_pb2.DEPTH_ENCODING_FLOAT32
            parts.append(np.ascontiguousarray(frame.depth, "<f4").view(np.uint8).data.cast("B"))
    return message, parts


def decode_frame(message: wire_pb2.Frame, parts: Sequence[Buffer]) -> Frame:
    camera = codec.decode_camera(message.camera)
    _expect_parts(parts, 1 + bool(message.depth))
    size, depth = (camera.width, camera.height), None
    is_jpeg = message.color == wire_pb2.COLOR_ENCODING_JPEG
    rgb = (compression.unpack_color if is_jpeg else codec.decode_color)(parts[0], *size)
    if message.depth == wire_pb2.DEPTH_ENCODING_ZSTD_FLOAT16:
        depth = compression.unpack_depth(parts[1], *size)
    elif message.depth:
        depth = codec.decode_depth(message.depth, parts[1], *size)
    return Frame(message.tick, camera, rgb, depth)


def decode_picture(scene: Scene, captured: wire_pb2.Captured, parts: Sequence[Buffer]) -> Picture:
    """An engine's own picture, with the part of `scene` that it shows."""
    capture = captured.capture
    camera = codec.decode_camera(capture.camera)
    rgb, depth = _decode_parts(parts, camera, capture.color, captured.depth)
    shot = scene.shot_from(camera)
    if capture.isolate:
        shot = Shot(_isolate(shot.scene, capture), camera, shot.tick, shot.time)
    return Picture(
        shot, rgb, depth, isolated=capture.isolate, solid=capture.solid, effects=capture.effects
    )


def _expect_parts(parts: Sequence[Buffer], expected: int) -> None:
    if len(parts) != expected:
        raise InputError(f"the picture promises {expected} pixel parts, but {len(parts)} follow")


def _decode_parts(
    parts: Sequence[Buffer], camera: Camera, color: bool, encoding: int
) -> tuple[U8 | None, F32 | None]:
    _expect_parts(parts, color + bool(encoding))
    size = camera.width, camera.height
    return (
        codec.decode_color(parts[0], *size) if color else None,
        codec.decode_depth(encoding, parts[-1], *size) if encoding else None,
    )


def _isolate(snapshot: Snapshot, capture: wire_pb2.Capture) -> Snapshot:
    assert snapshot.parts is not None
    rows = np.flatnonzero(np.isin(snapshot.parts, np.array(capture.parts, np.uint32)))
    boxes = snapshot.boxes.take(rows)
    if capture.staged_from_world:
        staged_from_world = codec.decode_transform(capture.staged_from_world, "staged_from_world")
        staged_from_box = staged_from_world[:, :3] @ boxes.world_from_box
        staged_from_box[:, :, 3] += staged_from_world[:, 3]
        boxes = boxes.moved(staged_from_box.astype(np.float32))
    environment = replace(snapshot.environment, decals=())
    return replace(snapshot, boxes=boxes, parts=snapshot.parts[rows], environment=environment)
