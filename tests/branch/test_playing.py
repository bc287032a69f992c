import gc
import json
import lzma
import shutil
import tracemalloc
from pathlib import Path

import diffusers
import numpy as np
import psutil
import pytest
import torch
from PIL import Image
from safetensors.numpy import save_file

from statecast import StatecastError
from statecast.recording.replay import draw_shots
from statecast.render.contract import ModelChoice, RendererConfig
from statecast.render.registry import load_renderer
from statecast_neural.branch import file
from tests.branch.rig import run
from tests.diffusion.scenes import WALL, camera, draw, shot, soldier

FIXTURES = Path(__file__).parent / "fixtures"
AS_CLAY = {"names": "soldier=clay,wall=clay", "steps": 2}


def load(path, renderer="diffusion", model=None, **choices):
    choice = ModelChoice(model and str(model), controlnets=(str(path),), device="cpu", **choices)
    return load_renderer(renderer, RendererConfig(None, AS_CLAY, choice))


def film(renderer, shots, **options):
    frames = draw_shots(((each, False) for each in shots), renderer.open_stream(options))
    return np.array([frame.rgb for frame, _ in frames]).astype(int)


@pytest.mark.parametrize(
    "name", ["pixel", "sd", pytest.param("sdxl", marks=pytest.mark.slow), "vace"]
)
def test_frames_follow_the_maps(stirred, name):
    renderer = load(stirred(name), "video" if name == "vace" else "diffusion")
    # From full strength, a model of random weights saturates every pixel.
    options = {"memory": 0, "strength": 0.3, "guidance": 1 + (name == "sd")}
    alive, again, dead = (
        film(renderer, [each], **options) for each in (soldier(), soldier(), soldier(alive=False))
    )
    assert np.array_equal(alive, again) and np.abs(alive - dead).mean() > 0.1


def test_a_live_view_keeps_its_memory_and_its_slots(stirred, monkeypatch):
    renderer, seen = load(stirred()), []
    painter = renderer.prepare().painter
    paint = painter.paint
    monkeypatch.setattr(painter, "paint", lambda each: seen.append(each.guide) or paint(each))
    shots = [soldier(0.1 * tick, tick) for tick in range(3)]
    shots += [shot([WALL], ids=[2], tick=3), soldier(tick=4)]
    frames = draw(renderer, shots)
    assert [len(each.slots) for each in seen] == [2, 2, 2, 1, 2]
    assert np.array_equal(seen[0].slots, seen[-1].slots)
    assert np.abs(frames - draw(renderer, shots, memory=0))[1:].mean() > 0.1


def test_video_chunks_have_the_maps_of_the_frames_that_they_follow(stirred, monkeypatch):
    renderer, chunks = load(stirred("vace"), "video"), []
    steered = renderer.prepare().painter
    paint = steered.paint
    monkeypatch.setattr(steered, "paint", lambda c, o: chunks.append(c) or paint(c, o))
    shots = [soldier(tick=tick, alive=tick != 4) for tick in range(7)]
    shots.append(soldier(tick=7, view=camera(size=(128, 32)), alive=True))
    stream = renderer.open_stream({"steps": 1})
    frames = [frame for each in shots for frame in stream.push(each)] + stream.flush()
    assert [frame.tick for frame in frames] == list(range(8))
    dead = [[g.cells.phrases[0] == "soldier, dead" for g in each.guides] for each in chunks]
    assert dead == [[0, 0, 0, 0, 1], [1, 0, 0, 0, 0], [0]]
    assert [len(each.painted) for each in chunks] == [0, 1, 0]
    assert chunks[2].reference is not None


@pytest.mark.slow
def test_a_trained_video_branch_rolls_out_897_frames_in_flat_memory(start):
    training = start("vace", frames=9, sample_every=4)
    training.run()
    options = {"steps": 1, "chunk": 33, "overlap": 1}
    stream = load(training.recipe.output, "video").open_stream(options)
    ticks, held = [], []
    tracemalloc.start()
    for tick in range(897):
        parts = [("soldier", soldier(np.sin(tick / 9)).scene.boxes.world_from_box[0]), WALL]
        frames = stream.push(shot(parts, tick=tick, ids=[3 + tick // 10, 2]))
        ticks += [frame.tick for frame in frames]
        if tick in (192, 896):  # At the ends of chunks.
            gc.collect()
            tensors = sum(type(each) is torch.Tensor for each in gc.get_objects())
            resident = psutil.Process().memory_info().rss
            held.append(np.array([tracemalloc.get_traced_memory()[0], resident, tensors]))
    tracemalloc.stop()
    arrays, resident, tensors = held[1] - held[0]
    print(f"grew by {arrays:,} bytes in Python, {resident:,} resident, and {tensors} tensors")
    assert ticks == list(range(897)) and not stream.flush()
    # Each frame that was kept would add 12 KB, and each guide 2 KB.
    assert arrays < 300_000 and resident < 30e6 and tensors <= 0


@pytest.mark.slow
def test_eval_measures_a_branch(stirred, data):
    recording = next((data / "episodes").iterdir())
    flags = "--renderer", "diffusion", "--controlnet", stirred(), "--option", "steps=1", "--json"
    assert json.loads(run("eval", recording, *flags).stdout)["warp_error"] > 0


def test_a_branch_refuses_other_backbones_but_not_its_own_rounded(stirred, backbone, tmp_path):
    path = stirred()
    with pytest.raises(StatecastError, match="has other weights"):
        load(path, model=backbone("pixel", seed=1)).prepare()
    with pytest.raises(StatecastError, match="was trained on"):
        load(path, model=backbone("sd"))
    with pytest.raises(StatecastError, match="is for --renderer diffusion"):
        load(path, "video")
    with pytest.raises(StatecastError, match="takes no --control"):
        load(path, controls=("depth",))
    copy = shutil.copytree(backbone("pixel"), tmp_path / "copy")
    unet = diffusers.UNet2DModel.from_pretrained(backbone("pixel") / "unet")
    unet.bfloat16().save_pretrained(copy / "unet")
    load(path, model=copy).prepare()
    unet.float().conv_in.weight.data *= 1.05
    unet.save_pretrained(copy / "unet")
    gc.collect()
    with pytest.raises(StatecastError, match="has other weights"):
        load(path, model=copy).prepare()


def test_damaged_files_are_refused_by_name(stirred):
    path = stirred()
    whole, tensors, settings = path.read_bytes(), file.read_tensors(path), file.read_settings(path)
    name = "embedding.identity"

    def refused(words):
        with pytest.raises(StatecastError, match=words):
            load(path).prepare()

    for length in (0, 7, 100, len(whole) - 1):
        path.write_bytes(whole[:length])
        refused("cut short")
    save_file(tensors, path)
    refused("is not a branch")
    for change, words in (
        ({"version": 2}, "format 2.*upgrade"),
        ({"width": 10**9}, "bad width"),
        ({"slots": 5}, "do not fit"),
        ({"phrases": ("one",)}, "no vectors"),
    ):
        file.write(path, settings.model_copy(update=change), tensors)
        refused(words)
    for wrong, words in ((tensors[name] * np.nan, "NaN"), (tensors[name].astype(int), "floats")):
        file.write(path, settings, tensors | {name: wrong})
        refused(words)
    path.unlink()
    refused("there is no file")


@pytest.mark.parametrize("name", ["pixel", "vace"])
def test_format_1_still_paints_the_same(backbone, use_encoder, tmp_path, name):
    use_encoder("none")
    path = tmp_path / "frozen.safetensors"
    path.write_bytes(lzma.decompress((FIXTURES / f"version-1-{name}.safetensors.xz").read_bytes()))
    wanted = np.asarray(Image.open(FIXTURES / f"version-1-{name}.png"))
    assert np.abs(frozen_frame(path, backbone(name, seed=None)) - wanted).max() <= 2


def frozen_frame(path, model):
    renderer = load(path, "video" if model.name == "vace" else "diffusion", model)
    return film(
        renderer, [soldier(view=camera(size=(16, 16)), alive=False)], memory=0, strength=0.3
    )[0]
