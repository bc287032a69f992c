import sys

import pytest

from statecast_neural.inference import engines
from tests.diffusion.conftest import models, one_thread  # noqa: F401
from tests.inference import stand_in


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("STATECAST_CACHE", str(tmp_path))
    monkeypatch.delenv("STATECAST_TENSORRT", raising=False)
    engines._library.cache_clear()
    yield tmp_path / "engines"
    engines._library.cache_clear()


@pytest.fixture
def tensorrt(monkeypatch):
    """The stand-in, installed as TensorRT."""
    monkeypatch.setitem(sys.modules, "tensorrt", made := stand_in.module())
    return made
