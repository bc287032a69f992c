import numpy as np
import pytest

from statecast import Camera, InputError, Projector, look_at
from tests.projector.scenes import CUBE, EXTRAS, SQUARE, box, clutter, rectangle, scene

FACE = rectangle(40, 60, 40, 60)  # Of a cube six metres ahead.


def test_extra_maps_are_absent_unless_asked_for():
    maps = Projector().compile(scene(box((0, 0, -6))), SQUARE, extras=["bone"])
    assert [name for name in EXTRAS if getattr(maps, name) is not None] == ["bone"]


def test_asking_for_extra_maps_changes_no_other():
    plain = Projector().compile(clutter(200), SQUARE)
    full = Projector().compile(clutter(200), SQUARE, extras=EXTRAS)
    np.testing.assert_array_equal(plain.depth, full.depth)
    np.testing.assert_array_equal(plain.identity, full.identity)


def test_an_unknown_extra_is_refused_with_the_choices():
    with pytest.raises(InputError, match=r"normal.*albedo"):
        Projector().compile(scene(), SQUARE, extras=["albedo"])


def test_part_and_bone_name_the_box_that_is_seen():
    boxes = scene(box((0, 0, 6)), box((0, 0, -6)), ids=[5, 5], bones=[3, 8])
    maps = Projector().compile(boxes, SQUARE, extras=["part", "bone"])
    np.testing.assert_array_equal(maps.part, 2 * FACE)
    np.testing.assert_array_equal(maps.bone, 8 * FACE)


@pytest.mark.parametrize("proxies", [{}, {"thing": CUBE}])
@pytest.mark.parametrize(("centre", "half"), [(-6, 1), (-6, -1), (-5, 0)])
def test_a_face_has_its_normal_and_its_place_in_the_box(centre, half, proxies):
    boxes = scene(box((0, 0, centre), (1, 1, half)))
    maps = Projector().compile(boxes, SQUARE, proxies=proxies, extras=["normal", "local"])
    np.testing.assert_allclose(maps.normal, FACE[..., None] * (0, 0, 1), atol=1e-6)
    np.testing.assert_allclose(maps.local[40, 59], (0.95, 0.95, half), atol=1e-5)
    assert not maps.local[~FACE].any()


def test_local_positions_lie_on_the_surface_of_the_cube():
    maps = Projector().compile(clutter(200), SQUARE, extras=["local"])
    reach = np.abs(maps.local[maps.identity != 0]).max(axis=1)
    assert reach.max() == 1 and np.quantile(reach, 0.01) > 0.999


def motion(**previous):
    return Projector().compile(scene(box((0, 0, -6))), SQUARE, extras=["motion"], **previous).motion


def test_motion_is_the_pixels_that_a_point_has_moved():
    moved = motion(previous_world_from_box=[box((-0.5, 0.2, -6))])
    np.testing.assert_allclose(moved, FACE[..., None] * (5, 2), atol=1e-4)


def test_motion_includes_the_cameras_own_in_pixels_of_the_present_frame():
    before = Camera(50, 50, look_at((-1, 0, 0), (-1, 0, -1)), SQUARE.clip_from_camera)
    expected = FACE[..., None] * (-10, 0)
    np.testing.assert_allclose(motion(previous_camera=before), expected, atol=1e-4)


@pytest.mark.parametrize("centre", [(0, 0, -6), (3, 0, 6), (np.nan, 0, -6)])
def test_a_point_that_stood_still_or_came_from_no_pixel_has_no_motion(centre):
    np.testing.assert_allclose(motion(previous_world_from_box=[box(centre)]), 0, atol=1e-4)
