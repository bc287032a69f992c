"""Arrays that stay on a device, and lending them through DLPack."""

import gc
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from statecast import InputError, Projector
from statecast.device import DeviceArray, backends, built_with_cuda
from tests.projector.scenes import SQUARE, clutter


@pytest.fixture
def torch(device):
    torch = pytest.importorskip("torch")
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("this build of torch cannot use the GPU")
    return torch


@pytest.mark.parametrize("shape", [(), (0, 3), (5, 7, 3), (9_000_001,)])
def test_values_come_back_as_they_went(device, shape):
    values = np.random.default_rng(0).random(shape, np.float32)
    back = DeviceArray.from_numpy(values.T, device).numpy()
    np.testing.assert_array_equal(back, values.T, strict=True)


def test_torch_shares_a_map_in_place_and_keeps_it_alive(device, torch):
    boxes = clutter(200)
    expected, maps = (
        Projector().compile(boxes, SQUARE),
        Projector().compile_on(device, boxes, SQUARE),
    )
    names = ("identity", "direction", "depth")
    tensors = [torch.from_dlpack(getattr(maps, name)) for name in names]
    copies = [getattr(maps, name).numpy() for name in names]
    assert tensors[2].data_ptr() == maps.depth.address
    assert tensors[2].is_cuda == (device == "cuda")
    del maps
    gc.collect()
    Projector().compile_on(device, clutter(200, seed=1), SQUARE)
    for tensor, copy in zip(tensors, copies, strict=True):
        np.testing.assert_array_equal(tensor.cpu().numpy(), copy, strict=True)
    assert (copies[0] == expected.identity).mean() > 0.99


def test_what_torch_writes_is_in_the_array(device, torch):
    array = DeviceArray.from_numpy(np.arange(6, dtype=np.int32).reshape(2, 3), device)
    torch.utils.dlpack.from_dlpack(array.__dlpack__())[1] *= 2  # The capsule before DLPack 1.0.
    assert array.numpy().tolist() == [[0, 1, 2], [6, 8, 10]]


@pytest.mark.gpu
@pytest.mark.parametrize("device", ["cuda"], indirect=True)
def test_another_stream_waits_for_the_maps(device, torch):
    camera = SQUARE.resized(4096, 4096)
    maps = Projector().compile_on(device, clutter(3000), camera)
    with torch.cuda.stream(torch.cuda.Stream()):
        depth = torch.from_dlpack(maps.depth).clone().cpu()
    np.testing.assert_array_equal(depth.numpy(), maps.depth.numpy())


def test_nothing_is_copied_unasked(device):
    array = DeviceArray((2,), np.uint8, device)
    with pytest.raises(TypeError, match=r"\.numpy\(\) copies it back"):
        np.asarray(array)
    with pytest.raises(BufferError, match="only shared in place"):
        array.__dlpack__(copy=True)


@pytest.mark.parametrize(
    ("shape", "dtype", "words"),
    [((2,), object, "not object"), ((-1,), "u1", "shape"), ((2**30, 2**30), "u1", "shape")],
)
def test_a_senseless_array_is_refused(shape, dtype, words):
    with pytest.raises(InputError, match=words):
        DeviceArray(shape, dtype, "emulated")


def test_every_back_end_is_listed_with_what_it_is_or_lacks():
    found = {backend.name: backend for backend in backends()}
    assert found["cpu"].available and found["emulated"].available and found["cuda"].detail


def test_without_a_gpu_cuda_is_refused_with_the_reason_and_the_cpu_still_draws():
    script = """
from statecast import Boxes, Camera, Projector, StatecastError
shot = Boxes([7], [[[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, -5]]], ["a"]), Camera.perspective(
    width=1, height=1)
try:
    Projector().compile_on("cuda", *shot)
except StatecastError as error:
    print(error, Projector().compile(*shot).identity)
"""
    hidden = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    said = subprocess.check_output([sys.executable, "-c", script], env=hidden, text=True)
    reasons = ("NVIDIA driver", "GPU") if built_with_cuda() else ("built without CUDA",)
    assert any(reason in said for reason in reasons) and "[[7]]" in said


@pytest.mark.skipif(
    not (os.environ.get("CI") and shutil.which("nvcc"))
    or os.environ.get("STATECAST_CUDA") == "OFF",
    reason="only CI insists on it, where there is nvcc",
)
def test_ci_has_compiled_the_kernels_for_cuda():
    assert built_with_cuda()
