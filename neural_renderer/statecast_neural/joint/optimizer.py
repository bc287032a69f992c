"""Muon (Jordan et al. 2024) for the matrices inside the network, and Adam for the rest."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from statecast_neural.joint.network import is_quick_in_bfloat16

_MOMENTUM, _SQUARES = 0.9, 0.99
_DECAY = 0.05
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
_ORTHOGONAL = ("blocks.", "state_in.", "picture_in.", "settled_in.")


class Optimizer:
    def __init__(self, model: nn.Module) -> None:
        self._weights = dict(model.named_parameters())
        self.moments: dict[str, Tensor] = {}
        for name, weights in self._weights.items():
            self.moments[f"mean.{name}"] = torch.zeros_like(weights)
            if weights.ndim != 2 or not name.startswith(_ORTHOGONAL):
                self.moments[f"square.{name}"] = torch.zeros_like(weights)

    def restore(self, moments: Mapping[str, Tensor]) -> None:
        for name, moment in self.moments.items():
            moment.copy_(moments[name])

    @torch.no_grad()
    def step(self, rate: float, count: int) -> None:
        """`count` is from 1. It uses up the gradients."""
        for name, weights in self._weights.items():
            if (gradient := weights.grad) is None:
                continue
            mean = self.moments[f"mean.{name}"].lerp_(gradient, 1 - _MOMENTUM)
            if (square := self.moments.get(f"square.{name}")) is None:
                way = _orthogonal(gradient.lerp_(mean, _MOMENTUM))
                # Scaled to the size of Adam's steps, so that one rate serves both.
                weights.mul_(1 - rate * _DECAY).add_(way, alpha=-rate * 0.2 * max(way.shape) ** 0.5)
            else:
                square.lerp_(gradient.square(), 1 - _SQUARES)
                size = (square / (1 - _SQUARES**count)).sqrt_().add_(1e-8)
                weights.addcdiv_(mean, size, value=-rate / (1 - _MOMENTUM**count))
            weights.grad = None


def _orthogonal(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    a, b, c = _NEWTON_SCHULZ
    way: Tensor = (matrix / (torch.linalg.norm(matrix) + 1e-12)).contiguous()
    if is_quick_in_bfloat16(matrix.device):
        way = way.bfloat16()
    for _ in range(4):
        gram = way @ way.T
        way = torch.addmm(way, torch.addmm(gram, gram, gram, beta=b, alpha=c), way, beta=a)
    return way
