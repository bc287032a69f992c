import subprocess
import sys

import av
import numpy as np
import pytest

from tests.recording.runs import record_ticks


def replay(folder, *arguments):
    command = [sys.executable, "-m", "statecast.cli.main", "replay", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)


def frames_of(path):
    with av.open(str(path)) as container:
        return [(frame.time, frame.to_ndarray(format="rgb24")) for frame in container.decode()]


def test_n_ticks_give_n_frames_at_the_recorded_times(tmp_path):
    record_ticks(tmp_path / "a.mcap", 25)
    result = replay(
        tmp_path, "a.mcap", "-o", "a.mp4", "--renderer", "maps", "--option", "map=depth"
    )
    assert result.stdout == "wrote 25 frames to a.mp4\n", result.stderr
    times, pictures = zip(*frames_of(tmp_path / "a.mp4"), strict=True)
    assert times == pytest.approx([tick / 20 for tick in range(25)], abs=1e-4)
    box = [np.abs(rgb[9].astype(int) - rgb[9, 0]).sum(axis=1) > 60 for rgb in pictures]
    assert box[0][16] and not box[0][24]
    assert box[-1][24] and not box[-1][16]


def test_a_damaged_recording_replays_and_says_so_once(tmp_path):
    path = record_ticks(tmp_path / "a.mcap", 10)
    path.write_bytes(path.read_bytes()[:-100])
    result = replay(tmp_path, "a.mcap", "-o", "a.mp4", "--renderer", "maps")
    assert result.returncode == 0
    assert result.stderr.count("damaged after tick 9") == 1
    assert len(frames_of(tmp_path / "a.mp4")) == 10


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["none.mcap", "-o", "a.mp4"], "cannot read none.mcap"),
        (["a.mcap", "-o", "none/a.mp4"], "does not exist"),
        (["a.mcap", "-o", "a.mp4", "--renderer", "crayon"], "crayon"),
        (["a.mcap", "-o", "a.mp4", "--option", "map"], "NAME=VALUE"),
        (["a.mcap", "-o", "a.mp4", "--renderer", "maps", "--option", "mpa=1"], "no option 'mpa'"),
        (["a.mcap", "-o", "a.mp4", "--renderer", "maps", "--option", "map=smell"], "smell"),
        (["a.mcap", "-o", "a.mp4", "--view", "5"], "view 5"),
    ],
)
def test_a_mistake_gives_one_line_and_no_file(tmp_path, arguments, cause):
    record_ticks(tmp_path / "a.mcap", 1)
    result = replay(tmp_path, *arguments)
    assert result.returncode == 1
    assert cause in result.stderr and result.stderr.count("\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["a.mcap"]
