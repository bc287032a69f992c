"""In playground/menagerie.tscn, each node lies under the name of the fate that it should have."""

import re
from pathlib import Path

import numpy as np
import pytest

ADD = "kept.zoo = add(load('res://menagerie.tscn').instantiate())"
SURVEY = "load('res://addons/statecast/scene/fates.gd').survey"
NOT_DRAWN = {"Node", "Node3D", "Camera3D"}


def drawn_nodes():
    text = Path(__file__).with_name("playground").joinpath("menagerie.tscn").read_text()
    nodes = re.findall(r'\[node name="(\w+)" type="(\w+)" parent="([\w/]+)"', text)
    return {f"{parent}/{name}": type for name, type, parent in nodes if type not in NOT_DRAWN}


def inventory(play):
    rows = play.run("return Statecast.get_inventory()")
    return {row["path"].removeprefix("/root/Main/"): row for row in rows}


def native_names(play):
    return play.run("return Statecast._reporter.native_nodes().map(func(node): return node.name)")


def test_every_drawn_node_is_listed_with_its_fate_and_a_reason(play):
    scene = play.shot(ADD).scene
    rows = {path.removeprefix("Menagerie/"): row for path, row in inventory(play).items()}
    assert {path: row["type"] for path, row in rows.items()} == drawn_nodes()
    assert {path: row["fate"] for path, row in rows.items()} == {p: p.split("/")[0] for p in rows}
    assert all(row["reason"] for row in rows.values())

    native = [path.split("/")[-1] for path in rows if path.startswith("native")]
    assert sorted(native_names(play)) == sorted(native)
    parts = sorted(scene.entities[key].name for key in scene.boxes.ids)
    assert parts == ["Menagerie"] * 10  # Six meshes, two instances, a cell and a CSG tree.


def test_a_scene_outside_the_tree_is_surveyed_alike(game):
    rows = game.run(f"""
        var scene = load('res://menagerie.tscn').instantiate()
        var rows = {SURVEY}.call(scene)
        scene.free()
        return rows
    """)
    assert {row["path"]: row["fate"] for row in rows} == {p: p.split("/")[0] for p in drawn_nodes()}


def test_the_inventory_needs_no_service(game):
    rows = game.run("""
        box(Vector3.ZERO, Vector3.ONE, add(SubViewport.new(), {"own_world_3d": true}))
        camera.cull_mask = 1
        box(Vector3.ZERO).layers = 2
        box(Vector3.ZERO)
        add(DirectionalLight3D.new(), {"light_energy": 0.1})
        add(DirectionalLight3D.new())
        return Statecast.get_inventory()
    """)
    assert [row["fate"] for row in rows] == ["native", "skipped", "exported", "skipped", "exported"]


def test_a_mesh_that_fades_out_goes_native_and_comes_back_as_the_same_entity(play):
    solid = play.shot("""
        kept.paint = paint(Color.WHITE)
        kept.paint.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
        add(MeshInstance3D.new(), {
            "name": "Ghost", "mesh": BoxMesh.new(), "material_override": kept.paint
        })
    """)
    assert not len(play.shot("kept.paint.albedo_color.a = 0.5").scene.boxes)
    assert native_names(play) == ["Ghost"]
    again = play.shot("kept.paint.albedo_color.a = 1.0")
    assert again.scene.boxes.ids.tolist() == solid.scene.boxes.ids.tolist() != []
    assert native_names(play) == []


def test_hidden_and_freed_effects_are_not_drawn_natively(play):
    play.shot("kept.signs = ['A', 'B', 'C'].map(func(n): return add(Label3D.new(), {'name': n}))")
    play.shot("kept.signs[0].hide(); kept.signs[1].free()")
    assert native_names(play) == ["C"]


def test_a_mesh_that_is_remade_every_frame_goes_native(play):
    shot = play.shot("""
        var node = box(Vector3.ZERO)
        node.name = "Ribbon"
        for frame in 20:
            node.mesh.size.x += 0.01
            await frames(1)
    """)
    assert (len(shot.scene.boxes), native_names(play)) == (0, ["Ribbon"])
    assert len(shot.scene.kinds) < 12


@pytest.mark.parametrize(("pane", "fate"), [(0.5, "exported"), (9, "native")])
def test_the_greater_share_of_a_mesh_with_a_window_decides(play, pane, fate):
    play.shot(f"""
        var mesh = ArrayMesh.new()
        var window = QuadMesh.new()
        window.size = Vector2.ONE * {pane}
        for piece in [BoxMesh.new(), window]:
            mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, piece.get_mesh_arrays())
        mesh.surface_set_material(1, paint(Color(1, 1, 1, 0.3)))
        mesh.surface_get_material(1).transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
        add(MeshInstance3D.new(), {{"mesh": mesh, "name": "House"}})
    """)
    row = inventory(play)["House"]
    assert row["fate"] == fate and "seen through" in row["reason"]


def test_a_sprite_is_a_flat_part_of_its_own_size_and_colour(play):
    before = play.shot("""
        var image = Image.create_empty(200, 100, false, Image.FORMAT_RGBA8)
        image.fill(Color.YELLOW)
        var texture = ImageTexture.create_from_image(image)
        kept.sprite = add(Sprite3D.new(), {"texture": texture, "position": Vector3(0, 0, -5)})
    """).scene.boxes
    expected = np.array([[1, 0, 0, 0], [0, 0.5, 0, 0], [0, 0, 0, -5]])
    assert before.world_from_box[0] == pytest.approx(expected, abs=1e-3)
    assert before.colors.tolist() == [[1, 1, 0]]
    after = play.shot("kept.sprite.modulate = Color.RED").scene.boxes
    assert after.colors.tolist() == [[1, 0, 0]]
    assert after.kind_index.tolist() == before.kind_index.tolist()


def test_the_level_of_detail_follows_the_camera(play):
    def shown(code):
        scene = play.shot(code).scene
        return sorted(scene.entities[key].name for key in scene.boxes.ids)

    assert shown("""
        var level = func(name, settings):
            return add(MeshInstance3D.new(), settings.merged({"name": name, "mesh": BoxMesh.new()}))
        level.call("Near", {"visibility_range_end": 10, "visibility_range_end_margin": 1})
        level.call("Far", {
            "visibility_range_begin": 10, "visibility_range_begin_margin": 1,
            "visibility_range_end": 50,
        })
        level.call("Detail", {"visibility_parent": ^"../Far"})
    """) == ["Detail", "Near"]
    assert shown("camera.position.z = 10.5") == ["Detail", "Near"]  # Within the hysteresis.
    assert shown("camera.position.z = 12") == ["Far"]
    assert shown("camera.position.z = 60") == []
    assert "visibility range" in inventory(play)["Far"]["reason"]


def test_a_layer_that_only_another_viewport_sees_is_left_to_it(play):
    shot = play.shot("""
        camera.cull_mask = 1
        var overlay = add(SubViewport.new(), {"transparent_bg": true})
        overlay.add_child(Camera3D.new())
        overlay.get_child(0).cull_mask = 2
        for layers in [1, 2, 4]:
            box(Vector3(layers, 0, 0)).layers = layers
    """)
    assert shot.scene.boxes.world_from_box[:, 0, 3].tolist() == [1]
    assert [row["fate"] for row in inventory(play).values()] == ["exported", "native", "skipped"]
    assert native_names(play) == []


def test_with_two_views_the_nearer_camera_chooses_the_level_of_detail(play):
    assert not len(play.shot("box(Vector3(0, 0, -30)).visibility_range_end = 10").scene.boxes)
    shot = play.shot("""
        var second = add(SubViewport.new(), {
            "size": Vector2i(32, 18), "render_target_update_mode": SubViewport.UPDATE_ALWAYS
        })
        second.add_child(Camera3D.new())
        second.get_child(0).position.z = -25
    """)
    assert len(shot.scene.boxes) == 1
