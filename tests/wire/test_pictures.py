import numpy as np
import pytest

from statecast import InputError
from statecast.scene.state import Scene
from statecast.wire import codec, wire_pb2
from statecast.wire.pictures import decode_picture
from tests.service.rig import CAMERA, cube, spawning

LOG18, FLOAT32 = wire_pb2.DEPTH_ENCODING_LOG18, wire_pb2.DEPTH_ENCODING_FLOAT32


def test_log_depth_has_the_stated_levels():
    depth = np.array([[0.001, 0.01, 10, 1e4, 1e6, np.inf]], np.float32)
    levels = np.frombuffer(codec.encode_depth(LOG18, depth), np.uint8).reshape(6, 3)
    near, halfway, far = [64, 64, 64], [157, 253, 253], [253, 253, 250]
    assert levels.tolist() == [near, near, halfway, far, far, [253, 253, 253]]
    decoded = codec.decode_depth(LOG18, levels.tobytes(), 6, 1)
    assert decoded[0].tolist() == pytest.approx([0.01, 0.01, 10, 1e4, 1e4, np.inf])


def test_log_depth_survives_an_error_of_one_level():
    depth = np.geomspace(0.01, 1e4, 5000, dtype=np.float32).reshape(50, 100)
    levels = np.frombuffer(codec.encode_depth(LOG18, depth), np.uint8)
    noisy = (levels + np.random.default_rng(0).integers(-1, 2, len(levels))).astype(np.uint8)
    assert np.abs(codec.decode_depth(LOG18, noisy.tobytes(), 100, 50) / depth - 1).max() < 2.7e-5


@pytest.mark.parametrize(("encoding", "error"), [(FLOAT32, 0), (LOG18, 1.4e-4)])
def test_a_wall_keeps_its_depth_when_something_far_appears(encoding, error):
    walls = [
        codec.decode_depth(encoding, codec.encode_depth(encoding, np.float32([[5, far]])), 2, 1)
        for far in (np.inf, 500)
    ]
    assert walls[0][0, 0] == walls[1][0, 0] == pytest.approx(5, abs=error)


@pytest.fixture
def scene():
    scene = Scene()
    light = wire_pb2.Environment(decals=[wire_pb2.Decal(world_from_box=cube().ravel())])
    scene.apply(wire_pb2.Update(tick=8, environment=light, **spawning(1, 2, 3)))
    return scene


def captured(encoding=0, **fields):
    capture = wire_pb2.Capture(camera=codec.encode_camera(CAMERA.resized(2, 1)), **fields)
    return wire_pb2.Captured(capture=capture, depth=encoding)


def test_a_whole_picture_keeps_the_scene(scene):
    parts = [bytes(range(6)), np.float32([2, np.inf]).tobytes()]
    picture = decode_picture(scene, captured(FLOAT32, color=True, depth=True), parts)
    assert picture.rgb.tolist() == [[[0, 1, 2], [3, 4, 5]]]
    assert picture.depth.tolist() == [[2, np.inf]]
    assert picture.shot.scene is scene.snapshot()
    assert (picture.shot.tick, picture.isolated) == (8, False)


def test_an_isolated_picture_holds_its_parts_where_they_were_staged(scene):
    turn_and_lift = [0, 0, 1, 0, 0, 1, 0, 100, -1, 0, 0, 0]
    message = captured(isolate=True, parts=[3, 1], staged_from_world=turn_and_lift)
    shown = decode_picture(scene, message, []).shot.scene
    assert shown.parts.tolist() == shown.boxes.ids.tolist() == [1, 3]
    assert shown.boxes.world_from_box[0].tolist() == [[0, 0, 1, -5], [0, 1, 0, 100], [-1, 0, 0, 0]]
    assert shown.environment.decals == ()
    assert not len(decode_picture(scene, captured(isolate=True), []).shot.scene.boxes)


@pytest.mark.parametrize(
    ("message", "parts", "reason"),
    [
        (captured(color=True), [], "promises 1"),
        (captured(color=True), [bytes(8)], "2x1 needs 6"),
        (captured(FLOAT32), [np.float32([1, np.nan]).tobytes()], "NaN"),
        (captured(9), [bytes(6)], "encoding 9"),
    ],
)
def test_a_damaged_picture_is_refused(scene, message, parts, reason):
    with pytest.raises(InputError, match=reason):
        decode_picture(scene, message, parts)
