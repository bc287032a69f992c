"""A kit as JSON and arrays, which go into a look's file."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from statecast import limits
from statecast.arrays import F32
from statecast.scene.environment import Vector
from statecast_neural.kit import model
from statecast_neural.kit.model import Covering, Form, Kit, Model, Piece, Swing

MAX_MODELS = 1024
MAX_FORMS = 64  # Of a model.
MAX_PIECES = 64  # Of a form.
MAX_WORDS = 256  # A model's synonyms, and its palette's colours.
MAX_COVERING_SIDE = 4096


def pack_kit(kit: Kit, arrays: dict[str, NDArray[Any]]) -> dict[str, Any]:
    """Adds to `arrays` the pictures, which the JSON names."""

    def picture(values: NDArray[np.uint8]) -> str:
        name = f"kit.{len(arrays)}"
        arrays[name] = np.diff(values, axis=-1, prepend=np.uint8(0))
        return name

    def covering(source: Covering | None) -> dict[str, Any] | None:
        if source is None:
            return None
        return {**vars(source), "texels": picture(source.texels.transpose(2, 0, 1))}

    def form(source: Form) -> dict[str, Any]:
        pieces = [
            {"key": p.key, "pose": p.form_from_box.tolist(), "swings": list(map(vars, p.swings))}
            for p in source.pieces
        ]
        halo = None if source.halo is None else picture(source.halo)
        return {**vars(source), "pieces": pieces, "halo": halo}

    return {
        "models": {
            name: {**vars(m), "forms": list(map(form, m.forms)), "covering": covering(m.covering)}
            for name, m in kit.models.items()
        },
        "roughness": dict(kit.roughness),
        "clouds": covering(kit.clouds),
        "weights": kit.weights.tolist(),
    }


def unpack_kit(entry: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> Kit:
    """Raises `ValueError`, `KeyError` or `TypeError` if it is damaged."""
    used: set[str] = set()

    def picture(name: str, *shape: int) -> NDArray[np.uint8]:
        if arrays[name].dtype != np.uint8 or arrays[name].shape != shape:
            raise ValueError(f"{name} is not uint8 {shape}")
        if name in used:  # Each use is a copy, so a small file could fill the memory.
            raise ValueError(f"{name} is used twice")
        used.add(name)
        return np.cumsum(arrays[name], axis=-1, dtype=np.uint8)

    def covering(source: Mapping[str, Any] | None) -> Covering | None:
        if source is None:
            return None
        side = max(arrays[source["texels"]].shape[-1:], default=0)
        limits.check(side, MAX_COVERING_SIDE, "texels a side of a covering")
        if side.bit_count() != 1:
            raise ValueError(f"a covering is {side} texels a side")
        texels = picture(source["texels"], model.TEXEL, side, side).transpose(1, 2, 0).copy()
        period, roughness = _number(source["period"], 1e-3), _number(source["roughness"])
        return Covering(texels, period, _vector(source["mottled"]), roughness)

    def form(source: Mapping[str, Any]) -> Form:
        limits.check(len(source["pieces"]), MAX_PIECES, "pieces in a form")
        name = source["halo"]
        halo = None if name is None else picture(name, model.HALO_SIDE, model.HALO_SIDE)
        pieces, use = tuple(map(_piece, source["pieces"])), _among(source["use"], model.USES)
        return Form(_vector(source["size"], 1e-6), pieces, use, _vector(source["tint"]), halo)

    def read(source: Mapping[str, Any]) -> Model:
        limits.check(len(source["forms"]), MAX_FORMS, "forms in a model")
        limits.check(len(source["synonyms"]), MAX_WORDS, "synonyms of a model")
        limits.check(len(source["palette"]), MAX_WORDS, "colours in a palette")
        return Model(
            tuple(map(form, source["forms"])),
            _among(source["habit"], model.HABITS),
            tuple(map(str, source["synonyms"])),
            tuple(map(_vector, source["palette"])) or Model.palette,
            bool(source["takes_paint"]),
            _number(source["stride"], 1e-3),
            covering(source["covering"]),
            str(source["sprinkles"]),
        )

    limits.check(len(entry["models"]), MAX_MODELS, "models in a look")
    return Kit(
        {name: read(source) for name, source in entry["models"].items()},
        {key: _number(value) for key, value in entry["roughness"].items()},
        covering(entry["clouds"]),
        _floats(entry["weights"], model.LIGHT_TERMS, 3),
    )


def _piece(source: Mapping[str, Any]) -> Piece:
    limits.check(len(source["swings"]), model.MOST_SWINGS, "joints of a piece")
    swings = tuple(
        Swing(
            _vector(s["pivot"], -1e9),
            _number(s["angle"], -9),
            _number(s["phase"], -9),
            bool(s["one_way"]),
        )
        for s in source["swings"]
    )
    return Piece(str(source["key"]), _floats(source["pose"], 3, 4), swings)


def _number(value: float, least: float = 0.0) -> float:
    if not least <= float(value) <= 1e9:
        raise ValueError(f"its kit has the impossible number {value}")
    return float(value)


def _vector(values: list[float], least: float = 0.0) -> Vector:
    x, y, z = (_number(value, least) for value in values)
    return x, y, z


def _floats(rows: list[list[float]], *shape: int) -> F32:
    return np.array([[_number(v, -1e9) for v in row] for row in rows], np.float32).reshape(shape)


def _among(word: str, words: tuple[str, ...]) -> str:
    if word not in words:
        raise ValueError(f"its kit has the unknown word {word!r:.40}")
    return word
