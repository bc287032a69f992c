"""Puts TensorRT behind a torch module, so that the pipeline that calls it need not know.

A call's tensors are the graph's inputs, and its other arguments are traced in as constants. The
last two axes of pictures and latents are dynamic.
"""

import functools
import hashlib
import math
import warnings
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_flatten, tree_leaves, tree_unflatten

from statecast_neural.inference.engines import Engine, Recipe, Shape, Sizes, why_unused
from statecast_neural.inference.trial import Trial

_OPSET = 18
# The error's share of the answer, both as root mean squares. Two runs in half precision differ.
_TOLERANCE = {torch.bfloat16: 0.08}
_USUAL_TOLERANCE = 0.03
_HALVINGS = 8  # A U-Net takes other steps for sides that do not divide by up to this.


def accelerate(module: nn.Module, name: str) -> None:
    """Does nothing unless the module is on an NVIDIA GPU and TensorRT is installed."""
    device = next(module.parameters()).device
    if device.type == "cuda" and why_unused() is None:
        module.forward = EngineForward(module, name)


class EngineForward:
    """Stands in for `module.forward`. The module keeps its weights, to compare and fall back."""

    def __init__(self, module: nn.Module, name: str) -> None:
        self._module, self._name, self._forward = module, name, module.forward
        weight = next(module.parameters())
        self._device = weight.device
        self.trial = Trial(name, _difference, _TOLERANCE.get(weight.dtype, _USUAL_TOLERANCE))
        self._engines: dict[str, tuple[Engine, Any, list[torch.dtype]]] = {}

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        call = _Call(args, kwargs)
        case = call.kind, tuple(tensor.shape for tensor in call.tensors)
        answer = self.trial.answer(
            case, lambda: self._run(call), lambda: self._forward(*args, **kwargs)
        )
        if self.trial.fault:
            self._engines.clear()
        return answer

    def _run(self, call: "_Call") -> Any:
        tensors = [tensor.to(self._device).contiguous() for tensor in call.tensors]
        with torch.cuda.device_of(tensors[0]):
            if call.kind not in self._engines:
                self._engines[call.kind] = self._load(call, tensors)
            engine, layout, dtypes = self._engines[call.kind]
            answers: dict[str, Tensor] = {}

            def allocate(name: str, shape: Shape) -> int:
                dtype = dtypes[int(name.removeprefix("out"))]
                answers[name] = torch.empty(shape, dtype=dtype, device=self._device)
                return answers[name].data_ptr()

            inputs = {f"in{i}": (t.data_ptr(), tuple(t.shape)) for i, t in enumerate(tensors)}
            stream = torch.cuda.current_stream().cuda_stream if tensors[0].is_cuda else 0
            engine.run(inputs, allocate, stream)
        return tree_unflatten([answers[f"out{index}"] for index in range(len(dtypes))], layout)

    def _load(self, call: "_Call", tensors: list[Tensor]) -> tuple[Engine, Any, list[torch.dtype]]:
        forward = functools.partial(call.through, self._forward)
        with torch.no_grad():
            answers, layout = tree_flatten(forward(tensors))
        sizes = {f"in{index}": call.sizes_of(tensor) for index, tensor in enumerate(tensors)}
        gpu = str(self._device)
        if self._device.type == "cuda":
            gpu = f"{torch.cuda.get_device_name()} {torch.cuda.get_device_capability()}"
        write = functools.partial(_export, _Flat(self._module, forward), tensors, len(answers))
        engine = Engine(Recipe(self._name, f"{self._digest} {call.kind}", gpu, sizes, write))
        return engine, layout, [answer.dtype for answer in answers]

    @functools.cached_property
    def _digest(self) -> str:
        """Of the weights, the settings, and the code that is traced."""
        config = getattr(self._module, "config", {})
        settings = sorted((k, v) for k, v in config.items() if not k.startswith("_"))
        code = self._module, torch.__version__, version("diffusers")
        digest = hashlib.sha256(repr((settings, code)).encode())
        for weight in self._module.state_dict().values():
            digest.update(weight.reshape(-1).view(torch.uint8).cpu().numpy().data)
        return digest.hexdigest()


class _Call:
    """The arguments of one call. Calls of the same `kind` share an engine."""

    def __init__(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self._leaves, self._layout = tree_flatten((args, kwargs))
        self.tensors = [leaf for leaf in self._leaves if isinstance(leaf, Tensor)]
        self._sides = next(tensor.shape[-2:] for tensor in self.tensors if _is_picture(tensor))
        self._most = 1 << (max(self._sides) - 1).bit_length()
        self._least = min(max(self._most // 4, 1), 1 << (min(self._sides).bit_length() - 1))
        described = [
            (leaf.dtype, self.sizes_of(leaf).most) if isinstance(leaf, Tensor) else leaf
            for leaf in self._leaves
        ]
        divisor = math.gcd(*self._sides, _HALVINGS)
        self.kind = repr((list(kwargs), described, self._least, divisor))

    def through(self, forward: Callable[..., Any], tensors: Sequence[Tensor]) -> Any:
        """Makes the call, with `tensors` in place of its own."""
        given = iter(tensors)
        leaves = [next(given) if isinstance(leaf, Tensor) else leaf for leaf in self._leaves]
        args, kwargs = tree_unflatten(leaves, self._layout)
        return forward(*args, **kwargs)

    def sizes_of(self, tensor: Tensor) -> Sizes:
        """Every picture is the first one's size times a power of two, rounded up."""
        shape = tuple(tensor.shape)
        if not _is_picture(tensor):
            return Sizes(shape, shape, shape)
        ratio = 2.0 ** math.floor(math.log2(max(shape[-2:]) / max(self._sides)))
        least, most = (math.ceil(side * ratio) for side in (self._least, self._most))
        return Sizes((*shape[:-2], least, least), shape, (*shape[:-2], most, most))


class _Flat(nn.Module):
    """Tensors in and tensors out, as the exporter wants. It holds `module` for its weights."""

    def __init__(self, module: nn.Module, call: Callable[[Sequence[Tensor]], Any]) -> None:
        super().__init__()
        self.module, self._call = module, call
        self.eval()

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        return tuple(tree_leaves(self._call(tensors)))


def _is_picture(tensor: Tensor) -> bool:
    return tensor.ndim >= 4


def _export(flat: _Flat, tensors: Sequence[Tensor], outputs: int, path: Path) -> None:
    # Sides have no shared names: TensorRT takes axes of one name to be equal.
    axes = {
        f"in{index}": {tensor.ndim - 2: f"height{index}", tensor.ndim - 1: f"width{index}"}
        for index, tensor in enumerate(tensors)
        if _is_picture(tensor)
    }
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            flat,
            tuple(tensors),
            str(path),
            input_names=[f"in{index}" for index in range(len(tensors))],
            output_names=[f"out{index}" for index in range(outputs)],
            dynamic_axes=axes,
            opset_version=_OPSET,
            dynamo=False,  # Tracing needs no further package, and takes seconds.
        )


def _difference(answer: Any, expected: Any) -> float:
    shares = [
        (ours.float() - theirs.float()).norm() / theirs.float().norm().clamp(min=1e-6)
        for ours, theirs in zip(tree_leaves(answer), tree_leaves(expected), strict=True)
    ]
    return float(torch.stack(shares).detach().max())
