"""Trains both transformers. The pose model learns on its own rollouts, from a noisy history."""

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from statecast.errors import InputError
from statecast_neural.motion.file import ROOT, SENSES, Model
from statecast_neural.motion.lessons import Lessons
from statecast_neural.motion.modules import HIDDEN, Transformer

_UNROLL = ((0.4, 3), (0.75, 7), (math.inf, 14))  # Up to this share of the steps, this many.
_NOISE = 0.12
_SCRIPTED = 0.45  # The share of rollouts whose root is given.
_ALONE = 0.1  # The share that do not see the other character.
_SELF_TAUGHT = 0.5  # Of a batch, begun from where the last batch's rollouts ended.


@dataclass(frozen=True)
class Recipe:
    steps: int
    minutes: float | None = None  # If given, it stops then, and its schedule fits them.
    batch: int = 96
    learning_rate: float = 0.004
    seed: int = 0


class Muon:
    """Momentum, orthogonalised by Newton and Schulz's iteration (Jordan and others, 2024)."""

    def __init__(self, matrices: Iterable[Tensor]) -> None:
        self._momenta = [(matrix, torch.zeros_like(matrix)) for matrix in matrices]

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for matrix, momentum in self._momenta:
            assert matrix.grad is not None
            x = matrix.grad.lerp(momentum.lerp_(matrix.grad, 0.07), 0.93)
            is_tall = x.shape[-2] > x.shape[-1]
            x = x.mT if is_tall else x
            x = x / (x.norm(dim=(-2, -1), keepdim=True) + 1e-12)
            for _ in range(4):
                gram = x @ x.mT
                x = 3.4445 * x + (2.0315 * gram @ gram - 4.775 * gram) @ x
            matrix.mul_(1 - 0.03 * rate)
            matrix.sub_(x.mT if is_tall else x, alpha=rate * 0.2 * max(x.shape[-2:]) ** 0.5)


class Training:
    def __init__(self, lessons: Lessons, recipe: Recipe, device: torch.device) -> None:
        self._lessons, self._recipe, self._device = lessons, recipe, device
        self._settings = settings = lessons.model.settings
        torch.manual_seed(recipe.seed)
        self.pose = Transformer(settings.network("pose")).to(device)
        self.action = Transformer(settings.network("action")).to(device)
        named = [*self.pose.weights.items(), *self.action.weights.items()]
        self._muon = Muon(weight for name, weight in named if name in HIDDEN)
        others = [weight for name, weight in named if name not in HIDDEN]
        self._adam = torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.01, foreach=True)
        self._frames, self._senses, self._actions, self._ages, self._others = (
            torch.from_numpy(getattr(lessons, name)).to(device)
            for name in ("frames", "senses", "actions", "ages", "others")
        )
        self._count = max(recipe.batch // len(settings.characters), 6)
        self._starts: dict[int, list[Tensor]] = {}
        left = [np.arange(b - a)[::-1] for spans in lessons.spans for a, b in spans]
        self._left = torch.from_numpy(np.concatenate(left)).to(device)  # Rows after each.
        self._ended: tuple[Tensor, Tensor, Tensor] | None = None
        self.step, self.losses = 0, {"pose": 0.0, "action": 0.0}

    def run(self, advance: Callable[[float], None]) -> None:
        """`advance` is told the share that is done."""
        recipe, began, done = self._recipe, time.monotonic(), 0.0
        while done < 1:
            unroll = next(length for until, length in _UNROLL if done < until)
            losses = {"pose": self._pose_loss(unroll), "action": self._action_loss()}
            (losses["pose"] + losses["action"]).backward()
            rate = recipe.learning_rate * min((self.step + 1) / 50, 1, (1 - done) / 0.7 + 0.005)
            for network in (self.pose, self.action):
                torch.nn.utils.clip_grad_norm_(network.parameters(), 0.5, foreach=True)
            self._adam.param_groups[0]["lr"] = rate
            self._adam.step()
            self._muon.step(rate)
            self.pose.zero_grad()
            self.action.zero_grad()
            self.step += 1
            for name, loss in losses.items():
                self.losses[name] += (loss.item() - self.losses[name]) / min(self.step, 100)
            if not math.isfinite(sum(self.losses.values())):
                raise InputError(f"training diverged at step {self.step:,}; lower --learning-rate")
            spent = (time.monotonic() - began) / 60 / recipe.minutes if recipe.minutes else 0
            advance(min(done := max(self.step / recipe.steps, spent), 1))

    def model(self) -> Model:
        tensors = {
            f"{prefix}.{name}": weight.detach().cpu().numpy()
            for prefix, network in (("pose", self.pose), ("action", self.action))
            for name, weight in network.weights.items()
        }
        settings = self._settings.model_copy(update={"steps": self.step})
        return Model(settings, {**self._lessons.model.tensors, **tensors})

    def _random(self, *shape: int) -> Tensor:
        return torch.rand(len(self._lessons.spans), *shape, device=self._device)

    def _draw(self, count: int, unroll: int) -> Tensor:
        """(C, count) rows with a history before them and `unroll` steps after."""
        if unroll not in self._starts:
            history = self._settings.history
            self._starts[unroll] = [
                torch.cat([torch.arange(a + history, b - unroll) for a, b in spans])
                for spans in self._lessons.spans
            ]
        rows = [each[torch.randint(len(each), (count,))] for each in self._starts[unroll]]
        return torch.stack(rows).to(self._device)

    def _span(self, rows: Tensor, first: int, last: int) -> Tensor:
        return rows[..., None] + torch.arange(first, last + 1, device=self._device)

    def _history(self, rows: Tensor, numbers: int) -> Tensor:
        """With noise that is partly the same in all frames, as a rollout's errors are."""
        frames = self._frames[self._span(rows, -self._settings.history, 0), :numbers]
        level = _NOISE * self._random(rows.shape[1], 1, 1) ** 2
        return frames + level * (torch.randn_like(frames) + torch.randn_like(frames[:, :, :1]))

    def _sensed(self, ahead: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The senses with some withheld, the other's action, and where the move is given."""
        roll, alone = self._random(ahead.shape[1], 1, 1), self._random(ahead.shape[1], 1) < _ALONE
        moving, turning = roll < _SCRIPTED, roll < _SCRIPTED + 0.15
        kept = torch.ones(*roll.shape[:3], SENSES, device=self._device)
        kept[..., 10:17], kept[..., 17:20], kept[..., 20:] = ~alone[..., None], moving, turning
        return self._senses[ahead] * kept, self._others[ahead] * ~alone, moving[:, :, 0]

    def _pose_loss(self, unroll: int) -> Tensor:
        history, rows = self._settings.history, self._draw(self._count, unroll)
        frames = self._history(rows, self._settings.frame)
        if self._ended is not None:
            ended, drifted, is_near = self._ended
            goes_on = (self._left[ended] >= unroll) & (self._random(self._count) < _SELF_TAUGHT)
            goes_on &= is_near
            rows = torch.where(goes_on, ended, rows)
            frames = torch.where(goes_on[..., None, None], drifted, frames)
        ahead = self._span(rows, 1, unroll)
        senses, others, moving = self._sensed(ahead)
        actions, truth = self._actions[ahead], self._frames[ahead]
        cues = self.pose.cues(senses, actions, self._ages[ahead], others).unbind(2)
        token, recalled = self.pose.tokens(frames, self._actions[self._span(rows, 1 - history, 0)])
        given = moving & (torch.arange(frames.shape[3], device=self._device) < 2)
        step, guesses, past = self.pose.stepper(), [], list(frames.unbind(2))
        last = frames[:, :, -2:]
        for number, cue in enumerate(cues):
            guesses.append(step(token + cue, recalled, last))
            past.append(torch.where(given, truth[:, :, number], guesses[-1]))
            if number + 1 < unroll:
                last = torch.stack(past[-2:], dim=2)
                token, newest = self.pose.tokens(last, actions[:, :, number, None])
                recalled = torch.cat([recalled[:, :, 1:], newest], dim=2)
        errors = torch.stack(guesses, dim=2) - truth
        # One that has lost the phase could only be taught to stand still, and so does not go on.
        drift = errors[:, :, -1].detach().norm(dim=2)
        drifted = torch.stack(past[-history - 1 :], dim=2).detach()
        self._ended = rows + unroll, drifted, drift < 1.5 * drift.median()
        # Lengths and not their squares, which would favour the mean of all phases of a gait.
        parts = errors.split([2, 1, ROOT - 3, self._settings.components], dim=3)
        move, height, turn, shape = ((p.square().sum(dim=3) + 1e-4).sqrt().mean() for p in parts)
        loss: Tensor = 0.7 * move + 0.4 * height + 0.5 * turn + 0.5 * shape
        return loss

    def _action_loss(self) -> Tensor:
        rows = self._draw(2 * self._count, 1)
        frames, now = self._history(rows, ROOT), rows[..., None]
        done = self._actions[self._span(rows, 1 - self._settings.history, 0)]
        senses, others, _ = self._sensed(now + 1)
        cue = self.action.cues(senses, self._actions[now], self._ages[now], others)[:, :, 0]
        token, recalled = self.action.tokens(frames, done)
        logits = self.action.stepper()(token + cue, recalled, frames)
        return functional.cross_entropy(logits.flatten(0, 1), self._actions[rows + 1].flatten())
