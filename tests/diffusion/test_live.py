"""The real pipelines, with tiny weights that are loaded from folders."""

from dataclasses import replace

import diffusers
import numpy as np
import pytest
import torch
from PIL import Image

from statecast import InputError
from statecast.render.contract import ModelChoice, RendererConfig
from statecast.render.registry import Catalog, load_renderer
from statecast_neural.diffusion import presets, source, weights
from statecast_neural.diffusion.caption import Captioner
from statecast_neural.diffusion.live import DiffusionRenderer
from statecast_neural.diffusion.sampler import Sampler
from statecast_neural.look import renderer as looks
from statecast_neural.look.renderer import BUILT_IN
from tests.diffusion.conftest import AS_CLAY
from tests.diffusion.scenes import WALL, Dauber, camera, draw, pose, shot, sight, soldier
from tests.diffusion.tiny import SD_SCHEDULE

WALK = [soldier(0.1 * tick, tick) for tick in range(2)]


def differ(a, b):
    """By more than rounding: the same settings give the very same frame."""
    return np.abs(a - b).max() > 2


@pytest.fixture
def hub(models, tmp_path, monkeypatch):
    """Folders that have the presets' names, and so are found before the hub is asked."""
    fast, quality = presets.IMAGE_PRESETS.values()
    tiny = {fast.model: "fast", fast.vae: "tiny-vae", quality.model: "quality", quality.vae: "vae"}
    for name, width, family in (("fast", 16, 768), ("quality", 32, 2048)):
        monkeypatch.setitem(presets.FAMILIES, width, presets.FAMILIES[family])
        tiny |= dict.fromkeys(presets.FAMILIES[family].controlnets.values(), f"{name}-net")
    tiny |= {preset.model: "vace" for preset in presets.VIDEO_PRESETS.values()}
    for name, folder in tiny.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).symlink_to(models / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr(source, "hf_hub_download")


@pytest.mark.parametrize(
    ("preset", "pipeline", "vae"),
    [
        (None, "StableDiffusionControlNetImg2ImgPipeline", "AutoencoderTiny"),
        ("quality", "StableDiffusionXLControlNetImg2ImgPipeline", "AutoencoderKL"),
    ],
)
def test_each_preset_paints_by_prompt_and_control(hub, preset, pipeline, vae):
    renderer = load_renderer("diffusion", RendererConfig(model=ModelChoice(preset, device="cpu")))
    loaded = renderer.prepare().painter.pipeline
    assert (type(loaded).__name__, type(loaded.vae).__name__) == (pipeline, vae)
    options = {"prompt": "oil", "steps": 2, "white": 4}
    plain = draw(renderer, WALK, **options)
    assert np.array_equal(plain, draw(renderer, WALK, **options))
    changes = {"prompt": "ink wash", "seed": 1, "strength": 0.3, "guidance": 3, "steps": 1}
    changes["white"] = 1  # Which changes the control, and nothing else.
    for name, value in changes.items():
        assert differ(plain[0], draw(renderer, WALK[:1], **{**options, name: value})), name


@pytest.mark.parametrize("preset", presets.VIDEO_PRESETS)
def test_each_video_preset_loads(hub, preset):
    renderer = load_renderer("video", RendererConfig(model=ModelChoice(preset, device="cpu")))
    assert type(renderer.prepare().painter.pipeline) is diffusers.WanVACEPipeline


def test_a_consistency_model_gets_its_guidance_as_its_own_pipeline_gives_it(load):
    renderer, given = load("fast"), []
    layer = renderer.prepare().painter.pipeline.unet.time_embedding.cond_proj
    with layer.register_forward_pre_hook(lambda _, inputs: given.extend(inputs)):
        draw(renderer, WALK[:1], steps=1, guidance=5)
    embed = diffusers.LatentConsistencyModelPipeline.get_guidance_scale_embedding
    assert torch.allclose(*given, embed(None, torch.tensor([5.0 - 1]), 8), atol=1e-3)


def test_every_control_of_several_counts(load):
    def frame(*controls):
        return draw(load("fast", *controls), WALK[:1], steps=1)

    both = frame("depth", "normal")
    assert differ(both, frame("depth", "segmentation")) and differ(both, frame("depth", "normal:0"))
    assert not differ(frame("depth:0"), frame("none"))


@pytest.mark.parametrize(("name", "controls"), [("quality", ["none"]), ("pixel", [])])
def test_models_without_a_control_repaint_the_look(load, name, controls):
    renderer = load(name, *controls)
    first, other = (draw(renderer, [each], steps=2, memory=0) for each in (soldier(), soldier(1)))
    assert differ(first, other) and differ(first, sight(soldier()).rgb)


@pytest.mark.parametrize("name", ["fast", "quality"])
def test_half_precision_paints_what_full_precision_does(models, load, monkeypatch, name):
    full = draw(load(name, vae="tiny-vae"), WALK, steps=2)
    monkeypatch.setattr(weights, "precision", lambda device, half=torch.float16: half)
    nets, vae = (str(models / f"{name}-net"),), str(models / "tiny-vae")
    choice = ModelChoice(str(models / name), (), nets, vae, "cpu:0")
    half = load_renderer("diffusion", RendererConfig(None, AS_CLAY, choice))
    assert half.prepare().painter.pipeline.unet.dtype == torch.float16
    assert np.abs(draw(half, WALK, steps=2) - full).mean() < 0.1 * full.std()


def test_any_window_size_gets_a_frame_of_that_size(load):
    stream = load("fast").open_stream({"steps": 1})
    for width, height in [(1366, 768), (1, 1), (3, 2), (7, 2000), (64, 64)]:
        (frame,) = stream.push(soldier(tick=width, view=camera(size=(width, height))))
        assert (frame.rgb.shape, frame.depth.shape) == ((height, width, 3), (height, width))
        assert frame.tick == width and 3.5 < frame.depth.min() < 10.01
    assert stream.push(shot([]))[0].rgb.shape == (64, 64, 3)


def test_a_prompt_is_encoded_once(load):
    renderer, calls = load("fast"), []
    encoder = renderer.prepare().painter.pipeline.text_encoder
    with encoder.register_forward_hook(lambda *_: calls.append(1)):
        for seed in range(2):
            draw(renderer, WALK, prompt="said once", seed=seed, steps=1)
    assert len(calls) == 1


def test_looks_share_one_model(models, tmp_path):
    (tmp_path / "other.look").symlink_to(BUILT_IN)
    choice = ModelChoice(str(models / "pixel"))
    catalog = Catalog.load(["diffusion"], [BUILT_IN, tmp_path / "other.look"], model=choice)
    first, second = (renderer.prepare() for renderer in catalog.loaded.values())
    assert first.painter is second.painter and first.look is not second.look


def test_the_model_starts_from_the_looks_frame_and_reads_the_state():
    painter = Dauber(span=8)
    draw(painter.renderer, [soldier(alive=False)], prompt="oil painting")
    (asked,) = painter.commissions
    assert asked.prompt == "oil painting, dead soldier, wall"
    assert np.allclose(255 * asked.start.permute(1, 2, 0), sight(soldier()).rgb, atol=0.01)
    assert np.array_equal(draw(painter.renderer, [soldier()], strength=0)[0], sight(soldier()).rgb)


def test_a_caption_names_only_what_is_in_view_and_does_not_dither():
    def scene(half):
        parts = [("IronGate_2", pose((0, 0, 0), half)), ("dragon", pose((0, 0, 20))), WALL]
        return sight(shot(parts, camera(size=(128, 128)), {1: {"is_open": True, "rust": "Heavy"}}))

    caption = Captioner()
    said = [caption("", scene(half)) for half in (0.09, 0.5, 0.09, 0.001)]
    assert said == ["wall", *["open heavy iron gate, wall"] * 2, "wall"]


@pytest.mark.parametrize("prediction", ["epsilon", "v_prediction"])
@pytest.mark.parametrize("name", ["LCMScheduler", "DPMSolverMultistepScheduler"])
def test_the_sampler_takes_the_steps_that_diffusers_does(name, prediction):
    config = {**SD_SCHEDULE, "prediction_type": prediction}
    theirs = getattr(diffusers, name)(**config)
    ours = Sampler(config, distilled=name == "LCMScheduler")
    drawing, again = (torch.Generator().manual_seed(0) for _ in range(2))
    noise = torch.stack([torch.randn(1, 4, 4, 4, generator=drawing) for _ in range(4)])
    assert ours.begin(0.8, 4, noise) == 4 and ours.timesteps.tolist() == [799, 599, 399, 199]
    theirs.set_timesteps(timesteps=ours.timesteps.tolist())
    a = b = torch.randn(1, 4, 4, 4, generator=again)
    for time in ours.timesteps:
        (a,) = ours.step(a.sin(), time, a)
        b = theirs.step(b.sin(), time, b, generator=again).prev_sample
    assert torch.allclose(a, b, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize(
    "options",
    [
        *({"strength": value} for value in (1.5, "high", True, float("nan"))),
        *({"steps": 0}, {"steps": 2.5}, {"seed": 1e30}, {"resolution": 10**5}, {"memory": 1}),
        *({"prompt": "x" * 5000}, {"describe": "yes"}, {"white": 0}, {"chunk": 80}),
    ],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        Dauber().renderer.open_stream(options)


def test_a_reference_gives_its_colours_to_what_the_model_starts_from():
    painter, sunset = Dauber(), np.full((9, 7, 3), (200, 90, 40), np.uint8)
    stream = replace(painter.renderer, reference=sunset).open_stream({"memory": 0})
    stream.push(soldier())
    stream.push(shot([WALL]))
    first, second = (each.start.numpy() * 255 for each in painter.commissions)
    assert first.mean(axis=(1, 2)) == pytest.approx((200, 90, 40), abs=3)
    assert np.array_equal(first[:, 0, 0], second[:, 0, 0])  # The wall keeps its colour.
    assert first[:, 32, 32].tolist() != second[:, 32, 32].tolist()


def test_the_loader_hands_the_reference_on(models, tmp_path):
    Image.new("RGB", (8, 8), "red").save(tmp_path / "red.png")
    choice = ModelChoice(str(models / "fast"), ("none",), reference=tmp_path / "red.png")
    renderer = load_renderer("diffusion", RendererConfig(model=choice)).prepare()
    assert renderer.reference[0, 0].tolist() == [255, 0, 0]


def test_a_clients_options_reach_the_look_that_is_painted_over(load):
    renderer = DiffusionRenderer(Dauber(), looks.load(RendererConfig()))
    plain, renamed = (draw(renderer, WALK, strength=0, names=n) for n in ("", "soldier=tree"))
    assert differ(plain, renamed)
    for other in (load_renderer("controls"), load("vace")):
        with pytest.raises(InputError, match="light_network is true or false"):
            other.open_stream({"light_network": "perhaps"})
