"""A branch on disk: safetensors, with its settings as JSON in the header. It needs no torch.

The format is in docs/reference/models.md.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from statecast.errors import InputError
from statecast_neural import tensor_file

VERSION = 1
MOST_PHRASES = 4096
_KEY = "statecast.branch"

Map = Literal["identity", "semantic", "direction", "depth", "bones"]
MAPS: tuple[Map, ...] = get_args(Map)


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True)

    version: int = VERSION
    backbone: str  # As it was named for training.
    layout: Literal["pixel", "sd", "sdxl", "vace"]
    maps: tuple[Map, ...]
    slots: Annotated[int, Field(ge=1, le=4096)]
    width: Annotated[int, Field(ge=8, le=512, multiple_of=8)]
    layers: Annotated[int, Field(ge=0, le=64)]  # Blocks that a video branch copies.
    resolution: Annotated[int, Field(ge=16, le=2048)]
    frames: Annotated[int, Field(ge=1, le=241)]
    prompt: Annotated[str, Field(max_length=4096)]
    phrases: Annotated[tuple[str, ...], Field(min_length=1, max_length=MOST_PHRASES)]
    data: str  # A digest of the data set's manifest.
    batch: int
    learning_rate: float
    seed: int
    step: Annotated[int, Field(ge=0)] = 0


def settings_of(fields: Mapping[str, Any], whose: str) -> Settings:
    return tensor_file.validated(Settings, fields, whose)


def read_settings(path: Path) -> Settings:
    expected = (
        "a branch from `statecast train control`; for a ControlNet, give the folder that diffusers "
        "saved"
    )
    fields = tensor_file.read_fields(path, _KEY, "branch", VERSION, expected)
    return settings_of(fields, str(path))


def read_tensors(path: Path, *, optimizer: bool = False) -> dict[str, NDArray[Any]]:
    """Those of the branch, or else those of its optimizer."""
    with tensor_file.opened(path) as file:
        names = [name for name in file.offset_keys() if name.startswith("optimizer.") == optimizer]
        if odd := [name for name in names if file.get_slice(name).get_dtype() != "F32"]:
            raise InputError(f"{path} is damaged: its {odd[0]:.80} is not of 32-bit floats")
        return {name: file.get_tensor(name) for name in names}


def write(path: Path, settings: Settings, tensors: Mapping[str, NDArray[Any]]) -> None:
    tensor_file.write(path, _KEY, settings, tensors)
