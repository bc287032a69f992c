import numpy as np
import pytest

from statecast import Camera, InputError, look_at

SIZE = {"width": 160, "height": 90}
CLIP = Camera.perspective(**SIZE).clip_from_camera


def project(camera, point):
    clip = camera.clip_from_camera @ camera.camera_from_world @ (*point, 1)
    return clip[:3] / clip[3]


def test_a_perspective_frustum_fills_the_clip_cube():
    camera = Camera.perspective(**SIZE, fov_y_degrees=90, near=9, far=90)
    np.testing.assert_allclose(project(camera, (16, 9, -9)), (1, 1, -1))
    np.testing.assert_allclose(project(camera, (-160, -90, -90)), (-1, -1, 1))


def test_an_orthographic_volume_fills_the_clip_cube():
    camera = Camera.orthographic(**SIZE, size_y=18, near=-3, far=40)
    np.testing.assert_allclose(project(camera, (16, 9, 3)), (1, 1, -1))
    np.testing.assert_allclose(project(camera, (-16, -9, -40)), (-1, -1, 1))


@pytest.mark.parametrize("eye", [(3, 4, 5), (1, 9, 1), (1, -9, 1)])
def test_look_at_centres_the_target_even_from_straight_above(eye):
    pose = look_at(eye, (1, 1, 1))
    np.testing.assert_allclose(pose[:3, :3] @ pose[:3, :3].T, np.eye(3), atol=1e-12)
    assert np.linalg.det(pose) == pytest.approx(1)
    ahead = np.linalg.inv(pose) @ (1, 1, 1, 1)
    np.testing.assert_allclose(ahead[:3], (0, 0, -np.linalg.norm(np.subtract(eye, 1))), atol=1e-12)


def test_resizing_keeps_the_view():
    camera = Camera.perspective(**SIZE)
    assert camera.resized(320, 180) == Camera.perspective(width=320, height=180) != camera


def test_a_camera_does_not_follow_the_array_it_was_made_from():
    pose = np.eye(4)
    camera = Camera.perspective(**SIZE, world_from_camera=pose)
    pose[0, 3] = 5
    assert camera.world_from_camera[0, 3] == 0 and not camera.world_from_camera.flags.writeable


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"height": 0}, "height must be a whole number"),
        ({"width": 1.5}, "width must be a whole number"),
        ({"width": 8193}, "limit of 8,192"),
        ({"width": 8192, "height": 8192}, "limit of 33,177,600"),
        ({"fov_y_degrees": 180}, "fov_y_degrees"),
        ({"fov_y_degrees": np.nan}, "fov_y_degrees"),
        ({"near": 0}, "0 < near < far"),
        ({"near": 5, "far": 5}, "0 < near < far"),
        ({"world_from_camera": np.eye(3)}, r"shape \(4, 4\)"),
        ({"world_from_camera": np.full((4, 4), np.nan)}, "NaN"),
        ({"world_from_camera": np.diag([1, 0, 1, 1])}, "singular"),
        ({"world_from_camera": look_at((1, 2, 3), (0, 0, 0)).T}, "transposed"),
    ],
)
def test_a_bad_argument_is_named(change, message):
    with pytest.raises(InputError, match=message):
        Camera.perspective(**(SIZE | change))


@pytest.mark.parametrize(
    ("clip", "message"),
    [(np.zeros((4, 4)), "singular"), (CLIP * (1, 1, -1, 1), "look along -Z"), ("x", "numbers")],
)
def test_a_bad_projection_is_refused(clip, message):
    with pytest.raises(InputError, match=message):
        Camera(**SIZE, world_from_camera=np.eye(4), clip_from_camera=clip)
