"""A small run whose every tick is known: a box that slides right, a metre each ten ticks."""

import numpy as np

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


def picture_at(tick):
    capture = wire_pb2.Capture(camera=codec.encode_camera(CAMERA), color=True, depth=True)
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
