"""Plays a joint model on its own output: nothing of the real game goes in after the start."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import replace
from itertools import pairwise

import torch
from torch import Tensor

from statecast.errors import StatecastError
from statecast_neural.joint.network import Canvas, JointModel, Output, Situation
from statecast_neural.joint.traces import ENDINGS

PASSES = 4
_STATE_PASSES = 4  # Of a flow for the state.

Values = Mapping[str, float]
Veto = Callable[[Values, Values, Set[str]], tuple[Values, Set[str]]]
"""From the last state, and the next with its events as predicted, to those that may stand."""


class Rollout:
    """Several games at once. One that has ended stays as it is."""

    def __init__(
        self,
        model: JointModel,
        state: Tensor,
        strategies: Sequence[str],
        *,
        keys: Tensor | None = None,
        frames: Tensor | None = None,
        passes: int = PASSES,
        veto: Veto | None = None,
        seed: int = 0,
    ) -> None:
        """It draws its first frames if it is given none. With no `passes` it never draws."""
        self._model, self._passes, self._veto = model, passes, veto
        game, device = model.settings.game, model.device
        self._dice = torch.Generator().manual_seed(seed)
        self._text = model.text(strategies)
        self._endings = [n for n, name in enumerate(game.events) if name in ENDINGS]
        self.state = state.to(device)  # (B, C)
        self._keys = (torch.zeros(len(state), len(game.keys)) if keys is None else keys).to(device)
        self.events = torch.zeros(len(state), len(game.events), dtype=torch.bool, device=device)
        self.is_over = torch.zeros(len(state), dtype=torch.bool, device=device)
        self._last = None if frames is None or not passes else model.patches(frames.to(device))
        if passes and frames is None:
            now = Situation(self.state, self._keys.repeat(1, 2), self._text)
            with torch.no_grad():
                self._last = self._painted(now, self._blank(), self.state, None)

    @property
    def frames(self) -> Tensor:
        """(B, H, W, 3) bytes."""
        assert self._last is not None
        return self._model.frames(self._last)

    @torch.no_grad()
    def step(self, keys: Tensor) -> None:
        """`keys` are (B, K). The first pass predicts the state, and the others draw that state."""
        keys = keys.to(self._model.device)
        now = Situation(self.state, torch.cat([keys, self._keys], dim=1), self._text)
        canvas = self._blank() if self._passes else None
        state, output = self._predicted(now, canvas)
        if not state.isfinite().all():
            raise StatecastError("the model predicted a state that is not finite")
        state = torch.where(self.is_over[:, None], self.state, state)
        events = (output.events > 0) & ~self.is_over[:, None]
        if self._veto:
            self._review(self._veto, state, events)
        if canvas:
            painted = self._painted(now, canvas, state, output.picture)
            self._last = torch.where(self.is_over[:, None, None], canvas.last, painted)
        self.state, self.events, self._keys = state, events, keys
        self.is_over = self.is_over | events[:, self._endings].any(dim=1)

    def _noise(self, *shape: int) -> Tensor:
        return torch.randn(shape, generator=self._dice).to(self._model.device)

    def _blank(self) -> Canvas:
        count, (tokens, values) = len(self.state), self._model.background.shape
        noise, zero = self._noise(count, tokens, values), self.state.new_zeros(count)
        return Canvas(
            places=torch.arange(tokens, device=zero.device).expand(count, -1),
            noisy=noise,
            time=zero,
            last=torch.zeros_like(noise) if self._last is None else self._last,
            has_last=zero + (self._last is not None),
            settled=self.state,
            is_settled=zero,
        )

    def _predicted(self, now: Situation, canvas: Canvas | None) -> tuple[Tensor, Output]:
        model, loss = self._model, self._model.settings.shape.state_loss
        if loss != "flow":
            output = model(now, canvas)
            if loss == "gated":
                return model.coding.gated(now.state, output.state), output
            return model.coding.changed(now.state, output.state[..., 0]), output
        change = self._noise(*now.state.shape)
        for count in range(_STATE_PASSES):
            time = change.new_full((len(change), 1), count / _STATE_PASSES)
            output = model(replace(now, guess=torch.cat([change, time], dim=1)), canvas)
            change = change.lerp(output.state[..., 0], 1 / (_STATE_PASSES - count))
        return model.coding.changed(now.state, change), output

    def _painted(
        self, now: Situation, canvas: Canvas, state: Tensor, clean: Tensor | None
    ) -> Tensor:
        """Euler steps, shortest in the noise. `clean` is the first one's aim, if that is known."""
        if self._model.settings.shape.state_loss == "flow":
            now = replace(now, guess=state.new_zeros(len(state), state.shape[1] + 1))
        canvas = replace(canvas, settled=state, is_settled=torch.ones_like(canvas.time))
        for time, later in pairwise((n / self._passes) ** 2 for n in range(self._passes + 1)):
            if time or clean is None:
                clean = self._model(now, canvas).picture
            assert clean is not None
            noisy = canvas.noisy.lerp(clean, (later - time) / (1 - time))
            canvas = replace(canvas, noisy=noisy, time=torch.full_like(canvas.time, later))
        return canvas.noisy

    def _review(self, veto: Veto, state: Tensor, events: Tensor) -> None:
        game = self._model.settings.game
        for lane in (~self.is_over).nonzero()[:, 0].tolist():
            before, after = (
                dict(zip(game.channels, each[lane].tolist(), strict=True))
                for each in (self.state, state)
            )
            claimed = {name for name, is_on in zip(game.events, events[lane], strict=True) if is_on}
            values, allowed = veto(before, after, claimed)
            state[lane] = torch.tensor([values[name] for name in game.channels])
            events[lane] = torch.tensor([name in allowed for name in game.events])
