"""A motion model on disk: safetensors, with its settings as JSON in the header.

The format is in docs/reference/models.md.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from safetensors import SafetensorError
from safetensors.numpy import load, save

from statecast.errors import InputError
from statecast.motion.contract import MODEL_BYTES

VERSION = 1
RATE = 20
ROOT = 9  # A frame's first numbers: the root's displacement (3) and its rotation (6).
SENSES = 22  # Of the terrain (10), the nearest other (7) and a scripted move (5).
AGES = 48  # Steps of an action that are told apart.
HEAD_WIDTH = 16
MOST_BONES, MOST_CHARACTERS, MOST_ACTIONS = 256, 32, 128
_KEY = "statecast.motion"

Shapes = dict[str, tuple[int, ...]]


class _Fields(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True, allow_inf_nan=False)


class Character(_Fields):
    name: str
    category: str
    bones: Annotated[tuple[str, ...], Field(min_length=2, max_length=MOST_BONES)]
    numbers: tuple[Annotated[int, Field(ge=1, lt=2**32)], ...]
    parents: tuple[int, ...]
    axes: tuple[tuple[Annotated[int, Field(ge=0, le=2)], Annotated[int, Field(ge=0, le=2)]], ...]
    size: Annotated[float, Field(gt=0)]
    actions: tuple[str, ...]
    final: tuple[str, ...]
    resting: str

    @model_validator(mode="after")
    def _agrees(self) -> Self:
        count = len(self.bones)
        if {len(self.numbers), len(self.parents), len(self.axes)} != {count} or not (
            all(-1 <= parent < count for parent in self.parents)
            and self.resting in set(self.actions) - set(self.final)
        ):
            raise ValueError("its lists disagree")
        return self


class Settings(_Fields):
    version: int = VERSION
    width: Annotated[int, Field(ge=2 * HEAD_WIDTH, le=2048, multiple_of=HEAD_WIDTH)]
    layers: Annotated[int, Field(ge=1, le=24)]
    history: Annotated[int, Field(ge=2, le=16)]
    components: Annotated[int, Field(ge=1, le=9 * MOST_BONES)]
    source: str  # Of the actions.
    actions: Annotated[tuple[str, ...], Field(min_length=1, max_length=MOST_ACTIONS)]
    characters: Annotated[tuple[Character, ...], Field(min_length=1, max_length=MOST_CHARACTERS)]
    steps: int = 0

    @model_validator(mode="after")
    def _agrees(self) -> Self:
        if any(set(each.actions) - set(self.actions) for each in self.characters):
            raise ValueError("a character has an unknown action")
        return self

    @property
    def frame(self) -> int:
        return ROOT + self.components

    def network(self, name: str) -> Shapes:
        """The weights of `pose` or `action`."""
        kinds, actions = len(self.characters), len(self.actions)
        width, layers, reads, gives = self.width, self.layers, self.frame, self.frame
        if name == "action":
            width = max(self.width // (2 * HEAD_WIDTH), 2) * HEAD_WIDTH
            layers, reads, gives = max(self.layers // 3, 1), ROOT, actions
        return {
            "token": (kinds, 2 * reads, width),
            "token_action": (kinds, actions, width),
            "recall": (width, 2 * width),
            "lag": (self.history, 2 * width),
            "senses": (kinds, SENSES, width),
            "action": (kinds, actions, width),
            "age": (AGES, width),
            "other": (actions + 1, width),
            "query": (layers, width, width),
            "mix": (layers, width, width),
            "up": (layers, width, 2 * width),
            "up_bias": (layers, 2 * width),
            "down": (layers, 2 * width, width),
            "head": (kinds, width, gives),
            "head_bias": (kinds, gives),
        } | ({"carry": (kinds, 2, gives)} if name == "pose" else {})

    def shapes(self) -> Shapes:
        """Of every tensor in the file."""
        shapes = {f"{n}.{k}": v for n in ("pose", "action") for k, v in self.network(n).items()}
        for number, character in enumerate(self.characters):
            count = len(character.bones)
            own = {
                "shapes": (count, 3, 3),
                "anchors": (count, 2, 3),
                "upright": (3, 3),
                "colors": (count, 3),
                "centre": (9 * count,),
                "basis": (self.components, 9 * count),
                **dict.fromkeys(("mean", "scale", "rest"), (self.frame,)),
                "bounds": (2, 3),
            }
            shapes |= {f"character.{number}.{key}": shape for key, shape in own.items()}
        return shapes


@dataclass(frozen=True, eq=False)
class Model:
    settings: Settings
    tensors: Mapping[str, NDArray[Any]]

    def under(self, prefix: str) -> dict[str, NDArray[Any]]:
        found = self.tensors.items()
        return {name[len(prefix) + 1 :]: v for name, v in found if name.startswith(f"{prefix}.")}

    @property
    def weights(self) -> int:
        return sum(each.size for name in ("pose", "action") for each in self.under(name).values())


def encode(model: Model) -> bytes:
    """The networks and each basis are stored as half floats."""
    tensors = {
        name: np.ascontiguousarray(tensor, np.float32 if is_small else np.float16)
        for name, tensor in model.tensors.items()
        for is_small in [name.startswith("character.") and not name.endswith(".basis")]
    }
    return save(tensors, {_KEY: model.settings.model_dump_json()})


def decode(data: bytes, name: str) -> Model:
    try:
        text = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])["__metadata__"][_KEY]
        version = json.loads(text)["version"]
    except (TypeError, ValueError, KeyError, RecursionError):
        raise InputError(f"{name} is not a model from `statecast train motion`") from None
    if version != VERSION:
        raise InputError(f"{name} is a motion model of version {version!r:.20}; upgrade Statecast")
    try:
        settings, tensors = Settings.model_validate_json(text), load(data)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "header"
        raise InputError(f"{name} has a bad {where}: {first['msg'].lower()}") from None
    except (SafetensorError, KeyError) as error:
        raise InputError(f"{name} is cut short or damaged: {error}") from None
    for key, shape in settings.shapes().items():
        found = tensors.get(key)
        if found is None or found.shape != shape or not np.isfinite(found).all():
            raise InputError(f"{name} is damaged: {key} is not {shape} finite numbers")
        if key.endswith(".scale") and found.min() <= 0:
            raise InputError(f"{name} is damaged: {key} is not positive")
    return Model(settings, {key: tensors[key].astype(np.float32) for key in settings.shapes()})


def read(path: Path) -> Model:
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    if path.stat().st_size > MODEL_BYTES:
        raise InputError(f"{path} is past the limit of {MODEL_BYTES:,} bytes for a motion model")
    return decode(path.read_bytes(), str(path))
