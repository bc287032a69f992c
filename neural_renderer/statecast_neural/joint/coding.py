"""How a state goes into the network and comes out of it.

In: each value, and each difference of like values, as a row of ramps between knots, so that a
threshold is one weight (piecewise linear encoding; Gorishniy et al. 2022).

Out: rules make values jump, and squared error smears a jump over the frames in which it might
come. So a gate chooses between a free regression and a few anchors, as a detector's head does.
An anchor is a value of the last state, or zero, plus a constant; all are found in the data.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from statecast.arrays import F32

_COMMON_KNOTS, _SPREAD_KNOTS = 40, 12
_RICH = 12  # Distinct values that a channel needs for its differences to be of use.
_MOST_DIFFERENCES = 64
_ANCHORS = 12  # Of one channel.
_FEWEST_USES = 4  # Of an anchor.
_GRAIN = 1e-4  # Of a channel's maximum. Values that are nearer are the same.
_MOST_ROWS = 200_000  # That are looked at.
_NEVER = -1e4  # A logit.


def survey(now: F32, after: F32, names: Sequence[str], maxima: F32) -> dict[str, F32]:
    """The tables of a `Coding`, from pairs of states, (N, C) each."""
    stride = -(-len(now) // _MOST_ROWS)
    now, after = now[::stride], after[::stride]
    kinds = [name.rpartition(".")[2] for name in names]
    grains, unit = maxima * _GRAIN, np.eye(len(names), dtype=np.float32)
    is_rich = [len(np.unique((now[:, c] / grains[c]).round())) > _RICH for c in range(len(names))]
    pairs = combinations(np.flatnonzero(is_rich), 2)
    differences = [unit[a] - unit[b] for a, b in pairs if kinds[a] == kinds[b]]
    mixes = np.array([*unit, *differences[:_MOST_DIFFERENCES]])
    ramps = [
        (row, *ramp)
        for row, mix in enumerate(mixes)
        for ramp in _ramps(np.append(now @ mix, after @ mix), (np.abs(mix) * grains).max())
    ]
    anchors = np.zeros((len(names), _ANCHORS, 3), np.float32)
    padded = np.column_stack([now, np.zeros(len(now), np.float32)])
    for channel, kind in enumerate(kinds):
        kin = [other for other in range(len(names)) if kinds[other] == kind and other != channel]
        found = _anchors(padded, after[:, channel], [channel, len(names), *kin], grains[channel])
        anchors[channel, : len(found)] = np.reshape(found, (-1, 3))
    return {
        "mixes": mixes,
        "ramps": np.array(ramps, np.float32).reshape(-1, 5),
        "anchors": anchors,
        "grains": grains,
        "spreads": np.maximum((after - now).std(axis=0), grains),
    }


def _ramps(values: F32, grain: float) -> list[tuple[float, float, float, float]]:
    """Each one's start, slope, mean and gain."""
    distinct, counts = np.unique((values / (10 * grain)).round(), return_inverse=True)
    distinct, counts = np.bincount(counts, values) / np.bincount(counts), np.bincount(counts)
    common = np.argsort(-counts, kind="stable")[:_COMMON_KNOTS]
    spread = np.linspace(0, len(distinct) - 1, _SPREAD_KNOTS).round().astype(int)
    knots = distinct[np.union1d(common, spread)]
    starts, slopes = knots[:-1], 1 / np.maximum(np.diff(knots), grain)
    means = np.clip((distinct[:, None] - starts) * slopes, 0, 1).T @ counts / counts.sum()
    gain = max(len(starts), 1) ** -0.25  # Or a value with many knots would drown a flag.
    return [(*each, gain) for each in zip(starts, slopes, means, strict=True)]


def _anchors(
    padded: F32, after: F32, sources: Sequence[int], grain: float
) -> list[tuple[int, float, int]]:
    """Greedily, those that explain the most of what is left: source, constant, and 1."""
    found: list[tuple[int, float, int]] = []
    offsets = after[:, None] - padded[:, sources]
    while len(found) < _ANCHORS and len(offsets):
        best = (0, 0, 0.0)
        for place, column in enumerate(offsets.T):
            steps, counts = np.unique((column / grain).round(), return_counts=True)
            if counts.max() > best[0]:
                near = column[np.abs(column / grain - steps[counts.argmax()]) <= 0.501]
                best = (counts.max(), place, float(np.median(near)))
        uses, place, offset = best
        if uses < _FEWEST_USES:
            break
        found.append((sources[place], offset, 1))
        offsets = offsets[np.abs(offsets[:, place] - offset) > grain]
    return found


class Coding(nn.Module):
    """It has no weights. States are (B, C), in the game's own units."""

    mixes: Tensor  # (values and differences, C)
    ramps: Tensor  # (features, 5): row of `mixes`, start, slope, mean, gain.
    anchors: Tensor  # (C, anchors, 3): channel or C for zero, constant, whether it is one.
    grains: Tensor  # (C,)
    spreads: Tensor  # (C,) The standard deviation of a frame's change.

    def __init__(self, tables: Mapping[str, F32], channels: int) -> None:
        super().__init__()
        for name in ("mixes", "ramps", "anchors", "grains", "spreads"):
            self.register_buffer(name, torch.tensor(tables[name], dtype=torch.float32))
        self.features, self.choices = len(self.ramps), self.anchors.shape[1] + 1
        nothing = torch.zeros(1, channels)
        # Tables that do not fit one another fail here, and not in play.
        self.gated(nothing, torch.zeros(1, channels, self.choices + 1))
        self.encoded(nothing + self.grains)

    def encoded(self, state: Tensor) -> Tensor:
        row, start, slope, mean, gain = self.ramps.T.contiguous()
        with torch.autocast(state.device.type, enabled=False):
            mixed = (state @ self.mixes.T).index_select(1, row.long())
        return mixed.sub_(start).mul_(slope).clamp_(0, 1).sub_(mean).mul_(gain)

    def change(self, now: Tensor, after: Tensor) -> Tensor:
        """With about unit variance."""
        return (after - now) / self.spreads

    def changed(self, now: Tensor, change: Tensor) -> Tensor:
        return now + change * self.spreads

    def gated(self, now: Tensor, output: Tensor) -> Tensor:
        """The next state. `output` is (B, C, 1 + choices): the free change, then the logits."""
        free = self.changed(now, output[..., 0])[..., None]
        options = torch.cat([free, self._anchored(now)], dim=-1)
        return options.gather(-1, self._logits(output).argmax(-1, keepdim=True))[..., 0]

    def gated_loss(self, now: Tensor, after: Tensor, output: Tensor) -> Tensor:
        """(B,). Where several anchors give the true value, any of them will do."""
        fits = (self._anchored(now) - after[..., None]).abs() <= self.grains[:, None]
        fits &= self.anchors[..., 2] > 0
        is_free = ~fits.any(-1)
        shares = self._logits(output).log_softmax(-1)
        right = torch.cat([is_free[..., None], fits], dim=-1)
        choosing = -shares.masked_fill(~right, _NEVER).logsumexp(-1)
        change = self.change(now, after)
        error = functional.smooth_l1_loss(output[..., 0], change, reduction="none", beta=0.1)
        return (choosing + error * (is_free + 0.02)).sum(-1)

    def _anchored(self, now: Tensor) -> Tensor:
        sources = self.anchors[..., 0].long()
        taken = functional.pad(now, (0, 1)).index_select(1, sources.flatten())
        return taken.view(-1, *sources.shape) + self.anchors[..., 1]

    def _logits(self, output: Tensor) -> Tensor:
        return output[..., 1:] + functional.pad((1 - self.anchors[..., 2]) * _NEVER, (1, 0))
