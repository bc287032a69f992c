"""Godot, and the extras."""

import re
import subprocess
import time
from functools import partial
from importlib.metadata import PackageNotFoundError, requires, version

from statecast.doctor.findings import Checks, Finding
from statecast.errors import StatecastError
from statecast.godot.launch import OLDEST_GODOT, find_godot

_EXTRAS = {
    "train": "bake",
    "diffusion": "restyling",
    "author": "local chat models",
    "names": "matching names by meaning",
    "eval": "eval",
    "export": "export",
    "ray": "workers on a Ray cluster",
    "gym": "Gymnasium",
    "tensorrt": "networks on an NVIDIA GPU",
}
_REQUIREMENT = re.compile(r"([\w.-]+)(?:\[(.*?)\])?.*extra == ['\"](\w+)['\"]")


def checks() -> Checks:
    return {"Godot": _godot} | {f"extra {name}": partial(_extra, name) for name in _EXTRAS}


def how_to_install(extra: str) -> str:
    return f'pip install ".[{extra}]"'


def lacking(extra: str) -> list[str]:
    if not (packages := _packages(extra)):  # An editable install that is older than its source.
        return ["an install that knows of it"]
    return [package for package in packages if not _version(package)]


def _godot() -> Finding:
    try:
        godot = find_godot()
    except StatecastError as error:
        oldest = ".".join(map(str, OLDEST_GODOT))
        return Finding("missing", str(error), advice=f"get {oldest} or later from godotengine.org")
    started = time.perf_counter()
    said = subprocess.check_output([godot, "--headless", "--version"], text=True, timeout=60)
    milliseconds = round(1000 * (time.perf_counter() - started), 2)
    return Finding("ok", f"{said.split()[-1]} at {godot}", milliseconds)


def _extra(name: str) -> Finding:
    if missing := lacking(name):
        detail = f"for {_EXTRAS[name]}; lacks {', '.join(missing)}"
        return Finding("missing", detail, advice=how_to_install(name))
    return Finding("ok", f"for {_EXTRAS[name]}")


def _packages(extra: str) -> list[str]:
    packages = []
    for found in map(_REQUIREMENT.match, requires("statecast") or []):
        if found and found[3] == extra:
            inner = found[2].split(",") if found[1] == "statecast" else []
            packages += [each for name in inner for each in _packages(name.strip())] or [found[1]]
    return list(dict.fromkeys(packages))


def _version(package: str) -> str | None:
    try:
        return version(package)
    except PackageNotFoundError:
        return None
