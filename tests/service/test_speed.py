"""Stage times, compressed frames, and the frame size that follows a target rate."""

import logging
import time

import numpy as np
import pytest

from statecast import Camera, Client, stages
from statecast.errors import InputError
from statecast.render.registry import Catalog
from statecast.render.scaling import SCALES, Governor
from statecast.service import timings
from statecast.wire import compression
from tests.service.rig import Counter, cubes, spawning, view

WIDE = Camera.perspective(width=320, height=180)


def test_a_stage_leaves_out_the_stages_inside_it(monkeypatch):
    now = iter([0.0, 0.001, 0.004, 0.009])
    monkeypatch.setattr(stages.time, "perf_counter", now.__next__)
    watch = stages.Stopwatch()
    with watch.running(), stages.stage("draw"), stages.stage("march"):
        stages.spent("project", 0.001)
    assert watch.take() == pytest.approx({"draw": 6, "march": 2, "project": 1})
    assert watch.take() == {}


def test_a_frame_carries_its_stages_only_when_asked(serve, dial):
    dealer = dial(serve(renderers=Catalog.load(["maps"])))
    dealer.update(tick=1, full=True, views=[view()], **spawning(1))
    assert not dealer.receive().frame.stages
    dealer.update(tick=2, views=[view(timed=True)])
    times = {stage.name: stage.milliseconds for stage in dealer.receive().frame.stages}
    assert times.keys() == {"decode", "scene", "project", "draw", "encode"}
    assert min(times.values()) > 0


def test_the_service_logs_its_stages(serve, caplog, monkeypatch):
    monkeypatch.setattr(timings, "EVERY_SECONDS", 1e-9)
    with caplog.at_level(logging.INFO), Client(serve(timings=True).endpoint) as client:
        for _ in range(3):
            client.render(cubes(1), WIDE)
    assert "frames a second; ms: p50" in caplog.text and "encode" in caplog.text


def test_compressed_frames_are_small_and_close(serve, dial):
    service = serve(renderers=Catalog.load(["maps"]))
    with Client(service.endpoint) as raw, Client(service.endpoint, jpeg_quality=90) as far:
        exact, near = (client.render(cubes(1, 2), WIDE, depth=True) for client in (raw, far))
    assert 0 < np.abs(near.rgb.astype(int) - exact.rgb).mean() < 1
    np.testing.assert_allclose(near.depth, exact.depth, rtol=5e-4)
    dealer = dial(service)
    dealer.update(full=True, views=[view(camera=WIDE, depth=True, jpeg_quality=90)], **spawning(1))
    dealer.frame()
    assert sum(map(len, dealer.parts)) < 320 * 180 * 7 / 20


def test_compressed_parts_of_another_size_or_cut_short_are_refused():
    color = bytes(compression.pack_color(np.zeros((9, 16, 3), np.uint8), 90))
    depth = bytes(compression.pack_depth(np.arange(144, dtype=np.float32).reshape(9, 16)))
    for unpack, part in ((compression.unpack_color, color), (compression.unpack_depth, depth)):
        for data, height in ((part, 8), (part, 10), (part[:-20], 9), (b"", 9), (b"junk", 9)):
            with pytest.raises(InputError, match=f"16x{height}"):
                unpack(data, 16, height)


def settled(governor, full_seconds, fixed_seconds=0.002):
    seen = []
    for _ in range(400):
        governor.note(fixed_seconds + full_seconds * governor.scale**2)
        seen.append(governor.scale)
    assert len(set(seen[200:])) == 1
    return seen[-1]


def test_the_scale_settles_on_what_fits_and_comes_back():
    governor = Governor(50)  # 17 ms to draw in.
    assert settled(governor, 0.010) == 1
    assert settled(governor, 0.040) == 0.56
    assert settled(governor, 10.0) == SCALES[-1]
    assert settled(governor, 0.010) == 1


def test_one_slow_frame_changes_nothing():
    governor = Governor(50)
    for seconds in [0.01] * 9 + [2.0] + [0.01] * 3:
        governor.note(seconds)
        assert governor.scale == 1


def test_a_missed_target_shrinks_the_drawing_but_not_a_python_clients_frames(serve, dial):
    slow = Counter(before=lambda shot: time.sleep(0.02))
    service = serve(renderers=Catalog({("test", ""): slow}, {"target_fps": 1000}))
    with Client(service.endpoint) as client:
        frames = [client.render(cubes(1), WIDE) for _ in range(6)]
    assert {frame.rgb.shape for frame in frames} == {(180, 320, 3)}
    assert [shot.camera.width for shot in slow.shots] == [320] * 5 + [80]
    dealer = dial(service)
    for tick in range(6):
        dealer.update(tick=tick, views=[view(camera=WIDE, any_size=True)])
        frame = dealer.frame()
    assert frame.rgb.shape == (45, 80, 3)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"shade": "depth"}, "there are datum, map, quality, target_fps"),
        ({"Maps": "depth"}, "did you mean map?"),
        ({"quality": "best"}, "fast, balanced or high"),
        ({"target_fps": float("nan")}, "from 1 to 1,000"),
    ],
)
def test_a_misspelt_option_or_a_bad_value_is_refused(options, words):
    with pytest.raises(InputError, match=words):
        Catalog.load(["maps"], options=options)
