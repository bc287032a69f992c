"""Native effects in live play, where a frame is older than the game."""

import time
from dataclasses import replace

import numpy as np

from tests.godot import rig
from tests.godot.rig import BROWN
from tests.godot.test_viewports import SPLIT

MARKER = """
    var image = Image.create_empty(2, 2, false, Image.FORMAT_RGB8)
    image.fill(Color.GREEN)
    var sprite = {"texture": ImageTexture.create_from_image(image), "pixel_size": 0.5}
    kept.marker = add(Sprite3D.new(), sprite)
    kept.marker.add_to_group("statecast_native")
    kept.marker.position = Vector3(0, 0, -5)
"""


def is_green(window):
    return np.abs(window - (0, 255, 0)).max(axis=2) <= 2


def give_depth(painter, depth_of):
    push = painter.push
    painter.push = lambda shot: [replace(frame, depth=depth_of(shot)) for frame in push(shot)]


def test_an_effect_is_hidden_by_the_frames_depth_at_any_render_scale(play):
    def wall_on_the_right(shot):
        depth = np.full((shot.camera.height, shot.camera.width), np.inf, np.float32)
        depth[:, shot.camera.width // 2 :] = 4
        return depth

    whole = is_green(play.screenshot(MARKER))  # A frame with no depth hides nothing.
    assert whole[:, :160].sum() == whole[:, 160:].sum() > 200
    whole[:, 160:] = False
    give_depth(play.painter, wall_on_the_right)
    for scale in (1, 0.5):
        window = play.screenshot(f"Statecast.render_scale = {scale}")
        assert np.array_equal(is_green(window), whole)
        assert (window[~whole] == BROWN).all()
    assert (play.screenshot("kept.marker.hide()") == BROWN).all()
    assert (play.screenshot("kept.marker.show(); kept.marker.layers = 0") == BROWN).all()
    assert (play.screenshot("kept.marker.free()") == BROWN).all()


def test_compressed_frames_are_shown_and_their_depth_hides_effects(play):
    whole = is_green(play.screenshot(MARKER))
    whole[:, 160:] = False
    give_depth(play.painter, lambda shot: np.tile(np.repeat([np.inf, 4], 160), (180, 1)))
    noise = np.random.default_rng(0).integers(100, 130, (180, 320, 3))
    play.painter.paint = lambda shot: noise
    setting = 'ProjectSettings.set_setting("statecast/display/jpeg_quality", {})'
    window = play.screenshot(setting.format(95))
    play.run(setting.format(0))
    assert np.array_equal(is_green(window), whole)
    assert 1 < np.abs(window - noise)[~whole].mean() < 5


def test_nothing_is_drawn_behind_a_wall_but_what_ignores_depth(play):
    drawn = "return Performance.get_monitor(Performance.RENDER_TOTAL_OBJECTS_IN_FRAME)"
    play.run("Statecast.lockstep = true")
    give_depth(play.painter, lambda shot: np.full((180, 320), 2, np.float32))
    assert (play.screenshot(MARKER) == BROWN).all()
    hidden = play.run(drawn)
    assert is_green(play.screenshot("kept.marker.no_depth_test = true; await frames(30)"))[90, 160]
    assert play.run(drawn) >= hidden + 2  # It and its backdrop.


def test_emitters_with_no_particles_cost_no_drawing(play):
    drawn = "return Performance.get_monitor(Performance.RENDER_TOTAL_OBJECTS_IN_FRAME)"
    play.shot("Statecast.lockstep = true")
    empty = play.run(drawn)
    play.shot("""
        var idle = {"emitting": false, "amount": 4, "position": Vector3(0, 0, -5)}
        add(GPUParticles3D.new(), idle).draw_pass_1 = BoxMesh.new()
        kept.sparks = add(CPUParticles3D.new(), idle.merged({"mesh": BoxMesh.new()}))
    """)
    assert play.run(drawn) == empty
    play.shot("kept.sparks.emitting = true")
    assert play.run(drawn) > empty


def test_a_weapon_stays_still_on_late_frames_while_the_camera_races(play):
    still = is_green(play.screenshot(MARKER + "    kept.marker.reparent(camera)"))
    paint = play.painter.paint
    play.painter.paint = lambda shot: time.sleep(0.08) or paint(shot)
    play.run('hook({"on_physics": func(delta): camera.position.x += 30 * delta})')
    for _ in range(4):
        assert np.array_equal(is_green(play.screenshot()), still)
    assert play.run("return camera.position.x - Statecast.get_shown_frame().transform.origin.x") > 1


def test_an_effect_in_the_world_is_seen_from_the_camera_of_the_frame(play):
    def paint_marker(shot):
        time.sleep(0.05)
        return np.where(shot.maps.identity[..., None] > 0, (255, 0, 0), BROWN)

    play.painter.paint = paint_marker
    play.run(
        MARKER
        + """
    box(Vector3(0, 1.5, -5), Vector3(1, 1, 0.001))
    hook({"on_process": func(_delta): camera.position.x = 3 * sin(Time.get_ticks_msec() / 200.0)})
    """
    )
    for _ in range(4):
        window = play.screenshot()
        native, painted = is_green(window), (window == (255, 0, 0)).all(axis=2)
        assert abs(np.nonzero(native)[1].mean() - np.nonzero(painted)[1].mean()) <= 1


def test_gpu_particles_run_though_no_camera_of_the_games_sees_them(play):
    play.run("""
        var dust = {"process_material": ParticleProcessMaterial.new(), "amount": 60}
        dust.merge({"draw_pass_1": BoxMesh.new(), "material_override": paint(Color.GREEN)})
        add(GPUParticles3D.new(), dust).position = Vector3(0, 2, -5)
    """)
    rig.until(lambda: is_green(play.screenshot())[150].any(), 30)  # They have fallen 4 m.


def test_each_half_of_a_split_screen_has_its_own_effects(play):
    play.run(SPLIT)
    play.run(MARKER + "    kept.marker.position.y = 2")
    rig.until(lambda: is_green(play.screenshot())[:, 160:].any(), 30)
    green = is_green(play.screenshot())
    left, right = (np.nonzero(half)[1].mean() for half in (green[:, :160], green[:, 160:]))
    pixels_a_metre = 90 / np.tan(np.radians(37.5)) / 5
    assert abs(left - 79.5) <= 1
    assert abs(left - right - pixels_a_metre) <= 1


def test_the_games_own_picture_comes_back_as_it_was(game):
    game.run(MARKER + "    kept.marker.shaded = true")
    game.run('add(DirectionalLight3D.new(), {"light_energy": 0.3}); camera.cull_mask = 0xFFFFFFFF')
    before = game.screenshot()
    with rig.playing(game) as play:
        assert np.abs(play.screenshot()[90, 160] - before[90, 160]).max() <= 2
        play.run("Statecast.enabled = false")
        assert np.array_equal(game.screenshot(), before)
