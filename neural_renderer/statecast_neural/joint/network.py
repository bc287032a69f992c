"""The joint model (StatePlay, arXiv 2607.26754): state and picture tokens in one transformer."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from statecast.arrays import F32
from statecast.errors import InputError
from statecast_neural.branch.vocabulary import Vocabulary
from statecast_neural.joint import file
from statecast_neural.joint.blocks import Block, normed
from statecast_neural.joint.coding import Coding
from statecast_neural.joint.landmarks import Landmarks

TRAINING = "training."  # What a checkpoint has beside the model begins with this.
_CONTRAST = 64.0  # Levels of 255 that make 1 in a patch.
_TEXT_LENGTH = 3.0


@dataclass(frozen=True, eq=False)
class Situation:
    """What a frame follows from."""

    state: Tensor  # (B, C)
    keys: Tensor  # (B, 2 K): down in this frame, then in the one before, which tells a tap.
    text: Tensor  # (B, D)
    guess: Tensor | None = None  # (B, C + 1), for a flow: a noisy change of state, and its time.


@dataclass(frozen=True, eq=False)
class Canvas:
    """The picture that is being made. Patches are (B, patches, values)."""

    places: Tensor  # (B, patches): which they are.
    noisy: Tensor
    time: Tensor  # (B,): 0 is noise and 1 is clean.
    last: Tensor  # The frame before.
    has_last: Tensor  # (B,) of 0 or 1.
    settled: Tensor  # (B, C): the state to be drawn, or the one before while that is not known.
    is_settled: Tensor  # (B,) of 0 or 1.


class Output(NamedTuple):
    state: Tensor  # (B, C, as `Coding.gated` takes; or 1, the change).
    events: Tensor  # (B, E) logits.
    picture: Tensor | None  # The clean patches.


class JointModel(nn.Module):
    background: Tensor  # (patches, values): the mean frame. Pictures are differences from it.
    phrases: Tensor  # (strategies, D)

    def __init__(self, settings: file.Settings, tables: Mapping[str, F32]) -> None:
        """`tables` are what is found in the data and not learned, named as in the file."""
        super().__init__()
        self.settings, game, shape = settings, settings.game, settings.shape
        channels, values = len(game.channels), 3 * shape.patch**2
        ours = {name.removeprefix("coding."): each for name, each in tables.items()}
        self.coding = Coding(ours, channels)
        self.landmarks = Landmarks(tables["landmarks.placing"], shape, channels)
        phrases = tables["phrases"].reshape(len(game.strategies), tables["phrases"].shape[1])
        self.register_buffer("background", torch.tensor(tables["background"]).view(-1, values))
        self.register_buffer("phrases", torch.tensor(phrases))
        self._vocabulary = Vocabulary(game.strategies, phrases) if game.strategies else None

        wide = shape.state_tokens * shape.state_width
        self.state_in = nn.Linear(self.coding.features + 2 * len(game.keys) + 1, wide)
        self.text_in = nn.Linear(phrases.shape[1], wide, bias=False)
        self.settled_in = nn.Linear(self.coding.features + 1, wide, bias=False)
        self.guess_in = nn.Linear(channels + 1, wide) if shape.state_loss == "flow" else None
        self.picture_in = nn.Linear(2 * values + 4 + self.landmarks.features, shape.width)
        self.position = nn.Embedding(shape.tokens, shape.width)
        self.blocks = nn.ModuleList(Block(shape) for _ in range(shape.layers))
        self._each = self.coding.choices + 1 if shape.state_loss == "gated" else 1
        self.state_out = nn.Linear(wide, channels * self._each + len(game.events))
        self.picture_out = nn.Linear(shape.width, values)
        if len(self.background) != shape.tokens:
            raise ValueError("the mean frame has another size")
        with torch.no_grad():
            self.position.weight.mul_(0.05)
            for weights in (*self.state_out.parameters(), *self.picture_out.parameters()):
                weights.zero_()

    @property
    def device(self) -> torch.device:
        return self.background.device

    def forward(self, now: Situation, canvas: Canvas | None = None) -> Output:
        """Without a canvas the picture's tokens are masked, and only the state branch runs."""
        with _quick_arithmetic(self.device):
            state, picture = self._state_tokens(now, canvas), None
            if canvas:
                picture = self._picture_tokens(canvas, state.dtype)
            for block in self.blocks:
                state, picture = block(state, picture)
            found = self.state_out(normed(state).flatten(1)).float()
            picture = None if picture is None else self.picture_out(normed(picture)).float()
        split = now.state.shape[1] * self._each
        return Output(found[:, :split].unflatten(1, (-1, self._each)), found[:, split:], picture)

    def _state_tokens(self, now: Situation, canvas: Canvas | None) -> Tensor:
        one = now.state.new_ones(len(now.state), 1)
        tokens = self.state_in(torch.cat([self.coding.encoded(now.state), 2 * now.keys, one], 1))
        tokens = tokens + self.text_in(now.text)
        if self.guess_in and now.guess is not None:
            tokens = tokens + self.guess_in(now.guess)
        if canvas:
            settled = torch.cat([self.coding.encoded(canvas.settled), one], 1)
            tokens = tokens + self.settled_in(settled * canvas.is_settled[:, None])
        result: Tensor = tokens.unflatten(1, (self.settings.shape.state_tokens, -1))
        return result

    def _picture_tokens(self, canvas: Canvas, dtype: torch.dtype) -> Tensor:
        time, has_last = canvas.time[:, None, None], canvas.has_last[:, None, None]
        signs = torch.stack([canvas.time, canvas.time**0.5, canvas.has_last, canvas.is_settled], 1)
        parts = [
            canvas.noisy * time,  # Or the noise would be loudest where it says the least.
            canvas.last * has_last,
            signs[:, None].expand(-1, canvas.places.shape[1], -1),
            self.landmarks(canvas.settled, canvas.places, dtype),
        ]
        tokens: Tensor = self.picture_in(torch.cat([part.to(dtype) for part in parts], -1))
        return tokens + functional.embedding(canvas.places, self.position.weight).to(dtype)

    def text(self, strategies: Sequence[str]) -> Tensor:
        """(strategies, D)"""
        width = self.phrases.shape[1]
        if self._vocabulary is None:
            return self.phrases.new_zeros(len(strategies), width)
        vectors = torch.tensor(self._vocabulary(strategies), device=self.device)
        return vectors * _TEXT_LENGTH / float(width**0.5)

    def patches(self, frames: Tensor) -> Tensor:
        """From (B, H, W, 3) sRGB levels."""
        return (tiled(frames, self.settings.shape.patch) - self.background) / _CONTRAST

    def frames(self, patches: Tensor) -> Tensor:
        """(B, H, W, 3) bytes."""
        (width, height), patch = self.settings.shape.size, self.settings.shape.patch
        levels: Tensor = (patches * _CONTRAST + self.background).round().clamp(0, 255).byte()
        grid = levels.view(-1, height // patch, width // patch, patch, patch, 3)
        return grid.transpose(2, 3).reshape(-1, height, width, 3)

    def save(self, path: Path, more: Mapping[str, Tensor] | None = None) -> None:
        tensors = self.state_dict() | {TRAINING + name: each for name, each in (more or {}).items()}
        arrays = {name: each.detach().cpu().contiguous().numpy() for name, each in tensors.items()}
        file.write(path, self.settings, arrays)


def tiled(frames: Tensor, patch: int) -> Tensor:
    """(B, H, W, 3) as (B, patches, values)."""
    grid: Tensor = frames.unflatten(2, (-1, patch)).unflatten(1, (-1, patch))
    return grid.transpose(2, 3).flatten(3).flatten(1, 2)


def load_model(path: Path, device: torch.device) -> JointModel:
    settings, tensors = file.read_settings(path), file.read_tensors(path)
    kept = {name: each for name, each in tensors.items() if not name.startswith(TRAINING)}
    shape = settings.shape
    try:
        # The header is not trusted with more memory than the file itself takes.
        least = shape.layers * (shape.width**2 + shape.state_width**2)
        least += shape.state_tokens * shape.state_width * len(kept["coding.ramps"])
        if least > sum(map(np.size, kept.values())):
            raise ValueError("too few weights")
        model = JointModel(settings, kept)
        model.load_state_dict({name: torch.tensor(each) for name, each in kept.items()})
    except (KeyError, IndexError, ValueError, RuntimeError):
        raise InputError(f"{path} is damaged: its weights do not fit its settings") from None
    return model.to(device)


def is_quick_in_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    is_native = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)
    return device.type == "cpu" and bool(is_native())


def _quick_arithmetic(device: torch.device) -> AbstractContextManager[object]:
    return torch.autocast(device.type, torch.bfloat16, enabled=is_quick_in_bfloat16(device))
