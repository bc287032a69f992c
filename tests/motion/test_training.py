import json
import shutil
from unittest import mock

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

from statecast.cli.main import app
from statecast.errors import InputError
from statecast_engine import World
from statecast_engine.playing.scenery import Scenery
from statecast_neural.motion import file
from statecast_neural.motion.modules import Transformer
from statecast_neural.motion.network import Network
from statecast_neural.motion.training import Training
from tests.engine.rig import EXAMPLES, ROOT, run
from tests.motion.rig import LESSONS, MODEL, WORM, record


def statecast(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.mark.parametrize("name", ["pose", "action"])
def test_numpy_gives_what_torch_does(name):
    model, random = file.read(MODEL), np.random.default_rng(0)
    settings, weights = model.settings, model.under(name)
    module = Transformer(settings.network(name))
    module.weights.load_state_dict({key: torch.from_numpy(v) for key, v in weights.items()})
    frames = random.normal(size=(2, 3, settings.history + 1, weights["token"].shape[1] // 2))
    done = random.integers(len(settings.actions), size=(2, 3, settings.history))
    cues = [random.normal(size=(2, 3, 1, file.SENSES)), *random.integers(5, size=(3, 2, 3, 1))]

    def tensor(array):
        return torch.from_numpy(array.astype(np.float32) if array.dtype.kind == "f" else array)

    token, recalled = module.tokens(tensor(frames), tensor(done))
    token = token + module.cues(*map(tensor, cues))[:, :, 0]
    wanted = module.stepper()(token, recalled, tensor(frames[:, :, -2:])).detach().flatten(0, 1)
    given = [np.concatenate(each) for each in (frames, done, *(cue[:, :, 0] for cue in cues))]
    assert Network(weights)(np.repeat([0, 1], 3), *given) == pytest.approx(wanted.numpy(), abs=1e-3)


def test_a_declared_skeleton_is_learned_measured_and_played(tmp_path):
    model = tmp_path / "worm.safetensors"
    small = ["--width", 32, "--layers", 1, "--history", 2, "--batch", 16, "--steps", 120]
    told = statecast(
        "train", "motion", WORM, "-o", model, "--episodes", 1, "--seconds", 7, *small, "--json"
    )
    assert json.loads(told)["characters"] == {"worm": ["idle", "walk"]}
    held_out = record(WORM, tmp_path / "held-out.mcap", 4, seed=99)
    figures = json.loads(
        statecast("eval", held_out, "--motion", model, "--option", "steps=40", "--json")
    )
    assert figures["in_world"]["below_baseline_percent"] > 30
    assert figures["in_world"]["wrong_actions_percent"] > 30
    (tmp_path / "w.yaml").write_text(
        "types: {pet: {motion: worm.safetensors}}\nentities: {pet: {}}"
    )
    world = run(World.load(tmp_path / "w.yaml"), 60, "pet performs walk")
    assert world["pet"]["z"] == pytest.approx(-0.6, abs=0.25)
    boxes = Scenery().snapshot(world).boxes
    assert boxes.kinds[2] == "pet/tail" and boxes.colors[2].tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([EXAMPLES / "quest.yaml"], "no jointed character"),
        ([EXAMPLES], r"no \.mcap file"),
        ([WORM, "--actions", "mood"], "attribute:NAME"),
        ([WORM, "--actions", "attribute:mood", "--episodes", 1, "--seconds", 3], "'mood'"),
        ([WORM, "--width", 40], "multiple of 16"),
        ([WORM, "--minutes", "nan"], "positive"),
    ],
)
def test_what_cannot_be_learned_from_is_refused_and_leaves_nothing(tmp_path, arguments, cause):
    with pytest.raises(InputError, match=cause):
        statecast("train", "motion", *arguments, "-o", tmp_path / "x.safetensors")
    assert not list(tmp_path.iterdir())


def test_an_interrupted_training_leaves_an_earlier_model_alone(tmp_path, monkeypatch):
    run_to_end = Training.run

    def interrupted(self, _):
        run_to_end(self, mock.Mock(side_effect=KeyboardInterrupt))

    monkeypatch.setattr(Training, "run", interrupted)
    (output := tmp_path / "x.safetensors").write_bytes(b"earlier")
    words = ("train", "motion", WORM, "-o", output, "--episodes", 1, "--seconds", 3)
    assert CliRunner().invoke(app, list(map(str, words))).exit_code == 130
    assert output.read_bytes() == b"earlier" and len(list(tmp_path.iterdir())) == 2
    assert file.read(tmp_path / "x.stopped.safetensors").weights


def test_a_model_is_not_measured_on_other_characters(tmp_path):
    with pytest.raises(InputError, match="hunter, beast"):
        statecast("eval", record(WORM, tmp_path / "worm.mcap", 2.5), "--motion", MODEL)


@pytest.mark.slow
def test_the_example_s_model_meets_its_targets():
    options = ["--option", "episodes=2", "--option", "steps=3000"]
    figures = json.loads(statecast("eval", LESSONS, "--motion", MODEL, *options, "--json"))
    for space in ("in_world", "about_root"):
        assert figures[space]["below_baseline_percent"] >= 30
        assert figures[space]["wrong_actions_percent"] >= 30
    free = figures["free"]["model"]
    assert not free["diverged_steps"] and free["longest_still_seconds"] < 2
    assert (
        free["greatest_separation"] <= 6 < figures["free"]["without_rules"]["greatest_separation"]
    )
    assert free["penetration_percent"] <= 2


@pytest.mark.slow
def test_the_godot_fox_is_learned_and_runs_in_a_world_program(tmp_path):
    shutil.copy(ROOT / "bridge/statecast/data/demo.mcap", tmp_path)
    statecast("train", "motion", tmp_path, "-o", tmp_path / "fox.safetensors", "--steps", 150)
    (tmp_path / "w.yaml").write_text("types: {fox: {motion: fox.safetensors}}\nentities: {fox: {}}")
    world = run(World.load(tmp_path / "w.yaml"), 120, "fox performs run", "fox faces 0")
    assert world["fox"]["z"] == pytest.approx(-6, abs=1.5)
    assert Scenery().snapshot(world).boxes.kinds[:2] == ("fox/body", "fox/head")
