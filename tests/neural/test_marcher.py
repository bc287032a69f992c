"""Scenes whose picture follows from geometry."""

import dataclasses
import os
import subprocess
import sys

import numpy as np
import pytest

from statecast import Camera, look_at
from statecast.scene.environment import Environment, Lamp, Sun
from statecast.scene.snapshot import Fade, Kind
from statecast_neural import pixels
from statecast_neural.look.marcher import LoadedLook, Marcher
from statecast_neural.look.renderer import LookRenderer
from tests.neural.toy import DAY, ball_look, camera, floor, pose, rays, shot, trace

BALL = ("ball", pose((0, 0, 0)))


def draw(seen):
    return LookRenderer(ball_look()).open_stream({}).draw(seen)


def pixel_of(view, point):
    column, row, _ = pixels.project(view, np.eye(4), np.array([point], np.float32))
    return int(row[0]), int(column[0])


def assert_matches_ray_tracing(seen):
    _, drawing = draw(seen)
    rows, depth, _ = trace(seen.scene, *rays(seen.camera))
    assert (rows >= 0).mean() > 0.05
    assert (drawing.part != rows).mean() < 0.003
    both = (drawing.part == rows) & (rows >= 0)
    assert np.median(np.abs(drawing.depth[both] - depth[both])) < 0.003


@pytest.mark.parametrize(
    "box",
    [
        pose((0, 0, 0)),
        pose((0.5, 0, 0), (1.5, 0.5, 1), turn=0.7),
        pose((0, 0, 0), (-1, 1, 1)),
        [[1, 0.6, 0, 0], [0, 1, 0, 0], [0, 0.3, 1, 0]],
    ],
    ids=["plain", "squashed", "mirrored", "sheared"],
)
def test_a_field_has_its_shape_under_any_pose(box):
    assert_matches_ray_tracing(shot([("ball", box)]))


def test_what_lies_behind_the_empty_corner_of_a_box_is_seen():
    seen = shot([BALL, ("ball", pose((1.3, 1.3, -2.5), 0.5))])
    assert_matches_ray_tracing(seen)
    assert ((draw(seen)[1].part == 1) & (seen.maps.identity == 1)).sum() > 50


def test_a_camera_inside_a_box_sees_its_field():
    assert_matches_ray_tracing(shot([BALL], camera(eye=(0.9, 0.9, 0.9), fov=100)))


def test_a_camera_inside_the_solid_sees_out():
    _, drawing = draw(shot([BALL, ("ball", pose((0, 0, -4)))], camera((0, 0, 0.2))))
    assert set(np.unique(drawing.part)) == {-1, 1}


def test_a_scene_far_from_the_origin_looks_the_same():
    far = np.array([8192.0, 0, -4096])
    here, _ = draw(shot([BALL]))
    there, _ = draw(shot([("ball", pose(far))], camera(far + np.array([0, 0, 5]), far)))
    assert np.abs(here.astype(int) - there).max() <= 1


def test_an_orthographic_camera_sees_a_disc_of_the_right_size():
    view = Camera.orthographic(
        width=100, height=100, size_y=4, world_from_camera=look_at((3, 4, 5), (0, 0, 0))
    )
    assert (draw(shot([BALL], view))[1].part == 0).sum() == pytest.approx(np.pi * 25**2, rel=0.01)


@pytest.mark.parametrize("kind", ["ball", "unknown"])
@pytest.mark.parametrize("z", [-1.5, 1.5])
def test_a_shadow_follows_what_casts_it(kind, z):
    view = camera((0, 12, 0.01))
    rgb, _ = draw(shot([floor(), (kind, pose((1.5, 1, z), 0.5))], view))
    # The sun's direction is (0.6, 0.8, 0), so 2 m down is 1.5 m along -X.
    assert rgb[pixel_of(view, (0, -1, z))].max() < 0.75 * rgb[pixel_of(view, (0, -1, -z))].min()


def test_a_shadowless_kind_leaves_the_floor_lit():
    view, parts = camera((0, 12, 0.01)), [floor(), ("ball", pose((1.5, 1, 0), 0.5))]
    rgb, _ = draw(shot(parts, view, kinds={"ball": Kind(casts_shadow=False)}))
    assert np.array_equal(rgb[pixel_of(view, (0, -1, 0))], rgb[pixel_of(view, (0, -1, 2))])


@pytest.mark.parametrize(
    ("unseen", "solid", "opacity"), [(1, 2, 1), (3, 5, 0.5), (6, 7, 0), (3, 2, 0)]
)
def test_a_fading_kind_shows_what_is_behind_it(unseen, solid, opacity):
    wall = ("wall", pose((0, 0, -4), (3, 3, 0.1)))
    colors = [(0, 0, 0), (1, 1, 1)]
    scenes = [
        shot([wall], colors=colors[:1]),
        shot([wall, BALL], colors=colors),
        shot([wall, BALL], colors=colors, kinds={"ball": Kind(fade=Fade(unseen, solid))}),
    ]
    behind, front, faded = (draw(seen)[0][48, 64].astype(float) for seen in scenes)
    assert np.abs(front - behind).max() > 50
    assert faded == pytest.approx(behind + opacity * (front - behind), abs=1)


def test_an_unknown_kind_is_clay_in_its_own_colour_lit_by_the_state():
    light = Environment(sun=Sun(direction=(0, 0, 1), color=(0.3, 0.3, 0.3)), ambient=(0.2,) * 3)
    seen = shot([("unknown", pose((0, 0, 0)))], environment=light, colors=[(0.432, 0.102, 0.029)])
    rgb, drawing = draw(seen)
    assert np.array_equal(drawing.part == 0, seen.maps.identity == 1)
    assert np.abs(rgb[48, 64] - np.array([128, 64, 32])).max() <= 2


def test_an_unknown_kind_is_drawn_as_its_category():
    stand_in, _ = draw(shot([("new", pose((0, 0, 0)))], categories=["toy"]))
    assert np.array_equal(stand_in, draw(shot([BALL]))[0])


def test_a_flat_box_is_drawn_and_one_with_a_nan_is_not():
    parts = [("sign", pose((0, 0, 0), (1, 1, 0))), ("ball", pose((np.nan, 0, 0)))]
    rgb, drawing = draw(shot(parts, environment=Environment(sun=Sun(direction=(0, 0, 1)))))
    assert set(np.unique(drawing.part)) == {-1, 0}
    assert len(np.unique(rgb[30:66, 46:82].reshape(-1, 3), axis=0)) == 1


def test_a_lamp_lights_the_floor_within_its_range_and_cone():
    view = camera((0, 12, 0.01))
    lamp = Lamp(position=(0, 1, 0), color=(2, 0, 0), range=3.5, decay=2)
    night = Environment(sun=None, ambient=(0, 0, 0), lamps=(lamp,))
    spot = dataclasses.replace(night, lamps=(dataclasses.replace(lamp, cone_degrees=30),))
    below, aside, far = (pixel_of(view, (x, -1, 0)) for x in (0, 1.6, 3.5))
    rgb, coned = (draw(shot([floor()], view, light))[0] for light in (night, spot))
    radiance = 0.6 * 2 * (1 - (2 / 3.5) ** 4) ** 2 / 2**2
    assert rgb[below][0] == pytest.approx(255 * (1.055 * radiance ** (1 / 2.4) - 0.055), abs=3)
    assert rgb[below][1] <= 2 and rgb[far][0] <= 2
    assert rgb[aside][0] > 50 and coned[aside][0] <= 2 and coned[below][0] > 100


def test_edges_are_anti_aliased():
    marcher = Marcher(LoadedLook(ball_look()))
    dark = dataclasses.replace(DAY, background=(0, 0, 0))
    fine = marcher.draw(shot([BALL], camera(width=1024, height=768), dark)).color
    truth = fine.reshape(3, 96, 8, 128, 8).mean(axis=(2, 4))
    jagged, smooth = (
        np.square(marcher.draw(shot([BALL], environment=dark), antialias=on).color - truth).mean()
        for on in (False, True)
    )
    assert smooth < jagged / 5


def test_one_stream_draws_any_size_and_its_frames_last():
    stream = LookRenderer(ball_look()).open_stream({})
    sizes = [(1366, 768), (1, 1), (5, 3), (33, 65), (1366, 768)]
    frames = [stream.push(shot([BALL], camera(width=w, height=h)))[0] for w, h in sizes]
    for frame, (width, height) in zip(frames, sizes, strict=True):
        assert frame.rgb.shape == (height, width, 3)
        assert frame.depth[height // 2, width // 2] == pytest.approx(4, abs=0.3)
    assert np.array_equal(frames[0].rgb, frames[-1].rgb)


def test_an_empty_scene_is_its_background():
    rgb, _ = draw(shot([], environment=Environment(background=(0.216, 0.051, 0.0144))))
    assert np.abs(rgb - np.array([128, 64, 32])).max() <= 2


@pytest.mark.parametrize("narrower", ["portable", pytest.param("avx2", marks=pytest.mark.slow)])
def test_the_narrower_kernels_pass_too(narrower):
    from statecast_neural import _marcher

    if forced := os.environ.get("STATECAST_ISA"):
        assert _marcher.instruction_set() == forced
        return
    if _marcher.instruction_set() in (narrower, "portable"):
        pytest.skip("this processor has nothing wider")
    files = [__file__, __file__.replace("test_marcher", "test_parity")]
    environment = {**os.environ, "STATECAST_ISA": narrower}
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *files]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
