"""What is drawn natively over a frame, against the game's own picture of the same things."""

import numpy as np
import pytest

from statecast.errors import InputError
from statecast.render.contract import Frame
from tests.godot.test_capture import HEIGHT, WIDTH, open_set

# A wall that hides the right half of all that is behind it, and something of each kind there.
EFFECTS = """
    var sun = {"rotation": Vector3(-0.6, 0.4, 0), "light_color": Color(1, 0.9, 0.7)}
    add(DirectionalLight3D.new(), sun)
    add(OmniLight3D.new(), {"position": Vector3(-4, 1, -4), "light_color": Color.RED})
    box(Vector3(0, 0, -9), Vector3(9, 9, 1)).material_override = paint(Color(0.6, 0.3, 0.1), true)
    box(Vector3(1, 0, -3), Vector3(2, 4, 0.1)).material_override = paint(Color.SEA_GREEN, true)
    add(Label3D.new(), {"text": "HELLO", "pixel_size": 0.02, "position": Vector3(0, 3, -6)})
    # In its own picture, Mobile makes a multiplying surface twice too dark.
    for blend in 3 if RenderingServer.get_current_rendering_method() == "mobile" else 4:
        var glass = paint(Color(0.9, 0.8, 0.7, 0.5))
        glass.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
        glass.blend_mode = blend
        var pane = box(Vector3(0, 1.5 - 1.3 * blend, -6), Vector3(3, 1, 0.1))
        pane.material_override = glass
        pane.add_to_group("statecast_native")
    var rules = ParticleProcessMaterial.new()
    rules.gravity = Vector3(0, 1, 0)
    rules.spread = 180
    rules.initial_velocity = Vector2(1, 2)
    var dust = {"process_material": rules, "draw_pass_1": BoxMesh.new(), "preprocess": 1}
    dust.draw_pass_1.size *= 0.4
    add(GPUParticles3D.new(), dust).position = Vector3(-5, 1, -7)
    var sparks = {"mesh": dust.draw_pass_1, "preprocess": 1, "gravity": Vector3(0, -4, 0)}
    add(CPUParticles3D.new(), sparks.merged({"position": Vector3(-5, -1, -7)}))
    kept.environment = main.get_node("World").environment.duplicate()
    camera.environment = kept.environment
"""


@pytest.fixture(scope="module", params=["gl_compatibility", "forward_plus", "mobile"])
def open_stage(playground, request):
    with open_set(playground, arguments=["--rendering-method", request.param]) as stage:
        stage.capture(effects=True, depth=False)  # From here on, steps run the particles.
        yield stage


def assert_is_the_games_own(stage, note=""):
    """With a perfect frame under them, effects give the game's own picture."""
    bare, own = stage.capture(), stage.capture(effects=True, depth=False).rgb.astype(int)
    shown = stage.session.present(Frame(0, bare.shot.camera, bare.rgb, bare.depth))
    effects = np.abs(own - bare.rgb).max(axis=2) > 8
    wrong = np.abs(own - shown).max(axis=2) > 8
    assert effects.sum() > 200, note
    assert wrong.sum() < 0.03 * effects.sum(), note


def test_effects_of_every_blend_mode_look_as_in_the_game_under_every_tone_map(stage):
    stage.run(EFFECTS, ticks=10)
    for mode in ("LINEAR", "REINHARDT", "FILMIC", "ACES", "AGX"):
        stage.run(f"""
            kept.environment.tonemap_mode = Environment.TONE_MAPPER_{mode}
            kept.environment.tonemap_exposure = 0.9
            kept.environment.tonemap_white = 2
        """)
        assert_is_the_games_own(stage, mode)


def test_effects_are_exposed_as_the_camera_is(stage):
    stage.run(EFFECTS, ticks=10)
    stage.run("camera.attributes = CameraAttributesPractical.new()")
    for exposure in (0.4, 1.5):
        stage.run(f"camera.attributes.exposure_multiplier = {exposure}")
        assert_is_the_games_own(stage, exposure)


def test_effects_are_placed_and_hidden_rightly_through_every_lens(stage):
    stage.run(EFFECTS, ticks=10)
    for lens in (
        "camera.set_orthogonal(9, 0.1, 50); camera.h_offset = -1",
        "camera.set_frustum(0.2, Vector2(-0.03, 0.02), 0.1, 50)",
    ):
        stage.run(lens)
        assert_is_the_games_own(stage, lens)


def test_fog_sky_light_and_soft_edges_reach_effects(stage):
    stage.run("""
        camera.environment = Environment.new()
        camera.environment.background_mode = Environment.BG_SKY
        camera.environment.sky = Sky.new()
        camera.environment.sky.radiance_size = Sky.RADIANCE_SIZE_32
        camera.environment.sky.sky_material = ProceduralSkyMaterial.new()
        camera.environment.fog_enabled = true
        camera.environment.fog_density = 0.05
        box(Vector3(0, 0, -6), Vector3(9, 9, 1)).material_override = paint(Color.BLACK)
        var smoke = paint(Color.WHITE, true)
        smoke.proximity_fade_enabled = true
        smoke.proximity_fade_distance = 3
        var cloud = box(Vector3(0, 0, -4), Vector3(4, 2, 0.01))
        cloud.rotation.y = 0.6
        cloud.material_override = smoke
        cloud.add_to_group("statecast_native")
    """)
    for _ in range(3):
        stage.capture(depth=False)  # The sky's light takes some frames.
    assert_is_the_games_own(stage)


def test_a_frame_is_unchanged_between_effects_whatever_its_colours(stage):
    noise = np.random.default_rng(0).integers(0, 256, (HEIGHT, WIDTH, 3), np.uint8)
    stage.run("""
        camera.environment = Environment.new()
        add(Label3D.new(), {"text": ".", "fixed_size": true, "position": Vector3(0, 0, -5)})
    """)
    for mode in range(5):
        stage.run(f"camera.environment.tonemap_mode = {mode}")
        shown = stage.session.present(Frame(0, stage.session.shot().camera, noise))
        changed = np.abs(shown.astype(int) - noise).max(axis=2) > 3
        assert changed[60:120, 130:190].any()
        changed[60:120, 130:190] = False
        assert not changed.any(), (mode, changed.sum(), np.argwhere(changed)[:5].tolist())


def test_a_frame_of_the_wrong_size_is_refused(stage):
    with pytest.raises(InputError, match="colour must be uint8"):
        stage.session.present(Frame(0, stage.session.shot().camera, np.zeros((2, 2, 3), np.uint8)))


def test_a_bullets_trail_reaches_back_to_where_it_was_fired(stage):
    stage.run(
        """
        var trail = {"mesh": BoxMesh.new(), "lifetime": 9, "gravity": Vector3.ZERO}
        kept.bullet = add(CPUParticles3D.new(), trail.merged({"position": Vector3(-2, 0, -6)}))
        kept.bullet.position.x += 1
        hook({"on_process": func(_delta): kept.bullet.position.x += 1})
        """,
        ticks=8,
    )
    assert_is_the_games_own(stage)


@pytest.mark.parametrize("kind", ["GPU", "CPU"])
def test_a_trail_stays_where_it_was_left_after_its_emitter_stops_and_moves_on(stage, kind):
    stage.run(
        f"""
        var rules = ParticleProcessMaterial.new() if "{kind}" == "GPU" else CPUParticles3D.new()
        rules.gravity = Vector3.ZERO
        kept.dust = {kind}Particles3D.new() if rules is Material else rules
        var grain = BoxMesh.new()
        grain.size *= 0.3
        add(kept.dust, {{"amount": 60, "lifetime": 0.5, "position": Vector3(-3, -2, -6)}})
        kept.dust.set("process_material", rules)
        kept.dust.set("draw_pass_1" if rules is Material else "mesh", grain)
        kept.dust.material_override = paint(Color.GREEN)
        kept.dust.visibility_aabb = AABB(-20 * Vector3.ONE, 40 * Vector3.ONE)
        """
    )
    stage.run('hook({"on_process": func(_d): kept.dust.position += Vector3(0.4, 0.3, 0)})', ticks=9)
    stage.run("kept.dust.emitting = false", ticks=6)
    assert_is_the_games_own(stage)


def test_effects_are_as_bright_as_in_the_game_under_a_sun_that_casts_shadows(stage):
    stage.run("""
        add(DirectionalLight3D.new(), {"shadow_enabled": true, "rotation": Vector3(-0.6, 0.4, 0)})
        var crate = box(Vector3(0, 0, -4))
        crate.material_override = paint(Color(0.6, 0.4, 0.3), true)
        crate.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
        crate.add_to_group("statecast_native")
        camera.environment = main.get_node("World").environment.duplicate()
        camera.environment.ambient_light_source = Environment.AMBIENT_SOURCE_COLOR
        camera.environment.ambient_light_color = Color.GRAY
    """)
    assert_is_the_games_own(stage)


@pytest.mark.parametrize("kind, scale", [("GPU", 1), ("CPU", 1), ("CPU", 2)])
def test_damped_particles_at_the_edge_of_the_view_are_not_cut_off(stage, kind, scale):
    stage.run(
        f"""
        var rules = ParticleProcessMaterial.new() if "{kind}" == "GPU" else CPUParticles3D.new()
        var settings = {{"gravity": Vector3.ZERO, "damping_max": 1, "damping_min": 1}}
        settings.merge({{"spread": 180, "initial_velocity_max": 1.5, "initial_velocity_min": 1.5}})
        for setting in settings:
            rules.set(setting, settings[setting])
        var emitter = {kind}Particles3D.new() if rules is Material else rules
        var grain = BoxMesh.new()
        grain.size *= 0.1
        add(emitter, {{"amount": 400, "lifetime": 2, "preprocess": 2,
            "scale": Vector3.ONE * {scale}, "position": Vector3(-3, 1, -4 * {scale})}})
        emitter.set("process_material", rules)
        emitter.set("draw_pass_1" if rules is Material else "mesh", grain)
        emitter.material_override = paint(Color.GREEN)
        emitter.restart()
        """,
        ticks=4,
    )
    assert_is_the_games_own(stage)
