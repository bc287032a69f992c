"""What every test shares: Godot, and property tests that run the same way each time."""

import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "statecast",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("statecast")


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
