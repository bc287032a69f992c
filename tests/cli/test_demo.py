import os
import shutil
import subprocess
import sys

import av
import numpy as np
import pytest

from statecast.cli.demo import FPS, RECORDING
from statecast.godot.display import virtual_display
from statecast.recording import read_shots

WITHOUT_TORCH = (
    "import sys; sys.modules.update(torch=None, scipy=None, onnx=None);"
    "from statecast.cli.main import main; main()"
)
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="others always have a display")


def demo(folder, *arguments, **variables):
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER", "GODOT")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    return subprocess.run(
        [sys.executable, "-c", WITHOUT_TORCH, "demo", *arguments],
        cwd=folder,
        env=environment | variables,
        capture_output=True,
        text=True,
        timeout=300,
    )


def test_the_recording_is_small_whole_and_at_the_demos_rate():
    shots = list(read_shots(RECORDING, on_damage=pytest.fail))
    assert RECORDING.stat().st_size < 700_000
    assert np.diff([shot.time for shot in shots]) == pytest.approx([1 / FPS] * (12 * FPS - 1))


def test_it_films_a_moving_picture_without_torch(tmp_path):
    result = demo(tmp_path, "-o", "a.mp4", "--seconds", "0.5")
    assert result.stdout == f"wrote 15 frames to {tmp_path / 'a.mp4'}\n", result.stderr
    with av.open(str(tmp_path / "a.mp4")) as container:
        frames = np.array([frame.to_ndarray(format="rgb24") for frame in container.decode()], float)
    assert frames.shape == (15, 360, 640, 3)
    assert frames[0].std(axis=(0, 1)).min() > 10
    assert np.abs(frames[-1] - frames[0]).mean() > 2


@linux_only
def test_with_no_display_it_writes_a_new_video_and_says_where(tmp_path):
    (tmp_path / "statecast-demo.mp4").write_text("earlier")
    result = demo(tmp_path, "--seconds", "0.1")
    assert f"3 frames to {tmp_path / 'statecast-demo-2.mp4'}" in result.stdout, result.stderr
    assert (tmp_path / "statecast-demo.mp4").read_text() == "earlier"


@pytest.mark.skipif(not shutil.which("Xvfb") and not os.environ.get("CI"), reason="needs Xvfb")
def test_with_a_display_it_plays_in_a_window(tmp_path):
    with virtual_display(1280, 720) as display:
        result = demo(tmp_path, "--seconds", "0.5", DISPLAY=display)
    assert result.returncode == 0, result.stderr
    assert "in a window" in result.stdout
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--seconds", "0"], "above 0"),
        (["--seconds", "nan"], "above 0"),
        (["-o", "none/a.mp4"], "does not exist"),
    ],
)
def test_a_mistake_gives_one_line(tmp_path, arguments, cause):
    result = demo(tmp_path, *arguments)
    assert result.returncode == 1
    assert cause in result.stderr and result.stderr.count("\n") == 1
