"""The GPU's kernels against the CPU's: emulated everywhere, and on a GPU where there is one."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from benchmarks.projector import random_boxes
from statecast import Boxes, Camera, InputError, Projector, look_at
from tests.projector.scenes import (
    CAMERAS,
    CUBE,
    EXTRAS,
    SQUARE,
    assert_same_maps,
    box,
    clutter,
    scene,
    terrain,
)

pytestmark = pytest.mark.skipif(
    Projector().instruction_set == "portable", reason="the portable kernels round differently"
)


def assert_same_as_on_the_cpu(device, boxes, camera, **options):
    maps = Projector().compile_on(device, boxes, camera, **options).numpy()
    assert_same_maps(maps, Projector().compile(boxes, camera, **options))
    return maps


@pytest.mark.parametrize("name", CAMERAS)
def test_every_map_is_the_same_through_any_camera(device, name):
    boxes, camera = clutter(150, reach=5), CAMERAS[name]
    maps = assert_same_as_on_the_cpu(
        device,
        boxes,
        camera,
        proxies={"category 0": terrain(6), "category 1": CUBE},
        extras=EXTRAS,
        previous_world_from_box=boxes.world_from_box * 1.01,
        previous_camera=CAMERAS["perspective"],
    )
    assert maps.identity.any() and maps.motion.any()
    assert_same_as_on_the_cpu(device, boxes, camera)


@pytest.mark.parametrize("count", [1000, 30_000])
def test_the_benchmarks_scene_is_the_same(device, count):
    camera = Camera.perspective(width=640, height=360)
    assert_same_as_on_the_cpu(device, random_boxes(count, camera), camera)


@pytest.mark.parametrize("size", [(1088, 483), (701, 333)])
def test_a_tile_shows_nothing_of_the_one_drawn_before_it(device, size):
    """The first size is written past the cache. Both end in partial tiles."""
    camera = Camera.perspective(width=size[0], height=size[1])
    maps = assert_same_as_on_the_cpu(device, random_boxes(300, camera), camera, extras=EXTRAS)
    assert 0.1 < (maps.identity != 0).mean() < 0.9


def test_small_boxes_far_from_the_origin_are_the_same(device):
    eye = np.array([90_000.3, 200.7, -70_000.1])
    camera = Camera.perspective(width=200, height=120, world_from_camera=look_at(eye, eye + 1))
    boxes = clutter(9000, reach=60)
    poses = boxes.world_from_box.copy()
    poses[:, :, 3] += eye
    assert assert_same_as_on_the_cpu(device, boxes.moved(poses), camera).identity.any()


def test_ties_and_flat_boxes_are_settled_the_same(device):
    random = np.random.default_rng(1)
    centres = random.integers((-9, -6, -16), (9, 6, -9), (600, 3))
    poses = [box(centre, random.integers(0, 3, 3)) for centre in centres]
    boxes = Boxes(random.integers(1, 50, 600), poses, random.choice(list("abc"), 600))
    assert_same_as_on_the_cpu(device, boxes, SQUARE, extras=["part"])


def test_numbers_of_any_size_give_depths_between_the_planes(device):
    random = np.random.default_rng(2)
    numbers = random.choice([0, 1e-44, 1e-20, 1e-3, 1, 7, 1e9, 3e38], (20, 20, 3, 4))
    for poses in numbers * random.choice([-1, 1], numbers.shape):
        maps = Projector().compile_on(device, clutter(20).moved(poses), SQUARE).numpy()
        seen = maps.identity != 0
        assert np.isposinf(maps.depth[~seen]).all()
        assert ((maps.depth[seen] > 0.099) & (maps.depth[seen] < 1001)).all()


def test_more_boxes_in_tiles_than_there_is_room_to_list_are_drawn(device):
    walls = [box((0, 0, -6 - 0.01 * row), (1e3, 1e3, 1)) for row in range(600)][::-1]
    assert_same_as_on_the_cpu(device, scene(*walls, box((2, -1, -4), (0.2, 0.2, 0.2))), SQUARE)


@pytest.mark.parametrize(("width", "height"), [(1, 1), (9, 17), (8192, 1)])
def test_a_frame_of_any_size_is_drawn_with_or_without_boxes(device, width, height):
    camera = Camera.perspective(width=width, height=height)
    assert assert_same_as_on_the_cpu(
        device, scene(box((0, 0, -3), (9, 1, 1))), camera
    ).identity.any()
    assert not assert_same_as_on_the_cpu(device, scene(), camera, extras=EXTRAS).identity.any()


def test_a_broken_box_is_left_out_and_named(device):
    boxes = scene(box((0, 0, -3)), box((0, 0, -6)), velocities=[(np.nan, 0, 0), (0, 0, 0)])
    with pytest.warns(RuntimeWarning, match="entity 1:") as caught:
        maps = Projector().compile_on(device, boxes, SQUARE)
    assert caught[0].filename == __file__
    assert maps.identity.numpy()[50, 50] == 2


def test_threads_can_queue_frames_at_once_and_keep_their_maps(device):
    projector, scenes = Projector(), [clutter(100, seed) for seed in range(8)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda boxes: projector.compile_on(device, boxes, SQUARE), scenes))
    for boxes, maps in zip(scenes, results, strict=True):
        assert_same_maps(maps.numpy(), projector.compile(boxes, SQUARE))


def test_a_proxy_is_uploaded_once_and_can_still_be_pickled(device):
    proxy = terrain(2)
    assert proxy.mesh_on(device) is proxy.mesh_on(device)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(proxy)).vertices, proxy.vertices)


def test_an_unknown_device_is_refused():
    with pytest.raises(InputError, match=r"a device is one of .* not 'gpu'"):
        Projector().compile_on("gpu", scene(), SQUARE)
