"""safetensors with versioned settings, as JSON under one key of the header. It needs no torch."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from numpy.typing import NDArray
from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from statecast.errors import InputError
from statecast.files import OutputError, atomic_output

SUFFIX = ".safetensors"

Settings = TypeVar("Settings", bound=BaseModel)


def is_tensor_file(name: str) -> bool:
    """And so no preset, folder or repository of diffusers'."""
    return name.lower().endswith(SUFFIX) and not Path(name).is_dir()


def opened(path: Path) -> Any:
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    try:
        return safe_open(path, "numpy")
    except SafetensorError as error:
        raise InputError(f"{path} is cut short, or is not safetensors: {error}") from None


def read_fields(path: Path, key: str, name: str, version: int, expected: str) -> Any:
    """`name` is the format's, and `expected` tells what a foreign file is not."""
    with opened(path) as file:
        text = (file.metadata() or {}).get(key, "")
    try:
        fields = json.loads(text)
        found = fields["version"]
    except (TypeError, ValueError, KeyError, RecursionError):
        raise InputError(f"{path} is not {expected}") from None
    if found != version:
        raise InputError(
            f"{path} has {name} format {found!r:.20}, and this Statecast reads format {version}; "
            "upgrade Statecast"
        )
    return fields


def validated(kind: type[Settings], fields: Mapping[str, Any], whose: str) -> Settings:
    try:
        return kind.model_validate_json(json.dumps(fields))
    except ValidationError as error:
        first = error.errors()[0]
        name = next((each for each in reversed(first["loc"]) if isinstance(each, str)), "setting")
        cause = first["msg"].removeprefix("Value error, ").lower()
        if most := first.get("ctx", {}).get("max_length"):
            cause = f"it is past the limit of {most:,}"
        raise InputError(f"{whose} has a bad {name.replace('_', ' ')}: {cause}") from None


def write(path: Path, key: str, settings: BaseModel, tensors: Mapping[str, NDArray[Any]]) -> None:
    with atomic_output(path) as partial:
        mode = partial.stat().st_mode
        try:
            save_file(dict(tensors), partial, {key: settings.model_dump_json()})
        except SafetensorError as error:
            raise OutputError(path, str(error)) from None
        partial.chmod(mode)  # safetensors leaves a file that only its owner can read.
