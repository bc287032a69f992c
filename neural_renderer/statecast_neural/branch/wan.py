"""A branch for Wan: trainable copies of some of its blocks, as in a ControlNet.

They take the backbone's tokens plus the maps'. Each copy's result passes a layer that starts at
zero, and is added to the output of the block that it was copied from.
"""

import copy
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from statecast_neural.branch.embedding import CHANNELS

FRAMES_A_LATENT = 4  # After the first, which has a latent to itself.


class WanBranch(nn.Module):
    def __init__(self, transformer: Any, width: int, layers: int) -> None:
        super().__init__()
        count, patch = len(transformer.blocks), transformer.config.patch_size
        layers, inner = min(layers, count), transformer.patch_embedding.out_channels
        self._places = [number * count // layers for number in range(layers)]
        self.frame = nn.Conv2d(CHANNELS, width, 1)
        self.patch = nn.Conv3d(FRAMES_A_LATENT * width, inner, patch, patch)
        self.blocks = nn.ModuleList(copy.deepcopy(transformer.blocks[n]) for n in self._places)
        self.writes = nn.ModuleList(nn.Linear(inner, inner) for _ in self._places)
        for weights in self.writes.parameters():
            nn.init.zeros_(weights)
        self.float().requires_grad_()

    @contextmanager
    def steering(self, transformer: Any, maps: Tensor) -> Iterator[None]:
        """`maps` are (B, 4k + 1, CHANNELS, h, w). Within this, every call of it is steered."""
        frames = functional.silu(self.frame(maps.flatten(0, 1))).unflatten(0, maps.shape[:2])
        frames = torch.cat([frames[:, :1]] * (FRAMES_A_LATENT - 1) + [frames], dim=1)
        stacked = frames.unflatten(1, (-1, FRAMES_A_LATENT)).flatten(2, 3).transpose(1, 2)
        tokens = self.patch(stacked)
        outputs: dict[str, Any] = {}
        hints: list[Tensor] = []

        def keep(name: str, _: Any, __: Any, output: Any) -> None:
            outputs[name] = output

        def run(_: Any, __: Any, conditions: tuple[Tensor, ...]) -> None:
            hints[:] = self._hints(tokens, outputs["patch_embedding"], outputs["rope"], conditions)

        def add(number: int, _: Any, __: Any, output: Tensor) -> Tensor:
            return output + hints[number].to(output.dtype)

        with ExitStack() as hooks:
            # The transformer calls these two, then the embedder of time and text, then its blocks.
            for name in ("rope", "patch_embedding"):
                part = getattr(transformer, name)
                hooks.enter_context(part.register_forward_hook(partial(keep, name)))
            hooks.enter_context(transformer.condition_embedder.register_forward_hook(run))
            for number, place in enumerate(self._places):
                block = transformer.blocks[place]
                hooks.enter_context(block.register_forward_hook(partial(add, number)))
            yield

    def _hints(
        self, tokens: Tensor, patches: Tensor, rotation: Any, conditions: tuple[Tensor, ...]
    ) -> Iterator[Tensor]:
        references = patches.shape[2] - tokens.shape[2]  # They come first, and have no maps.
        state = patches + functional.pad(tokens, (0, 0, 0, 0, references, 0))
        state, time, text = state.flatten(2).transpose(1, 2), conditions[1], conditions[2]
        inputs = text, time.unflatten(1, (6, -1)), rotation
        is_half = patches.dtype != torch.float32
        with torch.autocast(patches.device.type, torch.bfloat16, enabled=is_half):
            for block, write in zip(self.blocks, self.writes, strict=True):
                if torch.is_grad_enabled():
                    state = checkpoint(block, state, *inputs, use_reentrant=False)
                else:
                    state = block(state, *inputs)
                yield write(state)
