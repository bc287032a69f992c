"""Reads an ONNX graph's constants and steps, so that playing does not need the package `onnx`."""

import numpy as np
from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet

from statecast import limits
from statecast.arrays import F32
from statecast.errors import InputError

# Field numbers in onnx.proto.
_MODEL_GRAPH, _GRAPH_INITIALIZER, _TENSOR_RAW_DATA = 7, 5, 9
_MODEL_FUNCTIONS, _GRAPH_NODE, _GRAPH_SPARSE, _NODE_OP_TYPE, _TENSOR_EXTERNAL = 25, 1, 15, 4, 13

MOST_STEPS = 256
_OPERATORS = frozenset(
    b"Add Clip Concat Conv DepthToSpace LeakyRelu Mul Relu Resize Sigmoid Softsign Sub Tanh".split()
)


def check_plain(model: bytes) -> None:
    """ONNX can also loop for ever and read files, and a look may come from anyone."""
    graph = b"".join(_fields(model, _MODEL_GRAPH))  # Protobuf merges those that repeat.
    nodes = _fields(graph, _GRAPH_NODE)
    limits.check(len(nodes), MOST_STEPS, "steps in a light network")
    for name in (name for node in nodes for name in _fields(node, _NODE_OP_TYPE)):
        if name not in _OPERATORS:
            raise InputError(f"the operator {name.decode(errors='replace')!r:.40} is not allowed")
    outside = (_fields(each, _TENSOR_EXTERNAL) for each in _fields(graph, _GRAPH_INITIALIZER))
    if any(outside) or _fields(graph, _GRAPH_SPARSE) or _fields(model, _MODEL_FUNCTIONS):
        raise InputError("functions, sparse weights and weights in other files are not allowed")


def constants_of(model: bytes) -> list[F32]:
    """In the file's order, flat, and each taken for raw float32."""
    return [
        np.frombuffer(raw, "<f4", len(raw) // 4).astype(np.float32)
        for graph in _fields(model, _MODEL_GRAPH)
        for tensor in _fields(graph, _GRAPH_INITIALIZER)
        for raw in _fields(tensor, _TENSOR_RAW_DATA)
    ]


def _fields(message: bytes, number: int) -> list[bytes]:
    unknown = UnknownFieldSet(Empty.FromString(message))
    fields = (unknown[index] for index in range(len(unknown)))
    return [f.data for f in fields if f.field_number == number and isinstance(f.data, bytes)]
