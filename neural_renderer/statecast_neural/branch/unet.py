"""A branch for a U-Net, after Zhang et al., "Adding Conditional Control" (arXiv 2302.05543).

As in a ControlNet, layers that start at zero add to the skip connections. But no copy of the
encoder is trained: at each level a small network reads the maps beside the backbone's own features.
So a step costs about one frozen pass and the way back through its decoder.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from statecast_neural.branch.embedding import CHANNELS

_GROUPS = 4
_GENTLE = 0.3  # So that the last layers can share the others' learning rate.
_INPUTS = ("hidden_states", "res_hidden_states_tuple", "temb")  # Of a block of the decoder.


class UNetBranch(nn.Module):
    reach: Tensor

    def __init__(self, unet: Any, width: int, reach: Tensor) -> None:
        """`reach` is, for each timestep, how far the U-Net's output moves with the picture."""
        super().__init__()
        self.register_buffer("reach", reach, persistent=False)
        self.pyramid = nn.ModuleList([_stage(nn.Conv2d(CHANNELS, width, 1), width)])
        for _ in unet.up_blocks[1:]:
            self.pyramid.append(_stage(nn.Conv2d(width, width, 3, 2, 1), width))
        self.mixers, time = nn.ModuleList(), unet.time_embedding.linear_2.out_features
        hidden = unet.config.block_out_channels[-1]
        for block in unet.up_blocks:
            before = [hidden, *(each.out_channels for each in block.resnets)]
            skips = [each.in_channels - n for each, n in zip(block.resnets, before, strict=False)]
            self.mixers.append(_Mixer(hidden, skips[::-1], time, width))
            hidden = before[-1]

    @contextmanager
    def steering(self, unet: Any, maps: Tensor) -> Iterator[None]:
        """`maps` are (B, 1, CHANNELS, h, w). Within this, every call of `unet` is steered."""
        levels, reach = [maps[:, 0]], self.reach[:1]
        for stage in self.pyramid:
            levels.append(stage(levels[-1]))

        def note_time(_: Any, args: tuple[Any, ...]) -> None:
            nonlocal reach
            reach = self.reach[args[1].long()].view(-1, 1, 1, 1)

        def steer(
            mixer: nn.Module, level: Tensor, _: Any, args: tuple[Any, ...], named: dict[str, Any]
        ) -> tuple[tuple[()], dict[str, Any]]:
            named = named | dict(zip(_INPUTS, args, strict=False))
            return (), named | {_INPUTS[1]: mixer(level, reach, *map(named.get, _INPUTS))}

        with ExitStack() as hooks:
            hooks.enter_context(unet.register_forward_pre_hook(note_time))
            for block, mixer, level in zip(unet.up_blocks, self.mixers, levels[:0:-1], strict=True):
                hook = partial(steer, mixer, level)
                hooks.enter_context(block.register_forward_pre_hook(hook, with_kwargs=True))
            yield


def _stage(first: nn.Conv2d, width: int) -> nn.Module:
    second = nn.Conv2d(width, width, 3, padding=1)
    for layer in (first, second):
        nn.init.kaiming_normal_(layer.weight)
    return nn.Sequential(first, nn.SiLU(), second)


class _Mixer(nn.Module):
    """One level's additions to its skip connections."""

    def __init__(self, hidden: int, skips: Sequence[int], time: int, width: int) -> None:
        super().__init__()
        self._skips = list(skips)
        self.read = nn.Conv2d(hidden + sum(skips), width, 1)
        self.first, self.second = (nn.Conv2d(width, width, 3, padding=1) for _ in range(2))
        self.timing = nn.Linear(time, 4 * width)
        self.write = nn.Conv2d(width, sum(skips), 1)
        for weights in (*self.timing.parameters(), *self.write.parameters()):
            nn.init.zeros_(weights)

    def forward(
        self, maps: Tensor, reach: Tensor, hidden: Tensor, skips: Sequence[Tensor], time: Tensor
    ) -> tuple[Tensor, ...]:
        # In units of each tensor's own size, which differs widely between levels and backbones.
        seen = [each.float() for each in (hidden, *skips)]
        sizes = [(x.detach().square().mean((1, 2, 3), keepdim=True) + 1e-8).sqrt() for x in seen]
        read = self.read(_GENTLE * torch.cat([x / n for x, n in zip(seen, sizes, strict=True)], 1))
        time = functional.normalize(time.float(), dim=1)
        of_maps, of_read, scale, shift = self.timing(time)[..., None, None].chunk(4, dim=1)
        mixed = maps * (1 + of_maps) + read * (1 + of_read)
        inner = functional.group_norm(self.first(functional.silu(mixed)), _GROUPS)
        mixed = mixed + self.second(functional.silu(inner * (1 + scale) + shift))
        additions = self.write(_GENTLE * reach * mixed).split(self._skips, dim=1)
        return tuple(
            skip + (size * addition).to(skip.dtype)
            for skip, size, addition in zip(skips, sizes[1:], additions, strict=True)
        )
