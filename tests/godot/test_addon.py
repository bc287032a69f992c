import re
import shutil
import subprocess
from pathlib import Path

import pytest

from statecast.errors import StatecastError
from statecast.godot import addon
from statecast.godot.addon import addon_source, install_addon
from statecast.godot.project import find_installed_project, find_project

AUTOLOAD = 'Statecast="*res://addons/statecast/statecast.gd"'
PLUGIN = '"res://addons/statecast/plugin.cfg"'
PLAIN = """; A comment with a "quote and a [bracket
config_version=5

[application]

config/name="Café 游戏"
config/description="It has lines.
[autoload]
Statecast=\\"not really\\" ; nor this"
run/main_scene="res://main.tscn"

[input]

jump={
"events": [
[1]
]
}
"""
BUSY = """config_version=5

[autoload]

Audio="*res://audio.gd" ; Must be first.

[editor_plugins]

enabled=PackedStringArray("res://addons/other/plugin.cfg") ; Ours.

[application]

run/main_scene="res://main.tscn\""""


def project_with(folder, data):
    (folder / "project.godot").write_bytes(data)
    return find_project(folder)


def test_installing_copies_the_add_on_and_only_adds_to_the_settings(tmp_path):
    project = project_with(tmp_path, PLAIN.encode())
    assert install_addon(project)
    added = (
        f"\n[autoload]\n\n{AUTOLOAD}\n\n[editor_plugins]\n\nenabled=PackedStringArray({PLUGIN})\n"
    )
    assert project.file.read_bytes() == (PLAIN + added).encode()
    for path in filter(Path.is_file, addon_source().rglob("*")):
        copy = tmp_path / "addons/statecast" / path.relative_to(addon_source())
        assert copy.read_bytes() == path.read_bytes()
    assert find_installed_project(project.file) == project


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("bom", [b"", b"\xef\xbb\xbf"])
def test_other_autoloads_plugins_and_bytes_are_kept(tmp_path, newline, bom):
    def saved(text):
        return bom + text.replace("\n", newline).encode().replace(b"Ours", b"N\xf4tre")

    project = project_with(tmp_path, saved(BUSY))
    project.file.chmod(0o640)
    install_addon(project)
    expected = BUSY.replace("first.\n", f"first.\n{AUTOLOAD}\n").replace(
        'cfg")', f'cfg", {PLUGIN})'
    )
    assert project.file.read_bytes() == saved(expected)
    assert project.file.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("text", [PLAIN, BUSY, "config_version=5", ""])
def test_installing_again_changes_nothing_but_a_damaged_file(tmp_path, text):
    project = project_with(tmp_path, text.encode())
    install_addon(project)
    settings = project.file.read_bytes()
    assert not install_addon(project)
    (tmp_path / "addons/statecast/statecast.gd").write_text("broken")
    assert install_addon(project)
    assert project.file.read_bytes() == settings


def files_in(folder):
    """With what would show that one was written again."""
    stats = {path: path.stat() for path in folder.rglob("*") if path.is_file()}
    return {path: (stat.st_ino, stat.st_mtime_ns) for path, stat in stats.items()}


def test_an_upgrade_removes_the_old_versions_files_and_touches_no_other(tmp_path, monkeypatch):
    older = shutil.copytree(addon_source(), tmp_path / "older")
    (older / "gone/deep").mkdir(parents=True)
    for name in ("gone/deep/icon.svg", "wire/gone.gd"):
        (older / name).write_text("old")
    (game := tmp_path / "game").mkdir()
    project, target = project_with(game, PLAIN.encode()), game / "addons/statecast"
    with monkeypatch.context() as patch:
        patch.setattr(addon, "addon_source", lambda: older)
        install_addon(project)
    for name in ("gone/deep/icon.svg.import", "wire/gone.gd.uid", "wire/link.gd.uid", "mine.gd"):
        (target / name).write_text("not copied")
    before = files_in(game)

    assert install_addon(project)
    after = files_in(game)
    gone = {path.relative_to(target).as_posix() for path in before.keys() - after.keys()}
    assert gone == {
        *("gone/deep/icon.svg", "gone/deep/icon.svg.import", "wire/gone.gd", "wire/gone.gd.uid")
    }
    assert not (target / "gone").exists()
    assert [path.name for path in after if after[path] != before[path]] == [".installed"]
    assert not install_addon(project)
    assert files_in(game) == after


def test_a_damaged_list_of_installed_files_removes_nothing_of_the_games(tmp_path):
    project = project_with(tmp_path, PLAIN.encode())
    install_addon(project)
    (player := tmp_path / "player.gd").touch()
    listed = f"../../player.gd\n{player}\n\n.\nwire\n".encode() + b"\xff\0"
    (tmp_path / "addons/statecast/.installed").write_bytes(listed)
    install_addon(project)
    assert player.exists()
    assert (tmp_path / "addons/statecast/wire/link.gd").exists()


def test_an_autoload_that_the_editor_rewrote_as_a_uid_is_still_ours(tmp_path):
    project = project_with(tmp_path, PLAIN.encode())
    install_addon(project)
    (tmp_path / "addons/statecast/statecast.gd.uid").write_text("uid://b12\n")
    project.file.write_text(project.file.read_text().replace(AUTOLOAD, 'Statecast="*uid://b12"'))
    assert not install_addon(project)


def test_another_autoload_of_the_same_name_is_refused_and_nothing_is_written(tmp_path):
    project = project_with(tmp_path, BUSY.replace("Audio", "Statecast").encode())
    with pytest.raises(StatecastError, match="another autoload named Statecast"):
        install_addon(project)
    assert list(tmp_path.iterdir()) == [project.file]


def test_a_failed_copy_leaves_the_settings_alone(tmp_path):
    project = project_with(tmp_path, PLAIN.encode())
    (tmp_path / "addons").write_text("a file in the folder's place")
    with pytest.raises(StatecastError, match="cannot write"):
        install_addon(project)
    assert project.file.read_bytes() == PLAIN.encode()


def test_the_add_ons_types_cannot_clash_with_a_games():
    declared = re.compile(r"^(?:class_name|class|const(?= \w+ := preload)) (\w+)", re.MULTILINE)
    names = {name for p in addon_source().rglob("*.gd") for name in declared.findall(p.read_text())}
    assert names
    assert [name for name in names if not re.match("(Sc|Statecast)[A-Z]", name)] == []


def test_a_headless_game_runs_untouched(godot, playground):
    command = [godot, "--headless", "--path", playground.folder, "--quit-after", "5"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stderr) == (0, "")
