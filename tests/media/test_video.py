import subprocess
import sys

import av
import numpy as np
import pytest

from statecast.errors import InputError
from statecast.files import OutputError
from statecast.media.video import VideoWriter


def solid(color, width=64, height=36):
    return np.full((height, width, 3), color, np.uint8)


def write(path, frames, times=None, fps=30):
    with VideoWriter(path, fps) as video:
        for rgb, time in zip(frames, times or [None] * len(frames), strict=True):
            video.write(rgb, time)
    with av.open(str(path)) as container:
        return list(container.decode(video=0))


def test_colours_are_stored_as_bt709_and_tagged_so(tmp_path):
    colors = np.array([(128, 64, 32), (255, 0, 0), (0, 255, 0), (0, 0, 255), (0, 0, 0), (255,) * 3])
    frames = write(tmp_path / "a.mp4", [solid(color) for color in colors])
    for (red, green, blue), frame in zip(colors / 255, frames, strict=True):
        luma = 0.2126 * red + 0.7152 * green + 0.0722 * blue
        chroma = [128 + 224 * (blue - luma) / 1.8556, 128 + 224 * (red - luma) / 1.5748]
        stored = [bytes(plane)[0] for plane in frame.planes]
        assert stored == pytest.approx([16 + 219 * luma, *chroma], abs=1.5)
    with av.open(str(tmp_path / "a.mp4")) as container:
        codec = container.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")
        tags = (codec.colorspace, codec.color_primaries, codec.color_trc, codec.color_range)
        assert tags == (1, 1, 13, 1)


@pytest.mark.parametrize(("size", "stored"), [((1, 1), (2, 2)), ((65, 37), (66, 38))])
def test_an_odd_size_repeats_its_last_row_and_column(tmp_path, size, stored):
    (frame,) = write(tmp_path / "a.mp4", [solid(200, *size)])
    assert (frame.width, frame.height) == stored
    assert np.abs(frame.to_ndarray(format="rgb24").astype(int) - 200).max() <= 3


def test_a_frame_of_another_size_keeps_its_shape(tmp_path):
    frames = write(tmp_path / "a.mp4", [solid(255), solid(255, 9, 9), solid(255, 4000, 1)])
    assert {(frame.width, frame.height) for frame in frames} == {(64, 36)}
    white = frames[1].to_ndarray(format="gray") > 128
    assert white[:, 14:50].all() and white.sum() == 36 * 36


@pytest.mark.parametrize(
    ("times", "shown"),
    [
        ([None, None, None], [0, 0.1, 0.2]),
        ([100, 100.02, 101.5, 101.52], [0, 0.02, 1.5, 1.52]),
        ([5, 5, 0, 0.5], [0, 0.1, 0.2, 0.7]),
        ([0, 1e-9, 1e12], [0, 0, 3600]),
    ],
)
def test_frames_are_shown_at_their_times_and_none_is_lost(tmp_path, times, shown):
    frames = write(tmp_path / "a.mp4", [solid(9)] * len(times), times, fps=10)
    assert [frame.time for frame in frames] == pytest.approx(shown, abs=1e-4)
    with av.open(str(tmp_path / "a.mp4")) as container:
        assert container.duration / av.time_base == pytest.approx(shown[-1] + 0.1, abs=1e-2)


def test_an_interrupted_or_empty_video_leaves_no_file(tmp_path):
    with pytest.raises(KeyboardInterrupt), VideoWriter(tmp_path / "a.mp4") as video:
        video.write(solid(0))
        raise KeyboardInterrupt
    with pytest.raises(OutputError, match="no frames"):
        VideoWriter(tmp_path / "a.mp4").close()
    assert not list(tmp_path.iterdir())


def test_a_bad_path_is_refused_before_the_first_frame(tmp_path):
    with pytest.raises(OutputError, match="does not exist"):
        VideoWriter(tmp_path / "missing" / "a.mp4")
    with pytest.raises(InputError, match=r"\.mp4"):
        VideoWriter(tmp_path / "a.mcap")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_disk_that_fills_gives_one_error_and_no_file(tmp_path):
    script = """
import resource, sys
import numpy as np
from statecast.media.video import OutputError, VideoWriter
resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
try:
    with VideoWriter(sys.argv[1]) as video:
        for rgb in np.random.default_rng(0).integers(0, 256, (40, 128, 128, 3), np.uint8):
            video.write(rgb)
except OutputError as error:
    print(error)
"""
    path = tmp_path / "a.mp4"
    output = subprocess.check_output([sys.executable, "-c", script, path], text=True, timeout=120)
    assert output == f"cannot write {path}: File too large\n"
    assert not list(tmp_path.iterdir())
