import json
import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "benchmarks/gameplay.py"


def check(playground, ticks):
    command = [sys.executable, SCRIPT, playground.folder, "--scene", "herd.tscn", "--json"]
    done = subprocess.run([*command, "--ticks", str(ticks)], capture_output=True, check=False)
    assert done.stdout, done.stderr.decode()
    return done.returncode, json.loads(done.stdout)


def test_a_game_that_frees_what_leaves_the_screen_plays_the_same_with_the_pass_on(playground):
    code, result = check(playground, 150)
    assert (code, result["difference"]) == (0, None)
    assert result["nodes_freed"] > 40


def test_a_game_that_plays_differently_is_found_out(playground, monkeypatch):
    monkeypatch.setenv("HERD_PEEKS", "1")
    code, result = check(playground, 60)
    assert (code, result["repeats_itself"]) == (1, True)
    assert '"peeked": true' in result["difference"]
