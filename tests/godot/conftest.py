import shutil
from pathlib import Path

import pytest

from statecast.godot.addon import install_addon
from statecast.godot.launch import import_if_needed
from statecast.godot.project import find_project
from tests.godot import rig


@pytest.fixture(scope="session")
def playground(godot, tmp_path_factory):
    folder = tmp_path_factory.mktemp("godot") / "play ground"
    project = find_project(shutil.copytree(Path(__file__).with_name("playground"), folder))
    install_addon(project)
    import_if_needed(project)
    return project


@pytest.fixture(scope="module")
def running_game(playground):
    with rig.running(playground) as game:
        yield game


@pytest.fixture
def game(running_game):
    """An empty scene and no service. The test fails if Godot logs an error."""
    running_game.run("Statecast.enabled = false")
    running_game.run(rig.RESET)
    yield running_game
    running_game.run("Statecast.enabled = false")
    errors = running_game.take_errors()
    assert not errors, "\n".join(errors[:20])


@pytest.fixture
def play(game):
    with rig.playing(game) as play:
        yield play


@pytest.fixture
def stage(open_stage):
    """The module's own `open_stage`, emptied. The test fails if Godot logs an error."""
    open_stage.run(rig.RESET, ticks=6)
    yield open_stage
    output = "\n".join(open_stage.session.output())
    assert "ERROR" not in output, output
