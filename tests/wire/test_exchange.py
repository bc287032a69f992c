"""A whole conversation of protocol 1, as frozen bytes. Its adapters must go on working."""

import json
from pathlib import Path

import pytest

from statecast.render.registry import Catalog
from statecast.service import Service
from statecast.wire import wire_pb2
from tests.service.rig import ANY_PORT, Dealer

FROZEN = json.loads((Path(__file__).parent / "fixtures/exchange-1.json").read_text("utf-8"))


@pytest.fixture
def dealer():
    with Service(ANY_PORT, Catalog.load(["maps"])) as service:
        dealer = Dealer(service.start().endpoint)
        yield dealer
        dealer.socket.close()


def holds(now, then):
    """Fields and the entries of lists may have been added since."""
    for field, old in then.ListFields():
        new = getattr(now, field.name)
        if field.message_type and field.has_presence:
            assert now.HasField(field.name)
            holds(new, old)
        elif field.name in ("features", "renderers"):
            assert set(old) <= set(new)
        elif field.name != "message":  # An error's wording is for people.
            assert new == old, field.full_name


def test_the_service_answers_as_it_always_has(dealer):
    for turn in FROZEN:
        dealer.socket.send(bytes.fromhex(turn["sent"]))
        if turn["answer"]:
            first, *parts = map(bytes.fromhex, turn["answer"])
            holds(dealer.receive(), wire_pb2.ServiceMessage.FromString(first))
            assert dealer.parts == parts, turn["about"]


def test_a_newer_adapter_is_offered_the_protocol_that_the_service_has(dealer):
    assert dealer.greet(protocol=2).welcome.protocol == 1
