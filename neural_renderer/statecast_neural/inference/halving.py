"""Rewrites a light network's ONNX graph to compute in half precision."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


def halved(model_bytes: bytes) -> bytes:
    """Its input and output stay float32, which the marcher writes and reads."""
    model = onnx.load_from_string(model_bytes)
    graph = model.graph
    scales = {name for node in graph.node if node.op_type == "Resize" for name in node.input[1:]}
    for constant in graph.initializer:
        if constant.data_type == TensorProto.FLOAT and constant.name not in scales:
            values = numpy_helper.to_array(constant).astype(np.float16)
            constant.CopyFrom(numpy_helper.from_array(values, constant.name))
    source, answer = graph.input[0].name, graph.output[0].name
    inner = {source: f"{source}_half", answer: f"{answer}_half"}
    for node in graph.node:
        node.input[:] = [inner.get(name, name) for name in node.input]
        node.output[:] = [inner.get(name, name) for name in node.output]
    graph.node.insert(
        0, helper.make_node("Cast", [source], [inner[source]], to=TensorProto.FLOAT16)
    )
    graph.node.append(helper.make_node("Cast", [inner[answer]], [answer], to=TensorProto.FLOAT))
    return bytes(model.SerializeToString())
