"""The light network behind the stand-in for TensorRT, on the emulated device."""

import dataclasses
import sys

import numpy as np
import onnx
import pytest
import torch

from statecast.device import DeviceArray
from statecast_neural.bake.light_network import LightUNet
from statecast_neural.doctor import light_on_device
from statecast_neural.inference import engines, light
from statecast_neural.look.light_network import LightNetwork
from statecast_neural.look.renderer import LookRenderer
from tests.inference import stand_in
from tests.neural import toy


def graph(seed=0):
    torch.manual_seed(seed)
    network = LightUNet()
    torch.nn.init.normal_(network.last.weight, std=0.3)
    return network.to_onnx()


def error(network, height=32, width=48, device="emulated"):
    """Of its answer on the device, against its answer on the host."""
    guide = np.random.default_rng(0).random((12, height, width), np.float32)
    answer = network.correct(DeviceArray.from_numpy(guide, device))
    assert answer.device == device
    return np.abs(answer.numpy() - network.correct(guide)).max()


def test_one_engine_in_half_precision_serves_every_usual_size(tensorrt):
    network = LightNetwork(graph())
    for size in ((32, 48), (16, 16), (16, 1024)):
        assert 0 < error(network, *size) < 1 / 255
    (built,) = tensorrt.builds
    weights = {each.data_type for each in built.graph.initializer if len(each.dims) == 4}
    assert weights == {onnx.TensorProto.FLOAT16}
    assert error(network, 16, 1040) > 0 and len(tensorrt.builds) == 2


def test_an_engine_is_kept_for_its_model_version_and_gpu(tensorrt, monkeypatch, cache):
    def builds(seed=0, width=48):
        assert error(LightNetwork(graph(seed)), width=width) > 0
        return len(tensorrt.builds)

    assert (builds(), builds(width=64), builds(seed=1)) == (1, 1, 2)
    tensorrt.__version__ = "11.5.0"
    assert builds() == 3
    monkeypatch.setattr(light, "describe", lambda device: "another GPU")
    assert (builds(), builds()) == (4, 4)
    for path in cache.iterdir():
        path.write_bytes(path.read_bytes()[:-1])
    assert (builds(), builds()) == (5, 5)


def test_a_cache_that_cannot_be_written_costs_only_time(tensorrt, cache, caplog):
    cache.touch()
    assert error(LightNetwork(graph())) > 0 and "the engine is not kept" in caplog.text


@pytest.mark.parametrize(
    "fault, value, words",
    [
        ("parse", True, "could not read the graph (an unknown operator)"),
        ("build", True, "could not build an engine"),
        ("run", True, "could not run its engine"),
        ("offset", 0.02, "differs from the reference's by 0.02"),
        ("offset", np.nan, "differs from the reference's by nan"),
    ],
)
def test_a_fault_falls_back_with_one_message(tensorrt, caplog, fault, value, words):
    tensorrt.faults[fault] = value
    network = LightNetwork(graph())
    assert error(network) == error(network, 16, 16) == 0
    assert caplog.text.count("runs without TensorRT") == 1 and words in caplog.text


def test_another_major_version_is_named(monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "tensorrt", stand_in.module("10.16.1"))
    assert error(LightNetwork(graph())) == 0
    assert f"is 10.16.1, and Statecast needs {engines.MAJOR_VERSION}" in caplog.text


def test_it_can_be_switched_off(tensorrt, monkeypatch):
    monkeypatch.setenv("STATECAST_TENSORRT", "0")
    assert error(LightNetwork(graph())) == 0 and not tensorrt.builds


def test_a_frame_is_lit_without_leaving_the_device(tensorrt, monkeypatch):
    renderer = LookRenderer(dataclasses.replace(toy.ball_look(), light_network=graph()))
    stream = renderer.open_stream({"device": "emulated"})
    shot = toy.shot([toy.floor(), ("ball", toy.pose((0, 0, 0)))])
    stream.draw_on_device(shot)  # The first is compared with the host's.
    with monkeypatch.context() as patch:
        patch.delattr(DeviceArray, "numpy")
        frame = stream.draw_on_device(shot)
    lit, unlit = (
        renderer.open_stream({"light_network": wanted}).push(shot)[0].rgb.astype(int)
        for wanted in (True, False)
    )
    assert len(tensorrt.runs) == 2
    assert np.abs(frame.rgb.numpy() - lit).mean() < 0.2 < np.abs(unlit - lit).mean() / 10


def test_the_doctor_tells_a_sound_engine_from_a_wrong_one(tensorrt):
    assert light_on_device(graph(), "emulated").status == "ok"
    tensorrt.faults["offset"] = 0.02
    assert light_on_device(graph(), "emulated").status == "failed"


@pytest.mark.gpu
def test_a_real_engine_agrees_with_onnx_runtime():
    pytest.importorskip("tensorrt", reason="needs the extra `tensorrt`")
    network = LightNetwork(graph())
    for size in ((192, 320), (544, 960)):
        assert 0 < error(network, *size, device="cuda") < 2 / 255
