import json
import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import diffusers
import numpy as np
import pytest
import torch
from PIL import Image

from statecast import StatecastError
from statecast_neural.branch import examples as examples_module
from statecast_neural.branch import file
from statecast_neural.branch.measures import held_out
from statecast_neural.branch.recipe import Recipe, check
from statecast_neural.branch.schedules import Diffusion, Flow
from statecast_neural.diffusion import weights
from statecast_neural.diffusion.plan import ModelChoice, plan_backbone
from tests.branch.rig import run, stir
from tests.branch.two_processes import gradients

LAUNCH = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2"]
LAUNCH += ["--local-addr=127.0.0.1"]
FLAGS = ["--slots", 4, "--width", 8, "--resolution", 16, "--batch", 2, "--device", "cpu"]


def same_tensors(first, second):
    first, second = file.read_tensors(first), file.read_tensors(second)
    return first.keys() == second.keys() and all(np.array_equal(first[n], second[n]) for n in first)


def assert_same_gradients(found, wanted):
    assert found["loss"] == pytest.approx(wanted["loss"], rel=1e-5)
    scale = max(float(each.abs().max()) for each in wanted["gradients"].values())
    assert wanted["gradients"]["embedding.identity"].any()
    torch.testing.assert_close(
        found["gradients"], wanted["gradients"], rtol=1e-3, atol=1e-5 * scale
    )


@pytest.mark.parametrize(
    "name", ["pixel", pytest.param("sd", marks=pytest.mark.slow), "sdxl", "vace"]
)
def test_every_part_of_the_branch_learns_and_the_backbone_does_not(start, name):
    training = start(name, steps=3, batch=1, learning_rate=0.02)
    networks = training.backbone.denoiser, training.branch
    frozen, first = ({k: v.clone() for k, v in n.state_dict().items()} for n in networks)
    assert training.run()
    assert all(torch.equal(frozen[k], v) for k, v in networks[0].state_dict().items())
    assert not [k for k, v in networks[1].state_dict().items() if torch.equal(first[k], v)]


@pytest.mark.parametrize("name", ["pixel", "vace"])
def test_a_new_branch_changes_nothing(start, name):
    training = start(name)
    examples = [replace(training.examples.drawn(0), maps=maps) for maps in (file.MAPS, ())]
    with torch.no_grad():
        shown, hidden = training.backbone.losses(training.branch, examples).errors.tolist()
        assert shown == pytest.approx(hidden, rel=1e-6)
        shown, hidden = training.backbone.losses(stir(training.branch), examples).errors.tolist()
        assert shown != pytest.approx(hidden, rel=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["pixel", "vace"])
def test_training_lowers_the_held_out_loss(start, name):
    training = start(name, steps=60, learning_rate=0.01)
    judged = training.backbone, training.branch, training.held_out.spread(2)
    before = held_out(*judged).loss
    training.run()
    assert held_out(*judged).loss < 0.9 * before


@pytest.mark.parametrize("name", ["pixel", pytest.param("vace", marks=pytest.mark.slow)])
def test_an_interrupted_run_resumes_to_the_same_weights(start, name):
    whole, broken = start(name, "whole", batch=1), start(name, batch=1)
    assert whole.run()
    assert not broken.run(lambda _: os.kill(os.getpid(), signal.SIGINT))
    assert broken.step == 2 and not broken.recipe.output.exists()
    resumed = start(name, batch=1)
    assert resumed.step == 2 and resumed.run()
    assert same_tensors(whole.recipe.output, resumed.recipe.output)


def test_a_checkpoint_is_kept_from_other_settings_and_from_a_nan(start):
    start(steps=2).run()
    for changes, words in (({"seed": 1}, "seed 0, not 1"), ({"steps": 1}, "past --steps")):
        with pytest.raises(StatecastError, match=words):
            start(**changes)
    training = start(save_every=1)
    training.backbone.denoiser.conv_out.bias.fill_(torch.nan)
    with pytest.raises(StatecastError, match="step 3 gave NaN"):
        training.run()
    assert file.read_settings(training.recipe.checkpoint).step == 2


def test_passes_add_up_to_the_batch(data, backbone, tmp_path):
    whole, _ = gradients(data, backbone("pixel"), tmp_path)
    assert_same_gradients(gradients(data, backbone("pixel"), tmp_path, at_once=3)[0], whole)


def test_recomputing_wan_gives_the_same_gradients(start):
    training, found = start("vace", batch=1), []
    stir(training.branch)
    for _ in range(2):
        training.find_gradients(training.share_of(0))
        found.append([each.grad.clone() for each in training.branch.parameters()])
        training.backbone.denoiser.disable_gradient_checkpointing()
    torch.testing.assert_close(*found)


@pytest.mark.slow
def test_two_processes_give_the_gradients_of_one_with_twice_the_batch(data, backbone, tmp_path):
    models = backbone("pixel"), backbone("vace")
    command = [*LAUNCH, "-m", "tests.branch.two_processes", data, tmp_path, *models]
    subprocess.run(command, check=True, cwd=Path(__file__).parents[2])
    for model in models:
        alone, _ = gradients(data, model, tmp_path)
        for rank in range(2):
            shared = torch.load(tmp_path / f"{model.name}-{rank}.pt")
            assert (shared["examples"], alone["examples"]) == (2, 4)
            assert_same_gradients(shared, alone)


@pytest.mark.slow
def test_the_command_runs_under_a_launcher(data, backbone, start, tmp_path):
    output = tmp_path / "shared.safetensors"
    command = ["train", "control", data, "-o", output, "--model", backbone("pixel"), *FLAGS]
    command = [*LAUNCH, "-m", "statecast.cli.main", *map(str, command), "--steps=4", "--json"]
    figures = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    (alone := start()).run()
    assert figures["loss"] == pytest.approx(alone.figures["loss"], rel=1e-4)
    assert file.read_settings(output).step == 4


@pytest.mark.slow
@pytest.mark.parametrize("name", ["sdxl", "vace"])
def test_a_backbone_in_half_precision_trains_and_paints(start, monkeypatch, name):
    monkeypatch.setattr(weights, "precision", lambda _, half=torch.float16: half)
    training = start(name, steps=1, batch=1, sample_every=1)
    assert training.backbone.denoiser.dtype == torch.bfloat16 and training.run()
    assert {each.dtype for each in training.branch.parameters()} == {torch.float32}


def test_the_command_leaves_a_branch_a_log_and_samples(data, backbone, tmp_path):
    command = ["train", "control", data, "-o", tmp_path / "a.safetensors", *FLAGS, "--steps", 2]
    command += ["--model", backbone("pixel"), "--map", "Semantic", "--map", "depth"]
    figures = json.loads(run(*command, "--json").stdout)
    assert len(figures["validation"]["errors"]) == 5 and figures["loss"] > 0
    assert file.read_settings(tmp_path / "a.safetensors").maps == ("semantic", "depth")
    assert Image.open(tmp_path / "a.training/samples-000002.png").size == (6 * 128, 3 * 128)
    assert len((tmp_path / "a.training/log.jsonl").read_text().splitlines()) == 2
    assert "going on from step 2" in run(*command).stderr


@pytest.mark.parametrize(
    ("name", "changes", "words"),
    [
        ("pixel", {"output": Path("a.pt")}, "named like X.safetensors"),
        ("pixel", {"output": Path("no/a.safetensors")}, "does not exist"),
        ("pixel", {"maps": ["none", "depth"]}, "--map takes"),
        ("pixel", {"width": 12}, "bad width"),
        ("pixel", {"slots": 0}, "bad slots"),
        ("pixel", {"learning_rate": float("nan")}, "learning rate"),
        ("pixel", {"frames": 5}, "for a video model"),
        ("pixel", {"model": "fast"}, "a folder or a repository"),
        ("pixel", {"data": "."}, "no finished data set"),
        ("vace", {"frames": 6}, "5, 9, 13"),
        ("vace", {"frames": 13}, "no more than a clip has"),
        ("distilled", {}, "is distilled"),
    ],
)
def test_mistakes_are_refused_by_name(data, backbone, tmp_path, name, changes, words):
    recipe = Recipe(str(data), tmp_path / "a.safetensors", str(backbone(name)))
    with pytest.raises(StatecastError, match=words):
        check(replace(recipe, **changes))
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("held", [9, 2048])
def test_an_epoch_has_each_training_frame_once_and_no_other(start, monkeypatch, held):
    monkeypatch.setattr(examples_module, "_HELD_FRAMES", held)
    training = start()
    first, second = (
        [training.examples.drawn(18 * epoch + n).pictures[0].tobytes() for n in range(18)]
        for epoch in range(2)
    )
    every = [each.pictures[0].tobytes() for each in training.examples.spread(99)]
    assert first != second and sorted(first) == sorted(second) == sorted(every)
    assert not {each.pictures[0].tobytes() for each in training.held_out.spread(99)} & set(every)


def test_slots_hold_through_a_clip_and_states_follow_it(start):
    examples, deals = start("vace", frames=9, slots=16).examples, set()
    for number in range(4):
        guides = examples.drawn(number).guides
        pairs = {pair for g in guides for pair in zip(g.cells.entities, g.slots, strict=True)}
        assert len(pairs) == len(dict(pairs)) > 3
        assert ["soldier, dead" in guides[n].cells.phrases for n in (0, -1)] == [False, True]
        deals.add(frozenset(pairs))
    assert len(deals) == 4


@pytest.mark.parametrize("name", ["pixel", "sd", "vace"])
def test_the_problems_are_those_of_the_models_own_schedulers(backbone, name):
    plan, folder = plan_backbone(ModelChoice(str(backbone(name)))), backbone(name) / "scheduler"
    clean, noise = torch.randn(2, 1, 3, 4, 4, *[4] * (name == "vace"))
    if name == "vace":
        problem = Flow(plan).pose(clean, noise, torch.tensor([0.5]))
        theirs = diffusers.FlowMatchEulerDiscreteScheduler(shift=3.0)
        theirs.set_timesteps(sigmas=[0.5])
        torch.testing.assert_close(problem.time, theirs.timesteps)
        found = theirs.step(problem.target, problem.time[0], problem.noisy).prev_sample
    else:
        problem = Diffusion(plan).pose(clean, noise, torch.tensor([0.5]))
        theirs = diffusers.DDIMScheduler.from_pretrained(folder, clip_sample=False)
        theirs.set_timesteps(2)
        found = theirs.step(problem.target, int(problem.time), problem.noisy).pred_original_sample
    torch.testing.assert_close(found, clean, atol=1e-4, rtol=0)
