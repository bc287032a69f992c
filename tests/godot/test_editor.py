"""The plugin and its dock, in the real editor."""

import shutil
import socket
from pathlib import Path

import pytest

from statecast import Client
from statecast.godot.addon import install_addon
from statecast_neural.look.file import load_look
from statecast_neural.look.renderer import ISLE
from tests.godot import launching, rig
from tests.godot.rig import until
from tests.service.rig import CAMERA, cubes

YARD = """[gd_scene format=3]

[sub_resource type="BoxMesh" id="1"]

[node name="Yard" type="Node3D"]

[node name="Camera" type="Camera3D" parent="."]
position = Vector3(0, 1, 4)

[node name="Sun" type="DirectionalLight3D" parent="."]

[node name="Crate" type="MeshInstance3D" parent="."]
mesh = SubResource("1")

[node name="Sign" type="Label3D" parent="."]
text = "Keep out"

[node name="Ghost" type="MeshInstance3D" parent="." groups=["statecast_exclude"]]
mesh = SubResource("1")
"""


@pytest.fixture(scope="module")
def running_editor(godot, tmp_path_factory):
    home = tmp_path_factory.mktemp("editor")
    endpoint, debugger = (f"tcp://127.0.0.1:{launching.free_port()}" for _ in range(2))
    project = launching.copy_playground(home / "play ground")
    shutil.copytree(Path(__file__).with_name("editor_remote"), project.folder / "addons/remote")
    (project.folder / "yard.tscn").write_text(YARD)
    settings = project.settings()
    settings.set("editor_plugins", "enabled", 'PackedStringArray("res://addons/remote/plugin.cfg")')
    project.file.write_bytes(bytes(settings))
    install_addon(project)

    environment = launching.environment_in(home) | {"STATECAST_ENDPOINT": endpoint}
    command = [godot, "--editor", "--path", project.folder, "--debug-server", debugger]
    command += ["--lsp-port", launching.free_port(), "--dap-port", launching.free_port()]
    with launching.launched(command, environment, (1280, 800)) as editor:
        editor.project, editor.endpoint = project, endpoint
        editor.debugger, editor.environment = debugger, environment
        until(lambda: editor.run("return EditorInterface.get_edited_scene_root() != null"))
        editor.run("await show_dock()")
        yield editor


@pytest.fixture
def editor(running_editor):
    """The test fails if Godot logs an error."""
    yield running_editor
    running_editor.run("""
        for property in ProjectSettings.get_property_list():
            if property.name.begins_with("statecast/"):
                var default = ProjectSettings.property_get_revert(property.name)
                ProjectSettings.set_setting(property.name, default)
        ProjectSettings.save()
        await click("RefreshButton")
    """)
    errors = running_editor.take_errors()
    assert not errors, "\n".join(errors[:20])


def says(editor, note, words):
    """Waits for a line of the dock to hold `words`, and returns it."""
    return until(lambda: words in (text := editor.run(f"return control('{note}').text")) and text)


def setting(editor, name, value):
    editor.run(f"ProjectSettings.set_setting('{name}', {value}); await frames(2)")


def test_the_dock_lists_the_edited_scene_and_selects_from_it(editor):
    listed = editor.run("""
        EditorInterface.open_scene_from_path("res://yard.tscn")
        await frames(5)
        return listed()
    """)
    names = {fate: [row.split(":")[0] for row in rows] for fate, rows in listed.items()}
    assert names == {
        "Exported (2)": ["Sun", "Crate"],
        "Native (1)": ["Sign"],
        "Skipped (1)": ["Ghost"],
    }
    assert editor.run("""
        control("Inventory").get_root().get_child(1).get_child(0).select(0)
        var selected := EditorInterface.get_selection().get_selected_nodes()
        return selected.map(func(node): return node.name)
    """) == ["Sign"]


def test_the_button_starts_a_service_with_the_projects_look_and_stops_it(editor):
    shutil.copy(ISLE, editor.project.folder / "my isle.look")
    setting(editor, "statecast/service/look", "'res://my isle.look'")
    says(editor, "ServiceStatus", f"No service at {editor.endpoint}")
    editor.run("await click('ServiceButton')")
    assert "Looks: my isle" in says(editor, "ServiceStatus", "Connected")
    with Client(editor.endpoint, look="my isle") as client:
        assert client.render(cubes(1), CAMERA).rgb.any()
    editor.run("await click('ServiceButton')")
    says(editor, "ServiceStatus", "No service")
    assert launching.commands_of(editor, "serve") == []
    assert editor.run("return control('ServiceFailure').text") == ""


def test_a_service_that_cannot_start_says_why_in_the_dock(editor):
    with socket.create_server(("127.0.0.1", int(editor.endpoint.rpartition(":")[2]))):
        editor.run("await click('ServiceButton')")
        says(editor, "ServiceFailure", editor.endpoint)
    setting(editor, "statecast/service/command", "'no-such-statecast'")
    editor.run("await click('ServiceButton')")
    says(editor, "ServiceFailure", "'no-such-statecast' was not found")


def test_the_dock_follows_a_game_that_runs_under_the_debugger(editor, godot):
    command = [godot, "--path", editor.project.folder, "--remote-debug", editor.debugger]
    with launching.launched([*command, "--max-fps", 30], editor.environment) as game:
        says(editor, "GameStatus", "it has no service")
        with rig.serving(rig.Painter(), editor.endpoint):
            says(editor, "GameStatus", "frames a second")
            assert "Renderers: painter" in says(editor, "ServiceStatus", "Connected")
            game.run("box(Vector3.ZERO).name = 'Spawned'; await frames(2)")
            editor.run("await click('RefreshButton')")
            until(lambda: "Spawned" in str(editor.run("return listed()").get("Exported (1)")))
        assert not game.take_errors()
    says(editor, "InventorySource", "In the scene")
    assert editor.run("return control('GameStatus').text") == ""


def test_a_refresh_does_not_break_into_a_script_of_the_game(editor, godot, tmp_path):
    command = [godot, "--path", editor.project.folder, "--remote-debug", editor.debugger]
    with launching.launched([*command, "--max-fps", 30], editor.environment) as game:
        says(editor, "InventorySource", "In the running game")
        game.remote.send(f"""
            var crate := box(Vector3.ZERO)
            DirAccess.make_dir_absolute("{tmp_path}/busy")
            while DirAccess.dir_exists_absolute("{tmp_path}/busy"):
                pass
            return crate.get_child_count(true)
        """)
        until((tmp_path / "busy").exists)
        editor.run("await click('RefreshButton'); await frames(10)")
        (tmp_path / "busy").rmdir()
        assert game.remote.reply() == 0, "the add-on took up a node that was half made"
        until(lambda: "Exported (1)" in editor.run("return listed()"))
    says(editor, "InventorySource", "In the scene")


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("statecast/service/command", "'bin/nothing'", "'bin/nothing' was not found"),
        ("statecast/service/look", "'res://lost.look'", "no look at res://lost.look"),
        ("statecast/bake/scene", "'res://lost.tscn'", "correct statecast/bake/scene"),
        ("statecast/bake/include", "['res://lost.tscn']", "correct statecast/bake/include"),
        ("application/run/main_scene", "''", "no scene to start from"),
        ("autoload/Statecast", "null", "autoload is missing"),
        ("autoload/Statecast", "'*res://remote.gd'", "autoload is named Statecast"),
    ],
)
def test_a_mistake_in_the_set_up_is_a_warning_until_it_is_put_right(editor, name, value, words):
    assert editor.run("return await warnings()") == []
    wrong, right = editor.run(f"""
        var before = ProjectSettings.get_setting("{name}")
        ProjectSettings.set_setting("{name}", {value})
        var wrong = await warnings()
        ProjectSettings.set_setting("{name}", before)
        await click("RefreshButton")
        return [wrong, await warnings()]
    """)
    assert ([words in warning for warning in wrong], right) == ([True], [])
    until(lambda: any(line.startswith("WARNING") and words in line for line in editor.lines))


def test_a_malformed_address_is_a_warning(editor):
    (warning,) = editor.run(f"""
        OS.set_environment("STATECAST_ENDPOINT", "localhost")
        await click("RefreshButton")
        OS.set_environment("STATECAST_ENDPOINT", "{editor.endpoint}")
        return await warnings()
    """)
    assert "'localhost' is not like tcp://" in warning


def test_a_misspelt_mark_in_the_edited_scene_is_a_warning(editor):
    warnings = editor.run("""
        var scene := EditorInterface.get_edited_scene_root()
        var rock := Node3D.new()
        rock.name = "Rock"
        rock.set_meta("statecast_fate", "hidden")
        rock.set_meta("statecast_catgory", "rock")
        rock.add_to_group("Statecast_Native", true)
        scene.add_child(rock)
        rock.owner = scene
        await click("RefreshButton")
        var found = await warnings()
        rock.free()
        await click("RefreshButton")
        return found + await warnings()
    """)
    assert [warning.split(" not one of")[0] for warning in warnings] == [
        "In the node Rock, statecast_fate is 'hidden',",
        "In the node Rock, the group Statecast_Native is",
        "In the node Rock, the metadata statecast_catgory is",
    ]


def test_a_bake_shows_its_progress_and_a_cancelled_one_leaves_nothing(editor):
    setting(editor, "statecast/bake/scene", "'res://yard.tscn'")
    editor.run("await click('BakeButton')")
    until(lambda: editor.run("return control('BakeProgress').value") > 0)
    says(editor, "BakeStatus", "Survey")
    assert "importing the assets" not in str(editor.lines)
    (bake,) = launching.commands_of(editor, "bake")
    started = [bake, *bake.children(recursive=True)]
    editor.run("await click('CancelButton')")
    says(editor, "BakeStatus", "Cancelled")
    until(lambda: not any(map(launching.is_alive, started)))
    assert [path.name for path in (editor.project.folder / "statecast").iterdir()] == [".gdignore"]


def test_a_bake_that_fails_says_why_in_the_dock(editor):
    setting(editor, "statecast/bake/minutes", "0.25")
    editor.run("await click('BakeButton')")
    says(editor, "BakeStatus", "--minutes must be at least 0.5")


@pytest.mark.slow
def test_a_finished_bake_is_served_at_once_and_can_be_updated(editor):
    setting(editor, "statecast/bake/minutes", "1.0")
    setting(editor, "statecast/bake/scene", "'res://yard.tscn'")
    setting(editor, "statecast/service/look", "'res://baked/yard.look'")
    (editor.project.folder / "baked").mkdir()
    shutil.copy(ISLE, editor.project.folder / "baked/yard.look")
    editor.run("await click('ServiceButton')")
    says(editor, "ServiceStatus", "Connected")
    before = launching.commands_of(editor, "serve")
    editor.run("await click('BakeButton')")
    says(editor, "BakeStatus", "Wrote res://baked/yard.look")
    baked = load_look(editor.project.folder / "baked/yard.look").fields
    assert len(baked) == 1
    until(lambda: launching.commands_of(editor, "serve") not in ([], before))
    says(editor, "ServiceStatus", "Looks: yard")
    editor.run("await click('ServiceButton')")
    says(editor, "ServiceStatus", "No service")

    setting(editor, "statecast/bake/include", "['res://mob.tscn']")
    editor.run("await click('UpdateButton')")
    says(editor, "BakeStatus", " new")
    assert load_look(editor.project.folder / "baked/yard.look").fields.keys() > baked.keys()


def test_disabling_the_plugin_leaves_the_project_as_it_was(editor):
    def switch(is_on):
        editor.run(f"EditorInterface.set_plugin_enabled('statecast', {str(is_on).lower()})")
        until(lambda: ("statecast/plugin.cfg" in editor.project.file.read_text()) == is_on)
        return editor.run("return dock() != null")

    def contents():
        files = (path for path in editor.project.folder.rglob("*") if path.is_file())
        return {path: path.read_bytes() for path in files if ".godot" not in path.parts}

    assert not switch(False)
    before = contents()
    assert b"tatecast" not in before[editor.project.file].replace(b"Statecast playground", b"")

    assert switch(True)
    assert b"[statecast]" not in editor.project.file.read_bytes()
    assert not install_addon(editor.project)  # The editor's way of enabling it is enough.
    editor.run("ProjectSettings.set_setting('statecast/bake/minutes', 3.5); ProjectSettings.save()")
    assert b"bake/minutes=3.5" in editor.project.file.read_bytes()
    assert editor.run("await show_dock(); return await warnings()") == []
    editor.run("await click('ServiceButton')")
    says(editor, "ServiceStatus", "Connected")
    (service,) = launching.commands_of(editor, "serve")

    assert not switch(False)
    assert contents() == before
    until(lambda: not launching.is_alive(service))
    until(lambda: "bake/minutes=3.5" in editor.lines)  # What was removed can be put back.
    assert switch(True)
    editor.run("await show_dock()")
