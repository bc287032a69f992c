"""Gradient descent for as long as a stage lasts.

On the CPU, two threads each take their own steps on the same weights, without waiting for each
other. These tensors are too small for torch to split well, and its threads collapse on a busy
machine.
"""

import itertools
import math
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from torch import Tensor

from statecast_neural.bake.clock import Stage

_THREADS = 2
_WARM_UP_STEPS = 20


def descend(
    stage: Stage, step: Callable[[np.random.Generator, float], None], device: torch.device
) -> None:
    """Calls step(rng, pace) until the stage ends. The pace rises to 1, then falls to nearly 0."""
    began, counter, stop = min(stage.elapsed(), 0.99), itertools.count(1), threading.Event()

    def work(seed: int) -> None:
        torch.set_num_threads(max(1, min(8, (os.cpu_count() or 1) // _THREADS)))
        rng = np.random.default_rng(seed)
        try:
            while not stop.is_set():
                gone = min((stage.elapsed() - began) / (1 - began), 1)
                warmth = min(next(counter) / _WARM_UP_STEPS, 1)
                step(rng, warmth * (0.03 + 0.97 * math.cos(gone * math.pi / 2) ** 2))
                if gone >= 1:
                    return
        finally:
            stop.set()

    if device.type != "cpu":  # A GPU has one queue, which a second thread would only wait for.
        work(0)
        return
    with ThreadPoolExecutor(_THREADS) as pool:
        try:
            list(pool.map(work, range(_THREADS)))
        finally:
            stop.set()  # On Ctrl-C too.


class Adam:
    """torch's own takes seconds to import, and lets no other thread use the weights meanwhile."""

    def __init__(
        self, weights: Sequence[Tensor], rates: Sequence[float | Tensor], epsilon: float = 1e-8
    ) -> None:
        self._weights = [each.data for each in weights]
        self._rates, self._epsilon = rates, epsilon
        self._moments = [(torch.zeros_like(w), torch.zeros_like(w)) for w in self._weights]
        self._steps = 0
        self._lock = threading.Lock()

    def step(self, gradients: Sequence[Tensor | None], pace: float) -> None:
        with self._lock:
            self._steps += 1
            pace *= math.sqrt(1 - 0.99**self._steps) / (1 - 0.85**self._steps)
            for weight, rate, (mean, square), gradient in zip(
                self._weights, self._rates, self._moments, gradients, strict=True
            ):
                if gradient is not None:
                    mean.lerp_(gradient, 0.15)
                    square.mul_(0.99).addcmul_(gradient, gradient, value=0.01)
                    spread = square.sqrt().add_(self._epsilon).div_(rate)
                    weight.addcdiv_(mean, spread, value=-pace)
