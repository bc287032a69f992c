import subprocess
import sys
import tomllib

import pytest

from tests.cli.test_bake import ROOT, statecast


def test_it_says_its_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    result = statecast("--version")
    assert (result.returncode, result.stdout) == (0, f"statecast {version}\n")


@pytest.mark.parametrize("words", [["check", "x.yaml"], ["info", "\x1b[31mRED.mcap"]])
def test_a_terminal_is_sent_no_control_character_from_a_file_or_its_name(words, tmp_path):
    (tmp_path / "x.yaml").write_text('types: {"\\e[31mRED": {size: 1}}')
    command = [sys.executable, "-m", "statecast.cli.main", *words]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    said = result.stdout + result.stderr
    assert "\\x1b[31mRED" in said and "\x1b" not in said
