"""A save: the program, its models and the whole state, in one safetensors file."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from pydantic import ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from statecast.errors import InputError
from statecast.files import OutputError, atomic_output
from statecast_engine import limits
from statecast_engine.language.program import Program
from statecast_engine.running.adoption import fit
from statecast_engine.running.soundness import Header, check_arrays, check_fits
from statecast_engine.state.columns import Column
from statecast_engine.state.table import State

FORMAT, VERSION = "statecast.save", 1


def _checksum(header: str, arrays: Mapping[str, Column]) -> str:
    digest = hashlib.sha256(header.encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.dtype.name} {array.shape}".encode() + array.tobytes())
    return digest.hexdigest()


def write_save(path: Path, program: Program, state: State) -> None:
    name = Path(program.source).name
    header = json.dumps(
        {"program": program.text, "source": name, "amendments": program.amendments}
        | {"state": state.scalars()}
    )
    arrays = {name: np.ascontiguousarray(array) for name, array in state.arrays().items()}
    arrays |= {f"file/{n}": np.frombuffer(data, np.uint8) for n, data in program.files.items()}
    metadata = {"format": FORMAT, "version": str(VERSION), "world": header}
    with atomic_output(path) as partial:
        try:
            partial.write_bytes(save(arrays, metadata | {"sha256": _checksum(header, arrays)}))
        except OSError as error:
            raise OutputError(path, error) from error


def is_save(path: Path) -> bool:
    """By its first bytes: a little-endian length, then JSON."""
    try:
        with path.open("rb") as file:
            return file.read(9)[4:] == b"\0\0\0\0{"
    except OSError:
        return False


def read_save(path: Path) -> tuple[Program, State]:
    try:
        if path.stat().st_size > limits.SAVE_BYTES:
            raise InputError(f"{path} is past the limit of {limits.SAVE_BYTES:,} bytes for a save")
        with safe_open(path, "np") as file:
            metadata = file.metadata() or {}
            if metadata.get("format") != FORMAT:
                raise InputError(f"{path} is not a saved world")
            if metadata.get("version") != str(VERSION):
                version = metadata.get("version")
                raise InputError(f"{path} is a save of version {version}; upgrade Statecast")
            arrays = {name: np.array(file.get_tensor(name)) for name in file.keys()}  # noqa: SIM118
    except OSError as error:
        raise InputError(f"cannot read the save {path}: {error.strerror or error}") from None
    except (SafetensorError, TypeError) as error:
        raise InputError(f"{path} is not a whole save: {error}") from None
    if _checksum(metadata.get("world", ""), arrays) != metadata.get("sha256"):
        raise InputError(f"the save {path} is damaged: its checksum does not match")
    try:
        return _restored(Header.model_validate_json(metadata["world"]), arrays)
    except InputError:
        raise
    except ValidationError as error:
        fault = error.errors(include_input=False)[0]
        cause = f"{'.'.join(map(str, fault['loc'])):.80}: {fault['msg']}"
    except (KeyError, ValueError) as error:
        cause = f"{error!s:.200}"
    raise InputError(f"the save {path} is damaged ({cause})")


def _restored(header: Header, arrays: Mapping[str, Column]) -> tuple[Program, State]:
    def under(prefix: str) -> dict[str, Column]:
        return {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}

    files = {name: data.tobytes() for name, data in under("file/").items()}
    program = Program(header.program, header.source, header.amendments, files=files)
    state = State(
        columns=under("column/"),
        facts=under("fact/"),
        memories=under("memory/"),
        contacts=arrays["contacts"],
        **header.state.model_dump(),
    )
    check_arrays(state)
    fit(state, program)
    check_fits(state, program)
    return program, state
