import numpy as np

from statecast import Camera
from statecast.render.contract import Picture
from statecast_neural.bake.sky import SkyMap
from tests.neural import toy


def test_an_orthographic_overview_leaves_no_speck_in_the_sky():
    sky, size = SkyMap(), {"width": 64, "height": 64}
    for camera, grey in (
        (Camera.perspective(**size), 200),
        (Camera.orthographic(**size, size_y=5), 0),
    ):
        rgb = np.full((64, 64, 3), grey, np.uint8)
        sky.add(Picture(toy.shot([], camera), rgb, None, isolated=True), np.ones((64, 64), bool))
    assert (sky.image() == 200).all()
