import numpy as np

from tests.godot import rig
from tests.godot.rig import BROWN

TEAL = (32, 128, 128)
SPLIT = 'get_tree().change_scene_to_file("res://split.tscn"); await frames(3)'


def paint_by_camera(shot):
    color = TEAL if shot.camera.world_from_camera[0, 3] else BROWN
    return np.full((shot.camera.height, shot.camera.width, 3), color)


def until_halves_are(play, left, right):
    def are_shown():
        window = play.game.screenshot()
        corners = window[5, 5], window[5, 165]
        return [window] if np.abs(np.array(corners) - [left, right]).max() <= 1 else None

    return rig.until(are_shown, 30)[0]


def test_each_half_of_a_split_screen_shows_its_own_frames_and_comes_back(game):
    game.run(SPLIT)
    before = game.screenshot()
    with rig.playing(game) as play:
        play.painter.paint = paint_by_camera
        window = until_halves_are(play, BROWN, TEAL)
        assert (window[:, :160] == BROWN).all()
        assert (window[:, 160:] == TEAL).all()
        camera = play.shot().camera
        assert (camera.width, camera.height) == (160, 180)
        drawn_in_3d = """
            await Statecast.frame_shown
            await frames(1)
            return main.get_node("Right").get_render_info(Viewport.RENDER_INFO_TYPE_VISIBLE, 0)
        """
        assert play.run(drawn_in_3d) == 0
        play.run("Statecast.enabled = false")
        assert np.array_equal(game.screenshot(), before)


def test_a_viewport_that_a_frame_cannot_stand_in_for_draws_itself(play):
    play.painter.paint = paint_by_camera
    play.run(SPLIT)
    for subject, name, value in [
        ("Right", "own_world_3d", "true"),
        ("Right/Camera", "cull_mask", "2"),
    ]:
        until_halves_are(play, BROWN, TEAL)
        node = f'main.get_node("{subject}")'
        play.run(f"kept.was = {node}.{name}; {node}.{name} = {value}")
        until_halves_are(play, BROWN, (0, 255, 0))
        # Godot logs an error if a viewport's own world is freed as the viewport leaves it.
        play.run(f"kept[main.get_node('Right').find_world_3d()] = true; {node}.{name} = kept.was")
    play.run('main.get_node("Right/Camera").cull_mask = 1')  # It sees the same meshes.
    until_halves_are(play, BROWN, TEAL)


def test_viewports_can_come_and_go_in_play(play):
    play.painter.paint = paint_by_camera
    for _ in range(2):
        play.run(SPLIT)
        until_halves_are(play, BROWN, TEAL)
    play.run('get_tree().change_scene_to_file("res://main.tscn")')
    until_halves_are(play, BROWN, BROWN)


def test_a_notifier_is_on_screen_while_either_view_sees_it(play):
    play.run(SPLIT)
    seen = play.run("""
        main.get_node("Right/Camera").position.x = 100
        var notifier = add(VisibleOnScreenNotifier3D.new())
        notifier.physics_interpolation_mode = PHYSICS_INTERPOLATION_MODE_OFF
        var seen = []
        for x in [0, 50, 100]:
            notifier.position = Vector3(x, 0, -5)
            for frame in 8:
                await Statecast.frame_shown
            seen.append(notifier.is_on_screen())
        return seen
    """)
    assert seen == [True, False, True]
