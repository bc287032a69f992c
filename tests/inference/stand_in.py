"""What Statecast uses of TensorRT, over ONNX Runtime and the host's memory.

It keeps the rules that TensorRT documents: failures are None or False, a dynamic input needs a
profile, shapes keep within it, and every tensor needs an address. test_real_api.py holds its names
and arguments to the real module's.
"""

import ctypes
import enum
import json
import types
from importlib.machinery import ModuleSpec

import numpy as np
import onnx
import onnxruntime
from onnx.helper import tensor_dtype_to_np_dtype


def module(version="11.4.0"):
    """`builds` and `runs` list what it has done, and `faults` makes it go wrong."""
    made = types.ModuleType("tensorrt")
    made.__spec__, made.__version__ = ModuleSpec("tensorrt", None), version
    for each in (Builder, Logger, OnnxParser, Runtime, TensorIOMode):
        setattr(made, each.__name__, each)
    made.builds = Builder.builds = []
    made.runs = IExecutionContext.runs = []
    made.faults = IExecutionContext.faults = Builder.faults = {}
    return made


class TensorIOMode(enum.Enum):
    INPUT = 1
    OUTPUT = 2


class Logger:
    ERROR = 1

    def __init__(self, min_severity):
        pass


class INetworkDefinition:
    @property
    def num_inputs(self):
        return len(self._model.graph.input)

    def get_input(self, index):
        return self._model.graph.input[index]


class OnnxParser:
    num_errors = 0

    def __init__(self, network, logger):
        self._network = network

    def parse_from_file(self, model):
        self._network._model = onnx.load(model)
        onnx.checker.check_model(self._network._model, full_check=True)
        self.num_errors = int("parse" in Builder.faults)
        return not self.num_errors

    def get_error(self, index):
        return ParserError()


class ParserError:
    def desc(self):
        return "an unknown operator"


class IOptimizationProfile:
    def set_shape(self, input, min, opt, max):
        if not all(a <= b <= c for a, b, c in zip(min, opt, max, strict=True)):
            raise ValueError("Shapes provided for profile are inconsistent")
        self._ranges[input] = min, max


class IBuilderConfig:
    def add_optimization_profile(self, profile):
        self._ranges = profile._ranges
        return 0


class Builder:
    def __init__(self, logger):
        pass

    def create_network(self):
        return INetworkDefinition()

    def create_builder_config(self):
        return IBuilderConfig()

    def create_optimization_profile(self):
        profile = IOptimizationProfile()
        profile._ranges = {}
        return profile

    def build_serialized_network(self, network, config):
        model, ranges = network._model, dict(config._ranges)
        for each in model.graph.input:
            sides = [side.dim_value or None for side in each.type.tensor_type.shape.dim]
            if each.name not in ranges and None in sides:
                return None
            ranges.setdefault(each.name, (sides, sides))
        if "build" in self.faults:
            return None
        plan = json.dumps(ranges).encode() + b"\n" + model.SerializeToString()
        if "ends" in self.faults:  # The shapes must fit one another at both ends of the profile.
            engine = ICudaEngine(plan)
            for end in (0, 1):
                engine._answer({n: np.zeros(r[end], engine._types[n]) for n, r in ranges.items()})
        self.builds.append(model)
        return plan


class Runtime:
    def __init__(self, logger):
        pass

    def deserialize_cuda_engine(self, serialized_engine):
        return ICudaEngine(bytes(serialized_engine))


class ICudaEngine:
    def __init__(self, plan):
        ranges, model = plan.split(b"\n", 1)
        graph, options = onnx.load_from_string(model).graph, onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        self._session = onnxruntime.InferenceSession(model, options)
        self._ranges, self._outputs = json.loads(ranges), [each.name for each in graph.output]
        self._types = {
            each.name: tensor_dtype_to_np_dtype(each.type.tensor_type.elem_type)
            for each in (*graph.input, *graph.output)
        }

    @property
    def num_io_tensors(self):
        return len(self._types)

    def get_tensor_name(self, index):
        return sorted(self._types, reverse=True)[index]  # No order is promised.

    def get_tensor_mode(self, name):
        return TensorIOMode.INPUT if name in self._ranges else TensorIOMode.OUTPUT

    def create_execution_context(self):
        context = IExecutionContext()
        context._engine, context._shapes, context._addresses, context._answers = self, {}, {}, None
        return context

    def _answer(self, inputs):
        return dict(zip(self._outputs, self._session.run(None, inputs), strict=True))


class IExecutionContext:
    def set_input_shape(self, name, shape):
        least, most = self._engine._ranges[name]
        self._shapes[name], self._answers = shape, None
        return all(a <= b <= c for a, b, c in zip(least, shape, most, strict=True))

    def set_tensor_address(self, name, memory):
        self._addresses[name] = memory
        return name in self._engine._types

    def get_tensor_shape(self, name):
        if self._answers is None:  # Running the graph is the shortest way to its shapes.
            inputs = {each: self._at(each, shape) for each, shape in self._shapes.items()}
            self._answers = self._engine._answer(inputs)
        return self._answers[name].shape

    def execute_async_v3(self, stream_handle):
        if "run" in self.faults or self._addresses.keys() != self._engine._types.keys():
            return False
        for name, answer in self._answers.items():
            self._at(name, answer.shape)[...] = answer + self.faults.get("offset", 0)
        self.runs.append(dict(self._shapes))
        return True

    def _at(self, name, shape):
        dtype = self._engine._types[name]
        memory = ctypes.c_char * (int(np.prod(shape)) * dtype.itemsize)
        return np.frombuffer(memory.from_address(self._addresses[name]), dtype).reshape(shape)
