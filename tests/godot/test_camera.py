import numpy as np
import pytest

from statecast import Boxes, Projector
from tests.godot import rig

POINTS = [(0, 0, -6), (1.5, 0.8, -5), (-2, -1, -9)]


def project(camera, point):
    clip = camera.clip_from_camera @ np.linalg.inv(camera.world_from_camera) @ (*point, 1)
    return (clip[:2] / clip[3] * (1, -1) + 1) / 2 * (camera.width, camera.height)


def test_points_land_where_godot_puts_them_as_the_lens_changes(play):
    points = ", ".join(f"Vector3{point}" for point in POINTS)
    for change in [
        "camera.fov = 75; camera.keep_aspect = Camera3D.KEEP_HEIGHT",
        "camera.keep_aspect = Camera3D.KEEP_WIDTH",
        "camera.fov = 40",
        "camera.h_offset = 0.5; camera.v_offset = -0.25; camera.rotation = Vector3(0.1, 0.2, 0.3)",
        "camera.set_orthogonal(7, 0.1, 50)",
        "camera.keep_aspect = Camera3D.KEEP_HEIGHT",
        "camera.set_frustum(0.2, Vector2(0.03, -0.02), 0.1, 50)",
    ]:
        camera = play.shot(change).camera
        expected = play.run(
            f"return [{points}].map(camera.unproject_position).map(func(p): return [p.x, p.y])"
        )
        assert (camera.width, camera.height) == (320, 180)
        assert np.array([project(camera, p) for p in POINTS]) == pytest.approx(
            np.array(expected), abs=0.05
        ), change


def turn(axis, degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    i, j = (axis + 1) % 3, (axis + 2) % 3
    matrix = np.eye(3)
    matrix[[i, i, j, j], [i, j, i, j]] = cos, -sin, sin, cos
    return matrix


def test_an_l_of_turned_boxes_gives_the_maps_of_the_same_boxes_in_python(play):
    layout = [((0, 0, 0), (1, 1, 1)), ((2, 0, 0), (2, 0.5, 1)), ((0, 1.5, 0), (0.5, 1.5, 0.25))]
    shot = play.shot(
        "var l = add(Node3D.new(), {'position': Vector3(-1, -0.5, -5)})\n"
        "l.rotation_degrees = Vector3(20, 30, 10)\n"
        + "".join(f"box(Vector3{at}, Vector3{size}, l)\n" for at, size in layout)
    )
    basis = turn(1, 30) @ turn(0, 20) @ turn(2, 10)
    boxes = Boxes(
        ids=np.sort(shot.scene.boxes.ids),
        world_from_box=[
            np.column_stack([basis * size / 2, basis @ at + (-1, -0.5, -5)]) for at, size in layout
        ],
        categories=["box"] * 3,
    )
    expected = Projector().compile(boxes, shot.camera)
    assert len(np.unique(expected.identity)) == 4
    assert (shot.maps.identity != expected.identity).sum() <= 2
    same = shot.maps.identity == expected.identity
    assert shot.maps.depth[same] == pytest.approx(expected.depth[same], rel=1e-4)


@pytest.mark.parametrize("camera_mode", ["ON", "OFF"])
def test_a_box_fixed_to_a_camera_that_physics_moves_at_10_hz_stays_still(play, camera_mode):
    first = play.shot(f"""
        Engine.physics_ticks_per_second = 10
        var rider = add(Node3D.new())
        var eye = camera
        eye.reparent(rider)
        eye.physics_interpolation_mode = PHYSICS_INTERPOLATION_MODE_{camera_mode}
        box(Vector3(0.31, 0.17, -4), Vector3.ONE, eye)
        hook({{"on_physics": func(delta): rider.position.x += 10 * delta}})
    """).tick
    until_moved = play.shot("await frames(40)")
    shots = [shot for shot in play.painter.shots if first <= shot.tick <= until_moved.tick]
    places = np.array([shot.camera.world_from_camera[0, 3] for shot in shots])
    assert np.abs(places - np.round(places)).max() > 0.1  # Some lie between physics ticks.
    assert shots[0].maps.identity.any()
    assert all(np.array_equal(shot.maps.identity, shots[0].maps.identity) for shot in shots)


def test_switching_cameras_is_one_cut_and_frames_follow_the_new_one(play):
    cuts = []
    play.shot("box(Vector3(0, 0, -5))")
    play.painter.reset = lambda: cuts.append(len(play.painter.shots))
    play.shot("camera.position.x = 0.5")
    assert not cuts
    shot = play.shot("add(Camera3D.new(), {'position': Vector3(1, 0, 0)}).make_current()")
    assert shot.camera.world_from_camera[0, 3] == 1
    (first,) = cuts
    places = [shot.camera.world_from_camera[0, 3] for shot in play.painter.shots]
    assert places[first - 1 : first + 1] == [0.5, 1]


@pytest.mark.parametrize("keep", ["KEEP_HEIGHT", "KEEP_WIDTH"])
def test_a_frustum_camera_sees_what_godot_draws(game, keep):
    """Under KEEP_WIDTH, `unproject_position` disagrees with the renderer, so pixels decide."""
    game.run(f"""
        box(Vector3(0.3, 0.2, -4)).material_override = paint(Color.WHITE)
        camera.physics_interpolation_mode = PHYSICS_INTERPOLATION_MODE_OFF
        camera.keep_aspect = Camera3D.{keep}
        camera.set_frustum(0.2, Vector2(0.03, -0.02), 0.1, 50)
        camera.h_offset = -0.4
        await get_tree().create_timer(0.1).timeout
    """)
    drawn = game.screenshot()[..., 0] > 128
    with rig.playing(game) as play:
        assert drawn.sum() > 100
        assert ((play.shot().maps.identity > 0) != drawn).sum() <= 2
