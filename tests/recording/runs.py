"""A small run whose every tick is known: a box that slides right, a metre each ten ticks."""

import io

import numpy as np
from mcap.reader import SeekingReader

from statecast.recording import Recorder
from statecast.scene.camera import Camera, look_at
from statecast.scene.state import Scene
from statecast.wire import codec, wire_pb2

WIDTH, HEIGHT = 32, 18
CAMERA = Camera.perspective(
    width=WIDTH,
    height=HEIGHT,
    fov_y_degrees=60,
    world_from_camera=look_at((0, 0, 6), (0, 0, 0)),
    near=0.1,
    far=100,
)
RGB = (np.arange(HEIGHT * WIDTH * 3) * 7 % 256).astype(np.uint8).reshape(HEIGHT, WIDTH, 3)
DEPTH = (1 + np.arange(HEIGHT * WIDTH) / 8).astype(np.float32).reshape(HEIGHT, WIDTH)


def update_at(tick):
    pose = np.eye(3, 4, dtype="<f4")
    pose[0, 3] = tick / 10
    update = wire_pb2.Update(
        tick=tick,
        time=tick / 20,
        full=tick == 0,
        poses=wire_pb2.Poses(parts=np.array([1], "<u4").tobytes(), world_from_box=pose.tobytes()),
        views=[wire_pb2.View(id=1, camera=codec.encode_camera(CAMERA))],
    )
    if tick == 0:
        update.spawns.add(id=7, category="crate").parts.add(id=1)
    return update


def busy_update(tick):
    """Things also come, go and change, so that a scene's past shows in its tables."""
    update = update_at(tick)
    if tick % 10 == 3:
        pose = np.eye(3, 4, dtype="<f4") / 2
        pose[:, 3] = (-2, tick / 50, 1)
        update.kinds.add(id=tick, key=f"mesh {tick}", color=(tick / 100, 0, 1))
        update.spawns.add(id=200 - tick, category=f"thing {99 - tick}").parts.add(
            id=tick, kind=tick
        )
        update.poses.parts += np.array([tick], "<u4").tobytes()
        update.poses.world_from_box += pose.tobytes()
    if tick % 20 == 9:
        update.despawns.append(200 - (tick - 6))
    if tick % 8 == 1:
        update.changes.add(id=7).attributes.add(name="health", integer=100 - tick // 8)
        update.events.add(name="hit", entity=7)
        update.input.CopyFrom(codec.encode_input({"fire": 1.0} if tick % 16 == 1 else {}))
    return update


def picture_at(tick):
    capture = wire_pb2.Capture(camera=codec.encode_camera(CAMERA), color=True, depth=True, view=1)
    captured = wire_pb2.Captured(tick=tick, capture=capture, depth=wire_pb2.DEPTH_ENCODING_FLOAT32)
    return captured, [RGB.tobytes(), DEPTH.astype("<f4").tobytes()]


def record(path, updates, pictures_at=()):
    scene = Scene()
    with Recorder(path) as recorder:
        for update in updates:
            scene.apply(update)
            recorder.write_update(update, scene)
            if update.tick in pictures_at:
                recorder.write_captured(*picture_at(update.tick))
    return path


def record_ticks(path, count, pictures_at=()):
    return record(path, map(update_at, range(count)), pictures_at)


def spoil_chunk(path, number):
    """Makes it fail its checksum."""
    data = bytearray(path.read_bytes())
    chunk = SeekingReader(io.BytesIO(data)).get_summary().chunk_indexes[number]
    data[chunk.chunk_start_offset + 33] ^= 0xFF
    path.write_bytes(data)
    return path
