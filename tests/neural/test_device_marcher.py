"""The GPU's marcher against the CPU's."""

import dataclasses

import numpy as np
import pytest
import torch

from statecast import InputError
from statecast.render.scaling import scaled
from statecast.scene.snapshot import Fade, Kind
from statecast_neural.bake.light_network import LightUNet
from statecast_neural.bake.shape import wrap_proxy
from statecast_neural.look.file import load_look
from statecast_neural.look.model import Grid, Look
from statecast_neural.look.renderer import BUILT_IN, LookRenderer
from statecast_neural.tracing.job import FIRST_UNSEEN_SEED
from statecast_neural.tracing.scenes import village
from tests.neural import test_parity, test_skins, toy
from tests.neural.test_parity import look  # noqa: F401


def assert_same_frames(look, device, shots, **options):  # noqa: F811
    renderer = LookRenderer(look)
    streams = [renderer.open_stream({"device": each, **options}) for each in ("cpu", device)]
    for shot in shots:
        wanted, drawn = (stream.push(shot)[0] for stream in streams)
        assert wanted.rgb.std() > 10
        assert (np.abs(drawn.rgb.astype(int) - wanted.rgb) > 2).mean() < 0.003
        assert np.isclose(drawn.depth, wanted.depth, rtol=1e-3).mean() > 0.997


@pytest.mark.parametrize("quality", ["balanced", "high"])
def test_a_learned_look_is_the_same_with_its_lamps_decals_sky_and_network(look, device, quality):  # noqa: F811
    torch.manual_seed(0)
    network = LightUNet()
    torch.nn.init.normal_(network.last.weight, std=1.0)
    lit = dataclasses.replace(look, light_network=network.to_onnx())
    shots = [test_parity.SHOT, scaled(test_parity.SHOT, 0.41)]
    assert_same_frames(lit, device, shots, quality=quality)


def test_the_built_in_look_is_the_same_as_meshes_come_and_go(device):
    shots = [scaled(village(FIRST_UNSEEN_SEED + seed), 0.25) for seed in (100, 101)]
    assert_same_frames(load_look(BUILT_IN), device, [shots[0], shots[0], shots[1], shots[0]])


def test_a_skin_is_the_same_in_each_pose(device):
    shots = [test_skins.shot_of([(1, test_skins.bent(angle))]) for angle in (1.0, -0.6)]
    grid = Grid((45, 61, 33), (1.1, 1.1, 1.1))
    pieces = {kind: shots[0].scene.piece(kind) for kind in ("lower", "upper")}
    fields = {kind: wrap_proxy(grid, each.proxy, each.normals) for kind, each in pieces.items()}
    assert_same_frames(Look(fields), device, shots)


def test_layers_of_faded_things_are_the_same(device):
    balls = [("ball", toy.pose((0.4 * k, 0, -1.5 * k), 0.7)) for k in range(3)]
    shot = toy.shot([toy.floor(), *balls], kinds={"ball": Kind(fade=Fade(2, 9))})
    assert_same_frames(toy.ball_look(), device, [shot])


def test_a_frame_stays_on_the_device_and_torch_shares_it(device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("this build of torch cannot use the GPU")
    stream = LookRenderer(toy.ball_look()).open_stream({"device": device})
    shot = toy.shot([("ball", toy.pose((0, 0, 0)))])
    frame = stream.draw_on_device(shot)
    stream.draw_on_device(toy.shot([]))
    tensor = torch.from_dlpack(frame.rgb)
    assert tensor.data_ptr() == frame.rgb.address
    assert np.array_equal(tensor.cpu().numpy(), stream.push(shot)[0].rgb)
    assert frame.traced.numpy()[[0, 48], [0, 64]].tolist() == [-1, 0]


def test_a_wrong_device_is_refused_by_name():
    renderer = LookRenderer(toy.ball_look())
    with pytest.raises(InputError, match="cpu, cuda or emulated, not 'gpu'"):
        renderer.open_stream({"device": "gpu"})
    with pytest.raises(InputError, match="no device"):
        renderer.open_stream({}).draw_on_device(toy.shot([]))
