"""The two transformers in torch. `network` describes them, and plays them.

Tensors begin with (characters, batch), so that each character's own matrices are one product.
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from statecast_neural.motion.file import HEAD_WIDTH, Shapes

HIDDEN = ("recall", "query", "mix", "up", "down")


def _first(name: str, shape: tuple[int, ...]) -> Tensor:
    if name == "carry":
        return torch.tensor([0.8, 0.2])[:, None].expand(shape).clone()
    if name.endswith("bias") or name == "head":
        return torch.zeros(shape)
    if name in ("token", "senses", *HIDDEN):
        gain = 0.3 if name in ("mix", "down") else 1
        return torch.randn(shape) * (gain / math.sqrt(shape[-2]))
    return torch.randn(shape) * (0.05 if name in ("age", "other") else 0.3)


def _normal(x: Tensor) -> Tensor:
    return functional.layer_norm(x, x.shape[-1:], eps=1e-6)


def _own(table: Tensor, index: Tensor) -> Tensor:
    """Rows of (characters, rows, width), by (characters, ...) indices."""
    first = torch.arange(len(table), device=index.device) * table.shape[1]
    return functional.embedding(
        index + first.view(-1, *[1] * (index.dim() - 1)), table.flatten(0, 1)
    )


class Transformer(nn.Module):
    def __init__(self, shapes: Shapes) -> None:
        super().__init__()
        self.weights = nn.ParameterDict({name: _first(name, s) for name, s in shapes.items()})

    def tokens(self, frames: Tensor, done: Tensor) -> tuple[Tensor, Tensor]:
        """The newest token of (C, N, T + 1, numbers), and the keys and values of all T."""
        now = frames[:, :, 1:]
        read = torch.cat([now, 2 * (now - frames[:, :, :-1])], dim=3)
        tokens = (read.flatten(1, 2) @ self.weights["token"]).unflatten(1, done.shape[1:])
        tokens = tokens + _own(self.weights["token_action"], done)
        return tokens[:, :, -1], _normal(tokens) @ self.weights["recall"]

    def cues(self, senses: Tensor, action: Tensor, age: Tensor, other: Tensor) -> Tensor:
        """(C, N, steps, width)"""
        w = self.weights
        sensed: Tensor = (senses.flatten(1, 2) @ w["senses"]).unflatten(1, action.shape[1:])
        told = functional.embedding(age, w["age"]) + functional.embedding(other, w["other"])
        return sensed + _own(w["action"], action) + told

    def stepper(self) -> Callable[[Tensor, Tensor, Tensor], Tensor]:
        """From the newest token with its cue, the keys and values, and the last two frames."""
        w = self.weights
        names = ("query", "mix", "up", "up_bias", "down")
        layers = list(zip(*(w[name].unbind() for name in names), strict=True))

        def step(x: Tensor, recalled: Tensor, frames: Tensor) -> Tensor:
            batch, x = x.shape[:2], x.flatten(0, 1)
            recalled = (recalled + w["lag"]).flatten(0, 1).unflatten(2, (2, -1, HEAD_WIDTH))
            keys, values = recalled.unbind(2)  # (C N, T, heads, HEAD_WIDTH)
            for query, mix, up, bias, down in layers:
                asked = (_normal(x) @ query).view(len(x), 1, -1, HEAD_WIDTH) * HEAD_WIDTH**-0.5
                shares = (asked * keys).sum(dim=3, keepdim=True).softmax(dim=1)
                x = torch.addmm(x, (shares * values).sum(dim=1).flatten(1), mix)
                x = torch.addmm(x, functional.silu(torch.addmm(bias, _normal(x), up)), down)
            result = torch.baddbmm(w["head_bias"][:, None], _normal(x).view(*batch, -1), w["head"])
            if "carry" not in w:
                return result
            before, now = frames.unbind(2)
            carried: Tensor = w["carry"][:, :1] * now + w["carry"][:, 1:] * (now - before)
            return result + carried

        return step
