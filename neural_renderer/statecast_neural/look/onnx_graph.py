"""Reads and checks a light network's ONNX graph, so that playing needs no package `onnx`."""

import math
from collections.abc import Mapping
from functools import cache
from itertools import zip_longest
from typing import Any

import numpy as np
from google.protobuf import descriptor_pb2, message_factory

from statecast import limits
from statecast.arrays import F32
from statecast.errors import InputError
from statecast_neural.look.marcher import GUIDE_CHANNELS

MOST_STEPS = 256
MOST_NUMBERS = 512  # That all steps hold for each pixel of a guide. A bake's network holds 127.

_TILE = 16  # A guide's sides are multiples of it.
_LANES = 16  # ONNX Runtime pads a convolution's channels to as many as this.
_OPERATORS = frozenset(
    b"Add Clip Concat Conv DepthToSpace LeakyRelu Mul Relu Resize Sigmoid Softsign Sub Tanh".split()
)

# What is read of onnx.proto: each field's number and type. A star repeats it.
_SCHEMA = {
    "Model": {"graph": (7, "Graph"), "functions": (25, "bytes*")},
    "Graph": {"nodes": (1, "Node*"), "constants": (5, "Tensor*"), "sparse": (15, "bytes*")},
    "Node": {
        "inputs": (1, "bytes*"),
        "outputs": (2, "bytes*"),
        "operator": (4, "bytes"),
        "attributes": (5, "Attribute*"),
        "domain": (7, "bytes"),
    },
    "Attribute": {"name": (1, "bytes"), "number": (3, "int64"), "numbers": (8, "int64*")},
    "Tensor": {
        "shape": (1, "int64*"),
        "name": (8, "bytes"),
        "raw": (9, "bytes"),
        "external": (13, "bytes*"),
    },
}

Shape = tuple[int, ...]


def check_plain(data: bytes) -> None:
    """ONNX can also loop for ever, read files and fill the memory, and a look may be anyone's."""
    model = _model_class().FromString(data)
    graph = model.graph
    limits.check(len(graph.nodes), MOST_STEPS, "steps in a light network")
    for node in graph.nodes:
        name = node.domain + b"." + node.operator if node.domain else node.operator
        if name not in _OPERATORS:
            raise InputError(f"the operator {name.decode(errors='replace')!r:.40} is not allowed")
    if model.functions or graph.sparse or any(each.external for each in graph.constants):
        raise InputError("functions, sparse weights and weights in other files are not allowed")
    _check_sizes(graph)


def constants_of(data: bytes) -> list[F32]:
    """In the file's order, flat, and each taken for raw float32."""
    return [_floats(each) for each in _model_class().FromString(data).graph.constants]


def _check_sizes(graph: Any) -> None:
    """Follows one tile through the steps. No side grows faster than the guide's own does."""
    shapes: dict[bytes, Shape] = {b"guide": (1, GUIDE_CHANNELS, _TILE, _TILE)}

    def define(name: bytes, shape: Shape) -> None:
        if not name or name in shapes or min(shape, default=1) < 1:
            raise InputError("each tensor needs a name of its own, and a size")
        shapes[name] = shape

    for each in graph.constants:
        if len(each.shape) > 4 or math.prod(each.shape) > each.ByteSize():
            raise InputError("a constant has more than four axes, or lacks its numbers")
        define(each.name, tuple(each.shape))
    constants, numbers = {each.name: each for each in graph.constants}, 0
    for node in graph.nodes:
        if len(node.outputs) != 1 or any(name and name not in shapes for name in node.inputs):
            raise InputError("each step must make one tensor, from those before it")
        shape, held = _step(node, [shapes[name] for name in node.inputs if name], constants)
        define(node.outputs[0], shape)
        numbers += held
        limits.check(-(-numbers // _TILE**2), MOST_NUMBERS, "numbers a pixel in a light network")


def _step(node: Any, inputs: list[Shape], constants: Mapping[bytes, Any]) -> tuple[Shape, int]:
    """At most: the shape that it makes, and how many numbers it holds meanwhile."""
    given = {each.name: each for each in node.attributes}
    if len(given) < len(node.attributes):
        raise InputError("a step has an attribute twice")
    shape = [max(sides) for sides in zip_longest(*map(reversed, inputs), fillvalue=1)][::-1]
    match node.operator:
        case b"Conv":
            if node.inputs[1] not in constants:
                raise InputError("a convolution's weights must be constants")
            return _convolved(inputs[0], inputs[1], given)
        case b"Resize":
            others = given.keys() & {b"antialias", b"axes"}
            if others or len(node.inputs) != 3 or node.inputs[1] or node.inputs[2] not in constants:
                raise InputError("a resizing may take only a constant scale for each axis")
            scales = _floats(constants[node.inputs[2]]).tolist()
            shape = [math.ceil(side * scale) for side, scale in zip(inputs[0], scales, strict=True)]
        case b"DepthToSpace":
            block, (batch, channels, height, width) = given[b"blocksize"].number, shape
            shape = [batch, channels // block**2, height * block, width * block]
        case b"Concat":
            axis = given[b"axis"].number
            shape[axis] = sum(each[axis] for each in inputs)
    return tuple(shape), math.prod(shape)


def _convolved(source: Shape, weights: Shape, given: Mapping[bytes, Any]) -> tuple[Shape, int]:
    """A kernel that trims the picture is not counted on, as it trims a large one no more."""
    pads, strides, dilations = (
        given[name].numbers if name in given else [usual] * 4
        for name, usual in ((b"pads", 0), (b"strides", 1), (b"dilations", 1))
    )
    if min(*strides, *dilations) < 1:
        raise InputError("a convolution's strides and dilations must be positive")
    (batch, channels, *sides), (made, _, *kernel) = source, weights
    height, width = (
        -(-(side + max(pads[k] + pads[k + 2] - dilations[k] * (kernel[k] - 1), 0)) // strides[k])
        for k, side in enumerate(sides)
    )
    held = max(made, _LANES) + channels * math.prod(kernel)  # It may unroll what it reads.
    return (batch, made, height, width), batch * held * height * width


def _floats(tensor: Any) -> F32:
    return np.frombuffer(tensor.raw, "<f4", len(tensor.raw) // 4).astype(np.float32)


@cache
def _model_class() -> Any:
    """Protobuf itself parses, so that a field that repeats means what it does to ONNX Runtime."""
    file = descriptor_pb2.FileDescriptorProto(name="light.proto")
    for message_name, fields in _SCHEMA.items():
        message = file.message_type.add(name=message_name)
        for name, (number, written) in fields.items():
            field, kind = message.field.add(name=name, number=number), written.removesuffix("*")
            field.label = field.LABEL_OPTIONAL if kind == written else field.LABEL_REPEATED
            if kind in _SCHEMA:
                field.type, field.type_name = field.TYPE_MESSAGE, f".{kind}"
            else:
                field.type = field.TYPE_BYTES if kind == "bytes" else field.TYPE_INT64
    return message_factory.GetMessages([file])["Model"]
