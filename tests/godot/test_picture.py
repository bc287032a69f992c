import numpy as np
import pytest

from tests.godot import rig
from tests.godot.rig import BROWN, SKY

SIX = np.array(
    [[(255, 0, 0), (0, 255, 0), (0, 0, 255)], [(255, 255, 0), (0, 255, 255), (255, 0, 255)]]
)


@pytest.mark.parametrize("method", ["gl_compatibility", "mobile", "forward_plus"])
def test_a_colour_is_the_same_on_screen_with_and_without_hdr_2d(playground, method):
    with rig.running(playground, "--rendering-method", method) as game, rig.playing(game) as play:
        assert game.run("return RenderingServer.get_current_rendering_method()") == method
        for hdr in ("false", "true"):
            window = play.screenshot(f"get_tree().root.use_hdr_2d = {hdr}")
            assert np.abs(window - BROWN).max() <= 1, f"use_hdr_2d = {hdr}"
        assert not game.take_errors()


def test_a_frame_of_six_colours_keeps_its_channels_and_rows(play):
    play.painter.paint = lambda shot: SIX
    window = play.screenshot("get_tree().root.size = Vector2i(303, 202)")
    assert np.abs(window[50::101, 50::101] - SIX).max() <= 1


def test_a_frame_of_the_windows_size_is_shown_pixel_for_pixel(play):
    noise = np.random.default_rng(0).integers(0, 256, (180, 320, 3))
    play.painter.paint = lambda shot: noise
    assert np.array_equal(play.screenshot(), noise)


def test_frames_cover_3d_and_lie_under_every_kind_of_hud(play):
    window = play.screenshot("""
        box(Vector3(0, 0, -2))
        add(ColorRect.new(), {"color": Color.RED, "size": Vector2(10, 10)})
        var layer = add(CanvasLayer.new(), {"layer": -5})
        layer.add_child(ColorRect.new())
        layer.get_child(0).set_position(Vector2(20, 0))
        layer.get_child(0).set_size(Vector2(10, 10))
    """)
    assert window[5, 5].tolist() == [255, 0, 0]
    assert window[5, 25].tolist() == [255, 255, 255]
    assert (window[10:] == BROWN).all()


def test_frames_follow_the_windows_size(play):
    for width, height in [(1366, 768), (2, 2), (1, 1), (200, 300)]:
        camera = play.shot(f"get_tree().root.size = Vector2i({width}, {height})").camera
        assert [camera.width, camera.height] == play.run(
            "return [get_tree().root.size.x, get_tree().root.size.y]"
        )
        aspect = camera.clip_from_camera[1, 1] / camera.clip_from_camera[0, 0]
        assert aspect == pytest.approx(camera.width / camera.height, rel=1e-5)
    window = play.screenshot("""
        for frame in 30:
            get_tree().root.size = Vector2i(200 + 3 * frame, 300 - 5 * frame)
            await frames(1)
    """)
    assert window.shape == (155, 287, 3)
    assert (window == BROWN).all()


def test_play_resumes_after_a_spell_with_nothing_drawn_as_when_minimised(play):
    shot = play.shot("""
        var node = box(Vector3.ZERO)
        await frames(2)
        RenderingServer.render_loop_enabled = false
        node.free()
        box(Vector3(0, 3, 0))
        await get_tree().create_timer(0.6).timeout
        RenderingServer.render_loop_enabled = true
    """)
    assert shot.scene.boxes.world_from_box[:, 1, 3].tolist() == [3]
    assert (play.screenshot() == BROWN).all()


@pytest.mark.parametrize(
    ("mode", "aspect", "size"),
    [
        ("CANVAS_ITEMS", "KEEP", (400, 200)),
        ("CANVAS_ITEMS", "EXPAND", (400, 300)),
        ("VIEWPORT", "KEEP", (100, 50)),
    ],
)
def test_frames_have_the_3d_pictures_size_under_stretching(play, mode, aspect, size):
    window = play.screenshot(f"""
        var root = get_tree().root
        root.size = Vector2i(400, 300)
        root.content_scale_size = Vector2i(100, 50)
        root.content_scale_mode = Window.CONTENT_SCALE_MODE_{mode}
        root.content_scale_aspect = Window.CONTENT_SCALE_ASPECT_{aspect}
    """)
    camera = play.shot().camera
    assert (camera.width, camera.height) == size == window.shape[1::-1]
    assert (window == BROWN).all()


def test_render_scale_shrinks_the_frames(play):
    camera = play.shot("Statecast.render_scale = 0.5").camera
    assert (camera.width, camera.height) == (160, 90)


def test_the_native_pass_draws_nothing_and_comes_back_exactly(game):
    game.run("""
        box(Vector3(0, -1, -4)).material_override = paint(Color.ORANGE, true)
        add(DirectionalLight3D.new(), {"shadow_enabled": true})
        get_tree().root.msaa_3d = Viewport.MSAA_4X
        await frames(3)
    """)
    properties = """
        return [camera, get_tree().root, main.get_node("World").environment].map(
            func(o): return o.get_property_list().map(func(p): return str(o.get(p.name)))
        )
    """
    drawn = """
        await frames(2)
        return Performance.get_monitor(Performance.RENDER_TOTAL_OBJECTS_IN_FRAME)
    """
    before, settings, objects = game.screenshot(), game.run(properties), game.run(drawn)
    with rig.playing(game) as play:
        assert play.run(properties) == settings
        in_3d = "get_viewport().get_render_info(Viewport.RENDER_INFO_TYPE_VISIBLE, 0)"
        assert (
            objects > 0 == play.run(f"await Statecast.frame_shown\nawait frames(1)\nreturn {in_3d}")
        )
        play.run("Statecast.enabled = false")
        assert not game.is_showing()
        assert np.array_equal(game.screenshot(), before)


def test_notifiers_still_tell_when_things_leave_the_screen(play):
    events = play.run("""
        var events = []
        var notifier = add(VisibleOnScreenNotifier3D.new(), {"position": Vector3(0, 0, 50)})
        notifier.screen_entered.connect(func(): events.append("entered"))
        notifier.screen_exited.connect(func(): events.append("exited"))
        notifier.physics_interpolation_mode = PHYSICS_INTERPOLATION_MODE_OFF
        notifier.aabb = AABB(Vector3.ZERO, Vector3.ONE * 0.01)
        var edge = 10 * tan(deg_to_rad(75.0 / 2)) * 16 / 9
        for x in [0.0, edge - 0.05, edge + 0.05]:
            notifier.position = Vector3(x, 0, -10)
            await frames(10)
            events.append(Statecast.is_showing())
        notifier.position.x = 0
        await frames(5)
        Statecast.enabled = false
        await frames(5)
        return events
    """)
    assert events == ["entered", True, True, "exited", True, "entered"]


def test_frames_keep_coming_while_the_tree_is_paused(play):
    ticks = play.run("""
        get_tree().paused = true
        var ticks = []
        for frame in 3:
            ticks.append(await Statecast.frame_shown)
        return ticks
    """)
    assert ticks[0] < ticks[1] < ticks[2]


def test_a_scene_with_no_camera_shows_itself(play):
    play.run("kept.eye = camera; main.remove_child(camera); await frames(2)")
    assert not play.game.is_showing()
    assert (play.game.screenshot() != BROWN).any(axis=2).all()
    assert (play.screenshot("main.add_child(kept.eye)") == BROWN).all()


def test_with_no_service_the_game_shows_its_own_picture(game):
    game.run("Statecast.enabled = true; await frames(5)")
    assert not game.is_showing()
    assert np.abs(game.screenshot() - SKY).max() <= 1
