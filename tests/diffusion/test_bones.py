"""The pose-control video reaches the models, and agrees with the frame that they start from."""

import numpy as np
import pytest
import torch

from statecast import InputError
from statecast.render.contract import ModelChoice, RendererConfig
from statecast.render.registry import load_renderer
from statecast_neural.controls.renderer import ControlRenderer
from tests.cli.test_replay import frames_of
from tests.diffusion.scenes import CLAY, draw, pose, shot
from tests.diffusion.test_commands import replay

FLOOR = "slab", pose((0, -2.5, 0), (9, 0.5, 9))


def limbs(bones=(1, 2), tick=0):
    parts = [("limb", pose((x + 0.2 * tick, 0, 0), (0.3, 1, 0.3), 0.5)) for x in (-1, 0.5)]
    return shot([*parts, FLOOR], tick=tick, ids=[1, 1, 2], bones=[*bones, 0])


def test_the_looks_clay_and_the_projector_give_one_picture():
    (ours,) = draw(ControlRenderer(CLAY), [limbs()], control="bones", datum=1)
    (theirs,) = draw(load_renderer("maps", RendererConfig()), [limbs()], map="bones", datum=1)
    assert set(np.unique(ours[..., 1])) == {0, 138, 211}
    np.testing.assert_array_equal(ours.any(axis=2), theirs.any(axis=2))
    np.testing.assert_array_equal(ours[..., 1], theirs[..., 1])
    assert np.abs(ours - theirs).max() <= 1


def test_a_controlnet_is_given_the_picture_and_steers_by_it(load):
    renderer, given = load("fast", "bones"), []
    layer = renderer.prepare().painter.pipeline.controlnet.nets[0].controlnet_cond_embedding
    options = {"steps": 1, "resolution": 64, "datum": 1}
    with layer.register_forward_pre_hook(lambda _, inputs: given.extend(inputs)):
        frame = draw(renderer, [limbs()], **options)
    (wanted,) = draw(ControlRenderer(CLAY), [limbs()], control="bones", datum=1)
    np.testing.assert_array_equal((255 * given[0][0].permute(1, 2, 0)).round(), wanted)
    assert np.abs(frame - draw(renderer, [limbs((2, 1))], **options)).mean() > 0.01


def test_wan_vace_is_given_the_video_frame_for_frame(load, monkeypatch):
    renderer, given = load("vace", "bones"), []
    vae = renderer.prepare().painter.pipeline.vae
    encode = vae.encode
    monkeypatch.setattr(vae, "encode", lambda video: given.append(video) or encode(video))
    shots = [limbs(tick=tick) for tick in range(5)]
    options = {"steps": 1, "resolution": 64, "chunk": 5, "overlap": 1, "datum": 1}
    stream = renderer.open_stream(options)
    assert len([frame for each in shots for frame in stream.push(each)]) == 5
    # VACE encodes what is kept and what is to be painted apart, each in [-1, 1].
    video = torch.round(127.5 * (given[1][0] + 1)).permute(1, 2, 3, 0)
    wanted = draw(ControlRenderer(CLAY), shots, control="bones", datum=1)
    np.testing.assert_array_equal(video, wanted)


def test_bones_with_no_network_to_read_them_says_how_to_get_one(models):
    choice = ModelChoice(str(models / "fast"), ("bones",))
    with pytest.raises(InputError, match="train control --map bones"):
        load_renderer("diffusion", RendererConfig(model=choice))


def test_replay_writes_the_video(tmp_path):
    replay(tmp_path, "--control-videos", "--control", "bones", "--option", "datum=-10")
    frames = frames_of(tmp_path / "run.bones.mp4")
    assert len(frames) == 3 and np.abs(frames[0][1][9, 16] - np.array([207, 0, 170])).max() < 20
