"""The diffusion presets' layouts, exported and run through the stand-in for TensorRT."""

import pytest
import torch

from statecast.render.contract import ModelChoice
from statecast_neural.diffusion import latent_painter, painter
from statecast_neural.diffusion.painter import Commission
from statecast_neural.diffusion.plan import plan_images
from statecast_neural.inference.modules import EngineForward, accelerate


def make_painter(models, name, device="cpu"):
    nets = () if name == "pixel" else (str(models / f"{name}-net"),)
    vae = str(models / "tiny-vae") if name == "fast" else None
    plan = plan_images(ModelChoice(str(models / name), (), nets, vae, device))
    return (painter.PixelPainter if name == "pixel" else latent_painter.LatentPainter)(plan)


def paint(artist, height, width):
    traits, random = artist.traits, torch.Generator().manual_seed(0)
    start, control = torch.rand(2, 3, height, width, generator=random).to(traits.device)
    shape = artist.noise_channels(2), height // traits.span, width // traits.span
    noise = torch.randn(shape, generator=random).to(traits.device)
    controls = [control] * len(traits.controls)
    with torch.inference_mode():
        return artist.paint(Commission(start, controls, noise, "a", "", 0.6, 2, traits.guidance))


@pytest.fixture
def forwards(monkeypatch):
    """Makes painters use engines on any device, and lists what they put behind them."""
    made = []

    def anywhere(module, name):
        module.forward = EngineForward(module, name)
        made.append(module.forward)

    def start():
        for module in (latent_painter, painter):
            monkeypatch.setattr(module, "accelerate", anywhere)
        return made

    return start


@pytest.mark.slow
@pytest.mark.parametrize("name, networks", [("fast", 4), ("quality", 4), ("pixel", 1)])
def test_one_engine_a_network_paints_two_sizes_as_torch_does(
    models, tensorrt, forwards, name, networks
):
    tensorrt.faults["ends"] = True
    sizes = [(72, 104), (88, 120)]  # Their latents have odd sides.
    plain = make_painter(models, name)
    made = forwards()
    quick = make_painter(models, name)
    for size in sizes:
        assert (paint(quick, *size) - paint(plain, *size)).abs().max() < 1e-3
    assert [each.trial.fault for each in made] == [None] * networks
    assert len(tensorrt.builds) == networks and len(tensorrt.runs) >= 2 * networks


def test_other_weights_get_another_engine_and_a_wrong_one_is_dropped(tensorrt, caplog):
    picture, first, second = torch.rand(1, 3, 8, 8), *(torch.nn.Conv2d(3, 2, 3) for _ in "ab")
    for layer, builds in ((first, 1), (first, 1), (second, 2)):
        assert torch.allclose(EngineForward(layer, "a layer")(picture), layer(picture), atol=1e-5)
        assert len(tensorrt.builds) == builds
    tensorrt.faults["offset"] = 0.5
    forward = EngineForward(first, "a layer")
    assert all(torch.equal(forward(picture), first(picture)) for _ in range(2))
    assert caplog.text.count("a layer runs without TensorRT: its answer differs") == 1


def test_a_module_on_the_cpu_is_left_alone(tensorrt):
    accelerate(layer := torch.nn.Conv2d(3, 2, 3), "a layer")
    assert not isinstance(layer.forward, EngineForward)


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["fast", "quality", "pixel"])
def test_real_engines_paint_as_torch_does(models, monkeypatch, caplog, cache, torch_gpu, name):
    pytest.importorskip("tensorrt", reason="needs the extra `tensorrt`")
    quick = make_painter(models, name, torch_gpu)
    monkeypatch.setenv("STATECAST_TENSORRT", "0")
    plain = make_painter(models, name, torch_gpu)
    for size in ((72, 104), (88, 120)):
        assert (paint(quick, *size) - paint(plain, *size)).abs().mean() < 0.02
    assert "without TensorRT" not in caplog.text and any(cache.iterdir())
