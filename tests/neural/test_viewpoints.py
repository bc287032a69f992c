import numpy as np
import pytest

from statecast import Boxes, Proxy
from statecast.scene.snapshot import Snapshot
from statecast_neural.bake.viewpoints import standing_by
from tests.neural import toy
from tests.projector.scenes import CUBE


def cube(inwards):
    a, b, c = corners = CUBE.vertices[CUBE.triangles.T]
    outwards = np.einsum("ij,ij->i", np.cross(b - a, c - a), corners.mean(axis=0)) > 0
    triangles = np.where((outwards != inwards)[:, None], CUBE.triangles, CUBE.triangles[:, ::-1])
    return Proxy(CUBE.vertices, triangles, one_sided=True)


@pytest.mark.parametrize(("row", "is_room"), [(0, True), (1, True), (0, False)])
def test_the_survey_stays_inside_a_room_and_outside_a_hill(row, is_room):
    boxes = Boxes([1, 2], [toy.pose((0, 0, 0), 4), toy.pose((0, -3, 0), 0.5)], ["level", "crate"])
    scene = Snapshot(boxes, proxies={"level": cube(inwards=is_room)})
    rng, player = np.random.default_rng(0), toy.camera((0, 3, 7))
    eyes = [standing_by(scene, row, player, 8, rng).world_from_camera[:3, 3] for _ in range(30)]
    assert ((np.abs(eyes).max(axis=1) < 4) == is_room).all()
    assert np.ptp(eyes, axis=0)[[0, 2]].min() > 4
