import os
import re
from functools import cache, partial

import pytest

from tests.godot.conftest import playground  # noqa: F401
from tests.godot.rig import Painter, serving
from tests.unreal import rig


@pytest.fixture(scope="session")
def build(pytestconfig):
    """Objects are kept between runs, apart for each set of flags and each of xdist's workers."""
    flags = os.environ.get("STAND_IN_FLAGS", "-O0")
    worker = os.environ.get("PYTEST_XDIST_WORKER", "")
    folder = pytestconfig.cache.mkdir("unreal" + worker + re.sub(r"\W+", "-", flags))
    return cache(partial(rig.build, folder=folder, flags=flags))


@pytest.fixture(scope="session")
def stand_in(build):
    return build("stand_in")


@pytest.fixture
def game(stand_in):
    with rig.running(stand_in) as game:
        yield game


@pytest.fixture
def painter():
    return Painter()


@pytest.fixture
def shot(game, painter):
    """Plays one tick in lockstep against a real service, and returns what its renderer got."""

    def play():
        (tick,) = game.ticks()
        assert tick.shown == tick.number == painter.shots[-1].tick, game.failures
        return painter.shots[-1]

    with serving(painter) as service:
        game("lockstep", 1)
        game.show(service.endpoint)
        yield play
