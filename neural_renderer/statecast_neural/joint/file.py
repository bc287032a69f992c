"""A joint model on disk: safetensors, with its settings as JSON in the header. It needs no torch.

The format is in docs/reference/models.md.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, model_validator

from statecast.errors import InputError
from statecast_neural import tensor_file

VERSION = 1
MOST_CHANNELS, MOST_KEYS, MOST_EVENTS, MOST_PHRASES, MOST_LANDMARKS = 128, 64, 32, 4096, 8
MOST_TOKENS = 4096  # Of a picture.
HEAD = 32  # Channels of one attention head.
_KEY = "statecast.joint"

StateLoss = Literal["gated", "plain", "flow"]
_Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
_Width = Annotated[int, Field(ge=HEAD, le=2048, multiple_of=HEAD)]


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True)


class Gauge(_Frozen):
    """An item of the HUD: a bar up to `most`, or else a number in place of `{}` in `text`."""

    value: str
    text: str = ""
    at: str = "top left"
    color: str = "white"
    most: _Positive | None = None


class Game(_Frozen):
    """What the numbers mean."""

    name: str
    fps: Annotated[float, Field(ge=0.01, le=1000)]
    channels: Annotated[tuple[str, ...], Field(min_length=1, max_length=MOST_CHANNELS)]
    maxima: tuple[_Positive, ...]
    start: tuple[Annotated[float, Field(allow_inf_nan=False)], ...]
    player: str  # Empty if the keys are nobody's in particular.
    entity: str  # That the player controls.
    keys: Annotated[tuple[str, ...], Field(max_length=MOST_KEYS)]
    events: Annotated[tuple[str, ...], Field(max_length=MOST_EVENTS)]
    actions: dict[str, tuple[str, ...]]  # Of the player's, with the attributes that each sets.
    gauges: tuple[Gauge, ...]
    text: str  # The name of the value that holds the strategy. Empty if there is none.
    strategies: Annotated[tuple[str, ...], Field(max_length=MOST_PHRASES)]

    @model_validator(mode="after")
    def _agrees(self) -> Self:
        if not len(self.channels) == len(self.maxima) == len(self.start):
            raise ValueError("each channel needs one maximum and one first value")
        if any(gauge.value not in self.channels for gauge in self.gauges):
            raise ValueError("a gauge shows what is no channel")
        return self

    @property
    def shown(self) -> list[int]:
        """The channels that the HUD shows."""
        return list(dict.fromkeys(self.channels.index(gauge.value) for gauge in self.gauges))


class Shape(_Frozen):
    """The network."""

    size: tuple[Annotated[int, Field(ge=2, le=2048)], Annotated[int, Field(ge=2, le=2048)]]
    patch: Annotated[int, Field(ge=2, le=32)]
    width: _Width
    state_width: _Width
    state_tokens: Annotated[int, Field(ge=1, le=64)]
    layers: Annotated[int, Field(ge=1, le=48)]
    shared: bool
    state_loss: StateLoss

    @model_validator(mode="after")
    def _tiles(self) -> Self:
        if self.size[0] % self.patch or self.size[1] % self.patch or self.tokens > MOST_TOKENS:
            raise ValueError(f"a picture is a whole number of patches, {MOST_TOKENS:,} at most")
        return self

    @property
    def tokens(self) -> int:
        return self.size[0] * self.size[1] // self.patch**2


class Run(_Frozen):
    """The training."""

    data: str  # A digest of the data set's manifest.
    batch: int
    state_batch: int
    learning_rate: float
    seed: int


class Settings(_Frozen):
    version: int = VERSION
    game: Game
    shape: Shape
    run: Run
    step: Annotated[int, Field(ge=0)] = 0
    seconds: float = 0.0  # Of processor time that the steps took.


def settings_of(fields: Mapping[str, Any], whose: str) -> Settings:
    return tensor_file.validated(Settings, fields, whose)


def read_settings(path: Path) -> Settings:
    expected = "a model from `statecast train joint`"
    fields = tensor_file.read_fields(path, _KEY, "joint model", VERSION, expected)
    return settings_of(fields, str(path))


def read_tensors(path: Path) -> dict[str, NDArray[Any]]:
    with tensor_file.opened(path) as file:
        names = file.offset_keys()
        if odd := [
            name for name in names if file.get_slice(name).get_dtype() not in ("F32", "F16")
        ]:
            raise InputError(f"{path} is damaged: its {odd[0]:.80} is not of floats")
        tensors = {name: file.get_tensor(name).astype(np.float32) for name in names}
    if odd := [name for name, values in tensors.items() if not np.isfinite(values).all()]:
        raise InputError(f"{path} is damaged: its {odd[0]:.80} is not finite")
    return tensors


def write(path: Path, settings: Settings, tensors: Mapping[str, NDArray[Any]]) -> None:
    tensor_file.write(path, _KEY, settings, tensors)
