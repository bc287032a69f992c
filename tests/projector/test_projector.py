"""What holds for any scene: order, threads, memory and instruction sets."""

import copy
import gc
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from statecast import Boxes, Camera, InputError, Projector
from tests.projector.scenes import (
    CUBE,
    EXTRAS,
    SQUARE,
    assert_same_maps,
    box,
    clutter,
    scene,
    terrain,
)

WIDE = Camera.perspective(width=333, height=187)


def test_entity_order_changes_no_map():
    random = np.random.default_rng(1)
    count = 600  # On a lattice, so that many faces tie.
    centres = random.integers((-9, -6, -16), (9, 6, -9), (count, 3))
    poses = np.array([box(centre, random.integers(0, 3, 3)) for centre in centres])
    names, velocities = random.choice(list("abcde"), count), random.normal(size=(count, 3))
    first, *others = (
        Projector().compile(
            Boxes(order + 1, poses[order], names[order], velocities[order]),
            WIDE,
            proxies={"a": terrain(4), "b": CUBE},
            extras=["normal", "local"],
        )
        for order in (random.permutation(count) for _ in range(4))
    )
    assert len(np.unique(first.identity)) > 30
    for other in others:
        assert_same_maps(first, other)


def test_skipping_hidden_boxes_loses_nothing():
    boxes = clutter(400)
    alone = [Projector().compile(boxes.take([row]), WIDE).depth for row in range(len(boxes))]
    np.testing.assert_array_equal(Projector().compile(boxes, WIDE).depth, np.min(alone, axis=0))


@pytest.mark.parametrize("threads", [2, 7])
def test_thread_count_changes_no_map(threads):
    boxes = clutter(9000, reach=60)
    assert_same_maps(
        Projector(threads=1).compile(boxes, WIDE, extras=EXTRAS),
        Projector(threads=threads).compile(boxes, WIDE, extras=EXTRAS),
    )


@pytest.mark.parametrize("threads", [0, -1, 1.5])
def test_a_senseless_thread_count_is_refused(threads):
    with pytest.raises(InputError, match="threads"):
        Projector(threads=threads)


def test_threads_can_share_one_projector():
    projector, scenes = Projector(threads=3), [clutter(300, seed) for seed in range(4)] * 8
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda boxes: projector.compile(boxes, WIDE), scenes))
    for boxes, maps in zip(scenes, results, strict=True):
        assert_same_maps(maps, projector.compile(boxes, WIDE))


def test_other_python_threads_run_while_it_draws():
    boxes, finished, stop = clutter(2000), threading.Event(), threading.Event()

    def keep_drawing():
        for _ in range(1000):
            if stop.is_set():
                return
            Projector().compile(boxes, WIDE)
        finished.set()

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # Now a thread gives up the GIL only of its own accord.
    try:
        thread = threading.Thread(target=keep_drawing)
        thread.start()
        stop.set()
        thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert not finished.is_set()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system has no fork")
@pytest.mark.skipif(
    "libasan" in os.environ.get("LD_PRELOAD", ""),
    reason="a fork can catch the sanitizer's allocator locked by another thread",
)
def test_a_forked_child_draws_on_threads_of_its_own():
    script = """
import os, sys, psutil
from tests.projector.scenes import SQUARE, clutter
from statecast import Projector
draw = lambda: Projector(threads=3).compile(clutter(99), SQUARE).depth.tobytes()
before = draw()
if os.fork() == 0:
    os._exit(0 if draw() == before and psutil.Process().num_threads() >= 3 else 1)
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    root = Path(__file__).parents[2]
    assert subprocess.run([sys.executable, "-c", script], cwd=root, timeout=120).returncode == 0


def test_a_view_of_a_map_outlives_its_maps_and_later_calls():
    projector = Projector()
    row = projector.compile(scene(box((0, 0, -6))), SQUARE).depth[50, 40:60]
    gc.collect()
    for seed in range(3):
        projector.compile(clutter(200, seed), SQUARE)
    assert (row == 5).all()


def test_out_is_overwritten_in_place():
    maps = Projector().compile(clutter(300), SQUARE, extras=EXTRAS)
    arrays = copy.copy(maps)
    boxes = scene(box((0, 0, -6)))
    assert Projector().compile(boxes, SQUARE, out=maps, extras=["normal"]) is maps
    assert maps.depth is arrays.depth and maps.normal is arrays.normal
    assert_same_maps(maps, Projector().compile(boxes, SQUARE, extras=["normal"]))


def test_a_large_frame_is_the_same_in_the_callers_own_unaligned_arrays():
    boxes, camera = clutter(300), Camera.perspective(width=1280, height=720)
    expected = Projector().compile(boxes, camera)
    out = copy.copy(expected)
    for name in ("identity", "semantic", "direction", "depth"):
        like = getattr(expected, name)
        setattr(out, name, np.ones(like.size + 1, like.dtype)[1:].reshape(like.shape))
    assert_same_maps(Projector().compile(boxes, camera, out=out), expected)


def test_out_of_another_size_is_refused():
    maps = Projector().compile(scene(), SQUARE)
    with pytest.raises(InputError, match=r"out.identity has shape \(100, 100\).*\(187, 333\)"):
        Projector().compile(scene(), WIDE, out=maps)


@pytest.mark.parametrize(
    "spoil", [np.transpose, np.float64, lambda depth: np.broadcast_to(depth, depth.shape)]
)
def test_out_that_cannot_be_written_is_refused_untouched(spoil):
    maps = Projector().compile(scene(), SQUARE)
    maps.depth = spoil(maps.depth)
    with pytest.raises(InputError, match=r"out\.depth must be a writable, contiguous"):
        Projector().compile(scene(box((0, 0, -6))), SQUARE, out=maps)
    assert not maps.identity.any()


def test_many_boxes_that_each_fill_the_frame_are_drawn():
    # More boxes times tiles than the bins will list one by one.
    walls = np.tile(box((0, 0, 0), (1e6, 1e6, 1)), (40_000, 1, 1))
    walls[:, 2, 3] = -6 - 0.01 * np.arange(len(walls))[::-1]
    camera = Camera.perspective(width=1280, height=720)
    cube = box((2, -1, -4), (0.2, 0.2, 0.2))
    expected = np.minimum(Projector().compile(scene(cube), camera).depth, 5)
    np.testing.assert_array_equal(Projector().compile(scene(*walls, cube), camera).depth, expected)


@pytest.mark.parametrize("proxies", [{}, {"category 0": CUBE}])
@pytest.mark.parametrize("camera", [SQUARE, Camera.orthographic(width=70, height=40, size_y=9)])
def test_numbers_of_any_size_give_depths_between_the_planes(camera, proxies):
    random = np.random.default_rng(2)
    numbers = random.choice([0, 1e-44, 1e-20, 1e-3, 1, 7, 1e9, 3e38], (60, 20, 3, 4))
    for poses in numbers * random.choice([-1, 1], numbers.shape):
        maps = Projector().compile(clutter(20).moved(poses), camera, proxies=proxies, extras=EXTRAS)
        seen = maps.identity != 0
        assert np.isposinf(maps.depth[~seen]).all()
        assert ((maps.depth[seen] > 0.049) & (maps.depth[seen] < 4001)).all()


def test_the_environment_can_force_the_portable_kernels():
    script = "from statecast import Projector; print(Projector().instruction_set)"
    environment = {**os.environ, "STATECAST_ISA": "portable"}
    chosen = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert chosen.strip() == "portable"


@pytest.mark.skipif(Projector().instruction_set == "portable", reason="these tests already use it")
def test_the_portable_kernels_pass_these_tests_too():
    options = ["-q", "-p", "no:cacheprovider", "--ignore-glob=*device*"]
    result = subprocess.run(
        [sys.executable, "-m", "pytest", *options, Path(__file__).parent],
        env={**os.environ, "STATECAST_ISA": "portable"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout


@pytest.mark.skipif(Projector().instruction_set != "avx512", reason="there is no wider set here")
def test_avx2_gives_the_same_bytes_as_avx512():
    script = """
import sys, numpy as np
from statecast import Projector
from tests.projector.scenes import CAMERAS, CUBE, clutter
boxes = clutter(9000, reach=14)
for camera in CAMERAS.values():
    maps = Projector().compile(boxes, camera.resized(320, 190), proxies={"category 0": CUBE})
    for name in ("identity", "semantic", "direction", "depth"):
        sys.stdout.buffer.write(getattr(maps, name).tobytes())
"""
    command, root = [sys.executable, "-c", script], Path(__file__).parents[2]
    narrow, wide = (
        subprocess.check_output(command, cwd=root, env={**os.environ, "STATECAST_ISA": name})
        for name in ("avx2", "avx512")
    )
    np.testing.assert_array_equal(np.frombuffer(narrow, np.uint8), np.frombuffer(wide, np.uint8))


@pytest.mark.skipif(sys.platform != "linux", reason="workers move themselves only on Linux")
def test_workers_that_left_their_callers_core_may_use_every_core_again():
    program = """
import os, time
from statecast import Camera, Projector
from tests.projector.scenes import clutter
boxes, camera = clutter(50, reach=5), Camera.perspective(width=640, height=360)
for _ in range(50):
    Projector(threads=4 * os.cpu_count()).compile(boxes, camera)
threads = [int(name) for name in os.listdir("/proc/self/task")]
while any(os.sched_getaffinity(thread) != os.sched_getaffinity(0) for thread in threads):
    time.sleep(0.01)
"""
    root = Path(__file__).parents[2]
    subprocess.run([sys.executable, "-c", program], cwd=root, check=True, timeout=60)
