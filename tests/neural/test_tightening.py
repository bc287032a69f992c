import dataclasses

import numpy as np

from statecast import Proxy
from statecast_neural.bake.shape import wrap_proxy
from statecast_neural.bake.tightening import tightened
from statecast_neural.look import model
from statecast_neural.look.file import load_look, save_look
from statecast_neural.look.marcher import LoadedLook, Marcher
from statecast_neural.look.model import Field, Grid, Look
from tests.neural import toy


def drawn(look, shot):
    return Marcher(LoadedLook(look)).draw(shot)


def leaning_pole():
    grid = Grid((61, 61, 61), (1.2, 1.2, 1.2))
    offsets = np.indices(grid.shape).reshape(3, -1).T - 30.0
    on_axis = offsets.mean(axis=1, keepdims=True).clip(-21, 21)
    distance = (np.linalg.norm(offsets - on_axis, axis=1) - 4).astype(np.float32)
    keys = np.flatnonzero(np.abs(distance) <= 1.25)
    material = np.full((len(keys), model.CHANNELS), 0.5, np.float32)
    return Field.sparse(grid, model.encode_distance(distance.reshape(grid.shape)), keys, material)


def hills(roughness):
    x, z = np.mgrid[-1:1:121j, -1:1:121j]
    y = 0.5 * np.sin(3 * x) + np.random.default_rng(0).uniform(-roughness, roughness, x.shape)
    corner = np.arange(121 * 121).reshape(121, 121)[:-1, :-1].reshape(-1, 1)
    triangles = np.concatenate([corner + np.array(way) for way in ((0, 1, 121), (1, 122, 121))])
    proxy = Proxy(np.stack([x, y, z], axis=-1).reshape(-1, 3), triangles, one_sided=True)
    return wrap_proxy(Grid((106, 26, 106), (1.05, 1.25, 1.05)), proxy), proxy


def test_a_leaning_pole_gets_a_far_smaller_box_and_looks_the_same(tmp_path):
    save_look(Look({"pole": tightened(leaning_pole(), None)}), tmp_path / "a.look")
    look = load_look(tmp_path / "a.look")
    assert abs(np.linalg.det(look.fields["pole"].bounds[:, :3])) < 0.15 * 1.2**3
    rng = np.random.default_rng(0)
    for _ in range(8):
        shot = toy.shot([toy.floor(), ("pole", toy.pose((0, 0, 0), (1, 1, 2), 1))], toy.orbit(rng))
        tight, loose = drawn(look, shot), drawn(Look({"pole": leaning_pole()}), shot)
        assert (loose.part == 1).sum() > 50
        assert np.array_equal(tight.part, loose.part)
        assert np.abs(tight.color - loose.color).mean() < 1e-4


def test_a_ball_keeps_its_own_box():
    assert tightened(toy.ball_field(), None).bounds is None


def test_smooth_ground_is_traced_with_fewer_triangles_in_the_same_place(tmp_path):
    field, proxy = hills(0)
    save_look(Look({"ground": tightened(field, proxy)}), tmp_path / "a.look")
    look = load_look(tmp_path / "a.look")
    assert len(look.fields["ground"].proxy.triangles) < len(proxy.triangles) / 8
    shot = toy.shot([("ground", toy.pose((0, 0, 0), (5, 1, 5)))], toy.camera((0, 16, 3)))
    shot = dataclasses.replace(
        shot, scene=dataclasses.replace(shot.scene, proxies={"ground": proxy})
    )
    few, many = drawn(look, shot), drawn(Look({"ground": field}), shot)
    assert (few.part == many.part).mean() > 0.999
    both = (few.part == 0) & (many.part == 0)
    assert 0 < np.abs(few.depth[both] - many.depth[both]).max() < 0.06  # A voxel is 0.1 m.


def test_rough_ground_keeps_its_triangles():
    assert tightened(*hills(0.4)).proxy is None
