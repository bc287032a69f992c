import json
import signal

import numpy as np
import pytest
import torch
from PIL import Image

from statecast.dataset import DataSet
from statecast.errors import InputError
from statecast_neural.joint import coding, file, traces
from statecast_neural.joint.network import load_model
from statecast_neural.joint.training import Training
from statecast_neural.torch_device import CPU
from tests.cli.running import run
from tests.joint.rig import train


@pytest.mark.slow
def test_it_learns_a_game_that_it_knows_only_from_the_data_set(data, tmp_path):
    model = tmp_path / "m.safetensors"
    train(data, model, "--learning-rate", 0.02, "--state-batch", 64, steps=200)
    game = file.read_settings(model).game
    assert game.channels == ("hero.charge", "hero.x", "tower.health", "tower.stock")
    assert (game.keys, game.strategies) == (("hero/a", "hero/d", "hero/g"), ("boat", "knight"))
    assert game.maxima[:3] == (3, 3, 6)
    assert Image.open(tmp_path / "m.training/samples-000200.png").width == 6 * 16
    figures = json.loads(run("eval", data, "--joint", model, "--json").stdout)
    ours, held = figures["model"], figures["unchanging"]
    assert 1 - ours["alignment"] < (1 - held["alignment"]) / 5
    assert ours["alignment"] > figures["wrong_strategy"]["alignment"] + 0.005
    assert ours["critical"]["right"] > held["critical"]["right"]
    assert ours["commanded"]["right"] > 2 * figures["no_keys"]["commanded"]["right"]
    assert ours["psnr"]["whole"] > held["psnr"]["whole"] + 2


def test_an_interrupted_training_goes_on_to_the_same_weights(data, tmp_path, monkeypatch):
    whole, parts = tmp_path / "whole.safetensors", tmp_path / "parts.safetensors"
    train(data, whole, "--sample-every", 0)
    descend = Training._descend

    def interrupted(self):
        descend(self)
        if self.step == 2:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Training, "_descend", interrupted)
    with pytest.raises(AssertionError, match="kept step 2"):
        train(data, parts, "--sample-every", 0)
    assert not parts.exists()
    with pytest.raises(InputError, match="trained with seed 0, not 1"):
        train(data, parts, "--seed", 1)
    assert "going on from step 2" in train(data, parts, "--sample-every", 0).output
    first, second = map(file.read_tensors, (whole, parts))
    assert all(np.array_equal(first[name], second[name]) for name in first)
    assert whole.stat().st_mode == (data / "dataset.json").stat().st_mode


def test_the_ablations_train_and_are_compared(data, tmp_path):
    shared, flow = tmp_path / "shared.safetensors", tmp_path / "flow.safetensors"
    train(data, shared, "--shared-weights", "--state-loss", "plain", "--sample-every", 0)
    train(data, flow, "--state-loss", "flow", "--state-tokens", 2, "--sample-every", 0)
    assert "blocks.0.state.qkv.weight" in file.read_tensors(flow).keys() - file.read_tensors(shared)
    report = run("eval", data, "--joint", shared, "--option", f"compare={flow}").stdout
    assert "flow.safetensors" in report and "a state that never changes" in report


def test_flags_choose_the_state_and_a_data_set_of_recordings_needs_no_program(data, tmp_path):
    plain, model = tmp_path / "plain", tmp_path / "m.safetensors"
    shape = ("--frames", 5, "--most-clips", 2, "--renderer", "maps", "--workers", 1)
    run("export", data / "episodes", "-o", plain, *shape)
    train(plain, model, "--state", "hero.charge=10", "--state", "hero.x", "--text", "none")
    game = load_model(model, CPU).settings.game
    assert (game.channels, game.maxima[0], game.strategies) == (("hero.charge", "hero.x"), 10, ())
    assert [gauge.value for gauge in game.gauges] == list(game.channels)
    assert "drew 3 frames" in run("play", "--model", model, "--ticks", 3).stdout


def test_only_the_training_split_s_episodes_are_learned_from(data):
    data = DataSet(data)
    ours = {each.name for each in traces.episodes(data, "train")}
    assert len(ours) == 12 and not ours & {clip["recording"] for clip in data.clips("test")}


def test_an_episode_and_its_clip_give_the_same_values_keys_and_events(data):
    data = DataSet(data)
    clip = next(each for each in data.clips() if each["label"] == "blast:by=hero")
    short = traces.of_clip(data, clip)
    whole = traces.of_episode(data.folder / "episodes" / clip["recording"], data.fps)
    span = slice(clip["first_tick"], clip["first_tick"] + short.frames)
    for part, name in (("values", "hero.charge"), ("keys", "hero/g"), ("events", "hero:blast")):
        ours = getattr(short, part)[name]
        assert ours.any() and np.array_equal(ours, getattr(whole, part)[name][span])


def test_anchors_are_the_jumps_that_the_rules_make():
    now = np.random.default_rng(0).integers(20, 90, (300, 2)).astype(np.float32)
    after = now.copy()
    after[:40, 0], after[40:60, 0], after[:30, 1] = now[:40, 0] - 7, 0, now[:30, 0] + 1
    tables = coding.survey(now, after, ["a.x", "b.x"], np.float32([100, 100]))
    anchors = [{(s, c) for s, c, used in each.tolist() if used} for each in tables["anchors"]]
    assert anchors == [{(0, 0), (0, -7), (2, 0)}, {(1, 0), (0, 1)}]
    head, output = coding.Coding(tables, 2), torch.zeros(1, 2, 14)
    output[0, :, 3] = 1  # The second anchor of each.
    assert head.gated(torch.tensor([[50.0, 9.0]]), output).tolist() == [[43, 51]]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--state", "hero.chrge"), "did you mean hero.charge"),
        (("--state", "hero.x=-1"), "written like"),
        (("--player", "villain"), "no player 'villain'"),
        (("--text", "plan"), "no text 'plan'"),
        (("--width", 50), "bad width"),
        (("--state-loss", "magic"), "bad state loss"),
        (("--learning-rate", "nan"), "a learning rate is"),
        (("-o", "model.pt"), "named like X.safetensors"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(data, tmp_path, flags, words):
    with pytest.raises(InputError, match=words):
        train(data, tmp_path / "m.safetensors", *flags)
    assert not list(tmp_path.iterdir())
