import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from statecast.godot.capture import CaptureSession
from statecast.render.contract import RendererConfig
from statecast.render.registry import load_renderer
from statecast_neural.evaluation import compare
from statecast_neural.look.file import load_look
from statecast_neural.look.model import Look
from statecast_neural.metrics import measure

ROOT = Path(__file__).parents[2]
DEMO = ROOT / "bridge/statecast/data/demo.mcap"


def statecast(*arguments, cwd=None, without=()):
    program = (
        f"import sys; sys.modules.update(dict.fromkeys({without!r}));"
        "from statecast.cli.main import main; main()"
    )
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd)


@pytest.fixture
def isle(tmp_path, godot):
    game = shutil.copytree(ROOT / "examples/godot", tmp_path / "isle")
    assert statecast("install", game).returncode == 0
    return game


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere", "-o", "x.look"], "nowhere does not exist"),
        ([".", "-o", "x.look"], "project.godot"),
        (["notes.txt", "-o", "x.look"], "not a recording"),
        (["notes.txt", "-o", "notes.txt"], "would be overwritten"),
        ([DEMO, "-o", "absent/x.look"], "cannot write absent/x.look"),
        ([DEMO, "-o", "x.look", "--minutes", "0"], "--minutes must be at least"),
        ([DEMO, "-o", "x.look"], "--capture"),
    ],
)
def test_a_mistake_gets_one_message_and_leaves_no_file(tmp_path, arguments, message):
    (tmp_path / "notes.txt").write_text("not a recording")
    result = statecast("bake", *arguments, cwd=tmp_path)
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert message in result.stderr.splitlines()[-1]
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]


def test_without_torch_it_names_the_extra(tmp_path):
    result = statecast("bake", DEMO, "-o", tmp_path / "x.look", without=("torch",))
    assert result.returncode == 1 and "torch" in result.stderr and "[train]" in result.stderr


@pytest.mark.slow
def test_a_game_is_baked_and_then_played_with_its_look(isle, tmp_path):
    look = tmp_path / "isle.look"
    baked = statecast("bake", isle, "-o", look, "--minutes", 2.5, "--size", "320x180", "--json")
    assert baked.returncode == 0, baked.stderr
    report = json.loads(baked.stdout)
    assert report["kinds"] == len(load_look(look).fields) > 3
    assert Image.open(report["side_by_side"]).width == 3 * 320

    with CaptureSession(isle, width=320, height=180) as session:
        session.step(200, {"move_left": 1.0})
        unseen = [session.capture()]
    learned, clay = (measure(compare(each, unseen)).whole for each in (load_look(look), Look()))
    assert learned > clay + 4

    video = tmp_path / "isle.mp4"
    played = statecast(
        "play", isle, "--look", look, "--ticks", 10, "--size", "320x180", "-o", video
    )
    assert played.returncode == 0 and video.stat().st_size > 1000, played.stderr


@pytest.mark.slow
def test_the_built_in_look_draws_the_example_game(isle):
    stream = load_renderer("look", RendererConfig()).open_stream({})
    with CaptureSession(isle, width=640, height=360) as session:
        session.step(150, {"move_right": 1.0})
        picture = session.capture()
    error = (stream.push(picture.shot)[0].rgb.astype(float) - picture.rgb) / 255
    assert -10 * np.log10(np.square(error).mean()) > 27


@pytest.mark.slow
def test_a_recording_of_real_play_teaches_a_look(isle, tmp_path):
    recording, look = tmp_path / "play.mcap", tmp_path / "play.look"
    options = ["--ticks", 480, "--size", "384x216", "--capture", 0.15, "--record", recording]
    played = statecast("play", isle, *options)
    assert played.returncode == 0, played.stderr
    baked = statecast("bake", recording, "-o", look, "--minutes", 2, "--json")
    assert baked.returncode == 0, baked.stderr
    assert json.loads(baked.stdout)["held_out"]["whole"] > 23
