"""The pose-control picture, against what geometry says it must be."""

import numpy as np
import pytest

from statecast import Camera, InputError, Projector, Proxy, look_at
from statecast.projector.pose_control import encode_pose_control
from statecast.render.contract import RendererConfig, Shot
from statecast.render.maps import load
from statecast.scene.snapshot import Snapshot
from tests.projector.scenes import CAMERAS, SQUARE, box, clutter, rectangle, scene

RAMP = Proxy([(-1, -1, -1), (1, 1, -1), (1, 1, 1), (-1, -1, 1)], [(0, 2, 1), (0, 3, 2)])


def picture(boxes, camera=SQUARE, proxies=None, **options):
    stream = load(RendererConfig()).open_stream({"map": "bones", **options})
    return stream.push(Shot(Snapshot(boxes, proxies=proxies or {}), camera))[0].rgb


def test_a_bone_shows_its_height_its_id_and_its_depth_on_black():
    rgb = picture(scene(box((0, 0, -6)), bones=[1]))
    np.testing.assert_array_equal(rgb.any(axis=2), rectangle(40, 60, 40, 60))
    # Its face is 5 m away, where a pixel is 0.1 m, so the rows run from 0.95 m to -0.95 m.
    assert rgb[[40, 50, 59], 50].tolist() == [[136, 138, 170], [128, 138, 170], [120, 138, 170]]


def test_terrain_has_no_green_and_its_red_rises_with_it():
    above = Camera.orthographic(
        width=8, height=8, size_y=16, world_from_camera=look_at((0, 10, 0), (0, 0, 0), (0, 0, -1))
    )
    rgb = picture(scene(box((0, 0, 0), (8, 4, 8))), above, {"thing": RAMP})
    heights = np.arange(-3.5, 4)
    assert (rgb[..., 0] == 128 + 8 * heights).all() and not rgb[..., 1].any()
    assert (rgb[..., 2] == np.ceil(2550 / (20 - heights))).all()


@pytest.mark.parametrize("camera", CAMERAS.values(), ids=CAMERAS)
def test_red_is_the_height_of_the_point_that_is_seen_through_any_camera(camera):
    boxes = clutter(200)
    maps = Projector().compile(boxes, camera, extras=["part", "local", "bone"])
    seen = maps.part > 0
    up = boxes.world_from_box[maps.part[seen] - 1, 1]
    heights = (up[:, :3] * maps.local[seen]).sum(axis=1) + up[:, 3]
    red = encode_pose_control(camera, maps.depth, maps.bone)[..., 0]
    assert seen.sum() > 500 and np.abs(red[seen] - (128 + 8 * heights)).max() < 0.51


def test_191_bones_differ_and_none_is_near_terrain_or_the_next_bone():
    bones = np.array([[*range(1, 193), 2**32 - 1]], np.uint32)
    green = encode_pose_control(SQUARE.resized(193, 1), np.ones((1, 193), "f4"), bones)[0, :, 1]
    assert len(set(green[:191])) == 191 and green[191] == green[0] and green.min() == 65
    assert np.abs(np.diff(green[:192].astype(int))).min() >= 73
    assert green[-1] == 65 + 73 * (2**32 - 1) % 191


def test_no_range_follows_the_scene():
    near = box((-3, 0, -6))
    before = picture(scene(near, bones=[4]))
    after = picture(scene(near, box((200, 0, -510), (50, 400, 10)), bones=[4, 90]))
    np.testing.assert_array_equal(before[:, :50], after[:, :50])
    assert after[[15, 85], 70, 0].tolist() == [255, 1]  # Past the range, and still not sky.


def test_the_datum_serves_a_level_that_lies_high():
    high = Camera.perspective(
        width=100,
        height=100,
        fov_y_degrees=90,
        world_from_camera=look_at((0, 900, 0), (0, 900, -1)),
    )
    lifted = picture(scene(box((0, 900, -6))), high, datum=900)
    np.testing.assert_array_equal(lifted, picture(scene(box((0, 0, -6)))))


@pytest.mark.parametrize("datum", ["low", True, float("nan"), float("inf")])
def test_a_datum_that_is_no_height_is_refused(datum):
    with pytest.raises(InputError, match="datum is a height"):
        load(RendererConfig(options={"datum": datum}))
