"""The look file: a zip of a JSON manifest, safetensors arrays and an ONNX graph. No pickle."""

import dataclasses
import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
import zstandard
from numpy.typing import NDArray

from statecast import limits
from statecast.errors import InputError
from statecast.files import atomic_output
from statecast.scene.proxy import Proxy
from statecast_neural.kit.file import pack_kit, unpack_kit
from statecast_neural.look import model
from statecast_neural.look.model import DecalPicture, Field, Grid, Lighting, Look
from statecast_neural.look.places import CHANNELS, Landmarks, Places

VERSION = 4
MAX_BYTES = 2**30  # Unpacked.
MAX_PARSED_BYTES = 2**24  # Of the manifest or the graph, which grow many times over when parsed.
MAX_KINDS = 4096
MAX_GRID_VERTICES = 2**28
MAX_SKY_SIDE = 4096
MAX_LANDMARKS = 256
MAX_LEVELS = 8

_SQUEEZE = 17
_FORMAT = "statecast-look"
_MANIFEST, _ARRAYS, _NETWORK = "look.json", "arrays.safetensors", "light.onnx"
_SQUEEZED = f"{_ARRAYS}.zst"
_DECAL_SHAPES = {
    "color": (model.DECAL_SIDE, model.DECAL_SIDE, 4),
    "fade": (model.DECAL_KNOTS,),
    "facing": (model.DECAL_KNOTS,),
}
_LIGHTING_SHAPES = {name: array.shape for name, array in vars(Lighting()).items()}
# What the readers of zip, JSON and safetensors raise, and what a wrongly typed manifest does.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    zstandard.ZstdError,
    safetensors.SafetensorError,
    ArithmeticError,
    AttributeError,
    EOFError,
    KeyError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
)

Arrays = Mapping[str, NDArray[Any]]


def save_look(look: Look, path: Path, *, squeeze: bool = False) -> None:
    """`squeeze` makes it a seventh smaller, but is too slow for a bake that has a deadline."""
    arrays: dict[str, NDArray[Any]] = {f"lighting.{k}": v for k, v in vars(look.lighting).items()}
    for index, field in enumerate(look.fields.values()):
        for level, each in enumerate((field, *field.coarser)):
            name = f"field.{index}.{level}" if level else f"field.{index}"
            arrays[f"{name}.occupied"] = each.occupied
            arrays[f"{name}.material"] = _differences(each.material.T)
            arrays[f"{name}.latent"] = each.latent
        if field.color is not None:
            arrays[f"field.{index}.color"] = field.color
        if field.bounds is not None:
            arrays[f"field.{index}.bounds"] = field.bounds
        if field.proxy is not None:
            arrays[f"field.{index}.vertices"] = field.proxy.vertices
            arrays[f"field.{index}.triangles"] = field.proxy.triangles
            arrays[f"field.{index}.one_sided"] = np.array([field.proxy.one_sided])
        if field.distance is not None:
            arrays[f"field.{index}.distance"] = _differences(field.distance)
    for index, decal in enumerate(look.decals.values()):
        arrays |= {f"decal.{index}.{name}": array for name, array in vars(decal).items()}
    if look.sky is not None:
        arrays["sky"] = _differences(look.sky.transpose(2, 0, 1))
    manifest: dict[str, Any] = {
        "format": _FORMAT,
        "version": VERSION,
        "fields": [
            {
                "kind": kind,
                "revision": field.revision,
                "levels": len(field.coarser),
                **dataclasses.asdict(field.grid),
            }
            for kind, field in look.fields.items()
        ],
        "categories": dict(look.categories),
        "decals": list(look.decals),
        "over_built_in": look.over_built_in,
    }
    if look.kit:
        manifest["kit"] = pack_kit(look.kit, arrays)
    if places := look.places:
        arrays["places.values"] = places.values.astype(np.float16)
        arrays["places.landmarks"] = places.landmarks.centres
        manifest["places"] = {
            "origin": places.origin,
            "step": places.step,
            "landmarks": places.landmarks.kinds,
        }
    packed = safetensors.numpy.save({k: np.ascontiguousarray(v) for k, v in arrays.items()})
    with atomic_output(path) as draft, zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(_MANIFEST, json.dumps(manifest, indent=1))
        if squeeze or look.kit:
            archive.writestr(_SQUEEZED, zstandard.compress(packed, _SQUEEZE), zipfile.ZIP_STORED)
        else:
            archive.writestr(_ARRAYS, packed)
        if look.light_network is not None:
            archive.writestr(_NETWORK, look.light_network)


def load_look(path: Path) -> Look:
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"cannot open the look {path}: {error.strerror}") from error
    try:
        with file, zipfile.ZipFile(file) as archive:
            return _read(archive)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except _DAMAGE as error:
        raise InputError(f"{path} is damaged, or is not a look ({error})") from error


def kinds_in(path: Path) -> frozenset[str]:
    """Of a look that is known to be sound, without reading its arrays."""
    with zipfile.ZipFile(path) as archive:
        return frozenset(entry["kind"] for entry in json.loads(archive.read(_MANIFEST))["fields"])


def _read(archive: zipfile.ZipFile) -> Look:
    limits.check(sum(item.file_size for item in archive.infolist()), MAX_BYTES, "bytes in a look")
    for name in {_MANIFEST, _NETWORK}.intersection(archive.namelist()):
        limits.check(archive.getinfo(name).file_size, MAX_PARSED_BYTES, f"bytes in its {name}")
    manifest = json.loads(archive.read(_MANIFEST))
    if manifest["format"] != _FORMAT:
        raise ValueError(f"its format is {manifest['format']!r}")
    if manifest["version"] not in range(1, VERSION + 1):
        raise InputError(
            f"this look has version {manifest['version']}, and this Statecast reads up to "
            f"{VERSION}; upgrade Statecast"
        )
    limits.check(len(manifest["fields"]) + len(manifest["decals"]), MAX_KINDS, "kinds in a look")
    arrays = safetensors.numpy.load(_packed_arrays(archive))
    if added := {1: 4, 2: 3}.get(manifest["version"]):  # Outputs for highlights that it lacks.
        arrays["lighting.output"] = np.pad(arrays["lighting.output"], ((0, added), (0, 0)))
        arrays["lighting.edge_squarings"] = Lighting().edge_squarings
    fields = {
        str(entry["kind"]): _field(arrays, f"field.{index}", entry)
        for index, entry in enumerate(manifest["fields"])
    }
    categories = dict(manifest["categories"].items())
    if not set(categories.values()) <= set(fields):
        raise ValueError("a category names a kind that is missing")
    kit = unpack_kit(manifest["kit"], arrays) if "kit" in manifest else None
    if kit and any(key not in fields or fields[key].distance is None for key in kit.keys):
        raise ValueError("its kit names a piece that is missing")
    return Look(
        fields=fields,
        categories=categories,
        decals={
            str(kind): DecalPicture(**_floats(arrays, f"decal.{index}", _DECAL_SHAPES))
            for index, kind in enumerate(manifest["decals"])
        },
        lighting=Lighting(**_floats(arrays, "lighting", _LIGHTING_SHAPES)),
        sky=_sky(arrays) if "sky" in arrays else None,
        light_network=archive.read(_NETWORK) if _NETWORK in archive.namelist() else None,
        places=_places(arrays, manifest["places"]) if "places" in manifest else None,
        kit=kit,
        over_built_in=bool(manifest.get("over_built_in")),
    )


def _packed_arrays(archive: zipfile.ZipFile) -> bytes:
    if _SQUEEZED not in archive.namelist():
        return archive.read(_ARRAYS)
    squeezed = archive.read(_SQUEEZED)
    limits.check(zstandard.frame_content_size(squeezed), MAX_BYTES, "bytes in a look")
    return zstandard.decompress(squeezed)


def _field(arrays: Arrays, name: str, entry: Mapping[str, Any]) -> Field:
    nx, ny, nz = map(int, entry["shape"])
    ex, ey, ez = map(float, entry["extent"])
    tx, ty, tz = map(bool, entry.get("tiles", (False, False, False)))
    grid = Grid((nx, ny, nz), (ex, ey, ez), (tx, ty, tz))
    if min(grid.shape) < 2 or not all(1e-6 < extent < 1e9 for extent in grid.extent):
        raise ValueError(f"{name} has an impossible grid")
    limits.check(grid.size, MAX_GRID_VERTICES, "vertices in a field")
    occupied = _array(arrays, f"{name}.occupied", np.uint8, ((grid.size + 7) // 8,))
    count = int(np.bitwise_count(occupied).sum())
    material = _sums(_array(arrays, f"{name}.material", np.uint8, (model.CHANNELS, count)))
    distance = None
    if f"{name}.distance" in arrays:
        distance = _sums(_array(arrays, f"{name}.distance", np.uint8, grid.shape))
    latent = _array(arrays, f"{name}.latent", np.float32, (model.LATENTS,))
    color = bounds = proxy = None
    if f"{name}.color" in arrays:
        color = _array(arrays, f"{name}.color", np.float32, (3,)).clip(0)
    if f"{name}.bounds" in arrays:
        bounds = _array(arrays, f"{name}.bounds", np.float32, (3, 4))
    if f"{name}.vertices" in arrays:
        one_sided = bool(_array(arrays, f"{name}.one_sided", np.bool_, (1,))[0])
        proxy = Proxy(arrays[f"{name}.vertices"], arrays[f"{name}.triangles"], one_sided)
    material = np.ascontiguousarray(material.T)
    revision = str(entry.get("revision", ""))
    limits.check(entry.get("levels", 0), MAX_LEVELS, "coarser levels of a field")
    coarser, shape = [], list(grid.shape)
    for level in range(entry.get("levels", 0)):
        shape = [side // 2 + 1 for side in shape]
        coarser.append(
            _field(arrays, f"{name}.{level + 1}", {"shape": shape, "extent": grid.extent})
        )
    return Field(
        grid, distance, occupied, material, latent, color, bounds, proxy, revision, tuple(coarser)
    )


def _places(arrays: Arrays, entry: Mapping[str, Any]) -> Places:
    x, y, z = map(float, entry["origin"])
    step, kinds = float(entry["step"]), tuple(map(str, entry["landmarks"]))
    limits.check(len(kinds), MAX_LANDMARKS, "landmarks in a look")
    sides = arrays["places.values"].shape[:3]
    if len(sides) < 3 or min(sides) < 2 or not (1e-6 < step < 1e9 and np.isfinite(x + y + z)):
        raise ValueError("its places have an impossible grid")
    values = _array(arrays, "places.values", np.float16, (*sides, CHANNELS))
    centres = _array(arrays, "places.landmarks", np.float32, (len(kinds), 3))
    return Places((x, y, z), step, values.astype(np.float32), Landmarks(kinds, centres))


def _sky(arrays: Arrays) -> NDArray[np.uint8]:
    side = arrays["sky"].shape[-1] if arrays["sky"].ndim else 0
    if not 2 <= side <= MAX_SKY_SIDE:
        raise ValueError(f"its sky is {side} pixels a side, not 2 to {MAX_SKY_SIDE:,}")
    planes = _sums(_array(arrays, "sky", np.uint8, (3, side, side)))
    return np.ascontiguousarray(planes.transpose(1, 2, 0))


def _floats(
    arrays: Arrays, prefix: str, shapes: Mapping[str, tuple[int, ...]]
) -> dict[str, NDArray[Any]]:
    return {k: _array(arrays, f"{prefix}.{k}", np.float32, shape) for k, shape in shapes.items()}


def _array(arrays: Arrays, name: str, dtype: type, shape: tuple[int, ...]) -> NDArray[Any]:
    array = arrays[name]
    if array.dtype != dtype or array.shape != shape:
        raise ValueError(f"{name} is {array.dtype} {array.shape}, not {np.dtype(dtype)} {shape}")
    if dtype is not np.uint8 and not np.isfinite(array).all():
        raise ValueError(f"{name} is not finite")
    return array


def _differences(values: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Each byte less the one before it, modulo 256: smooth data deflates far better so."""
    return np.diff(values, axis=-1, prepend=np.uint8(0))


def _sums(differences: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return np.cumsum(differences, axis=-1, dtype=np.uint8)
