"""A branch on disk: safetensors, with its settings as JSON in the header. It needs no torch.

The format is in docs/control-branch.md.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from statecast.errors import InputError
from statecast.files import OutputError, atomic_output

VERSION = 1
SUFFIX = ".safetensors"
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


def is_branch(name: str) -> bool:
    """A ControlNet is a folder or a repository."""
    return name.lower().endswith(SUFFIX) and not Path(name).is_dir()


def settings_of(fields: Mapping[str, Any], whose: str) -> Settings:
    try:
        return Settings.model_validate_json(json.dumps(fields))
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{whose} has a bad {first['loc'][0]}: {first['msg'].lower()}") from None


def read_settings(path: Path) -> Settings:
    with _open(path) as file:
        text = (file.metadata() or {}).get(_KEY, "")
    try:
        fields = json.loads(text)
        version = fields["version"]
    except (TypeError, ValueError, KeyError, RecursionError):
        raise InputError(
            f"{path} is not a branch from `statecast train control`; for a ControlNet, give the "
            "folder that diffusers saved"
        ) from None
    if version != VERSION:
        raise InputError(
            f"{path} has branch format {version!r:.20}, and this Statecast reads format {VERSION}"
            "; upgrade Statecast"
        )
    return settings_of(fields, str(path))


def read_tensors(path: Path, *, optimizer: bool = False) -> dict[str, NDArray[Any]]:
    """Those of the branch, or else those of its optimizer."""
    with _open(path) as file:
        names = [name for name in file.offset_keys() if name.startswith("optimizer.") == optimizer]
        if odd := [name for name in names if file.get_slice(name).get_dtype() != "F32"]:
            raise InputError(f"{path} is damaged: its {odd[0]:.80} is not of 32-bit floats")
        return {name: file.get_tensor(name) for name in names}


def write(path: Path, settings: Settings, tensors: Mapping[str, NDArray[Any]]) -> None:
    with atomic_output(path) as partial:
        try:
            save_file(dict(tensors), partial, {_KEY: settings.model_dump_json()})
        except SafetensorError as error:
            raise OutputError(path, str(error)) from None


def _open(path: Path) -> Any:
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    try:
        return safe_open(path, "numpy")
    except SafetensorError as error:
        raise InputError(f"{path} is cut short, or is not safetensors: {error}") from None
