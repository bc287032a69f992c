"""Scenes whose maps follow from geometry."""

import warnings

import numpy as np
import pytest

from statecast import Camera, Direction, Projector, look_at
from statecast.wire import codec, wire_pb2
from tests.projector.scenes import SQUARE, assert_same_maps, box, rectangle, scene, turn_about_y

PIXEL_Y, PIXEL_X = np.mgrid[:100, :100] + 0.5
# Where each of SQUARE's rays is at a depth of one metre.
RAY_X, RAY_Y = (PIXEL_X - 50) / 50, (50 - PIXEL_Y) / 50


def draw(*poses, camera=SQUARE, **rest):
    return Projector().compile(scene(*poses, **rest), camera)


def test_an_empty_scene_is_all_background():
    maps = draw()
    assert maps.categories == ("",)
    assert not (maps.identity.any() or maps.semantic.any() or maps.direction.any())
    assert np.isposinf(maps.depth).all()


def test_a_cube_fills_its_square_in_all_four_maps():
    maps = draw(box((0, 0, -6)), ids=[2**32 - 1], categories=["crate"])
    inside = rectangle(40, 60, 40, 60)
    expected = {
        "identity": inside * np.uint32(2**32 - 1),
        "semantic": inside * np.uint32(1),
        "direction": inside * np.uint8(Direction.STILL),
        "depth": np.where(inside, np.float32(5), np.float32(np.inf)),
    }
    for name, values in expected.items():
        np.testing.assert_array_equal(getattr(maps, name), values, strict=True)
    assert maps.categories == ("", "crate")


def test_the_first_pixel_is_top_left():
    maps = draw(box((-4, 3, -5), (1, 2, 0)))
    np.testing.assert_array_equal(maps.identity, rectangle(0, 40, 0, 20))


def test_a_box_that_starts_behind_the_camera_is_clipped_cleanly():
    maps = draw(box((1.51, 0, -1), (0.5, 0.5, 2)))
    depth = 1.01 / RAY_X  # Of its left face, the only one that can be seen.
    seen = (depth > 0) & (depth <= 3) & (np.abs(RAY_Y * depth) <= 0.5)
    assert seen.sum() > 500
    np.testing.assert_allclose(maps.depth, np.where(seen, depth, np.inf), rtol=1e-6)


@pytest.mark.parametrize(
    "pose",
    [
        pytest.param(box((0, 0, 5)), id="behind"),
        pytest.param(box((0.5, 0, -2), (4, 4, 4)), id="around the camera"),
        pytest.param(box((0, 0, -1.05)), id="cut open by the near plane"),
        pytest.param(box((0, 0, -1200), (100, 100, 100)), id="past the far plane"),
        pytest.param(box((0, 0, -5), (1, 0, 0)), id="a line"),
        pytest.param(box((0, 0, -5), (0, 0, 0)), id="a point"),
    ],
)
def test_a_box_with_no_outer_face_in_view_has_no_pixels(pose):
    assert not draw(pose).identity.any()


def test_a_box_around_the_camera_hides_nothing():
    maps = draw(box((0, 0, 0), (2, 2, 2)), box((0, 0, -6)))
    np.testing.assert_array_equal(maps.identity, 2 * rectangle(40, 60, 40, 60))


@pytest.mark.parametrize("far", [30, np.inf])
def test_a_floor_ends_at_the_far_plane(far):
    camera = Camera.perspective(width=100, height=100, fov_y_degrees=90, far=far)
    maps = draw(box((0, -2, 0), (1e4, 1, 1e4)), camera=camera)
    depth = -1 / RAY_Y
    expected = np.where((depth > 0) & (depth < far), depth, np.inf)
    np.testing.assert_allclose(maps.depth, expected, rtol=1e-6)


def test_a_walls_depth_stays_five_metres_when_a_far_box_appears():
    wall = box((-5, 0, -5.5), (5, 10, 0.5))
    before, after = draw(wall), draw(wall, box((200, 0, -510), (50, 50, 10)))
    assert (before.depth[:, :50] == 5).all() and (after.depth[:, :50] == 5).all()
    assert after.depth[50, 70] == 500
    for encoding, error in (
        (wire_pb2.DEPTH_ENCODING_FLOAT32, 0),
        (wire_pb2.DEPTH_ENCODING_LOG18, 1e-4),
    ):
        for maps in (before, after):
            sent = codec.decode_depth(encoding, codec.encode_depth(encoding, maps.depth), 100, 100)
            np.testing.assert_allclose(sent[:, :50], 5, rtol=error)


def test_three_hundred_boxes_keep_three_hundred_ids_and_categories():
    poses = [box((x - 9.5, y - 7.5, -10), (0.4, 0.4, 0)) for x in range(20) for y in range(15)]
    ids = 2**24 + np.arange(300)
    maps = draw(*poses, ids=ids, categories=[str(entity) for entity in ids])
    np.testing.assert_array_equal(np.unique(maps.identity), [0, *ids])
    seen = maps.identity != 0
    names = np.array(maps.categories)[maps.semantic]
    np.testing.assert_array_equal(names[seen], maps.identity[seen].astype(str))


def test_more_categories_than_sixteen_bits_hold_keep_their_index():
    names = [f"{row:05}" for row in range(70_000)]
    boxes = scene(*np.tile(box((0, 0, -6)), (len(names), 1, 1)), categories=names).take([-1])
    maps = Projector().compile(boxes, SQUARE)
    assert maps.categories[maps.semantic[50, 50]] == "69999"


@pytest.mark.parametrize("thickness", [0, 1e-30, 1e-9])
@pytest.mark.parametrize("order", [(0, 1, 2, 3), (2, 0, 1, 3), (0, 2, 1, 3)])
def test_a_flat_box_is_drawn_whichever_axis_is_flat(order, thickness):
    maps = draw(box((0, 0, -5), (1, 2, thickness))[:, order])
    np.testing.assert_array_equal(maps.depth, np.where(rectangle(30, 70, 40, 60), 5, np.inf))


def test_three_axes_in_one_plane_make_a_hexagon():
    maps = draw([[1.02, 0, 1, 0], [0, 1.02, 1, 0], [0, 0, 0, -5]])
    x, y = 5 * RAY_X, 5 * RAY_Y
    np.testing.assert_array_equal(maps.identity, np.max(np.abs([x, y, x - y]), axis=0) < 2.03)


def test_a_mirrored_box_looks_like_its_twin():
    turn = turn_about_y(30)
    mirrored = draw(box((1, 1, -6), (-1, 2, 0.5), turn))
    assert mirrored.identity.any()
    assert_same_maps(mirrored, draw(box((1, 1, -6), (1, 2, 0.5), turn)))


def test_a_sheared_box_shows_a_parallelogram():
    maps = draw([[1.05, 1, 0, 0], [0, 1, 0, 0], [0, 0, 0.001, -5.001]])
    x, y = 5 * RAY_X, 5 * RAY_Y
    np.testing.assert_array_equal(maps.identity, (np.abs(x - y) < 1.05) & (np.abs(y) < 1))


@pytest.mark.parametrize("number", [np.nan, np.inf, 1e300])
@pytest.mark.parametrize("field", ["world_from_box", "velocities"])
def test_a_box_with_a_bad_number_is_left_out_with_one_warning(field, number):
    arrays = {
        "world_from_box": np.array([box((0, 0, -6)), box((0, 0, -3)), box((1, 0, -3))]),
        "velocities": np.zeros((3, 3)),
    }
    arrays[field][1:, 0] = number
    projector = Projector()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        boxes = scene(*arrays["world_from_box"], ids=[1, 77, 77], velocities=arrays["velocities"])
        frames = [projector.compile(boxes, SQUARE) for _ in range(3)]
    assert [str(warning.message).split(":")[0] for warning in caught] == ["entity 77"]
    for maps in frames:
        np.testing.assert_array_equal(maps.identity, rectangle(40, 60, 40, 60))


@pytest.mark.parametrize("degrees", [0, 25])
@pytest.mark.parametrize("ids", [(3, 2**31 + 9), (2**31 + 9, 3)])
def test_the_lower_id_wins_where_faces_share_a_plane(ids, degrees):
    pose = look_at(turn_about_y(degrees) @ (0, 0, 1), (0, 0, 0))
    camera = Camera.perspective(width=100, height=100, world_from_camera=pose)
    maps = draw(box((0, 0, -6), (90, 90, 1)), box((1, 2, -8), (70, 50, 3)), ids=ids, camera=camera)
    assert (maps.identity == 3).all()


def test_the_earlier_part_wins_within_an_entity():
    larger = box((0, 0, -7), (3, 3, 2))
    maps = draw(box((0, 0, -6)), larger, ids=[4, 4], velocities=[(1, 0, 0), (-1, 0, 0)])
    np.testing.assert_array_equal(maps.direction == Direction.RIGHT, rectangle(40, 60, 40, 60))


def test_boxes_that_touch_along_a_column_of_rays_show_no_crack():
    camera = Camera.perspective(width=101, height=101)
    maps = draw(box((-9, 0, -6), (9, 9, 1)), box((9, 0, -6), (9, 9, 1)), camera=camera)
    assert (maps.depth == 5).all()


def test_an_orthographic_camera_keeps_sizes_and_sees_behind_itself():
    camera = Camera.orthographic(width=200, height=100, size_y=10, near=-20, far=100)
    maps = draw(box((-5, 0, -51)), box((5, 2, 9)), camera=camera)
    far, near = rectangle(40, 60, 40, 60, camera), rectangle(20, 40, 140, 160, camera)
    np.testing.assert_array_equal(maps.depth, np.select([far, near], [50, -10], np.inf))


def test_a_scene_far_from_the_origin_looks_the_same():
    offset = np.array([2.0**20, 0, -(2.0**20)])
    views = []
    for origin in (np.zeros(3), offset):
        pose = look_at(origin + np.array([3, 2, 4]), origin)
        camera = Camera.perspective(width=100, height=100, world_from_camera=pose)
        views.append(draw(box(origin, turn=turn_about_y(20)), camera=camera))
    assert views[0].identity.any()
    np.testing.assert_allclose(views[0].depth, views[1].depth, rtol=1e-6)


@pytest.mark.parametrize(
    ("width", "height"), [(1, 1), (3, 2), (129, 33), (1280, 720), (1366, 768), (8192, 1)]
)
def test_every_pixel_of_an_odd_frame_is_drawn(width, height):
    camera = Camera.perspective(width=width, height=height)
    maps = draw(box((0, 0, -6), (1e6, 1e6, 1)), camera=camera)
    np.testing.assert_array_equal(maps.depth, np.full((height, width), 5))


@pytest.mark.parametrize(
    ("velocity", "expected"),
    [
        ((0.049, 0, 0), Direction.STILL),
        ((0.05, 0, 0), Direction.RIGHT),
        ((0.03, 0.04, 0.03), Direction.UP),
        ((-2, 1, 1), Direction.LEFT),
        ((0, -1, 0), Direction.DOWN),
        ((0, 0, -1), Direction.FORWARD),
        ((0, 0, 1), Direction.BACKWARD),
        ((-1, 1, 1), Direction.LEFT),
        ((0, -1, 1), Direction.DOWN),
    ],
)
def test_direction_is_the_largest_component_of_velocity(velocity, expected):
    assert draw(box((0, 0, -6)), velocities=[velocity]).direction[50, 50] == expected


@pytest.mark.parametrize(
    ("velocity", "expected"), [((3, 0, 0), Direction.FORWARD), ((0, 0, 3), Direction.RIGHT)]
)
def test_direction_is_in_the_cameras_axes(velocity, expected):
    camera = Camera.perspective(width=9, height=9, world_from_camera=look_at((0, 0, 0), (1, 0, 0)))
    assert draw(box((6, 0, 0)), velocities=[velocity], camera=camera).direction[4, 4] == expected
