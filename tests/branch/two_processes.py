"""Run by a launcher: saves each process's gradients, for a U-Net and for Wan."""

import sys
from pathlib import Path

import torch

from tests.branch.rig import stir, training_of


def gradients(data, model, folder, **changes):
    training = training_of(data, model, folder / "unused.safetensors", batch=4, **changes)
    stir(training.branch)
    examples = training.share_of(0)
    loss = training.find_gradients(examples)
    found = {name: each.grad for name, each in training.branch.named_parameters()}
    return {"gradients": found, "loss": loss, "examples": len(examples)}, training.accelerator


if __name__ == "__main__":
    data, folder, *models = map(Path, sys.argv[1:])
    for model in models:
        result, team = gradients(data, model, folder)
        torch.save(result, folder / f"{model.name}-{team.process_index}.pt")
    team.end_training()
