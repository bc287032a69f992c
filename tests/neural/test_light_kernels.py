"""The light network in our own kernels, against ONNX Runtime."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
import torch

from statecast_neural import _marcher
from statecast_neural.bake import light_network as training
from statecast_neural.look.light_network import LightNetwork, in_onnx_runtime
from statecast_neural.look.onnx_graph import constants_of


def graph():
    torch.manual_seed(0)
    network = training.LightUNet()
    for parameter in network.last.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    return network.to_onnx()


def guide(height, width):
    return np.random.default_rng(width).random((12, height, width), np.float32)


def test_one_network_serves_every_size_from_any_thread():
    made = graph()
    kernels, reference = _marcher.Light(constants_of(made)), in_onnx_runtime(made)
    guides = [guide(*size) for size in ((192, 320), (16, 16), (16, 112), (80, 16), (48, 64))] * 2
    with ThreadPoolExecutor(3) as threads:
        for each, answer in zip(guides, threads.map(kernels.correct, guides), strict=True):
            assert answer.std() > 0.01 and np.abs(answer - reference(each)).max() < 1e-5
    assert LightNetwork(made).is_native == (_marcher.instruction_set() != "portable")


@pytest.mark.parametrize("size", [(0, 16), (16, 24), (8, 16)])
def test_a_guide_that_does_not_halve_evenly_is_refused(size):
    with pytest.raises(ValueError, match="multiples of 16"):
        _marcher.Light(constants_of(graph())).correct(guide(*size))


def test_another_architecture_runs_as_its_graph_says(monkeypatch):
    same_weights = onnx.load_from_string(graph())
    next(n for n in same_weights.graph.node if n.op_type == "Softsign").op_type = "Tanh"
    monkeypatch.setattr(training, "_WIDTHS", (8, 16, 24, 32))
    for made in (same_weights.SerializeToString(), graph()):
        network, given = LightNetwork(made), guide(32, 32)
        assert not network.is_native
        assert np.array_equal(network.correct(given), in_onnx_runtime(made)(given))
