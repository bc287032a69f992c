from contextlib import ExitStack

import pytest

from statecast.service import Service
from tests.service.rig import ANY_PORT, Counter, Dealer


@pytest.fixture
def serve():
    """Starts a service on a thread, with one renderer or a catalog."""
    with ExitStack() as services:

        def start(renderer=None, *, renderers=None, endpoint=ANY_PORT, **options):
            service = Service(endpoint, renderers or {"test": renderer or Counter()}, **options)
            return services.enter_context(service).start()

        yield start


@pytest.fixture
def dial():
    """Connects a hand-driven client, which has been welcomed unless `greet` is false."""
    with ExitStack() as sockets:

        def connect(service, *, greet=True, **options):
            dealer = Dealer(service.endpoint, **options)
            sockets.callback(dealer.socket.close)
            if greet:
                assert dealer.greet().HasField("welcome")
            return dealer

        yield connect
