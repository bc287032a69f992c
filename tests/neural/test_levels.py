"""What large levels need of a look: tiles, light by place, tints, and adding to it later."""

import dataclasses
import logging

import numpy as np
import pytest

from statecast import Camera, Proxy, look_at
from statecast.render.contract import Picture
from statecast.scene.snapshot import Kind
from statecast_neural.bake.training import train
from statecast_neural.evaluation import compare
from statecast_neural.look.marcher import LoadedLook, Marcher
from statecast_neural.look.model import Look
from statecast_neural.look.renderer import LookRenderer
from statecast_neural.metrics import measure
from tests.neural import toy
from tests.neural.test_training import counting_clock, rolling_balls

SMALL = {"width": 120, "height": 90}  # Too small for a light network, which these do not need.


def psnr(look, pictures):
    return measure(compare(look, pictures)).whole


def drawn(look, shot):
    return Marcher(LoadedLook(look)).draw(shot).color.copy()


def points_of(picture):
    eye, directions = toy.rays(picture.shot.camera)
    return eye + directions * np.minimum(picture.depth, 1e6)[..., None]


def test_a_floor_that_tiles_is_sharp_far_from_where_it_was_seen():
    def striped(x, z, periods):
        seen = toy.shot([("floor", toy.pose((0, 0, 0), (2000, 0.001, 2000)))])
        floor = Proxy(toy.FLOOR.vertices, toy.FLOOR.triangles, periods=periods)
        scene = dataclasses.replace(seen.scene, proxies={"floor": floor})
        view = toy.camera((x, 8, z + 2), (x, 0, z), **SMALL)
        plain = toy.teach(dataclasses.replace(seen, scene=scene, camera=view))
        wave = np.sin(np.pi * points_of(plain)[..., ::2] + (0, 1))
        rgb = np.dstack([130 + 80 * wave, np.full(wave.shape[:2], 90)]).astype(np.uint8)
        return Picture(plain.shot, rgb, plain.depth)

    places = np.random.default_rng(0).uniform(-5, 5, (12, 2))
    periods = (0.002, 0, 0.001)  # 4 m and 2 m.
    look = train([striped(*at, periods) for at in places], counting_clock(200))
    assert psnr(look, [striped(-1234.5, 777.7, periods)]) > 30


@pytest.fixture(scope="module")
def gloom():
    """A row of like balls, lit less towards +X by nothing that the state tells of."""

    def picture(rng, shift=0.0):
        balls = [
            ("ball", toy.pose((x + shift, 0, 0), 1, rng.uniform(0, 7))) for x in range(-9, 10, 3)
        ]
        x = rng.uniform(-9, 9)
        plain = toy.teach(
            toy.shot(balls, toy.camera((x, rng.uniform(0, 4), 6), (x, 0, 0), **SMALL))
        )
        light = np.interp(points_of(plain)[..., :1], (-6, 6), (1, 0.6))
        rgb = np.where(np.isfinite(plain.depth)[..., None], plain.rgb * light, plain.rgb)
        return Picture(plain.shot, rgb.astype(np.uint8), plain.depth)

    rng = np.random.default_rng(0)
    return train([picture(rng) for _ in range(60)], counting_clock(400)), picture


def test_light_that_depends_on_place_is_learned(gloom):
    look, picture = gloom
    unseen = [picture(np.random.default_rng(seed)) for seed in range(1, 7)]
    assert psnr(look, unseen) > psnr(dataclasses.replace(look, places=None), unseen) + 2


def test_another_level_does_not_get_this_ones_light(gloom):
    look, picture = gloom
    plain = dataclasses.replace(look, places=None)
    here, elsewhere = (picture(np.random.default_rng(1), shift).shot for shift in (0, 0.5))
    assert not np.array_equal(drawn(look, here), drawn(plain, here))
    assert np.array_equal(drawn(look, elsewhere), drawn(plain, elsewhere))


def test_a_part_of_another_colour_is_tinted_and_one_of_none_is_not():
    look = Look({"ball": dataclasses.replace(toy.ball_field(), color=np.float32([0.5, 0.5, 0.5]))})
    own, red, uncoloured = (
        drawn(look, toy.shot([("ball", toy.pose((0, 0, 0)))], colors=colors))[:, 40, 70]
        for colors in ([(0.5, 0.5, 0.5)], [(0.5, 0.02, 0.02)], None)
    )
    assert red[0] == pytest.approx(own[0]) and (red[1:] < own[1:] / 3).all()
    assert uncoloured == pytest.approx(own)


def test_shadows_end_where_the_sun_says_but_not_in_an_orthographic_view():
    parts, eye = [toy.floor(), ("ball", toy.pose((0, 0.5, 0)))], (0, 9, 3)

    def darkest(view, fades_to):
        sun = dataclasses.replace(toy.DAY.sun, shadow_fades_to=fades_to)
        seen = toy.shot(parts, view, dataclasses.replace(toy.DAY, sun=sun))
        drawing = Marcher(LoadedLook(toy.ball_look())).draw(seen, antialias=False)
        return drawing.color[0][drawing.part == 0].min()

    flat = Camera.orthographic(**SMALL, size_y=6, world_from_camera=look_at(eye, (0, 0, 0)))
    shadow = darkest(toy.camera(eye), 0)
    assert darkest(toy.camera(eye), 5) > shadow + 0.1
    assert darkest(toy.camera(eye), 500) == pytest.approx(shadow, abs=0.01)
    assert darkest(flat, 5) == pytest.approx(shadow, abs=0.01)


def test_an_update_learns_a_new_kind_and_leaves_the_rest_as_it_was():
    rng = np.random.default_rng(0)
    empty = [toy.teach(toy.shot([toy.floor()], toy.orbit(rng, **SMALL))) for _ in range(12)]
    base = train(empty, counting_clock(150))
    assert train(empty, counting_clock(150), base) is base

    look = train(list(rolling_balls(rng, 24)), counting_clock(200), base)
    unseen = list(rolling_balls(rng, 3))
    assert list(look.fields) == ["floor", "ball"]
    assert psnr(look, unseen) > psnr(base, unseen) + 5
    assert np.array_equal(drawn(look, empty[0].shot), drawn(base, empty[0].shot))


def test_an_update_learns_a_kind_again_when_its_texture_has_changed():
    def floors(revision, channels):
        rng, kinds = np.random.default_rng(0), {"floor": Kind(revision=revision)}
        for _ in range(8):
            plain = toy.teach(toy.shot([toy.floor()], toy.orbit(rng, **SMALL), kinds=kinds))
            rgb = np.where(np.isfinite(plain.depth)[..., None], plain.rgb[..., channels], plain.rgb)
            yield Picture(plain.shot, rgb, plain.depth)

    green, red = list(floors("a", [0, 1, 2])), list(floors("b", [1, 0, 2]))
    base = train(green, counting_clock(100))
    assert train(green, counting_clock(100), base) is base
    assert psnr(train(red, counting_clock(100), base), red) > psnr(base, red) + 5


def test_playing_names_each_kind_that_the_look_lacks_once(caplog):
    renderer = LookRenderer(toy.ball_look())
    parts = [("ball", toy.pose((0, 0, 0))), ("7f3a", toy.pose((2, 0, 0)))]
    with caplog.at_level(logging.WARNING):
        for count in (1, 2, 1, 2):
            seen = toy.shot(parts[:count], kinds={"7f3a": Kind("Barrel")})
            renderer.open_stream({}).push(seen)
    (message,) = caplog.messages
    assert "'Barrel'" in message and "ball" not in message and "--update" in message
