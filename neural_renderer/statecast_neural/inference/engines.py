"""Builds, caches and runs TensorRT engines. No other module calls TensorRT.

From version 11 a network has the types of its ONNX graph, and the builder has no flag for half
precision, so whoever writes the graph writes it in halves.
"""

import functools
import hashlib
import importlib
import importlib.util
import json
import logging
import os
import tempfile
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from statecast.errors import StatecastError
from statecast.files import atomic_output

_log = logging.getLogger("statecast.tensorrt")

MAJOR_VERSION = 11
_DIGEST_BYTES = 32

Shape = tuple[int, ...]


class EngineError(StatecastError):
    """TensorRT cannot build or run a network, or gives a wrong answer."""


@dataclass(frozen=True)
class Sizes:
    """The shapes that one input may have. An engine is tuned for the usual one."""

    least: Shape
    usual: Shape
    most: Shape


@dataclass(frozen=True)
class Recipe:
    name: str  # For messages.
    model: str  # Differs whenever the graph would.
    gpu: str
    sizes: Mapping[str, Sizes]  # By input.
    write_onnx: Callable[[Path], object]  # Large weights may go into files beside it.


def why_unused() -> str | None:
    """None if TensorRT is installed and wanted."""
    if os.environ.get("STATECAST_TENSORRT", "").strip().lower() in ("0", "false", "off", "no"):
        return "STATECAST_TENSORRT switches it off"
    if missing := [name for name in ("tensorrt", "onnx") if not importlib.util.find_spec(name)]:
        return f"{missing[0]} is not installed"
    return None


def version() -> str:
    return str(_library()[0].__version__)


def cache_folder() -> Path:
    if folder := os.environ.get("STATECAST_CACHE"):
        return Path(folder, "engines")
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "statecast", "engines")


class Engine:
    """Read from the cache, or else built, which can take minutes."""

    def __init__(self, recipe: Recipe) -> None:
        trt, logger = _library()
        self._runtime = trt.Runtime(logger)  # It must outlive its engines.
        path = cache_folder() / f"{_key(recipe)}.engine"
        plan = _read_plan(path)
        engine = None if plan is None else self._runtime.deserialize_cuda_engine(plan)
        if engine is None:
            plan = _build_plan(recipe)
            engine = _given(self._runtime.deserialize_cuda_engine(plan), "load its engine")
            _write_plan(path, plan)
        self._engine = engine
        self._context = _given(engine.create_execution_context(), "find memory for its engine")
        self._lock = threading.Lock()
        names = [engine.get_tensor_name(index) for index in range(engine.num_io_tensors)]
        self._inputs = [n for n in names if engine.get_tensor_mode(n) == trt.TensorIOMode.INPUT]
        self._outputs = [name for name in names if name not in self._inputs]

    def run(
        self,
        inputs: Mapping[str, tuple[int, Shape]],
        allocate: Callable[[str, Shape], int],
        stream: int,
    ) -> None:
        """Queues it on a CUDA stream. An input is an address and a shape.

        `allocate` gives the address for each output. All are contiguous, and have the graph's
        types. The engine has one set of working memory, so keep to one stream.
        """
        context = self._context
        with self._lock:
            for name in self._inputs:
                address, shape = inputs[name]
                _given(context.set_input_shape(name, shape), f"take the shape {shape}")
                _given(context.set_tensor_address(name, address), f"read {name}")
            for name in self._outputs:
                address = allocate(name, tuple(context.get_tensor_shape(name)))
                _given(context.set_tensor_address(name, address), f"write {name}")
            _given(context.execute_async_v3(stream), "run its engine")


@functools.cache
def _library() -> tuple[Any, Any]:
    """The module, and the one logger that a process may have."""
    try:
        trt = importlib.import_module("tensorrt")
    except (ImportError, OSError) as error:
        raise EngineError(f"TensorRT does not load ({error})") from error
    if int(trt.__version__.split(".")[0]) != MAJOR_VERSION:
        raise EngineError(f"TensorRT is {trt.__version__}, and Statecast needs {MAJOR_VERSION}")
    return trt, trt.Logger(trt.Logger.ERROR)


def _given(answer: Any, doing: str) -> Any:
    """TensorRT logs why a call failed, and returns None or False."""
    if answer is None or answer is False:
        raise EngineError(f"TensorRT could not {doing}")
    return answer


def _key(recipe: Recipe) -> str:
    ranges = {name: (sizes.least, sizes.most) for name, sizes in recipe.sizes.items()}
    facts = json.dumps([recipe.model, version(), recipe.gpu, ranges], sort_keys=True)
    return hashlib.sha256(facts.encode()).hexdigest()[:40]


def _build_plan(recipe: Recipe) -> memoryview:
    trt, logger = _library()
    _log.info("building a TensorRT engine for %s, once; it can take minutes", recipe.name)
    builder = trt.Builder(logger)
    network = builder.create_network()
    parser = trt.OnnxParser(network, logger)
    with tempfile.TemporaryDirectory(prefix="statecast-") as folder:
        recipe.write_onnx(path := Path(folder, "network.onnx"))
        if not parser.parse_from_file(str(path)):
            reason = parser.get_error(0).desc() if parser.num_errors else "no reason given"
            raise EngineError(f"TensorRT could not read the graph ({reason})")
        profile, config = builder.create_optimization_profile(), builder.create_builder_config()
        for index in range(network.num_inputs):  # An exporter drops the inputs that nothing reads.
            name = network.get_input(index).name
            sizes = recipe.sizes[name]
            if sizes.least != sizes.most:
                profile.set_shape(name, sizes.least, sizes.usual, sizes.most)
        _given(config.add_optimization_profile(profile) >= 0, "take the range of sizes")
        plan = _given(builder.build_serialized_network(network, config), "build an engine")
    return memoryview(plan).cast("B")


def _read_plan(path: Path) -> memoryview | None:
    """An engine is code for the GPU, so a damaged one never reaches TensorRT."""
    try:
        stored = memoryview(path.read_bytes())
    except OSError:
        return None
    digest, plan = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
    return plan if hashlib.sha256(plan).digest() == digest else None


def _write_plan(path: Path, plan: memoryview) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_output(path) as draft, draft.open("wb") as file:
            file.write(hashlib.sha256(plan).digest())
            file.write(plan)
    except (OSError, StatecastError) as error:
        _log.warning("the engine is not kept, so it will be built again: %s", error)
