"""Finite numbers that overflow a float32 as soon as anything is done with them."""

from dataclasses import replace

import numpy as np
import pytest

from statecast.render.contract import Shot
from statecast.scene.proxy import Proxy
from statecast_neural.look.places import Landmarks
from statecast_neural.look.renderer import LookRenderer
from tests.kit.blockouts import GRASS, box, shot
from tests.neural import toy

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def test_a_vast_terrain_leaves_a_usual_one_its_normals(stream):
    proxies = {"grass": Proxy(toy.FLOOR.vertices, toy.FLOOR.triangles)}
    vast, usual = (shot([("grass", pose)]) for pose in (GRASS[1] * 1e30, GRASS[1]))
    stream.draw(Shot(replace(vast.scene, proxies=proxies), vast.camera))
    after, fresh = (
        stream.draw(Shot(replace(usual.scene, proxies=each), usual.camera))[0]
        for each in (proxies, {"grass": toy.FLOOR})
    )
    assert (after == fresh).all()


def test_a_blinding_colour_is_drawn_without_a_warning():
    look = toy.ball_look()
    look = replace(look, fields={"ball": replace(look.fields["ball"], color=np.zeros(3, "f4"))})
    seen = toy.shot([("ball", toy.pose((0, 0, 0)))], colors=[(3e38, -3e38, 1)])
    LookRenderer(look).open_stream({}).push(seen)


def test_landmarks_are_found_however_far_off_they_are():
    boxes = shot([("rock", box((1, 1, 1), x=3e38))]).scene.boxes
    centres = np.array([(3e38, 0.5, 0), (-3e38, 0.5, 0)], np.float32)
    assert Landmarks(("rock", "rock"), centres).found_in(boxes).tolist() == [True, False]
