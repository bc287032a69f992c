import os

import pytest

from tests.godot.conftest import playground  # noqa: F401
from tests.godot.rig import Painter, serving
from tests.unreal import rig


@pytest.fixture(scope="session")
def stand_in(tmp_path_factory):
    return rig.build(tmp_path_factory.mktemp("unreal"), os.environ.get("STAND_IN_FLAGS", "-O0"))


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
