import numpy as np
import pytest

from statecast.recording import read_updates
from statecast.scene.snapshot import Fade
from tests.godot import rig


def kinds(shot):
    boxes = shot.scene.boxes
    return [boxes.kind_names[index] for index in boxes.kind_index]


def centres(shot):
    return sorted(shot.scene.boxes.world_from_box[:, :, 3].round(3).tolist())


def test_a_thing_keeps_its_id_from_spawn_to_reparenting_and_goes_with_its_hidden_parent(play):
    ticks = play.run("""
        Statecast.lockstep = true
        var parent = add(StaticBody3D.new(), {"position": Vector3(1, 0, 0)})
        var ticks = []
        await frames(10)
        var node = box(Vector3(0, 0, -5))
        for change in [node.reparent.bind(parent), parent.hide, node.free, func(): pass]:
            ticks.append(Statecast.get_tick() + 1)
            await frames(10)
            change.call()
        return ticks
    """)
    play.shot()
    spawned, _, hidden, _ = ticks
    seen = {shot.tick: shot.scene.boxes.ids.tolist() for shot in play.painter.shots}
    assert [tick for tick, ids in seen.items() if ids] == list(range(spawned, hidden))
    assert len({tuple(ids) for ids in seen.values() if ids}) == 1


def test_a_thing_that_leaves_the_tree_and_returns_is_the_same_entity(play):
    before = play.shot("kept.node = box(Vector3(0, 0, -5))")
    assert not len(play.shot("main.remove_child(kept.node)").scene.boxes)
    after = play.shot("kept.node.position.x = 2; main.add_child(kept.node)")
    assert after.scene.boxes.ids.tolist() == before.scene.boxes.ids.tolist()
    assert centres(after) == [[2, 0, -5]]


def test_a_skinned_cube_rises_with_its_bone(play):
    assert centres(play.shot("kept.rig = skinned_cube(Vector3(0, 0, -9))")) == [[0, 0, -9]]
    shot = play.shot("kept.rig.set_bone_pose_position(0, Vector3(0, 5, 0))")
    assert centres(shot) == [[0, 5, -9]]
    assert shot.scene.boxes.bones.tolist() == [1]
    assert shot.scene.boxes.world_from_box[0, :, :3] == pytest.approx(np.eye(3) / 2, abs=1e-4)


def test_meshes_are_grouped_by_body_or_scene_and_named_after_it(play):
    scene = play.shot("""
        var body = add(CharacterBody3D.new(), {"name": "EnemySoldier12"})
        box(Vector3.ZERO, Vector3.ONE, body)
        body.add_child(load("res://pine_tree.tscn").instantiate())
        add(load("res://pine_tree.tscn").instantiate())
        box(Vector3.ZERO).name = "士兵"
    """).scene
    parts = {e.category: (scene.boxes.ids == key).sum() for key, e in scene.entities.items()}
    assert parts == {"enemy soldier": 3, "pine tree": 2, "士兵": 1}


def test_flat_and_mirrored_meshes_keep_their_shape(play):
    shot = play.shot(
        "add(MeshInstance3D.new(), {'mesh': QuadMesh.new(), 'scale': Vector3(-2, 1, 1)})"
    )
    axes = shot.scene.boxes.world_from_box[0, :, :3]
    assert axes == pytest.approx(np.diag([-1, 0.5, 0]), abs=1e-3)
    assert np.linalg.det(axes) < 0


def test_a_kind_follows_from_contents_and_changes_with_a_swap(play):
    def after(code):
        return kinds(play.shot(code))

    plain, twin = after("kept.node = box(Vector3.ZERO); box(Vector3.ONE)")
    assert plain == twin
    seen = {plain}
    for swap in [
        "kept.node.material_override = paint(Color.RED)",
        "kept.node.material_override = paint(Color.RED, true)",
        "kept.node.mesh = SphereMesh.new()",
        "kept.node.mesh.radius = 2",
    ]:
        (new,) = set(after(swap)) - seen
        seen.add(new)
    assert set(after("kept.node.mesh = BoxMesh.new(); kept.node.material_override = null")) == {
        plain
    }


def test_a_recoloured_material_keeps_its_kind(play):
    red = play.shot(
        "kept.paint = paint(Color.RED); box(Vector3.ZERO).material_override = kept.paint"
    )
    green = play.shot("kept.paint.albedo_color = Color.GREEN")
    assert kinds(red) == kinds(green)
    assert red.scene.boxes.colors.tolist() == [[1, 0, 0]]
    assert green.scene.boxes.colors.tolist() == [[0, 1, 0]]


def test_the_base_colour_is_the_mean_of_the_texture_that_the_mesh_uses(play):
    shot = play.shot("""
        var image = Image.create_empty(4, 1, false, Image.FORMAT_RGB8)
        for x in 4:
            image.set_pixel(x, 0, [Color.RED, Color.GREEN, Color.BLUE, Color.BLUE][x])
        var material = paint(Color.WHITE)
        material.albedo_texture = ImageTexture.create_from_image(image)
        material.uv1_scale.x = 0.5
        add(MeshInstance3D.new(), {"mesh": QuadMesh.new(), "material_override": material})
    """)
    assert shot.scene.boxes.colors[0] == pytest.approx([0.5, 0.5, 0], abs=0.15)


def test_blended_meshes_and_those_told_so_cast_no_shadow(play):
    shot = play.shot("""
        box(Vector3(0, 0, 0))
        box(Vector3(1, 0, 0)).cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
        var glass = paint(Color.WHITE)
        glass.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
        box(Vector3(2, 0, 0)).material_override = glass
    """)
    assert [shot.scene.kinds[key].casts_shadow for key in kinds(shot)] == [True, False, False]


def test_a_kind_says_at_what_distance_it_fades(play):
    shot = play.shot("""
        box(Vector3(0, 0, 0))
        var mist = paint(Color.WHITE)
        mist.distance_fade_mode = BaseMaterial3D.DISTANCE_FADE_PIXEL_ALPHA
        mist.distance_fade_min_distance = 2.0
        mist.distance_fade_max_distance = 3.5
        box(Vector3(2, 0, 0)).material_override = mist
    """)
    assert [shot.scene.kinds[key].fade for key in kinds(shot)] == [None, Fade(2.0, 3.5)]


def test_only_ground_and_rooms_get_proxies(play):
    shot = play.shot("""
        box(Vector3(0, 0, 0), Vector3(3, 3, 3))
        box(Vector3(0, 0, 0), Vector3(20, 1, 1))
        box(Vector3(0, 0, 0), Vector3(4, 4, 4)).mesh.flip_faces = true
        add(MeshInstance3D.new(), {"mesh": PlaneMesh.new(), "scale": Vector3(10, 1, 10)})
        grid(Vector3(0, 0, 50), 1).scale = Vector3.ONE * 5
    """)
    assert [key in shot.scene.proxies for key in kinds(shot)] == [False, False, True, True, True]
    assert shot.maps.depth[45, 160] == pytest.approx(2)  # The room's far wall, from inside.


@pytest.mark.parametrize(("cull_mode", "from_below"), [("BACK", False), ("DISABLED", True)])
def test_ground_is_seen_from_below_only_if_godot_draws_its_back(play, cull_mode, from_below):
    shot = play.shot(f"""
        var paint = StandardMaterial3D.new()
        paint.cull_mode = BaseMaterial3D.CULL_{cull_mode}
        var ground = {{"mesh": PlaneMesh.new(), "material_override": paint}}
        for height in [-1, 1]:
            var node = add(MeshInstance3D.new(), ground)
            node.transform = Transform3D(Basis.from_scale(Vector3(9, 1, 9)), Vector3.UP * height)
    """)
    assert shot.maps.identity[-1].all() and shot.maps.identity[0].any() == from_below


def test_grid_cells_multimesh_instances_and_csg_are_parts(play):
    shot = play.shot("""
        kept.grid = grid(Vector3(0, 0, -9), 3)
        var batch = MultiMesh.new()
        batch.transform_format = MultiMesh.TRANSFORM_3D
        batch.mesh = BoxMesh.new()
        batch.instance_count = 2
        for index in 2:
            batch.set_instance_transform(index, Transform3D(Basis(), Vector3(10 + index, 0, 0)))
        add(MultiMeshInstance3D.new(), {"multimesh": batch})
        var root = add(CSGBox3D.new(), {"position": Vector3(20, 0, 0)})
        root.add_child(CSGBox3D.new())
        root.get_child(0).position.x = 1
    """)
    assert [x for x, _, _ in centres(shot)] == [0, 2, 4, 10, 11, 20.5]
    shot = play.shot("kept.grid.set_cell_item(Vector3i(1, 0, 0), -1)")
    assert [x for x, _, _ in centres(shot)] == [0, 4, 10, 11, 20.5]


def test_what_the_camera_cannot_see_is_left_out(play):
    shot = play.shot("""
        camera.cull_mask = 1
        kept.node = box(Vector3.ZERO)
        kept.node.layers = 2
        box(Vector3.ZERO).cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_SHADOWS_ONLY
        box(Vector3.ZERO, Vector3.ONE, add(SubViewport.new(), {"own_world_3d": true}))
    """)
    assert len(shot.scene.boxes) == 0
    assert len(play.shot("camera.cull_mask = 3").scene.boxes) == 1


def test_a_reloaded_scene_leaves_nothing_behind(play):
    play.shot("box(Vector3.ZERO); add(OmniLight3D.new()); skinned_cube(Vector3.ONE)")
    scene = play.shot("get_tree().reload_current_scene()").scene
    assert (len(scene.boxes), scene.entities, scene.environment.lamps) == (0, {}, ())


def test_the_game_cannot_see_that_its_meshes_are_tracked(play):
    play.shot("kept.node = box(Vector3.ZERO)")
    assert play.run("return kept.node.get_child_count()") == 0
    assert len(play.shot("add(kept.node.duplicate())").scene.boxes) == 2


def test_lights_fog_and_decals_are_reported(play):
    environment = play.shot("""
        add(DirectionalLight3D.new(), {"light_energy": 0.1})
        var sun = {"rotation_degrees": Vector3(-90, 0, 0), "light_energy": 2}
        add(DirectionalLight3D.new(), sun.merged({"shadow_enabled": true, "shadow_opacity": 0.75}))
        add(SpotLight3D.new(), {"position": Vector3(1, 2, 3), "spot_angle": 30, "spot_range": 7})
        add(OmniLight3D.new(), {"visible": false})
        add(Decal.new(), {"position": Vector3(0, 1, 0), "size": Vector3(2, 4, 6)})
        add(Decal.new(), {"modulate": Color.RED})
        camera.environment = main.get_node("World").environment.duplicate()
        camera.environment.fog_enabled = true
        camera.environment.fog_density = 0.25
    """).scene.environment
    assert environment.sun.direction == pytest.approx((0, 1, 0), abs=1e-6)
    assert (environment.sun.color, environment.sun.shadow) == ((2, 2, 2), 0.75)
    assert (environment.ambient, environment.background) == ((0.25,) * 3, (0, 0, 1))
    assert environment.fog.density == 0.25
    (lamp,) = environment.lamps
    assert (lamp.position, lamp.direction) == ((1, 2, 3), (0, 0, -1))
    assert (lamp.cone_degrees, lamp.range) == (30, 7)
    plain, red = environment.decals
    assert plain.world_from_box == (1, 0, 0, 0, 0, 2, 0, 1, 0, 0, 3, 0)
    assert plain.kind != red.kind


def test_held_actions_are_reported(play):
    assert play.shot("Input.action_press('walk', 0.5)").scene.input == {"walk": 0.5}
    assert play.shot("Input.action_release('walk')").scene.input == {}


def test_the_motion_of_a_captured_mouse_is_input_for_one_tick(play):
    play.shot("""
        Statecast.lockstep = true
        for mode in [Input.MOUSE_MODE_CAPTURED, Input.MOUSE_MODE_VISIBLE]:
            Input.mouse_mode = mode
            await frames(3)
            var motion = InputEventMouseMotion.new()
            motion.screen_relative = Vector2(7, -3)
            Input.parse_input_event(motion)
            await frames(3)
    """)
    inputs = [shot.scene.input for shot in play.painter.shots]
    assert inputs.count({"mouse/x": 7, "mouse/y": -3}) == 1


def test_only_what_moves_is_sent_again(game, tmp_path):
    game.run("""
        for index in 100:
            box(Vector3(index, 0, -5))
        var mover = box(Vector3.ZERO)
        mover.physics_interpolation_mode = PHYSICS_INTERPOLATION_MODE_OFF
        hook({"on_process": func(_delta): mover.position.y += 0.01})
        await frames(10)
    """)
    painter = rig.Painter()
    with rig.serving(painter, record=tmp_path / "run.mcap") as service:
        game.connect(service.endpoint)
        rig.until(lambda: len(painter.shots) > 10)
    first, *later = read_updates(tmp_path / "run.mcap")
    assert (first.full, len(first.spawns), len(first.kinds)) == (True, 101, 1)
    for update in later:
        assert {field.name for field, _ in update.ListFields()} == {
            "tick",
            "time",
            "poses",
            "views",
        }
        assert len(update.poses.parts) == 4


def test_a_crowd_is_sent_in_full_while_it_moves_and_not_at_all_once_it_stops(game, tmp_path):
    painter = rig.Painter()
    with rig.serving(painter, record=tmp_path / "run.mcap") as service:
        game.connect(service.endpoint)
        rig.until(game.is_showing)
        shot = rig.Play(game, painter).shot("""
            main.physics_interpolation_mode = PHYSICS_INTERPOLATION_MODE_OFF
            var nodes = range(300).map(func(index): return box(Vector3(index, 0, 0)))
            for frame in 12:
                await frames(1)
                for node in nodes:
                    node.position.y += 1
            await frames(10)
        """)
    assert centres(shot) == [[index, 12, 0] for index in range(300)]
    counts = [len(update.poses.parts) // 4 for update in read_updates(tmp_path / "run.mcap")]
    assert 13 <= counts.count(300) <= 20 and counts[-1] == 0


def test_a_game_that_keeps_making_meshes_does_not_grow_the_kinds_for_ever(play):
    shot = play.shot("""
        for batch in 15:
            var make = func(index): return box(Vector3.ZERO, Vector3(1 + batch, 1 + index, 1))
            var nodes = range(100).map(make)
            await frames(1)
            for node in nodes:
                node.free()
        box(Vector3.ZERO)
    """)
    assert len(shot.scene.boxes) == 1
    assert len(shot.scene.kinds) < 1000


def test_any_one_of_many_still_things_shows_its_move_in_the_same_tick(play):
    tick = play.run("""
        Statecast.lockstep = true
        main.physics_interpolation_mode = PHYSICS_INTERPOLATION_MODE_OFF
        var nodes = range(300).map(func(index): return box(Vector3(index, 0, 0)))
        var batch = MultiMesh.new()
        batch.transform_format = MultiMesh.TRANSFORM_3D
        batch.mesh = BoxMesh.new()
        batch.instance_count = 300
        for index in 300:
            batch.set_instance_transform(index, Transform3D(Basis(), Vector3(index, 0, 1)))
        add(MultiMeshInstance3D.new(), {"multimesh": batch})
        var map = grid(Vector3(0, 0, 2), 300)
        await frames(12)
        nodes[123].position.y = 1
        batch.set_instance_transform(234, Transform3D(Basis(), Vector3(234, 1, 1)))
        map.set_cell_item(Vector3i(7, 1, 0), 0)
        nodes[45].mesh = QuadMesh.new()
        return Statecast.get_tick() + 1
    """)
    play.shot()
    before, after = (shot for shot in play.painter.shots if shot.tick in (tick - 1, tick))
    assert [at for at in centres(before) if at[1]] == []
    assert [at for at in centres(after) if at[1]] == [[14, 2, 2], [123, 1, 0], [234, 1, 1]]
    assert len(set(kinds(after))) == len(set(kinds(before))) + 1


def test_things_that_start_and_stop_at_different_times_all_end_where_godot_has_them(play):
    expected = play.run("""
        var nodes = range(40).map(func(index): return box(Vector3(index, 0, 0)))
        for frame in 30:
            for index in nodes.size():
                if frame % (index + 2) == 0 or frame > 40 - index:
                    nodes[index].position.y += 1
            if frame % 7 == 0:
                nodes.pop_at(frame).free()
            await frames(1)
        return nodes.map(func(node): return [node.position.x, node.position.y, 0])
    """)
    assert centres(play.shot()) == sorted(expected)


def test_a_thing_that_rests_at_no_size_is_followed_when_it_grows(play):
    play.shot("kept.node = box(Vector3.ZERO); kept.node.basis *= 0.0; await frames(12)")
    shot = play.shot("kept.node.transform = Transform3D(Basis(), Vector3.UP); await frames(12)")
    assert centres(shot) == [[0, 1, 0]]
    assert centres(play.shot("kept.node.position.x = 1")) == [[1, 1, 0]]


def test_a_scaled_and_turned_grid_keeps_its_other_cells_handles_through_an_edit(play):
    before = play.shot("""
        kept.grid = grid(Vector3.ZERO, 3)
        kept.grid.transform = Transform3D(Basis(Vector3.UP, PI / 2) * 0.5, Vector3.ZERO)
        kept.grid.cell_scale = 3
    """)
    assert centres(before) == [[0.5, 0.5, -2.5], [0.5, 0.5, -1.5], [0.5, 0.5, -0.5]]
    assert np.linalg.det(before.scene.boxes.world_from_box[0, :, :3]) == pytest.approx(0.75**3)
    assert set(kinds(before)) <= set(before.scene.proxies)
    after = play.shot("kept.grid.set_cell_item(Vector3i.ZERO, -1)")
    assert after.scene.parts.tolist() == before.scene.parts.tolist()[1:]
    swapped = play.shot("kept.grid.mesh_library.set_item_mesh(0, PrismMesh.new())")
    assert set(kinds(swapped)).isdisjoint(kinds(before)) and len(kinds(swapped)) == 2


def test_multimesh_instances_have_their_own_colours_and_can_be_hidden(play):
    shot = play.shot("""
        kept.batch = MultiMesh.new()
        kept.batch.transform_format = MultiMesh.TRANSFORM_3D
        kept.batch.use_colors = true
        kept.batch.mesh = BoxMesh.new()
        kept.batch.mesh.material = paint(Color.WHITE)
        kept.batch.mesh.material.vertex_color_use_as_albedo = true
        kept.batch.instance_count = 3
        for index in 3:
            kept.batch.set_instance_transform(index, Transform3D(Basis(), Vector3.RIGHT * index))
            kept.batch.set_instance_color(index, [Color.RED, Color.GREEN, Color.BLUE][index])
        add(MultiMeshInstance3D.new(), {"multimesh": kept.batch})
    """)
    assert shot.scene.boxes.colors.tolist() == np.eye(3).tolist()
    shot = play.shot("kept.batch.set_instance_color(0, Color.BLUE)")
    assert shot.scene.boxes.colors[0].tolist() == [0, 0, 1]
    assert centres(play.shot("kept.batch.visible_instance_count = 1")) == [[0, 0, 0]]


def test_a_tint_is_the_parts_colour_unless_it_is_the_pattern_on_a_mesh(play):
    shot = play.shot("""
        var mesh = ArrayMesh.new()
        for surface in 2:
            mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, BoxMesh.new().get_mesh_arrays())
        for tints in [["red", "red"], ["blue", "blue"], ["red", "blue"], ["blue", "red"]]:
            var node = add(MeshInstance3D.new(), {"mesh": mesh})
            for surface in 2:
                node.set_surface_override_material(surface, paint(Color(tints[surface])))
    """)
    red, blue, *striped = kinds(shot)
    assert red == blue and len({red, *striped}) == 3
    assert shot.scene.boxes.colors[:3].tolist() == [[1, 0, 0], [0, 0, 1], [0.5, 0, 0.5]]


def test_another_texture_on_the_same_material_is_another_kind(play):
    plain = play.shot("kept.paint = paint(Color.RED); box(Vector3.ZERO).mesh.material = kept.paint")
    textured = play.shot("kept.paint.albedo_texture = GradientTexture1D.new()")
    assert kinds(plain) != kinds(textured)


def test_a_room_with_thick_walls_and_a_thing_that_grows_large_become_proxies(play):
    shot = play.shot("""
        var room = add(CSGBox3D.new(), {"size": Vector3(6, 3, 6)})
        var air = CSGBox3D.new()
        air.size = Vector3(5, 2.5, 5)
        air.operation = CSGShape3D.OPERATION_SUBTRACTION
        room.add_child(air)
        var slab = box(Vector3(0, -9, 0))
        await frames(3)
        slab.scale = Vector3(20, 1, 20)
        await frames(12)
    """)
    assert [key in shot.scene.proxies for key in kinds(shot)] == [True, True]
    assert shot.maps.depth[45, 160] == pytest.approx(2.5)


@pytest.mark.parametrize(
    ("change", "periods"),
    [
        ("pass", (2 / 64, 0, 2 / 8)),
        ("look.uv1_triplanar = true", (2 / 128, 0, 2 / 8)),
        ("look.uv1_scale = Vector3.ONE", (0, 0, 0)),
        ("look.texture_repeat = false", (0, 0, 0)),
        ("node.mesh = SphereMesh.new()", (0, 0, 0)),
    ],
)
def test_a_floor_says_how_its_texture_repeats(play, change, periods):
    shot = play.shot(f"""
        var look = paint(Color.WHITE)
        look.albedo_texture = GradientTexture2D.new()
        look.uv1_scale = Vector3(64, 8, 4)
        var floor = {{"mesh": PlaneMesh.new(), "scale": Vector3(50, 1, 50)}}
        var node = add(MeshInstance3D.new(), floor.merged({{"material_override": look}}))
        {change}
    """)
    assert shot.scene.proxies[kinds(shot)[0]].periods == pytest.approx(periods)


def test_the_sun_says_where_its_shadows_end_and_lamps_fade_with_distance(play):
    environment = play.shot("""
        var reach = {"directional_shadow_max_distance": 40, "directional_shadow_fade_start": 0.75}
        add(DirectionalLight3D.new(), reach)
        var fading = {
            "distance_fade_enabled": true, "distance_fade_begin": 10, "distance_fade_length": 4
        }
        for metres in [5, 12, 20]:
            add(OmniLight3D.new(), fading.merged({"position": Vector3(0, 0, -metres)}))
    """).scene.environment
    assert (environment.sun.shadow_fades_from, environment.sun.shadow_fades_to) == (30, 40)
    assert [lamp.color[0] for lamp in environment.lamps] == [1, 0.5]
