"""What plays (C++ and ONNX Runtime) against what is trained (torch), with random weights."""

import dataclasses

import numpy as np
import pytest
import torch
from torch.nn import functional

from statecast.errors import InputError
from statecast.scene.environment import Decal, Fog, Lamp
from statecast_neural import pixels
from statecast_neural.bake.light_network import LightUNet, corrected
from statecast_neural.bake.places import PlaceTable
from statecast_neural.bake.shader import Points, Shader
from statecast_neural.bake.sky import octahedral
from statecast_neural.look import marcher, model
from statecast_neural.look.light_network import LightNetwork
from statecast_neural.look.marcher import LoadedLook, Marcher
from statecast_neural.look.model import DecalPicture, Lighting, Look
from statecast_neural.look.places import Landmarks, Places
from statecast_neural.look.renderer import LookRenderer
from tests.neural import toy

LIGHT = dataclasses.replace(
    toy.DAY,
    fog=Fog((0.5, 0.4, 0.3), 0.05),
    lamps=(Lamp((0, 2, 2), (1, 0.5, 0.2), 6, 1.5),),
    decals=(Decal("mark", tuple(toy.pose((0, 0.5, 0.5), 0.8, 0.3).ravel())),),
)
COLORS = [(0.2, 0.5, 0.1), (0.7, 0.3, 0.4)]
PARTS = [("a", toy.pose((0, 0, 0), turn=0.5)), ("b", toy.pose((1.3, 1.4, 0), (0.6, 0.4, 0.5), 2))]
SHOT = toy.shot(PARTS, toy.camera((1, 2, 6), width=150, height=110), LIGHT, colors=COLORS)


@pytest.fixture(scope="module")
def look():
    rng = np.random.default_rng(5)

    def uniform(*shape):
        return rng.random(shape, np.float32)

    plain = vars(Lighting())
    spreads = {"hidden": 0.4, "output": 0.08, "tone": 0.001, "grade": 0.03}
    noise = {k: rng.normal(0, spreads.get(k, 0.05), v.shape) for k, v in plain.items()}
    noise["tone"][0] = noise["edge_squarings"][0] = 0
    noise["output"][model.COAT :, -1] = 1, 0.5
    landmarks = Landmarks(("a",), np.zeros((1, 3), np.float32))
    side, knots = model.DECAL_SIDE, model.DECAL_KNOTS
    return Look(
        {
            k: dataclasses.replace(
                toy.ball_field(30, rng), latent=uniform(4), color=uniform(3) + 0.2
            )
            for k in "ab"
        },
        places=Places((-1, -1, -1), 0.7, uniform(5, 6, 4, 8) - 0.5, landmarks),
        decals={"mark": DecalPicture(uniform(side, side, 4), uniform(knots), uniform(knots))},
        lighting=Lighting(**{k: (v + noise[k]).astype(np.float32) for k, v in plain.items()}),
        sky=rng.integers(0, 256, (17, 17, 3), np.uint8),
    )


def interpolate(volume, at):
    """`volume` (C, ...) at grid coordinates (N, 2 or 3), as (C, N)."""
    unit = 2 * at / (torch.tensor(volume.shape[1:]) - 1) - 1
    grid = unit.flip(-1).view(1, *[1] * (at.shape[1] - 1), *at.shape).float()
    read = functional.grid_sample(volume[None], grid, align_corners=True, padding_mode="border")
    return read.view(len(volume), -1)


def materials(field, at):
    dense = torch.zeros(model.CHANNELS + 1, field.grid.size)
    dense[:-1, field.keys()] = torch.from_numpy(model.decode_material(field.material).T)
    dense[-1, field.keys()] = 1
    read = interpolate(dense.view(-1, *field.grid.shape), at)
    return read[:-1] / read[-1]


def test_the_marcher_stops_where_torch_finds_the_surface(look):
    drawing = Marcher(LoadedLook(look)).draw(SHOT)
    eye, directions = toy.rays(SHOT.camera)
    steps = torch.linspace(4, 8, 400)
    points = (eye + directions[::2, ::2, None] * steps.numpy()[:, None]).astype(np.float32)
    nearest = torch.full(points.shape[:2], torch.inf)
    for kind, box in PARTS:
        field = look.fields[kind]
        grid_from_world = field.grid.grid_from_box @ np.linalg.inv(pixels.affine(box))
        at = torch.from_numpy(pixels.transform(grid_from_world, points)).view(-1, 3)
        codes = interpolate(torch.from_numpy(field.distance).float()[None], at)
        inside = codes.view(points.shape[:3]) <= 128
        nearest = torch.minimum(nearest, torch.where(inside, steps, torch.inf).amin(dim=2))
    ours, theirs = drawing.depth[::2, ::2], nearest.numpy()
    assert (np.isfinite(ours) != np.isfinite(theirs)).mean() < 0.002
    both = np.isfinite(ours) & np.isfinite(theirs)
    assert both.sum() > 500
    assert np.percentile(np.abs(ours[both] - theirs[both]), 99) < 0.012  # A step is 0.01.


def test_the_marcher_shades_as_torch_does(look):
    native = Marcher(LoadedLook(look))
    probe, color = native.probe(SHOT), native.draw(SHOT, antialias=False).color
    assert (probe[marcher.DECAL][probe[marcher.PART] >= 0] == 0).sum() > 100
    for row, field in enumerate(look.fields.values()):
        here = probe[marcher.PART] == row
        planes = torch.from_numpy(probe[:, here])
        daylight = torch.from_numpy(marcher.daylight(LIGHT))[:, None].expand(-1, here.sum())
        tint = torch.tensor(LoadedLook(look).tint_of_parts(SHOT, np.arange(2))[row]).sqrt()
        points = Points(planes, daylight, torch.full((here.sum(),), row), tint[:, None])
        eye, directions = toy.rays(SHOT.camera)
        positions = eye + directions[here] * probe[marcher.DEPTH, here, None]
        table = PlaceTable(look.places)
        place = table.read(table.locate(torch.from_numpy(positions).float()))
        with torch.no_grad():
            expected = Shader(look)(points, materials(field, planes[marcher.POINT].T), place).clamp(
                0, 1
            )
        assert expected.std() > 0.05
        assert np.abs(color[:, here] - expected.numpy()).max() < 0.5 / 255


def test_the_marcher_reads_the_sky_where_training_writes_it(look):
    for target in [(1, 1, 0), (-1, -2, 1)]:
        view = toy.camera((0, 0, 0), target, fov=140)
        color = Marcher(LoadedLook(look)).draw(toy.shot([], view), antialias=False).color
        at = torch.from_numpy(octahedral(toy.rays(view)[1].reshape(-1, 3))).flip(1) * 16
        expected = interpolate(torch.from_numpy(look.sky).permute(2, 0, 1) / 255, at)
        assert np.abs(color.reshape(3, -1) - expected.numpy()).max() < 0.5 / 255


def test_the_light_network_corrects_a_frame_as_torch_does(look):
    torch.manual_seed(0)
    network, native = LightUNet(), Marcher(LoadedLook(look))
    torch.nn.init.normal_(network.last.weight, std=1.0)
    drawing = native.draw(SHOT)
    rgb = native.finish(LightNetwork(network.to_onnx()).correct(drawing.guide))
    with torch.no_grad():
        correction = network(torch.from_numpy(drawing.guide)[None])
        expected = corrected(torch.from_numpy(drawing.color)[None], correction)[0].clamp(0, 1)
    assert np.abs(rgb.astype(int) - native.finish(None)).mean() > 3
    assert np.abs(rgb - 255 * expected.permute(1, 2, 0).numpy()).max() < 0.6


def test_the_light_network_can_be_switched_off(look):
    network = LightUNet()
    torch.nn.init.ones_(network.last.bias)
    renderer = LookRenderer(
        dataclasses.replace(look, light_network=network.to_onnx()), {"light_network": False}
    )
    plain = LookRenderer(look).open_stream({}).push(SHOT)[0].rgb
    assert np.array_equal(renderer.open_stream({}).push(SHOT)[0].rgb, plain)
    assert not np.array_equal(
        renderer.open_stream({"light_network": True}).push(SHOT)[0].rgb, plain
    )
    with pytest.raises(InputError, match="true or false, not 'off'"):
        renderer.open_stream({"light_network": "off"})
