"""Open3D's ray caster as a second opinion. Its rays come from inverting the camera's matrices."""

import json
import subprocess
import sys

import numpy as np
import open3d
import pytest

from benchmarks import projector as benchmark
from statecast import Camera, Projector
from tests.projector.scenes import CAMERAS, CUBE, box, clutter, scene, terrain, turn_about_y


def rays_between_planes(camera):
    """Each pixel's origin and direction in the world, and the depths of its two ends."""
    y, x = np.mgrid[: camera.height, : camera.width] + 0.5
    x, y, one = 2 * x / camera.width - 1, 1 - 2 * y / camera.height, np.ones_like(x)
    inverse = np.linalg.inv(camera.clip_from_camera)
    ends = [np.stack([x, y, z * one, one], axis=-1) @ inverse.T for z in (-1, 1)]
    near, far = sorted((end / end[..., 3:] for end in ends), key=lambda end: -end[0, 0, 2])
    rays = [(v @ camera.world_from_camera.T)[..., :3] for v in (near, far - near)]
    return np.concatenate(rays, axis=-1).astype(np.float32), -near[..., 2], -far[..., 2]


def second_opinion(boxes, camera, proxies):
    """Identity, depth and normal. Parts are cast one by one, to drop the inner faces of boxes."""
    rays, near, far = rays_between_planes(camera)
    nearest, identity = np.full(near.shape, np.inf), np.zeros(near.shape, np.uint32)
    normals = np.zeros((*near.shape, 3))
    for entity, kind, pose in zip(boxes.ids, boxes.kinds, boxes.world_from_box, strict=True):
        shape, caster = proxies.get(kind, CUBE), open3d.t.geometry.RaycastingScene(nthreads=1)
        vertices = shape.vertices @ pose[:, :3].T + pose[:, 3]
        caster.add_triangles(*map(open3d.core.Tensor, (vertices, shape.triangles.copy())))
        hits = caster.cast_rays(open3d.core.Tensor(rays), nthreads=1)
        t, normal = hits["t_hit"].numpy(), hits["primitive_normals"].numpy()
        wins = (t <= 1) & (t < nearest)
        if kind not in proxies:
            start = (rays[..., :3] - pose[:, 3]) @ np.linalg.inv(pose[:, :3]).T
            wins &= np.abs(start).max(axis=-1) > 1
        normal = -normal * np.sign((normal * rays[..., 3:]).sum(axis=-1, keepdims=True))
        nearest[wins], identity[wins], normals[wins] = t[wins], entity, normal[wins]
    return identity, near + nearest * (far - near), normals


def assert_agrees(boxes, camera, proxies):
    maps = Projector().compile(boxes, camera, proxies=proxies, extras=["normal"])
    identity, depth, normal = second_opinion(boxes, camera, proxies)
    assert (identity != 0).mean() > 0.1
    same = (maps.identity == identity) & np.isclose(maps.depth, depth, rtol=1e-4, atol=1e-4)
    same &= np.isclose(maps.normal, normal, atol=1e-3).all(axis=-1)
    assert same.mean() >= 0.999


@pytest.mark.parametrize("name", CAMERAS)
def test_boxes_all_round_the_camera_agree(name):
    assert_agrees(clutter(60, reach=4), CAMERAS[name], {})


@pytest.mark.parametrize("name", CAMERAS)
def test_proxies_among_boxes_agree(name):
    boxes = scene(
        box((0, -1, 0), (9, 0.7, 9), turn_about_y(20)),
        box((0, 1, -2), (-2, 1, 1), turn_about_y(50)),
        *clutter(15, reach=4).world_from_box,
        kinds=["ground"] * 2 + ["crate"] * 15,
    )
    assert_agrees(boxes, CAMERAS[name], {"ground": terrain(24)})


def test_all_four_maps_of_the_benchmarks_scene_agree():
    result = benchmark.measure(1000, Camera.perspective(width=320, height=180), rounds=1)
    assert result.coverage > 0.2
    assert result.agreement >= 0.999


def test_every_box_of_the_benchmarks_scene_moves_on_every_tick():
    boxes = benchmark.random_boxes(1000, Camera.perspective(width=320, height=180))
    poses = np.array([benchmark.at_tick(boxes, tick).world_from_box for tick in range(3)])
    assert np.diff(poses, axis=0).any(axis=(2, 3)).all()


@pytest.mark.slow
def test_the_benchmarks_opengl_draws_the_same_boxes():
    options = ["--boxes=1000", "--width=320", "--height=180", "--rounds=1", "--json"]
    run = subprocess.run(
        [sys.executable, benchmark.__file__, *options], capture_output=True, text=True, check=True
    )
    report = json.loads(run.stdout)
    if report["opengl"] is None:
        pytest.skip(run.stderr)
    assert report["results"][0]["opengl_agreement"] >= 0.999
