"""Reads an ONNX graph's constants, so that playing does not need the package `onnx`."""

import numpy as np
from google.protobuf.empty_pb2 import Empty
from google.protobuf.unknown_fields import UnknownFieldSet

from statecast.arrays import F32

# Field numbers in onnx.proto.
_MODEL_GRAPH, _GRAPH_INITIALIZER, _TENSOR_RAW_DATA = 7, 5, 9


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
