"""`--record` with the name of an earlier recording."""

import pytest

from statecast.errors import InputError, StatecastError
from statecast.godot.capture import CaptureSession
from statecast.recording import read_updates
from tests.cli.running import files_in, run
from tests.engine.rig import EXAMPLES
from tests.recording.runs import record_ticks


@pytest.fixture
def earlier(tmp_path):
    (tmp_path / "runs").mkdir()
    return record_ticks(tmp_path / "runs/a.mcap", 30)


@pytest.fixture
def menu(tmp_path, godot):
    """A game with no camera."""
    (game := tmp_path / "menu").mkdir()
    (game / "project.godot").write_text(
        '[application]\nrun/main_scene="res://menu.tscn"\n'
        '[rendering]\nrenderer/rendering_method="gl_compatibility"\n'
    )
    (game / "menu.tscn").write_text('[gd_scene format=3]\n[node name="Menu" type="Node"]\n')
    run("install", game)
    return game


@pytest.mark.parametrize("mistake", [("--camera", "none"), ("-o", "a.avi")])
def test_a_world_that_cannot_start_leaves_it_alone(earlier, mistake):
    before, flags = files_in(earlier.parent), ("--renderer", "maps", "--ticks", 2)
    with pytest.raises(InputError):
        run("play", EXAMPLES / "quest.yaml", *flags, "--record", earlier, *mistake)
    assert files_in(earlier.parent) == before


def test_a_game_that_never_connects_is_not_said_to_have_written_it(earlier, menu):
    (menu / "addons/statecast/statecast.gd").write_text(
        "extends Node\nfunc _ready():\n\tget_tree().quit()\n"
    )
    before = files_in(earlier.parent)
    said = run("play", menu, "--renderer", "maps", "--ticks", 2, "--record", earlier).stdout
    assert files_in(earlier.parent) == before and "wrote" not in said


def test_only_a_survey_that_ends_well_replaces_it(earlier, menu):
    before, options = files_in(earlier.parent), {"width": 64, "height": 36, "record": earlier}
    with (
        pytest.raises(StatecastError, match="no 3D camera"),
        CaptureSession(menu, **options) as session,
    ):
        session.shot()
    assert files_in(earlier.parent) == before
    with CaptureSession(menu, **options):
        pass
    assert 0 < len(list(read_updates(earlier, on_damage=pytest.fail))) < 30
