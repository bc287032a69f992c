"""How a training is going: its loss on held-out clips, and pictures."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from statecast.arrays import U8
from statecast_neural.branch.backbones import Backbone
from statecast_neural.branch.cells import Cells
from statecast_neural.branch.examples import Example
from statecast_neural.branch.network import Branch

LEVELS = (0.1, 0.3, 0.5, 0.7, 0.9)  # Of noise: timesteps 100 to 900 of a U-Net's 1,000.
_SHEET_FRAMES = 5  # Of each video.
_SHEET_SIDE = 128  # Smaller pictures are enlarged.


@dataclass(frozen=True)
class HeldOut:
    errors: list[float]  # Mean squared, in what the backbone predicts, at each of `LEVELS`.
    loss: float  # Their mean, weighted as in training.


@torch.no_grad()
def held_out(backbone: Backbone, branch: Branch, examples: Sequence[Example]) -> HeldOut:
    errors, loss = torch.zeros(len(LEVELS)), 0.0
    for example in examples:
        seeds = range(len(LEVELS) * example.seed, len(LEVELS) * (example.seed + 1))
        noised = [replace(example, level=t, seed=n) for t, n in zip(LEVELS, seeds, strict=True)]
        losses = backbone.losses(branch, noised)
        errors += losses.errors.cpu()
        loss += float((losses.errors * losses.weights).mean())
    return HeldOut((errors / len(examples)).tolist(), loss / len(examples))


def sample_sheet(backbone: Backbone, branch: Branch, examples: Sequence[Example]) -> U8:
    """Three rows: the semantic map, what is painted from the maps, and the true frame."""
    columns = []
    for example in examples:
        painted = backbone.paint(branch, example)
        for frame in np.unique(np.linspace(0, len(painted) - 1, _SHEET_FRAMES).astype(int)):
            shown = enlarged(colored(example.guides[frame].cells), backbone.span)
            columns.append(np.vstack([shown, painted[frame], example.pictures[frame]]))
    return enlarged(np.hstack(columns), max(_SHEET_SIDE // columns[0].shape[1], 1))


def colored(cells: Cells) -> U8:
    """(h, w, 3): a colour for each phrase, mixed by share."""
    colors = np.array([zlib.crc32(phrase.encode()) for phrase in cells.phrases], "<u4")
    weighted = colors.view(np.uint8).reshape(-1, 4)[cells.marks, :3] * cells.weights[0][:, None]
    mixed: U8 = np.add.reduceat(weighted, cells.starts).astype(np.uint8)
    return mixed.reshape(*cells.nearness.shape[1:], 3)


def enlarged(rgb: U8, times: int) -> U8:
    return rgb.repeat(times, axis=0).repeat(times, axis=1)
