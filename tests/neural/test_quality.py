import numpy as np

from statecast.render.scaling import scaled
from statecast_neural.look.renderer import LookRenderer
from tests.neural import toy


def test_each_quality_is_nearer_to_many_rays_a_pixel_than_the_one_before():
    renderer = LookRenderer(toy.ball_look())
    shot = toy.shot([("ball", toy.pose((0, 0, 0))), toy.floor()], toy.camera((1, 2, 5)))
    (fine,) = renderer.open_stream({}).push(scaled(shot, 6))
    truth = fine.rgb.reshape(96, 6, 128, 6, 3).mean(axis=(1, 3))
    fast, balanced, high, usual = (
        renderer.open_stream(options).push(shot)[0]
        for options in ({"quality": "fast"}, {"quality": "balanced"}, {"quality": "High"}, {})
    )
    errors = [np.square(frame.rgb - truth).mean() for frame in (fast, balanced, high)]
    assert errors[0] > errors[1] > errors[2]
    assert fast.camera == high.camera == shot.camera and fast.depth.shape == (96, 128)
    assert np.array_equal(high.depth, balanced.depth) and np.array_equal(usual.rgb, balanced.rgb)
