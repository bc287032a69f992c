import shlex

import pytest

from statecast.errors import InputError
from tests.cli.running import run


def test_the_command_that_play_suggests_for_an_unreal_project_can_be_pasted(tmp_path):
    (game := tmp_path / "Unreal Projects").mkdir()
    (game / "Yard.uproject").write_text("{}")
    with pytest.raises(InputError, match="does not have the plugin") as refusal:
        run("play", game)
    assert "installed the plugin" in run(*shlex.split(str(refusal.value).split("`")[1])[1:]).stdout
