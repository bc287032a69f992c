import pytest

from statecast import limits
from statecast.errors import InputError
from statecast.godot.addon import install_addon
from statecast.godot.project import find_installed_project, find_project, find_scene


def test_what_is_no_project_is_named_as_such(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        find_project(tmp_path / "missing")
    (tmp_path / "notes.txt").touch()
    for path in (tmp_path, tmp_path / "notes.txt"):
        with pytest.raises(InputError, match=r"is not a Godot project: it has no project\.godot$"):
            find_project(path)


def test_a_project_one_folder_down_is_suggested(tmp_path):
    (tmp_path / "game").mkdir()
    (tmp_path / "game/project.godot").touch()
    with pytest.raises(InputError, match=r"did you mean .*game\?"):
        find_project(tmp_path)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"config_version=4\n", "Godot 3"),
        (b"\xef\xbb\xbfconfig_version = 4\r\n", "Godot 3"),
        (b"config_version=five\n", "damaged"),
        (b"\0\1\2\3", "damaged"),
        (b" " * (limits.PROJECT_BYTES + 1), "past the limit"),
    ],
    ids=["Godot 3", "Godot 3 from Windows", "no number", "binary", "huge"],
)
def test_a_project_that_cannot_be_used_is_refused(tmp_path, data, words):
    (tmp_path / "project.godot").write_bytes(data)
    with pytest.raises(InputError, match=words):
        find_project(tmp_path)


def test_running_needs_the_add_on_and_a_main_scene(tmp_path):
    (tmp_path / "project.godot").write_text("config_version=5\n")
    with pytest.raises(InputError, match="run `statecast install"):
        find_installed_project(tmp_path)
    install_addon(find_project(tmp_path))
    with pytest.raises(InputError, match="no main scene"):
        find_installed_project(tmp_path)


def test_a_named_scene_stands_in_for_the_main_one_however_it_is_written(tmp_path, monkeypatch):
    (tmp_path / "game/levels").mkdir(parents=True)
    for name in ("game/project.godot", "game/levels/cave 1.tscn", "outside.tscn"):
        (tmp_path / name).touch()
    install_addon(find_project(tmp_path / "game"))
    monkeypatch.chdir(tmp_path)
    for scene in ("res://levels/cave 1.tscn", "levels/cave 1.tscn", "game/levels/cave 1.tscn"):
        project = find_installed_project(tmp_path / "game", scene)
        assert find_scene(project, scene) == "res://levels/cave 1.tscn"
    for scene in ("res://../outside.tscn", "outside.tscn"):
        with pytest.raises(InputError, match="is outside"):
            find_installed_project(tmp_path / "game", scene)
    for scene in ("res://missing.tscn", "levels", "", "x" * 5000):
        with pytest.raises(InputError, match="has no scene"):
            find_installed_project(tmp_path / "game", scene)
    with pytest.raises(InputError, match="is not a scene"):
        find_scene(project, "res://project.godot")
