"""What every test shares: Godot, devices, and property tests that run the same way each time."""

import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from statecast.device import describe
from statecast.errors import DeviceError

settings.register_profile(
    "statecast",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("statecast")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not shutil.which("nvidia-smi"):
        pytest.skip("needs an NVIDIA GPU")


@pytest.fixture
def torch_gpu():
    import torch

    if not torch.cuda.is_available():
        pytest.skip("needs a GPU, and a build of torch for CUDA")
    return "cuda"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """With STATECAST_REQUIRE_GPU set, as by `tools/check-gpu`, a GPU test that skips fails."""
    report = yield
    is_required = os.environ.get("STATECAST_REQUIRE_GPU") and item.get_closest_marker("gpu")
    if is_required and report.skipped:
        report.outcome, report.longrepr = "failed", report.longrepr[2]
    return report


@pytest.fixture(scope="session")
def godot() -> Path:
    """The Godot binary. CI must have one, and so must anyone who sets GODOT."""
    name = os.environ.get("GODOT") or "godot"
    if found := shutil.which(name):
        return Path(found).absolute()
    if os.environ.get("GODOT"):
        pytest.fail(f"GODOT is {name}, which is not a program")
    reason = "needs Godot 4: set GODOT, or put godot on PATH"
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(params=["emulated", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request) -> str:
    """Each device that kernels run on."""
    try:
        describe(request.param)
    except DeviceError as error:
        pytest.skip(str(error))
    return request.param
