import os
import time

import pytest

from statecast.errors import InputError, StatecastError
from statecast.godot.display import virtual_display
from statecast.godot.launch import find_godot, import_if_needed, parse_size
from statecast.godot.project import find_project


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Makes GODOT a shell script."""

    def write(script):
        path = tmp_path / "godot"
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        monkeypatch.setenv("GODOT", str(path))

    return write


@pytest.fixture
def project(tmp_path):
    (tmp_path / "game").mkdir()
    (tmp_path / "game/project.godot").touch()
    return find_project(tmp_path / "game")


def test_missing_programs_are_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("GODOT", str(tmp_path / "nothing"))
    with pytest.raises(StatecastError, match="nothing, which is not a program"):
        find_godot()
    monkeypatch.delenv("GODOT")
    with pytest.raises(StatecastError, match="set GODOT"):
        find_godot()
    with pytest.raises(StatecastError, match="install xvfb"), virtual_display(2, 2):
        pass


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("echo 3.6.stable", "is Godot 3.6; Statecast needs 4.4"),
        ("echo hello", "(?s)version.*hello"),
    ],
)
def test_an_old_godot_or_another_program_is_refused(stand_in, script, words):
    stand_in(script)
    with pytest.raises(StatecastError, match=words):
        find_godot()


def test_assets_are_imported_once_and_again_when_one_changes(stand_in, project, tmp_path):
    log = tmp_path / "imports"
    stand_in(f'echo 4.6.stable; case "$*" in *--import) echo >> "{log}";; esac')
    import_if_needed(project)
    later = (time.time() + 10,) * 2
    (project.folder / "addons/statecast").mkdir(parents=True)
    for name, text, imports in [
        ("game.look", "", 1),
        ("game.look.png", "", 1),
        ("addons/statecast/plain.gd", "extends Node", 1),
        ("addons/statecast/named.gd", "@tool\nclass_name StatecastThing", 2),
        ("tree.glb", "", 3),
    ]:
        (project.folder / name).write_text(text)
        os.utime(project.folder / name, later)
        import_if_needed(project)
        assert len(log.read_text()) == imports
        (project.folder / name).unlink()


def test_a_failed_import_shows_godots_last_words_and_is_tried_again(stand_in, project):
    stand_in('echo 4.6.stable; case "$*" in *--import) echo "disk full"; exit 1;; esac')
    for _ in range(2):
        with pytest.raises(StatecastError, match=r"(?s)could not import.*disk full"):
            import_if_needed(project)


def test_sizes_are_read_as_people_type_them():
    assert parse_size("640x360") == parse_size(" 640 X 360 ") == (640, 360)
    for text, words in [("640", "like 640x360"), ("0x9", "at least 2"), ("9000x9", "limit")]:
        with pytest.raises(InputError, match=words):
            parse_size(text)
