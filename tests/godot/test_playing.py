"""`statecast install` and `statecast play`, as a user runs them."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import psutil
import pytest

from statecast.recording import read_pictures, read_shots
from tests.godot.rig import until

ROOT = Path(__file__).parents[2]
STATECAST = [sys.executable, "-m", "statecast.cli.main"]
PLAY = [*STATECAST, "play", "--renderer", "maps", "--size", "320x180"]


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, timeout=600)


def video_frames(path):
    with av.open(str(path)) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


def test_the_example_game_plays_through_the_maps_renderer(godot, tmp_path):
    game, video, record = tmp_path / "game", tmp_path / "run.mp4", tmp_path / "run.mcap"
    shutil.copytree(ROOT / "examples/godot", game, ignore=shutil.ignore_patterns(".godot"))
    assert "installed" in run(*STATECAST, "install", game).stdout
    result = run(*PLAY, game, "--ticks", "30", "--seed", "1", "-o", video, "--record", record)
    assert result.returncode == 0, result.stderr
    assert "ERROR" not in result.stdout
    assert "drew 30 frames" in result.stdout

    frames, shots = video_frames(video), list(read_shots(record))
    assert [shot.tick for shot in shots] == list(range(1, 31))
    assert (len(frames), frames[0].shape) == (30, (180, 320, 3))
    scene = shots[-1].scene
    assert scene.proxies  # The hills.
    assert len(set(scene.boxes.bones)) > 5  # The fox.
    assert scene.environment.sun
    assert len(np.unique(shots[-1].maps.identity)) > 5
    assert frames[-1][shots[-1].maps.identity > 0].std() > 10
    assert not np.array_equal(scene.boxes.world_from_box, shots[5].scene.boxes.world_from_box)


def test_real_play_is_recorded_with_the_engines_pictures(playground, tmp_path):
    record = tmp_path / "run.mcap"
    result = run(*PLAY, playground.folder, "--ticks", "40", "--capture", "0.24", "--record", record)
    assert result.returncode == 0, result.stderr
    assert "ERROR" not in result.stdout
    pictures = list(read_pictures(record))
    assert [picture.shot.tick for picture in pictures] == [1, 16, 31]
    assert np.abs(pictures[-1].rgb.astype(int) - (0, 0, 255)).max() <= 1
    assert np.isinf(pictures[-1].depth).all()
    assert len(list(read_shots(record))) == 40


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_leaves_no_process(playground, tmp_path, ending):
    if ending == signal.SIGKILL and not shutil.which("setpriv"):
        pytest.skip("needs setpriv, from util-linux")
    video, record = tmp_path / "run.mp4", tmp_path / "run.mcap"
    in_background = ["sh", "-c", 'trap "" INT; exec "$@"', "sh"]
    command = [*in_background, *PLAY, playground.folder, "-o", video, "--record", record]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            next(line for line in process.stderr if "joined" in line)
            size = record.stat().st_size
            until(lambda: record.stat().st_size > size)
            children = psutil.Process(process.pid).children(recursive=True)
        finally:
            process.send_signal(ending)
        assert "Traceback" not in process.stderr.read()
    assert children
    until(lambda: not any(is_alive(child) for child in children))
    if ending != signal.SIGKILL:
        assert process.returncode == 0
        assert len(video_frames(video)) > 0
    else:
        assert not video.exists()


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--ticks", "0"], "1 tick or more"),
        (["--capture", "1"], "give --record"),
        (["--look", "missing.look"], "no look file"),
        (["-o", "missing/run.mp4"], "cannot write"),
    ],
)
def test_a_mistake_gives_one_line(playground, arguments, words):
    result = run(*PLAY, playground.folder, *arguments)
    assert result.returncode == 1
    assert words in result.stderr
    assert result.stderr.count("\n") == 1


@pytest.mark.parametrize("command", ["install", "play"])
def test_a_folder_that_is_no_project_gives_one_line(tmp_path, command):
    result = run(*STATECAST, command, tmp_path)
    message = f"error: {tmp_path} is not a Godot project: it has no project.godot\n"
    assert (result.returncode, result.stderr) == (1, message)


@pytest.mark.slow
def test_the_frame_rate_benchmark_measures_both_pictures(playground):
    options = ["--renderer", "maps", "--seconds", "1", "--warm-up", "1", "--json"]
    options += ["--rows", "peers", "game", "service"]
    result = run(sys.executable, ROOT / "benchmarks/frame_rate.py", playground.folder, *options)
    figures = json.loads(result.stdout)
    assert (figures["service"]["width"], figures["service"]["height"]) == (640, 360)
    assert figures["service"]["camera_moved"] > 0.9
    assert min(figures[row]["fps"] for row in ("forward_plus", "gl_compatibility", "game")) > 0
    assert {"decode", "scene", "project", "encode", "show"} <= figures["game"]["stages"].keys()


def test_play_starts_from_a_named_scene(playground, tmp_path):
    record = tmp_path / "run.mcap"
    scene = playground.folder / "split.tscn"
    result = run(*PLAY, playground.folder, "--scene", scene, "--ticks", "3", "--record", record)
    assert result.returncode == 0, result.stderr
    assert len(list(read_shots(record))[-1].scene.boxes) > 0  # The main scene has none.
